// The tables and columns of Neutron's database that decide what it writes to OVN.
import * as z from 'zod';

const text = z.string();
const optionalText = z.string().nullable();
const textOrEmpty = optionalText.transform((value) => value ?? '');
const number = z.number();
const optionalNumber = z.number().nullable();
/** A Boolean column arrives as 0 or 1. */
const flag = optionalNumber.transform(Boolean);

/**
 * The columns of an object of the API. Its `revision_number` is joined from `standardattributes`,
 * and its `standard_attr_id` grows with each object that is created.
 */
const object = { id: text, standard_attr_id: number, revision_number: number };
const owned = { ...object, project_id: textOrEmpty };

export const tables = {
  networks: z.object({
    ...owned,
    name: textOrEmpty,
    mtu: number,
    vlan_transparent: flag,
    qinq: flag,
  }),
  networksegments: z.object({
    id: text,
    network_id: text,
    network_type: text,
    physical_network: optionalText,
    segmentation_id: optionalNumber,
    segment_index: number,
  }),
  subnets: z.object({
    ...owned,
    network_id: text,
    ip_version: number,
    cidr: text,
    gateway_ip: optionalText,
    enable_dhcp: flag,
    ipv6_address_mode: optionalText,
    subnetpool_id: optionalText,
  }),
  subnetpools: z.object({ id: text, address_scope_id: optionalText }),
  dnsnameservers: z.object({ subnet_id: text, address: text, order: number }),
  subnetroutes: z.object({ subnet_id: text, destination: text, nexthop: text }),

  ports: z.object({
    ...owned,
    name: textOrEmpty,
    network_id: text,
    mac_address: text,
    admin_state_up: flag,
    status: text,
    device_id: text,
    device_owner: text,
  }),
  ipallocations: z.object({ port_id: optionalText, ip_address: text, subnet_id: text }),
  allowedaddresspairs: z.object({ port_id: text, mac_address: text, ip_address: text }),
  portsecuritybindings: z.object({ port_id: text, port_security_enabled: flag }),
  ml2_port_bindings: z.object({
    port_id: text,
    host: text,
    vif_type: text,
    vnic_type: text,
    profile: textOrEmpty,
    status: text,
  }),
  extradhcpopts: z.object({ port_id: text, opt_name: text, opt_value: text, ip_version: number }),
  trunks: z.object({ id: text, port_id: text }),
  subports: z.object({ port_id: text, trunk_id: text, segmentation_id: number }),

  securitygroups: z.object({ ...owned, stateful: flag }),
  securitygroupportbindings: z.object({ port_id: text, security_group_id: text }),
  securitygrouprules: z.object({
    ...owned,
    security_group_id: text,
    direction: text,
    ethertype: optionalText,
    protocol: optionalText,
    port_range_min: optionalNumber,
    port_range_max: optionalNumber,
    remote_ip_prefix: optionalText,
    remote_group_id: optionalText,
    remote_address_group_id: optionalText,
  }),
  address_groups: z.object(owned),
  address_associations: z.object({ address_group_id: text, address: text }),

  routers: z.object({
    ...owned,
    name: textOrEmpty,
    admin_state_up: flag,
    gw_port_id: optionalText,
    enable_snat: flag,
    flavor_id: optionalText,
  }),
  router_extra_attributes: z.object({
    router_id: text,
    enable_default_route_ecmp: flag,
    enable_default_route_bfd: flag,
  }),
  routerports: z.object({ router_id: text, port_id: text, port_type: optionalText }),
  routerroutes: z.object({ router_id: text, destination: text, nexthop: text }),
  floatingips: z.object({
    ...owned,
    floating_ip_address: text,
    floating_network_id: text,
    floating_port_id: text,
    fixed_port_id: optionalText,
    fixed_ip_address: optionalText,
    router_id: optionalText,
  }),
  portforwardings: z.object({
    floatingip_id: text,
    protocol: text,
    internal_ip_address: text,
    internal_port_start: number,
    internal_port_end: number,
    external_port_start: number,
    external_port_end: number,
  }),

  qos_port_policy_bindings: z.object({ port_id: text, policy_id: text }),
  qos_network_policy_bindings: z.object({ network_id: text, policy_id: text }),
  qos_fip_policy_bindings: z.object({ fip_id: text, policy_id: text }),
  qos_router_gw_policy_bindings: z.object({ router_id: text, policy_id: text }),
  qos_bandwidth_limit_rules: z.object({
    qos_policy_id: text,
    direction: text,
    max_kbps: optionalNumber,
    max_burst_kbps: optionalNumber,
  }),
  qos_dscp_marking_rules: z.object({ qos_policy_id: text, dscp_mark: optionalNumber }),
  qos_minimum_bandwidth_rules: z.object({
    qos_policy_id: text,
    direction: text,
    min_kbps: optionalNumber,
  }),
};

export type TableName = keyof typeof tables;

/** A row of one of those tables. */
export type SqlRow<Name extends TableName> = z.output<(typeof tables)[Name]>;

/** The query that reads a table. In a condition that is added to it, the table is `t`. */
export function selectFrom(table: TableName): string {
  const names = Object.keys(tables[table].shape);
  const columns = names.map((name) => `${name === 'revision_number' ? 'a' : 't'}.\`${name}\``);
  const join = names.includes('revision_number')
    ? ' JOIN standardattributes a ON a.id = t.standard_attr_id'
    : '';
  return `SELECT ${columns.join(', ')} FROM ${table} t${join}`;
}
