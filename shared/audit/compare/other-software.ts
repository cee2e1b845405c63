// The marks by which the rows of well-known software are recognised. Those rows are never findings,
// and never deleted, even where they sit on an object of Neutron's.
import type { OvnRow, Route, RouterPort } from '../northbound/tables.ts';
import type { Comparison } from './comparison.ts';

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

/** The VPN service tags no route. Its routes lead to its own port beside the router's. */
export function routeOwnerOf(
  route: Route,
  routerId: string,
  { neutron }: Comparison,
): string | undefined {
  const networks = neutron
    .routerPortsOf(routerId)
    .map(({ port_id }) => neutron.ports.get(port_id)?.network_id);
  const leadsToVpn = neutron.ports
    .values()
    .some(
      (port) =>
        port.device_owner === 'network:vpn_namespace' &&
        networks.includes(port.network_id) &&
        neutron.fixedIpsOf(port.id).some(({ ip_address }) => ip_address === route.nexthop),
    );
  return leadsToVpn ? 'the VPN service' : ownerOf(route);
}

/** A router's port towards another site is made by hand. Its peer is in a transit switch. */
export function routerPortOwnerOf(row: RouterPort, { ovn }: Comparison): string | undefined {
  const transitSwitches = ovn.Logical_Switch.all.filter(
    ({ other_config }) => other_config['interconn-ts'],
  );
  const peers = transitSwitches.flatMap(({ ports }) => ovn.Logical_Switch_Port.at(ports));
  const isInterconnect = peers.some(({ options }) => options['router-port'] === row.name);
  return isInterconnect ? 'OVN interconnect' : ownerOf(row);
}

/** Octavia lists a pool's members in a tag, each as `member_ID_ADDRESS:PORT_SUBNET`. */
export function isBalancerMember(address: string, { ovn }: Comparison): boolean {
  return ovn.Load_Balancer.all.some(({ external_ids }) =>
    Object.entries(external_ids).some(
      ([key, members]) => key.startsWith('pool_') && members.includes(`_${address}:`),
    ),
  );
}
