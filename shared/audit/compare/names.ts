// How Neutron names and tags its rows in OVN. A tag is a key of a row's `external_ids`.
import type { OvnRow } from '../northbound/tables.ts';

export const DROP_GROUP = 'neutron_pg_drop';

/** The `logical_ip` of a source NAT that covers all of a router's networks. */
export const ALL_SOURCES = '0.0.0.0/0';

export const tags = {
  addressGroup: 'neutron:address_group_id',
  deviceOwner: 'neutron:device_owner',
  distributed: 'neutron:fip-distributed',
  floatingIp: 'neutron:fip_id',
  gateway: 'neutron:is_ext_gw',
  network: 'neutron:network_id',
  networkName: 'neutron:network_name',
  port: 'neutron:port_id',
  project: 'neutron:project_id',
  revision: 'neutron:revision_number',
  router: 'neutron:router_id',
  routerName: 'neutron:router_name',
  rule: 'neutron:security_group_rule_id',
  securityGroup: 'neutron:security_group_id',
  staticRoute: 'neutron:is_static_route',
  subnet: 'neutron:subnet_id',
} as const;

const UUID = /^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/;

/** The name of a network's switch, or of a router. */
export const ovnName = (id: string): string => `neutron-${id}`;
export const routerPortName = (portId: string): string => `lrp-${portId}`;
export const providerPortName = (segmentId: string): string => `provnet-${segmentId}`;
export const portGroupName = (id: string): string => `pg_${id.replaceAll('-', '_')}`;
export const addressSetName = (id: string, family: 'ip4' | 'ip6'): string =>
  `ag_${id.replaceAll('-', '_')}_${family}`;

/** The id in a name such as `neutron-ID`, if the name has that form. */
export function idAfter(prefix: string, name: string): string | undefined {
  const id = name.slice(prefix.length);
  return name.startsWith(prefix) && UUID.test(id) ? id : undefined;
}

/** The id in a name such as `pg_ID`, if the name has that form. */
export function idInGroupName(name: string): string | undefined {
  return name.includes('-') ? undefined : idAfter('pg-', name.replaceAll('_', '-'));
}

/** Whether Neutron, or one of its plugins, has tagged a row. */
export function hasNeutronTag({ external_ids }: OvnRow): boolean {
  return Object.keys(external_ids).some((key) => key.startsWith('neutron:'));
}

/** The id of the object that Neutron made a named row for, whether or not it still exists. */
export function madeFor(prefix: string, row: OvnRow & { name: string }): string | undefined {
  return hasNeutronTag(row) ? idAfter(prefix, row.name) : undefined;
}
