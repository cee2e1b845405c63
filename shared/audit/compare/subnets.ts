// A subnet with DHCP is a row of DHCP_Options. Only the keys that follow from Neutron's database
// are compared: the others come from its config, or are random.
import type { DhcpRow } from '../northbound/tables.ts';
import type { Subnet } from '../sql/neutron.ts';
import { familyOf, normalised, spelledAs, wordsOf } from './addresses.ts';
import type { Comparison } from './comparison.ts';
import {
  connectivity,
  type Effect,
  type Mismatch,
  security,
  subjectOf,
  toMaintenance,
} from './difference.ts';
import { columnMismatch, keyMismatch, sameMembers, UNMARKED } from './fields.ts';

/** Options by their keys. An undefined one must be absent. */
export type DhcpOptions = Record<string, string | undefined>;

const METADATA_ADDRESS = '169.254.169.254/32';

/** Whether OVN serves DHCP for a subnet. */
export function hasDhcp(subnet: Subnet): boolean {
  return subnet.enable_dhcp && subnet.ipv6_address_mode !== 'slaac';
}

/** Compares the DHCP row of each subnet, and returns the options that each should hand out. */
export function compareSubnets(
  subnets: Subnet[],
  comparison: Comparison,
): Map<string, DhcpOptions> {
  const metadataIps = metadataIpsOf(comparison);
  const wantedOptions = new Map<string, DhcpOptions>();
  for (const subnet of subnets.filter(hasDhcp)) {
    const row = comparison.find.dhcpOf(subnet.id);
    // With metadata switched off, the route stays until the subnet is next written.
    const routesMetadata =
      comparison.options.metadata !== false ||
      row?.options.classless_static_route?.includes(METADATA_ADDRESS);
    const metadataIp = routesMetadata ? metadataIps.get(subnet.id) : undefined;
    const wanted =
      subnet.ip_version === 4
        ? ipv4Options(subnet, metadataIp, comparison)
        : ipv6Options(subnet, comparison);
    wantedOptions.set(subnet.id, wanted);
    compareSubnet(subnet, row, wanted, comparison);
  }
  return wantedOptions;
}

function compareSubnet(
  subnet: Subnet,
  row: DhcpRow | undefined,
  wanted: DhcpOptions,
  comparison: Comparison,
): void {
  comparison.count('subnet');
  const subject = subjectOf('subnet', subnet, subnet.network_id);
  const handOver = toMaintenance('subnets', subnet.id);
  const noDhcp = connectivity('gets no DHCP from OVN');
  if (!row) {
    comparison.missing(subject, { what: `DHCP options for ${subnet.cidr}`, ...noDhcp }, handOver);
    return;
  }
  // OVN ignores a row that lacks one of these. Their values are not in Neutron's database.
  const ipv4Needs = wanted.server_id ? ['server_mac', 'lease_time'] : [];
  const needed = subnet.ip_version === 4 ? ipv4Needs : ['server_id'];
  const lacking = needed.filter((key) => !row.options[key]);
  comparison.check(subject, row, [
    keyMismatch(row, 'external_ids', 'subnet_id', subnet.id, UNMARKED),
    columnMismatch(row, 'cidr', spelledAs(row.cidr, subnet.cidr), noDhcp),
    ...Object.entries(wanted).map(([key, value]) => optionMismatch(row, key, value, effectOf(key))),
    ...lacking.map((key) => ({
      field: `options:${key}`,
      expected: 'any',
      found: 'none',
      ...noDhcp,
      fix: handOver,
    })),
  ]);
}

/** What a wrong value of an option does. */
export function effectOf(key: string): Effect {
  return key === 'dns_server'
    ? security('hands out other name servers')
    : connectivity(`hands out a wrong ${key} by DHCP`);
}

/** An option that means something else than `expected`. */
export function optionMismatch(
  row: DhcpRow,
  key: string,
  expected: string | undefined,
  effect: Effect,
): Mismatch | undefined {
  const found = row.options[key];
  const same =
    key === 'classless_static_route'
      ? sameMembers(routesIn(found), routesIn(expected))
      : found === expected || addressesIn(found).join() === addressesIn(expected).join();
  return same ? undefined : keyMismatch(row, 'options', key, expected, effect);
}

function addressesIn(list: string | undefined): string[] {
  return wordsOf(list).map(normalised);
}

/** The routes of `{DESTINATION,HOP, DESTINATION,HOP}`. Their order does not matter. */
export function routesIn(list: string | undefined): string[] {
  return (
    addressesIn(list)
      .join(' ')
      .match(/\S+( \S+)?/g) ?? []
  );
}

/** The address of the metadata port in each subnet. */
function metadataIpsOf({ neutron }: Comparison): Map<string, string> {
  const ports = neutron.ports
    .values()
    .filter((port) => port.device_owner === 'network:distributed');
  const fixedIps = ports.flatMap(({ id }) => neutron.fixedIpsOf(id));
  return new Map(fixedIps.map(({ subnet_id, ip_address }) => [subnet_id, ip_address]));
}

function ipv4Options(
  subnet: Subnet,
  metadataIp: string | undefined,
  comparison: Comparison,
): DhcpOptions {
  const gateway = subnet.gateway_ip ?? undefined;
  const server = gateway ?? metadataIp;
  if (server === undefined) {
    return {};
  }
  const { neutron } = comparison;
  const hostRoutes = neutron.hostRoutesOf(subnet.id);
  const routes = hostRoutes.map(({ destination, nexthop }) => `${destination},${nexthop}`).sort();
  if (metadataIp) {
    routes.unshift(`${METADATA_ADDRESS},${metadataIp}`);
  }
  // A client that is given any route ignores the option `router`.
  if (routes.length > 0 && gateway) {
    routes.push(`0.0.0.0/0,${gateway}`);
  }
  return {
    router: gateway,
    server_id: server,
    mtu: String(neutron.networks.get(subnet.network_id)?.mtu),
    classless_static_route: listOf(routes),
    ...nameServerOption(subnet, comparison),
  };
}

function ipv6Options(subnet: Subnet, comparison: Comparison): DhcpOptions {
  return {
    dhcpv6_stateless: subnet.ipv6_address_mode === 'dhcpv6-stateless' ? 'true' : undefined,
    ...nameServerOption(subnet, comparison),
  };
}

/** Where neither the subnet nor the config names any, Neutron takes those of its own host. */
function nameServerOption(subnet: Subnet, { neutron, options }: Comparison): DhcpOptions {
  const own = neutron.nameServersOf(subnet.id).toSorted((a, b) => a.order - b.order);
  const configured = options.dnsServers?.filter((ip) => familyOf(ip) === familyOf(subnet.cidr));
  const servers = own.length > 0 ? own.map(({ address }) => address) : (configured ?? []);
  if (servers.length === 0) {
    return {};
  }
  const meansNone = ['0.0.0.0', '::'].includes(servers.map(normalised).join());
  return { dns_server: meansNone ? undefined : listOf(servers) };
}

function listOf(members: string[]): string | undefined {
  return members.length > 0 ? `{${members.join(', ')}}` : undefined;
}
