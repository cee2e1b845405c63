// A port is a Logical_Switch_Port in its network's switch. This file decides what that row should
// hold, then compares the row or rebuilds it.
//
//   facts.ts     gathers what Neutron's tables say of the port
//   role.ts      its type and options        filters.ts  its addresses and port security
//   dhcp.ts      its DHCP references         groups.ts   its port groups
//   labels.ts    its tags                    rebuild.ts  a whole row, for a port that is missing
import type { SwitchPort } from '../../northbound/tables.ts';
import type { Port } from '../../sql/neutron.ts';
import type { Comparison } from '../comparison.ts';
import { connectivity, type Effect, type Mismatch, security, subjectOf } from '../difference.ts';
import { columnMismatch, enabledMismatch, keyMismatch, parentMismatch } from '../fields.ts';
import { vlanMismatch } from '../networks.ts';
import { comparePortQos, portQos } from '../qos.ts';
import type { Scope } from '../scope.ts';
import type { DhcpOptions } from '../subnets.ts';
import { dhcpMismatch, wantedDhcp } from './dhcp.ts';
import { factsOf, type PortFacts } from './facts.ts';
import { addressesMismatch, filtersOf, portSecurityMismatch } from './filters.ts';
import { dropGroupMismatch, groupsMismatch } from './groups.ts';
import { labelMismatches } from './labels.ts';
import { rebuiltPort, type WantedPort } from './rebuild.ts';
import { roleOf } from './role.ts';

const ON_OTHER_NETWORK = security('is on another network');
const IN_OTHER_TRUNK = security("is in another port's trunk, or in another VLAN of its own");
const ANSWERS_FOR_OTHERS = security('answers ARP for addresses that are not its own');
const WRONG_RATE = connectivity('has other bandwidth limits than its QoS policy gives');

const wrongRole: Record<WantedPort['role']['type'], Effect> = {
  '': connectivity('cannot be bound on its node'),
  router: connectivity('no longer connects its network to its router'),
  external: connectivity('is no longer served from a gateway node'),
  localport: connectivity('is no longer present on every node'),
  virtual: connectivity('no longer follows its address among the ports that share it'),
  vtep: connectivity('no longer leads to its hardware switch'),
};

/** Compares a port. */
export function comparePort(
  port: Port,
  scope: Scope,
  subnetOptions: Map<string, DhcpOptions>,
  comparison: Comparison,
): void {
  comparison.count('port');
  const subject = subjectOf('port', port, port.network_id);
  const facts = factsOf(port, comparison);
  const found = comparison.find.switchPort(port.id);

  const role = roleOf(facts, found, comparison);
  const dhcpContext = { subject, facts, found, subnetOptions, comparison };
  const dhcp = [wantedDhcp(4, dhcpContext), wantedDhcp(6, dhcpContext)];
  const servedByDhcp = dhcp.some(({ served }) => served);
  const filters = filtersOf(facts, role, servedByDhcp, comparison);
  const qos = portQos(facts, comparison);
  const wanted = { facts, role, dhcp, filters, rates: qos.rates, ...trunkOf(facts, comparison) };

  if (found) {
    comparison.check(subject, found, [
      ...wiringMismatches(found, wanted, comparison),
      ...filterMismatches(found, wanted, scope, comparison),
      ...labelMismatches(found, facts, role, comparison),
    ]);
  } else {
    const absent = { what: `port ${port.id}`, ...connectivity('is missing from OVN') };
    comparison.missing(subject, absent, rebuiltPort(wanted, scope, comparison));
  }
  comparePortQos(subject, port, qos, comparison);
}

/** A subport rides in a VLAN of its trunk's port. A binding's profile can ask for the same. */
function trunkOf(
  { port, profile }: PortFacts,
  { neutron }: Comparison,
): Pick<WantedPort, 'parent' | 'vlan'> {
  const subport = neutron.subports.get(port.id);
  const parent = subport ? neutron.trunks.get(subport.trunk_id)?.port_id : profile.parent_name;
  const vlan = subport ? subport.segmentation_id : profile.tag;
  return parent && vlan !== undefined
    ? { parent: [parent], vlan: [vlan] }
    : { parent: [], vlan: [] };
}

/** What decides which traffic the port may send and get. */
function filterMismatches(
  row: SwitchPort,
  { facts, role, filters }: WantedPort,
  scope: Scope,
  comparison: Comparison,
): (Mismatch | undefined)[] {
  const ofPortSecurity = (): (Mismatch | undefined)[] => [
    portSecurityMismatch(row, filters),
    addressesMismatch(row, filters, facts, role),
    dropGroupMismatch(row, filters.port_security.length > 0, comparison),
  ];
  return [
    ...(scope.portSecurity ? ofPortSecurity() : []),
    scope.securityGroups ? groupsMismatch(row, facts.port, comparison) : undefined,
    enabledMismatch(row, [facts.port.admin_state_up]),
  ];
}

/** What decides where the port is, and what serves it. */
function wiringMismatches(
  row: SwitchPort,
  { facts, role, dhcp, rates, parent, vlan }: WantedPort,
  comparison: Comparison,
): (Mismatch | undefined)[] {
  const { find } = comparison;
  const home = find.switchOf(facts.port.network_id);
  const found = find.switchesListing(row);
  const miswired = wrongRole[role.type];
  // A port that has left its trunk keeps its `tag`, which means nothing without a parent.
  const hasVlan = vlan.length > 0 || row.parent_name.length > 0;
  return [
    home &&
      parentMismatch(
        row,
        { field: 'network', column: 'ports', expected: home, found },
        ON_OTHER_NETWORK,
      ),
    columnMismatch(row, 'type', role.type, miswired),
    ...Object.entries(role.options).map(([key, value]) =>
      keyMismatch(row, 'options', key, value, miswired),
    ),
    ...Object.entries(rates).map(([key, value]) =>
      keyMismatch(row, 'options', key, value, WRONG_RATE),
    ),
    keyMismatch(row, 'options', 'arp_proxy', undefined, ANSWERS_FOR_OTHERS),
    columnMismatch(row, 'parent_name', parent, IN_OTHER_TRUNK),
    hasVlan ? vlanMismatch(row, vlan, IN_OTHER_TRUNK) : undefined,
    ...dhcp.map((wanted) => dhcpMismatch(row, wanted, comparison)),
  ];
}
