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
  RouterPort,
  Switch,
  SwitchPort,
} from '../northbound/tables.ts';
import type { Subject } from './difference.ts';
import { ovnName, portGroupName, routerPortName, tags } from './names.ts';

export interface Lookups {
  switchOf(networkId: string): Switch | undefined;
  switchPort(name: string): SwitchPort | undefined;
  switchesListing(row: SwitchPort | QosRow): Switch[];
  portGroup(name: string): PortGroup | undefined;
  groupOf(securityGroupId: string): PortGroup | undefined;
  groupsListing(port: SwitchPort): PortGroup[];
  /** The row that a subnet's ports share. */
  dhcpOf(subnetId: string): DhcpRow | undefined;
  /** The rows of a port with DHCP options of its own. */
  ownDhcpOf(portId: string): DhcpRow[];
  routerOf(routerId: string): LogicalRouter | undefined;
  routerPortOf(portId: string): RouterPort | undefined;
  routersListing(row: RouterPort | Nat | Balancer): LogicalRouter[];
  natsOf(floatingIpId: string): Nat[];
  /** The rows of a port, a floating IP or a router. */
  qosOf(id: string): QosRow[];
  /** Whether floating IPs leave from each instance's own node. Neutron records its option. */
  distributed: boolean;
}

/** Indexes a snapshot. */
export function lookupsIn(ovn: Northbound): Lookups {
  const nameOf = ({ name }: { name: string }): string => name;
  const switches = ovn.Logical_Switch.indexBy(nameOf);
  const switchPorts = new Map(ovn.Logical_Switch_Port.all.map((row) => [row.name, row]));
  const groups = ovn.Port_Group.indexBy(nameOf);
  const routers = ovn.Logical_Router.indexBy(nameOf);
  const routerPorts = ovn.Logical_Router_Port.indexBy(nameOf);
  const sharedDhcp = ovn.DHCP_Options.indexBy(({ external_ids }) =>
    external_ids.port_id ? undefined : external_ids.subnet_id,
  );
  const usersOfDhcp = new Set(
    ovn.Logical_Switch_Port.all.flatMap((row) => [...row.dhcpv4_options, ...row.dhcpv6_options]),
  );
  const inUse = ({ _uuid }: OvnRow): boolean => usersOfDhcp.has(_uuid);
  const [global] = ovn.NB_Global.all;
  return {
    switchOf: (id) => fullest(switches(ovnName(id))),
    switchPort: (name) => switchPorts.get(name),
    switchesListing: ovn.Logical_Switch.listing((row) => [...row.ports, ...row.qos_rules]),
    portGroup: (name) => groups(name)[0],
    groupOf: (id) => groups(portGroupName(id))[0],
    groupsListing: ovn.Port_Group.listing((row) => row.ports),
    dhcpOf: (id) => sharedDhcp(id).find(inUse) ?? sharedDhcp(id)[0],
    ownDhcpOf: ovn.DHCP_Options.indexBy(({ external_ids }) => external_ids.port_id),
    routerOf: (id) => fullest(routers(ovnName(id))),
    routerPortOf: (id) => routerPorts(routerPortName(id))[0],
    routersListing: ovn.Logical_Router.listing((row) => [
      ...row.ports,
      ...row.nat,
      ...row.load_balancer,
    ]),
    natsOf: ovn.NAT.indexBy(({ external_ids }) => external_ids[tags.floatingIp]),
    qosOf: ovn.QoS.indexBy((row) => qosOwnerOf(row)?.id),
    distributed: global?.external_ids[tags.distributed]?.toLowerCase() === 'true',
  };
}

/** Nothing keeps two switches or routers from sharing a name. The one with the ports counts. */
function fullest<Row extends { ports: string[] }>(rows: Row[]): Row | undefined {
  return rows.length > 1 ? rows.toSorted((a, b) => b.ports.length - a.ports.length)[0] : rows[0];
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
