// A port's `type`, and the options that go with it. Where Neutron may have written either of two
// forms, the one that was found is the one that is wanted.
import type { SwitchPort } from '../../northbound/tables.ts';
import { wordsOf } from '../addresses.ts';
import type { Comparison } from '../comparison.ts';
import { sameMembers } from '../fields.ts';
import { routerPortName } from '../names.ts';
import { isExternal, type PortFacts } from './facts.ts';

export interface Role {
  type: '' | 'router' | 'external' | 'localport' | 'virtual' | 'vtep';
  /** The options that are compared. An undefined one must be absent. */
  options: Record<string, string | undefined>;
}

/** The first role that applies. */
export function roleOf(
  facts: PortFacts,
  found: SwitchPort | undefined,
  comparison: Comparison,
): Role {
  const { port, profile } = facts;
  const attachment = comparison.neutron.routerPorts.get(port.id);
  if (attachment) {
    return routerRole(port.id, attachment.port_type === 'network:router_gateway');
  }
  if (profile['vtep-physical-switch']) {
    const options = {
      'vtep-physical-switch': profile['vtep-physical-switch'],
      'vtep-logical-switch': profile['vtep-logical-switch'],
    };
    return { type: 'vtep', options };
  }
  if (isExternal(facts)) {
    return { type: 'external', options: {} };
  }
  if (isOnEveryNode(facts)) {
    return { type: 'localport', options: {} };
  }
  return virtualRole(facts, found, comparison) ?? plainRole(facts, found);
}

function routerRole(portId: string, isGateway: boolean): Role {
  const options = { 'router-port': routerPortName(portId) };
  const ofGateway = { 'nat-addresses': 'router', 'exclude-lb-vips-from-garp': 'true' };
  return { type: 'router', options: isGateway ? { ...options, ...ofGateway } : options };
}

/** The metadata service's port, and that of Octavia's health checks. */
function isOnEveryNode({ port }: PortFacts): boolean {
  const { device_owner: owner, device_id: device } = port;
  return (
    (owner === 'network:distributed' && device.startsWith('ovnmeta-')) ||
    (owner === 'ovn-lb-hm:distributed' && device.startsWith('ovn-lb-hm'))
  );
}

/** A port is virtual when other ports, its parents, may use its address. */
function virtualRole(
  facts: PortFacts,
  found: SwitchPort | undefined,
  comparison: Comparison,
): Role | undefined {
  const shared = facts.fixedIps
    .map((fixedIp) => ({ address: fixedIp.address, ...parentsOf(fixedIp, facts, comparison) }))
    .filter(({ possible }) => possible.length > 0);
  const foundAddress = found?.options['virtual-ip'];
  const chosen = shared.find(({ address }) => address === foundAddress) ?? shared[0];
  if (!chosen) {
    return undefined;
  }
  const possible = shared.flatMap((parents) => parents.possible);
  const parents =
    found?.type === 'virtual'
      ? parentList(found.options['virtual-parents'], chosen.certain, possible)
      : chosen.certain.join(',');
  return parents
    ? { type: 'virtual', options: { 'virtual-ip': chosen.address, 'virtual-parents': parents } }
    : undefined;
}

/** All parents that are certain, and those that are possible and were found. Failing that, all. */
function parentList(found: string | undefined, certain: string[], possible: string[]): string {
  const listed = wordsOf(found);
  const parents = new Set([...listed.filter((id) => possible.includes(id)), ...certain]);
  const wanted = parents.size > 0 ? [...parents] : possible;
  return found !== undefined && sameMembers(wanted, listed) ? found : wanted.join(',');
}

/**
 * Neutron looks for parents in the subnet when it writes the port itself. When it writes a parent,
 * it looks in the whole network, and only for unbound ports.
 */
function parentsOf(
  { address, subnet }: PortFacts['fixedIps'][number],
  { port, bound }: PortFacts,
  { neutron }: Comparison,
): { certain: string[]; possible: string[] } {
  const allowing = neutron.pairsWith(address).map(({ port_id }) => port_id);
  const possible = allowing.filter((id) => neutron.ports.get(id)?.network_id === port.network_id);
  const isInSubnet = (id: string): boolean =>
    neutron.fixedIpsOf(id).some(({ subnet_id }) => subnet_id === subnet.id);
  const certain = bound ? [] : possible.filter((id) => id !== port.id && isInSubnet(id));
  return { certain: certain.sort(), possible };
}

function plainRole(facts: PortFacts, found: SwitchPort | undefined): Role {
  const options = {
    'requested-chassis': requestedChassis(facts, found),
    'virtual-ip': undefined,
    'virtual-parents': undefined,
  };
  return { type: '', options };
}

function requestedChassis(facts: PortFacts, found: SwitchPort | undefined): string | undefined {
  const { host, profile } = facts;
  const foundChassis = found?.options['requested-chassis'];
  // Only the Southbound database knows the node of a port on a DPU.
  if (facts.vnicType === 'remote-managed') {
    return foundChassis;
  }
  // A subport, or a port that once was virtual, can have a host that was never written to OVN.
  const hostIsBorrowed = !facts.bound || profile.parent_name !== undefined;
  if (host === '' || (found && hostIsBorrowed && foundChassis === undefined)) {
    return undefined;
  }
  return profile.migrating_to ? `${host},${profile.migrating_to}` : host;
}
