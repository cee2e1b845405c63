// Finds rows as Neutron does: by their names and tags, and never by their uuids.
import type { Northbound } from '../northbound/index.ts';
import type {
  Balancer,
  DhcpRow,
  LogicalRouter,
  Nat,
  OvnRow,
  PortGroup,
  QosRow,
  Route,
  RouterPort,
  Switch,
  SwitchPort,
} from '../northbound/tables.ts';
import type { Neutron } from '../sql/neutron.ts';
import type { Subject } from './difference.ts';
import {
  ALL_SOURCES,
  hasNeutronTag,
  ovnName,
  portGroupName,
  routerPortName,
  tags,
} from './names.ts';
import {
  formerRouterName,
  formerSwitchName,
  groupOfRenamed,
  subnetOfUntagged,
} from './unmarked.ts';

export interface Lookups {
  switchOf(networkId: string): Switch | undefined;
  switchPort(name: string): SwitchPort | undefined;
  switchesListing(row: SwitchPort | QosRow): Switch[];
  portGroup(name: string): PortGroup | undefined;
  groupOf(securityGroupId: string): PortGroup | undefined;
  groupsListing(port: SwitchPort): PortGroup[];
  addressSet(name: string): OvnRow<'Address_Set'> | undefined;
  /** The row that a subnet's ports share. */
  dhcpOf(subnetId: string): DhcpRow | undefined;
  /** The rows of a port with DHCP options of its own. */
  ownDhcpOf(portId: string): DhcpRow[];
  routerOf(routerId: string): LogicalRouter | undefined;
  routerPortOf(portId: string): RouterPort | undefined;
  routersListing(row: RouterPort | Route | Nat | Balancer): LogicalRouter[];
  natsOf(floatingIpId: string): Nat[];
  /** The NAT rules at an outer address that have no floating IP's tag. */
  untaggedNatsAt(address: string): Nat[];
  /** Whether the cloud's source NAT is for all sources at once, if it has any. */
  indirectSnat: boolean | undefined;
  /** The rows of a port, a floating IP or a router. */
  qosOf(id: string): QosRow[];
  /** Whether floating IPs leave from each instance's own node. Neutron records its option. */
  distributed: boolean;
}

/** Indexes a snapshot. */
export function lookupsIn(ovn: Northbound, neutron: Neutron): Lookups {
  const nameOf = ({ name }: { name: string }): string => name;
  const switches = ovn.Logical_Switch.indexBy(nameOf);
  const renamedSwitches = ovn.Logical_Switch.indexBy((row) => formerSwitchName(row, ovn));
  const switchPorts = new Map(ovn.Logical_Switch_Port.all.map((row) => [row.name, row]));
  const groups = ovn.Port_Group.indexBy(nameOf);
  const renamedGroups = ovn.Port_Group.indexBy(groupOfRenamed);
  const addressSets = ovn.Address_Set.indexBy(nameOf);
  const routers = ovn.Logical_Router.indexBy(nameOf);
  const renamedRouters = ovn.Logical_Router.indexBy((row) => formerRouterName(row, ovn));
  const routerPorts = ovn.Logical_Router_Port.indexBy(nameOf);
  const [global] = ovn.NB_Global.all;
  return {
    switchOf: (id) => fullest(switches(ovnName(id))) ?? fullest(renamedSwitches(ovnName(id))),
    switchPort: (name) => switchPorts.get(name),
    switchesListing: ovn.Logical_Switch.listing((row) => [...row.ports, ...row.qos_rules]),
    portGroup: (name) => groups(name)[0],
    groupOf: (id) => groups(portGroupName(id))[0] ?? renamedGroups(id)[0],
    groupsListing: ovn.Port_Group.listing((row) => row.ports),
    addressSet: (name) => addressSets(name)[0],
    dhcpOf: sharedDhcpIn(ovn, neutron),
    ownDhcpOf: ovn.DHCP_Options.indexBy(({ external_ids }) => external_ids.port_id),
    routerOf: (id) => fullest(routers(ovnName(id))) ?? fullest(renamedRouters(ovnName(id))),
    routerPortOf: (id) => routerPorts(routerPortName(id))[0],
    routersListing: ovn.Logical_Router.listing((row) => [
      ...row.ports,
      ...row.static_routes,
      ...row.nat,
      ...row.load_balancer,
    ]),
    natsOf: ovn.NAT.indexBy(({ external_ids }) => external_ids[tags.floatingIp]),
    untaggedNatsAt: ovn.NAT.indexBy((row) =>
      row.external_ids[tags.floatingIp] ? undefined : row.external_ip,
    ),
    indirectSnat: hasIndirectSnat(ovn.NAT.all),
    qosOf: ovn.QoS.indexBy((row) => qosOwnerOf(row)?.id),
    distributed: global?.external_ids[tags.distributed]?.toLowerCase() === 'true',
  };
}

/** Nothing keeps two switches or routers from sharing a name. The one with the ports counts. */
function fullest<Row extends Switch | LogicalRouter>(rows: Row[]): Row | undefined {
  const byPortsThenTags = (a: Row, b: Row): number =>
    b.ports.length - a.ports.length || Number(hasNeutronTag(b)) - Number(hasNeutronTag(a));
  return rows.length > 1 ? rows.toSorted(byPortsThenTags)[0] : rows[0];
}

/** Nothing keeps a subnet from having two rows either. The one that most ports use counts. */
function sharedDhcpIn(ovn: Northbound, neutron: Neutron): Lookups['dhcpOf'] {
  const usersOf = ovn.Logical_Switch_Port.listing((row) => [
    ...row.dhcpv4_options,
    ...row.dhcpv6_options,
  ]);
  const tagged = ovn.DHCP_Options.indexBy(({ external_ids }) =>
    external_ids.port_id ? undefined : external_ids.subnet_id,
  );
  const untagged = ovn.DHCP_Options.indexBy((row) => subnetOfUntagged(row, usersOf(row), neutron));
  const mostUsed = (rows: DhcpRow[]): DhcpRow | undefined =>
    rows.toSorted((a, b) => usersOf(b).length - usersOf(a).length)[0];
  return (id) => mostUsed(tagged(id)) ?? mostUsed(untagged(id));
}

/** Whether these rules translate all sources at once. Without any source NAT, nothing tells. */
export function hasIndirectSnat(rules: Nat[]): boolean | undefined {
  const snat = rules.filter(({ type }) => type === 'snat');
  return snat.length > 0 ? snat.some(({ logical_ip }) => logical_ip === ALL_SOURCES) : undefined;
}

const qosOwnerTags = [
  ['floating-ip', tags.floatingIp],
  ['router', tags.router],
  ['port', tags.port],
] as const;

/** The object that Neutron made a QoS row for. */
export function qosOwnerOf({ external_ids }: QosRow): Subject | undefined {
  const [object, tag = ''] = qosOwnerTags.find(([, key]) => external_ids[key]) ?? [];
  return object && { object, id: external_ids[tag] ?? '' };
}
