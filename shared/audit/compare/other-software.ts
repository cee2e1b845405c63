// The marks by which the rows of well-known software are recognised. Those rows are never findings,
// and never deleted, even where they sit on an object of Neutron's.
import type { Northbound } from '../northbound/index.ts';
import type { OvnRow, Route, RouterPort } from '../northbound/tables.ts';
import type { Neutron } from '../sql/neutron.ts';

/** Each pattern is tried on a row's name and on the keys of its tags. */
const marks: [owner: string, pattern: RegExp][] = [
  ['Octavia', /^(listener_|pool_|neutron:vip|octavia:)/],
  ['PVLAN', /^pvlan_/],
  ['BGP', /^(bgp-|neutron:bgp|ovn-bgp-agent)/],
  ['EVPN', /(^|[-_:])evpn([-_:]|$)/],
  ['the firewall service', /^(neutron:firewall_|fwaas_)/],
  ['the VPN service', /^neutron:vpn/],
  ['OVN interconnect', /^(ic-learned-route|interconn-ts)$/],
];

/** The software that made a row, if its name or its tags tell. */
export function ownerOf(row: OvnRow): string | undefined {
  const words = Object.keys(row.external_ids);
  if ('name' in row && typeof row.name === 'string') {
    words.push(row.name);
  }
  if ('other_config' in row) {
    words.push(...Object.keys(row.other_config));
  }
  return marks.find(([, pattern]) => words.some((word) => pattern.test(word)))?.[0];
}

/** What other software has done that no mark on the row itself tells. */
export interface OtherSoftware {
  ownerOfRoute(route: Route, routerId: string): string | undefined;
  ownerOfRouterPort(row: RouterPort): string | undefined;
  /** Whether an address is a member of one of Octavia's balancers. */
  isBalancerMember(address: string): boolean;
}

/** Indexes that. */
export function otherSoftwareIn(ovn: Northbound, neutron: Neutron): OtherSoftware {
  const vpnHops = vpnHopsIn(neutron);
  const transitPorts = transitPortsIn(ovn);
  const members = balancerMembersIn(ovn);
  const leadsToVpn = ({ nexthop }: Route, routerId: string): boolean =>
    neutron
      .routerPortsOf(routerId)
      .some(({ port_id }) => vpnHops.has(`${neutron.ports.get(port_id)?.network_id} ${nexthop}`));
  return {
    ownerOfRoute: (route, routerId) =>
      leadsToVpn(route, routerId) ? 'the VPN service' : ownerOf(route),
    ownerOfRouterPort: (row) => (transitPorts.has(row.name) ? 'OVN interconnect' : ownerOf(row)),
    isBalancerMember: (address) => members.has(address),
  };
}

/** The VPN service tags no route. Its routes lead to its own ports, here as `NETWORK ADDRESS`. */
function vpnHopsIn({ ports, fixedIpsOf }: Neutron): Set<string> {
  const vpnPorts = ports.values().filter((port) => port.device_owner === 'network:vpn_namespace');
  return new Set(
    vpnPorts.flatMap(({ id, network_id }) =>
      fixedIpsOf(id).map(({ ip_address }) => `${network_id} ${ip_address}`),
    ),
  );
}

/** A router's port towards another site is made by hand. Its peer is in a transit switch. */
function transitPortsIn(ovn: Northbound): Set<string> {
  const switches = ovn.Logical_Switch.all.filter(
    ({ other_config }) => other_config['interconn-ts'],
  );
  const peers = switches.flatMap(({ ports }) => ovn.Logical_Switch_Port.at(ports));
  return new Set(peers.flatMap(({ options }) => options['router-port'] ?? []));
}

/** Octavia lists a pool's members in a tag, each as `member_ID_ADDRESS:PORT_SUBNET`. */
function balancerMembersIn(ovn: Northbound): Set<string> {
  const pools = ovn.Load_Balancer.all
    .flatMap(({ external_ids }) => Object.entries(external_ids))
    .filter(([key]) => key.startsWith('pool_'));
  return new Set(pools.flatMap(([, members]) => members.match(/(?<=_)[\d.]+(?=:)/g) ?? []));
}
