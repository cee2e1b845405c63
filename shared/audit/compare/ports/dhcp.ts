// For each family of addresses, a port refers to its subnet's DHCP row, or to a copy of that row
// with the port's own options laid over it.
import type { DhcpRow, SwitchPort } from '../../northbound/tables.ts';
import type { Subnet } from '../../sql/neutron.ts';
import { spelledAs } from '../addresses.ts';
import type { Comparison } from '../comparison.ts';
import {
  connectivity,
  type Edit,
  type Mismatch,
  newRow,
  type Subject,
  tidiness,
} from '../difference.ts';
import { columnMismatch, keyMismatch, shown } from '../fields.ts';
import { type DhcpOptions, effectOf, hasDhcp, optionMismatch, routesIn } from '../subnets.ts';
import { ownOptionsOf } from './dhcp-options.ts';
import { isNetworkDevice, type PortFacts } from './facts.ts';

const ROUTES = 'classless_static_route';
const BOOT_OPTION = /^(bootfile_name|tftp_server|next_server|path_prefix|wpad)/;
const NO_ADDRESS = connectivity('gets no address by DHCP');

/** What one family's reference should be. */
export interface WantedDhcp {
  column: 'dhcpv4_options' | 'dhcpv6_options';
  /** Whether Neutron serves this family to the port. */
  served: boolean;
  /** The uuid of the row, if there is one. */
  reference: string[];
  described: string;
  /** Inserts the port's own row, if that is missing. */
  edits: Edit[];
}

/** What the comparison of a port's DHCP works with. */
export interface DhcpContext {
  subject: Subject;
  facts: PortFacts;
  found: SwitchPort | undefined;
  /** The options that each subnet should hand out. */
  subnetOptions: Map<string, DhcpOptions>;
  comparison: Comparison;
}

/** Decides one family's reference, and compares the port's own row if it has one. */
export function wantedDhcp(version: 4 | 6, context: DhcpContext): WantedDhcp {
  const { facts, found, comparison } = context;
  const column = version === 4 ? 'dhcpv4_options' : 'dhcpv6_options';
  const [current] = comparison.ovn.DHCP_Options.at(found?.[column] ?? []);
  const asked = comparison.neutron
    .dhcpOptionsOf(facts.port.id)
    .filter((row) => row.ip_version === version);
  const declined = asked.some(
    ({ opt_name, opt_value }) => opt_name === 'dhcp_disabled' && opt_value.toLowerCase() === 'true',
  );
  const subnet = declined ? undefined : servingSubnet(version, current, context);
  if (!subnet) {
    return { column, served: false, reference: [], described: 'none', edits: [] };
  }
  const own = ownOptionsOf(asked, facts.vnicType === 'baremetal');
  const row = own.size > 0 ? ownRow(subnet, own, current, context) : sharedRow(subnet, comparison);
  return { column, served: true, ...row };
}

type WantedRow = Pick<WantedDhcp, 'reference' | 'described' | 'edits'>;

/** Of several subnets, Neutron may take any, except that stateful IPv6 comes before stateless. */
function servingSubnet(
  version: 4 | 6,
  current: DhcpRow | undefined,
  context: DhcpContext,
): Subnet | undefined {
  if (isNetworkDevice(context.facts.port) || isBaremetalWithoutDhcp(current, context)) {
    return undefined;
  }
  const subnets = context.facts.fixedIps.map(({ subnet }) => subnet);
  const serving = subnets.filter((subnet) => subnet.ip_version === version && hasDhcp(subnet));
  return (
    serving.find(({ id }) => id === current?.external_ids.subnet_id) ??
    serving.find(({ ipv6_address_mode }) => ipv6_address_mode !== 'dhcpv6-stateless') ??
    serving[0]
  );
}

function isBaremetalWithoutDhcp(
  current: DhcpRow | undefined,
  { facts, found, comparison }: DhcpContext,
): boolean {
  const disabled = comparison.options.noDhcpForBaremetal ?? found !== undefined;
  return facts.vnicType === 'baremetal' && disabled && current === undefined;
}

/** Without its subnet's row, a port can refer to none. That is the subnet's finding alone. */
function sharedRow(subnet: Subnet, { find }: Comparison): WantedRow {
  const row = find.dhcpOf(subnet.id);
  return { reference: row ? [row._uuid] : [], described: describeDhcp(row), edits: [] };
}

function ownRow(
  subnet: Subnet,
  own: Map<string, string[]>,
  current: DhcpRow | undefined,
  context: DhcpContext,
): WantedRow {
  const { comparison, facts, subject } = context;
  const inherited = context.subnetOptions.get(subnet.id) ?? {};
  const described = `the port's own options in subnet ${subnet.id}`;
  const rows = comparison.find.ownDhcpOf(facts.port.id);
  const ofSubnet = rows.filter(({ external_ids }) => external_ids.subnet_id === subnet.id);
  const row = ofSubnet.find((candidate) => candidate === current) ?? ofSubnet[0];
  if (row) {
    const wanted = Object.entries(overlaid(inherited, own, row));
    const mismatches = wanted.map(([key, value]) => ownMismatch(row, key, value, own.get(key)));
    comparison.check(subject, row, [
      ...mismatches,
      ...copyMismatches(row, subnet, own, comparison),
    ]);
    return { reference: [row._uuid], described, edits: [] };
  }
  const shared = comparison.find.dhcpOf(subnet.id);
  if (!shared) {
    return sharedRow(subnet, comparison);
  }
  const copy = newRow('DHCP_Options');
  const identity = { subnet_id: subnet.id, port_id: facts.port.id };
  const columns = {
    cidr: subnet.cidr,
    options: defined({ ...shared.options, ...overlaid(inherited, own, undefined) }),
    external_ids: { ...shared.external_ids, ...identity },
  };
  const insert: Edit = { op: 'insert', row: copy, columns, unless: { external_ids: identity } };
  return { reference: [copy._uuid], described, edits: [insert] };
}

/** What no change of the subnet can have left outdated in a port's own row. */
function copyMismatches(
  row: DhcpRow,
  subnet: Subnet,
  own: Map<string, string[]>,
  { find }: Comparison,
): (Mismatch | undefined)[] {
  const shared = find.dhcpOf(subnet.id)?.options ?? {};
  const needed = subnet.ip_version === 4 ? ['server_mac', 'lease_time'] : ['server_id'];
  const lacking = needed.filter((key) => !own.has(key) && !row.options[key]);
  const unasked = Object.keys(row.options).filter(
    (key) => BOOT_OPTION.test(key) && !own.has(key) && !(key in shared),
  );
  return [
    columnMismatch(row, 'cidr', spelledAs(row.cidr, subnet.cidr), NO_ADDRESS),
    ...lacking.map((key) => keyMismatch(row, 'options', key, shared[key], NO_ADDRESS)),
    ...unasked.map((key) => keyMismatch(row, 'options', key, undefined, effectOf(key))),
  ];
}

/** A port's routes are added to its subnet's. Its other options replace the subnet's. */
function overlaid(
  inherited: DhcpOptions,
  own: Map<string, string[]>,
  found: DhcpRow | undefined,
): DhcpOptions {
  const options = { ...inherited };
  for (const [key, values] of own) {
    const value = values.find((candidate) => candidate === found?.options[key]) ?? values[0] ?? '';
    const routes = key === ROUTES ? inherited[ROUTES] : undefined;
    options[key] = routes ? `${routes.slice(0, -1)}, ${value.slice(1)}` : value;
  }
  return options;
}

/** Neutron keeps only the name servers of a port's own row up to date with the subnet. */
function ownMismatch(
  row: DhcpRow,
  key: string,
  expected: string | undefined,
  ownValues: string[] | undefined,
): Mismatch | undefined {
  const hasOwnRoutes = (): boolean =>
    new Set(routesIn(ownValues?.[0])).isSubsetOf(new Set(routesIn(row.options[key])));
  const isStale = key === ROUTES ? hasOwnRoutes() : !ownValues && key !== 'dns_server';
  const effect = isStale ? tidiness("hands out its subnet's earlier DHCP options") : effectOf(key);
  const mismatch = optionMismatch(row, key, expected, effect);
  return mismatch && { ...mismatch, field: `own DHCP_Options row, ${key}` };
}

/** A reference to another row than the wanted one. */
export function dhcpMismatch(
  row: SwitchPort,
  wanted: WantedDhcp,
  { ovn }: Comparison,
): Mismatch | undefined {
  const { column, reference, described, edits } = wanted;
  if (row[column][0] === reference[0]) {
    return undefined;
  }
  const [current] = ovn.DHCP_Options.at(row[column]);
  return {
    field: column,
    expected: described,
    found: describeDhcp(current),
    ...(current ? connectivity('gets the wrong DHCP options') : NO_ADDRESS),
    fix: [...edits, { op: 'set', row, columns: { [column]: reference } }],
  };
}

/** A DHCP row in words. */
export function describeDhcp(row: DhcpRow | undefined): string {
  if (!row) {
    return 'none';
  }
  const { subnet_id, port_id } = row.external_ids;
  const owner = port_id ? `port ${port_id}` : `subnet ${shown(subnet_id)}`;
  return `the options of ${owner} for ${row.cidr}`;
}

/** A map without its undefined values. */
export function defined(map: Record<string, string | undefined>): Record<string, string> {
  const entries = Object.entries(map);
  return Object.fromEntries(
    entries.flatMap(([key, value]) => (value === undefined ? [] : [[key, value]])),
  );
}
