// The tables and columns of the Northbound database that the audit compares.
import * as z from 'zod';
import { isRecord } from '../../kube/object.ts';

// The server keeps to its schema, so sets and maps are taken as they are. Checking each member
// would copy them all.
const texts = z.custom<string[]>(Array.isArray);
const numbers = z.custom<number[]>(Array.isArray);
const flags = z.custom<boolean[]>(Array.isArray);
const textMap = z.custom<Record<string, string>>(isRecord);
const numberMap = z.custom<Record<string, number>>(isRecord);
const text = z.string();

/** What every row has. It knows its table, so that a change to it needs to name nothing else. */
const row = z.object({ _table: text, _uuid: text, external_ids: textMap });

export const tables = {
  NB_Global: row,
  Logical_Switch: row.extend({
    name: text,
    other_config: textMap,
    ports: texts,
    acls: texts,
    qos_rules: texts,
    load_balancer: texts,
  }),
  Logical_Switch_Port: row.extend({
    name: text,
    type: text,
    options: textMap,
    addresses: texts,
    port_security: texts,
    enabled: flags,
    up: flags,
    parent_name: texts,
    tag_request: numbers,
    tag: numbers,
    dhcpv4_options: texts,
    dhcpv6_options: texts,
  }),
  DHCP_Options: row.extend({ cidr: text, options: textMap }),
  Port_Group: row.extend({ name: text, ports: texts, acls: texts }),
  ACL: row.extend({
    direction: text,
    priority: z.number(),
    action: text,
    match: text,
    options: textMap,
    // These are not compared. A rebuilt ACL takes them from another of its group.
    log: z.boolean(),
    name: texts,
    severity: texts,
    meter: texts,
    label: z.number(),
    // OVN 23.06 added it.
    tier: z.number().default(0),
  }),
  Address_Set: row.extend({ name: text, addresses: texts }),
  Logical_Router: row.extend({
    name: text,
    enabled: flags,
    options: textMap,
    ports: texts,
    static_routes: texts,
    policies: texts,
    nat: texts,
    load_balancer: texts,
  }),
  Logical_Router_Port: row.extend({
    name: text,
    mac: text,
    networks: texts,
    enabled: flags,
    peer: texts,
    options: textMap,
    ipv6_ra_configs: textMap,
    ha_chassis_group: texts,
  }),
  Logical_Router_Static_Route: row.extend({
    ip_prefix: text,
    nexthop: text,
    policy: texts,
    route_table: text,
    output_port: texts,
  }),
  Logical_Router_Policy: row.extend({
    priority: z.number(),
    match: text,
    action: text,
    nexthops: texts,
  }),
  NAT: row.extend({
    type: text,
    external_ip: text,
    logical_ip: text,
    logical_port: texts,
    external_mac: texts,
    gateway_port: texts,
    external_port_range: text,
    allowed_ext_ips: texts,
    exempted_ext_ips: texts,
    options: textMap,
    // OVN 24.09 added it.
    match: text.default(''),
  }),
  Load_Balancer: row.extend({ name: text, protocol: texts, vips: textMap }),
  QoS: row.extend({
    direction: text,
    priority: z.number(),
    match: text,
    bandwidth: numberMap,
    action: numberMap,
  }),
  HA_Chassis_Group: row.extend({ name: text }),
};

export type TableName = keyof typeof tables;

/** A row of one of those tables. */
export type OvnRow<Name extends TableName = TableName> = z.output<(typeof tables)[Name]>;

export type Switch = OvnRow<'Logical_Switch'>;
export type SwitchPort = OvnRow<'Logical_Switch_Port'>;
export type DhcpRow = OvnRow<'DHCP_Options'>;
export type PortGroup = OvnRow<'Port_Group'>;
export type Acl = OvnRow<'ACL'>;
export type LogicalRouter = OvnRow<'Logical_Router'>;
export type RouterPort = OvnRow<'Logical_Router_Port'>;
export type Route = OvnRow<'Logical_Router_Static_Route'>;
export type Nat = OvnRow<'NAT'>;
export type Balancer = OvnRow<'Load_Balancer'>;
export type QosRow = OvnRow<'QoS'>;
