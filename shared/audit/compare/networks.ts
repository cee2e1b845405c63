// A network is a switch. Each of its segments on a physical network is a port of type `localnet`.
import type { Switch, SwitchPort } from '../northbound/tables.ts';
import type { Network, Segment } from '../sql/neutron.ts';
import type { Comparison } from './comparison.ts';
import {
  connectivity,
  type Edit,
  type Effect,
  type HandOver,
  insertChild,
  type Mismatch,
  security,
  type Subject,
  subjectOf,
  toMaintenance,
} from './difference.ts';
import {
  columnMismatch,
  enabledMismatch,
  keyMismatch,
  parentMismatch,
  shown,
  UNMARKED,
  WRONG_LABEL,
} from './fields.ts';
import { ovnName, providerPortName, tags } from './names.ts';

/** Compares a network, and its provider ports. */
export function compareNetwork(network: Network, comparison: Comparison): void {
  comparison.count('network');
  const subject = subjectOf('network', network);
  const row = comparison.find.switchOf(network.id);
  if (row) {
    const passesVlans = network.vlan_transparent || network.qinq;
    const foundPassing = row.other_config['vlan-passthru'] ?? 'false';
    const passing = passesVlans
      ? connectivity('drops VLAN-tagged traffic')
      : security('passes VLAN-tagged traffic');
    comparison.check(subject, row, [
      columnMismatch(row, 'name', ovnName(network.id), UNMARKED),
      foundPassing === String(passesVlans)
        ? undefined
        : keyMismatch(row, 'other_config', 'vlan-passthru', String(passesVlans), passing),
      keyMismatch(row, 'external_ids', tags.networkName, network.name, WRONG_LABEL),
      keyMismatch(row, 'external_ids', 'neutron:mtu', String(network.mtu), WRONG_LABEL),
    ]);
  } else {
    const absent = {
      what: `switch ${ovnName(network.id)}`,
      ...connectivity('is missing from OVN'),
    };
    comparison.missing(subject, absent, toMaintenance('networks', network.id));
  }
  for (const segment of comparison.neutron.segmentsOf(network.id)) {
    compareProviderPort(segment, network, comparison);
  }
}

function compareProviderPort(segment: Segment, network: Network, comparison: Comparison): void {
  if (!segment.physical_network) {
    return;
  }
  comparison.count('provider-port');
  const { find } = comparison;
  const subject: Subject = {
    ...subjectOf('provider-port', network, network.id),
    id: segment.id,
  };
  const name = providerPortName(segment.id);
  const row = find.switchPort(name);
  const home = find.switchOf(network.id);
  if (!row) {
    const effect = connectivity('is missing, so its network has no way to the physical one');
    const fix = rebuiltProviderPort(segment, network, home, comparison);
    comparison.missing(subject, { what: `port ${name}`, ...effect }, fix);
    return;
  }
  const cutOff = connectivity('no longer connects its network to the physical one');
  const bridgedElsewhere = security('connects its network to another physical network or VLAN');
  const found = find.switchesListing(row);
  comparison.check(subject, row, [
    columnMismatch(row, 'type', 'localnet', cutOff),
    columnMismatch(row, 'addresses', ['unknown'], cutOff),
    columnMismatch(row, 'port_security', [], cutOff),
    enabledMismatch(row, []),
    keyMismatch(row, 'options', 'network_name', segment.physical_network, bridgedElsewhere),
    vlanMismatch(row, vlanOf(segment), bridgedElsewhere),
    home &&
      parentMismatch(
        row,
        { field: 'network', column: 'ports', expected: home, found },
        bridgedElsewhere,
      ),
  ]);
}

function vlanOf({ segmentation_id }: Segment): number[] {
  return segmentation_id === null ? [] : [segmentation_id];
}

/** ovn-northd copies `tag_request` to `tag`, but leaves `tag` alone when the request is empty. */
export function vlanMismatch(
  row: SwitchPort,
  expected: number[],
  effect: Effect,
): Mismatch | undefined {
  const found = row.tag_request.length > 0 ? row.tag_request : row.tag;
  if (found[0] === expected[0]) {
    return undefined;
  }
  return {
    field: 'tag',
    expected: shown(expected),
    found: shown(found),
    ...effect,
    fix: [{ op: 'set', row, columns: { tag_request: expected, tag: expected } }],
  };
}

/** Some options come from Neutron's config, so they are copied from another provider port. */
function rebuiltProviderPort(
  segment: Segment,
  network: Network,
  home: Switch | undefined,
  { neutron, find }: Comparison,
): Edit[] | HandOver {
  if (!home) {
    return toMaintenance('networks', network.id);
  }
  const siblings = neutron.segments.keys().map((id) => find.switchPort(providerPortName(id)));
  const sibling = siblings.find((row) => row !== undefined);
  if (!sibling) {
    return { to: 'utility' };
  }
  const fromConfig = Object.entries(sibling.options).filter(([key]) =>
    /^(mcast|localnet)_/.test(key),
  );
  const physicalNetwork = segment.physical_network ?? '';
  const options: Record<string, string> = {
    ...Object.fromEntries(fromConfig),
    network_name: physicalNetwork,
  };
  if (network.qinq) {
    options.ethtype = '802.1ad';
  }
  const labelled = neutron.release !== '2026.1';
  return insertChild({ row: home, column: 'ports' }, 'Logical_Switch_Port', {
    name: providerPortName(segment.id),
    type: 'localnet',
    addresses: ['unknown'],
    options,
    tag_request: vlanOf(segment),
    tag: vlanOf(segment),
    external_ids: labelled ? { 'neutron:provnet-physical-network': physicalNetwork } : {},
  });
}
