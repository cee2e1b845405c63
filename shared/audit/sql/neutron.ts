// Neutron's model, read whole and indexed for the comparison.
import type { SqlDatabase } from './database.ts';
import { readRelease, type Release } from './release.ts';
import { readLagging } from './revisions.ts';
import type { SqlRow, TableName } from './tables.ts';

export type Network = SqlRow<'networks'>;
export type Segment = SqlRow<'networksegments'>;
export type Subnet = SqlRow<'subnets'>;
export type Port = SqlRow<'ports'>;
export type SecurityGroup = SqlRow<'securitygroups'>;
export type Rule = SqlRow<'securitygrouprules'>;
export type Router = SqlRow<'routers'>;
export type FloatingIp = SqlRow<'floatingips'>;

/** Rows by an id. */
type One<Name extends TableName> = Map<string, SqlRow<Name>>;

/** The rows that belong to an id. */
type Many<Name extends TableName> = (id: string) => SqlRow<Name>[];

export interface Neutron {
  release: Release;
  /** The objects whose last change may not have reached OVN. */
  lagging: Set<string>;

  networks: One<'networks'>;
  segments: One<'networksegments'>;
  segmentsOf: Many<'networksegments'>;
  subnets: One<'subnets'>;
  subnetPools: One<'subnetpools'>;
  nameServersOf: Many<'dnsnameservers'>;
  hostRoutesOf: Many<'subnetroutes'>;

  ports: One<'ports'>;
  fixedIpsOf: Many<'ipallocations'>;
  pairsOf: Many<'allowedaddresspairs'>;
  /** The allowed address pairs with this address, as it is spelled. */
  pairsWith: Many<'allowedaddresspairs'>;
  portSecurity: One<'portsecuritybindings'>;
  /** Each port's active binding. */
  bindings: One<'ml2_port_bindings'>;
  dhcpOptionsOf: Many<'extradhcpopts'>;
  trunks: One<'trunks'>;
  subports: One<'subports'>;

  securityGroups: One<'securitygroups'>;
  groupsOf: Many<'securitygroupportbindings'>;
  membersOf: Many<'securitygroupportbindings'>;
  rulesOf: Many<'securitygrouprules'>;
  addressGroups: One<'address_groups'>;
  addressesOf: Many<'address_associations'>;

  routers: One<'routers'>;
  routerExtras: One<'router_extra_attributes'>;
  /** By the port's id. */
  routerPorts: One<'routerports'>;
  routerPortsOf: Many<'routerports'>;
  routesOf: Many<'routerroutes'>;
  floatingIps: One<'floatingips'>;
  /** The floating IPs that lead to a port. */
  floatingIpsOf: Many<'floatingips'>;
  forwardingsOf: Many<'portforwardings'>;

  qos: Qos;
}

/** The policy of each object, and the rules of each policy. */
interface Qos {
  ofPort: One<'qos_port_policy_bindings'>;
  ofNetwork: One<'qos_network_policy_bindings'>;
  ofFloatingIp: One<'qos_fip_policy_bindings'>;
  ofGateway: One<'qos_router_gw_policy_bindings'>;
  limitsOf: Many<'qos_bandwidth_limit_rules'>;
  marksOf: Many<'qos_dscp_marking_rules'>;
  minimumsOf: Many<'qos_minimum_bandwidth_rules'>;
}

/** Reads the model. Call it within a snapshot. */
export async function readNeutron(sql: SqlDatabase): Promise<Neutron> {
  const release = await readRelease(sql);
  const segments = await sql.table('networksegments');
  const pairs = await sql.table('allowedaddresspairs');
  const memberships = await sql.table('securitygroupportbindings');
  const routerPorts = await sql.table('routerports');
  const floatingIps = await sql.table('floatingips');
  const bindings = await sql.table('ml2_port_bindings');
  const activeBindings = bindings.filter(({ status }) => status === 'ACTIVE');
  return {
    release,
    lagging: await readLagging(sql),

    networks: one(await sql.table('networks'), 'id'),
    segments: one(segments, 'id'),
    segmentsOf: many(segments, 'network_id'),
    subnets: one(await sql.table('subnets'), 'id'),
    subnetPools: one(await sql.table('subnetpools'), 'id'),
    nameServersOf: many(await sql.table('dnsnameservers'), 'subnet_id'),
    hostRoutesOf: many(await sql.table('subnetroutes'), 'subnet_id'),

    ports: one(await sql.table('ports'), 'id'),
    fixedIpsOf: many(await sql.table('ipallocations'), 'port_id'),
    pairsOf: many(pairs, 'port_id'),
    pairsWith: many(pairs, 'ip_address'),
    portSecurity: one(await sql.table('portsecuritybindings'), 'port_id'),
    bindings: one(activeBindings, 'port_id'),
    dhcpOptionsOf: many(await sql.table('extradhcpopts'), 'port_id'),
    trunks: one(await sql.table('trunks'), 'id'),
    subports: one(await sql.table('subports'), 'port_id'),

    securityGroups: one(await sql.table('securitygroups'), 'id'),
    groupsOf: many(memberships, 'port_id'),
    membersOf: many(memberships, 'security_group_id'),
    rulesOf: many(await sql.table('securitygrouprules'), 'security_group_id'),
    addressGroups: one(await sql.table('address_groups'), 'id'),
    addressesOf: many(await sql.table('address_associations'), 'address_group_id'),

    routers: one(await sql.table('routers'), 'id'),
    routerExtras: one(await sql.table('router_extra_attributes'), 'router_id'),
    routerPorts: one(routerPorts, 'port_id'),
    routerPortsOf: many(routerPorts, 'router_id'),
    routesOf: many(await sql.table('routerroutes'), 'router_id'),
    floatingIps: one(floatingIps, 'id'),
    floatingIpsOf: many(floatingIps, 'fixed_port_id'),
    forwardingsOf: many(await sql.table('portforwardings'), 'floatingip_id'),

    qos: await readQos(sql),
  };
}

async function readQos(sql: SqlDatabase): Promise<Qos> {
  return {
    ofPort: one(await sql.table('qos_port_policy_bindings'), 'port_id'),
    ofNetwork: one(await sql.table('qos_network_policy_bindings'), 'network_id'),
    ofFloatingIp: one(await sql.table('qos_fip_policy_bindings'), 'fip_id'),
    ofGateway: one(await sql.table('qos_router_gw_policy_bindings'), 'router_id'),
    limitsOf: many(await sql.table('qos_bandwidth_limit_rules'), 'qos_policy_id'),
    marksOf: many(await sql.table('qos_dscp_marking_rules'), 'qos_policy_id'),
    minimumsOf: many(await sql.table('qos_minimum_bandwidth_rules'), 'qos_policy_id'),
  };
}

function one<Row, Key extends keyof Row>(rows: Row[], key: Key): Map<Row[Key], Row> {
  return new Map(rows.map((row) => [row[key], row]));
}

function many<Row, Key extends keyof Row>(rows: Row[], key: Key): (id: Row[Key]) => Row[] {
  const groups = Map.groupBy(rows, (row) => row[key]);
  return (id) => groups.get(id) ?? [];
}
