// The two columns that say which addresses a port has: `addresses` decides what is delivered to
// it, and `port_security` what it may send.
import type { SwitchPort } from '../../northbound/tables.ts';
import { normalised, wordsOf } from '../addresses.ts';
import type { Comparison } from '../comparison.ts';
import { connectivity, type Effect, type Mismatch, security, tidiness } from '../difference.ts';
import { columnMismatch, sameMembers } from '../fields.ts';
import type { PortFacts } from './facts.ts';
import type { Role } from './role.ts';

/** Delivers to a port whatever no other port of the switch claims. */
const UNKNOWN = 'unknown';

export interface Filters {
  addresses: string[];
  port_security: string[];
}

/** Both columns as Neutron writes them. */
export function filtersOf(
  facts: PortFacts,
  role: Role,
  servedByDhcp: boolean,
  { neutron }: Comparison,
): Filters {
  if (role.type === 'router' || role.type === 'vtep') {
    return { addresses: [role.type === 'router' ? 'router' : UNKNOWN], port_security: [] };
  }
  if (!facts.secured) {
    return { addresses: openAddresses(facts, role, servedByDhcp), port_security: [] };
  }
  const mac = facts.port.mac_address;
  const pairs = neutron.pairsOf(facts.port.id);
  const ofOwnMac = pairs.filter((pair) => pair.mac_address === mac);
  const ofOtherMacs = pairs.filter((pair) => pair.mac_address !== mac);
  const ownEntry = [ownAddresses(facts), ...ofOwnMac.map((pair) => pair.ip_address)].join(' ');
  const otherEntries = ofOtherMacs.flatMap(({ mac_address, ip_address }) => {
    const plain = `${mac_address} ${ip_address}`;
    const vrrp = `VRRPv3 ${mac} ${plain}`;
    return neutron.release === '2026.1' ? [vrrp] : [vrrp, plain];
  });
  const otherMacs = new Set(ofOtherMacs.map((pair) => pair.mac_address));
  return {
    addresses: isBalancerAddress(facts) ? [] : [ownAddresses(facts), ...otherMacs],
    port_security: [ownEntry, ...otherEntries],
  };
}

function ownAddresses({ port, fixedIps }: PortFacts): string {
  return [port.mac_address, ...fixedIps.map(({ address }) => address)].join(' ');
}

/** The addresses of a port without port security. */
function openAddresses(facts: PortFacts, role: Role, servedByDhcp: boolean): string[] {
  if (isBalancerAddress(facts)) {
    return [];
  }
  if (role.type !== '') {
    return [ownAddresses(facts)];
  }
  const isListed = servedByDhcp || facts.port.device_owner === 'network:vpn_router_gateway';
  return isListed ? [ownAddresses(facts), UNKNOWN] : [UNKNOWN];
}

/** The port that only reserves the address of one of Octavia's balancers. */
function isBalancerAddress({ port, bound }: PortFacts): boolean {
  return port.name.startsWith('ovn-lb-vip-') && port.device_owner === '' && !bound;
}

/** Compares `port_security`. */
export function portSecurityMismatch(row: SwitchPort, wanted: Filters): Mismatch | undefined {
  if (sameMembers(row.port_security, wanted.port_security)) {
    return undefined;
  }
  const [portMac = ''] = wordsOf(wanted.port_security[0]);
  const expected = claimsOf(wanted.port_security, portMac);
  const found = claimsOf(row.port_security, portMac);
  if (found.symmetricDifference(expected).size === 0) {
    return undefined;
  }
  return columnMismatch(row, 'port_security', wanted.port_security, filterEffect(found, expected));
}

function filterEffect(found: Set<string>, expected: Set<string>): Effect {
  if (found.size === 0) {
    return security('accepts any source address');
  }
  return expected.size === 0 || found.isSubsetOf(expected)
    ? connectivity('may not send from all of its addresses')
    : security('may send from addresses that are not its own');
}

/** Compares `addresses`. */
export function addressesMismatch(
  row: SwitchPort,
  wanted: Filters,
  facts: PortFacts,
  role: Role,
): Mismatch | undefined {
  if (sameMembers(row.addresses, wanted.addresses)) {
    return undefined;
  }
  const expected = claimsOf(wanted.addresses);
  const found = claimsOf(row.addresses);
  if (found.symmetricDifference(expected).size === 0) {
    return undefined;
  }
  const isStale = earlierAddresses(facts, role).some((form) =>
    sameMembers([...claimsOf(form)], [...found]),
  );
  if (isStale && role.type === 'virtual') {
    return undefined;
  }
  const effect = isStale
    ? tidiness('has an outdated form of its addresses')
    : deliveryEffect(found, expected);
  return columnMismatch(row, 'addresses', wanted.addresses, effect);
}

function deliveryEffect(found: Set<string>, expected: Set<string>): Effect {
  return found.isSubsetOf(expected) || expected.has('router')
    ? connectivity('does not get the traffic for all of its addresses')
    : security('gets traffic for addresses that are not its own');
}

/**
 * Neutron does not rewrite a port without port security when its subnet's DHCP is switched, or
 * when another port makes it virtual or plain again. These are the forms that it can leave.
 */
function earlierAddresses(facts: PortFacts, role: Role): string[][] {
  if (facts.secured || (role.type !== '' && role.type !== 'virtual')) {
    return [];
  }
  const asPlain = [[UNKNOWN], [ownAddresses(facts), UNKNOWN]];
  return facts.bound ? asPlain : [...asPlain, [ownAddresses(facts)]];
}

/**
 * Entries as pairs of a MAC and an IP address, so that neither spelling nor order matters. Each
 * release writes a pair with another MAC in its own way, and these all give the same.
 */
function claimsOf(entries: string[], portMac = ''): Set<string> {
  const claims = entries.flatMap((entry) => {
    const words = wordsOf(entry).map(normalised);
    const isOwnVrrp = words[0] === 'vrrpv3' && words[1] === normalised(portMac);
    const [mac = '', ...ips] = isOwnVrrp ? words.slice(2) : words;
    return ips.length > 0 ? ips.map((ip) => `${mac} ${ip}`) : [mac];
  });
  return new Set(claims);
}
