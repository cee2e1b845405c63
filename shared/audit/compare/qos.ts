// A QoS policy gives its port, floating IP or gateway a row of QoS for each direction that it
// limits or marks. An object without a policy of its own has that of its network.
import type { QosRow } from '../northbound/tables.ts';
import type { FloatingIp, Port, Router } from '../sql/neutron.ts';
import type { Comparison } from './comparison.ts';
import {
  connectivity,
  type Effect,
  insertChild,
  type Subject,
  subjectOf,
  tidiness,
  unlink,
} from './difference.ts';
import { columnMismatch, parentMismatch, shown } from './fields.ts';
import { routerPortName, tags } from './names.ts';
import { isExternal, isNetworkDevice, type PortFacts } from './ports/facts.ts';

const PRIORITY = 2002;
const FLOATING_IP_PRIORITY = 2003;
/**
 * Neutron gives a floating IP its network's policy only when it updates it, not when it creates it.
 */
const NEVER_APPLIED = tidiness("has not been given its network's QoS policy");
const WRONG_QOS = connectivity('has other limits or marks than its QoS policy gives');

/** What a policy does in one direction. */
interface Treatment {
  direction: 'from-lport' | 'to-lport';
  bandwidth: Record<string, number>;
  action: Record<string, number>;
}

/** Where a policy applies. */
interface Place {
  networkId: string;
  portId: string;
  priority: number;
  tag: string;
  floatingIp?: { address: string; residentPort: string };
  /** What a missing row means, if not that the policy is broken. */
  whenMissing?: Effect;
}

export interface PortQos {
  /** Undefined for a port whose policy OVN does not enforce. */
  treatments: Treatment[] | undefined;
  /** The port's own options for QoS. An undefined one must be absent. */
  rates: Record<string, string | undefined>;
}

const NO_RATES = { qos_min_rate: undefined, qos_max_rate: undefined, qos_burst: undefined };

/**
 * With a guaranteed bandwidth on a physical network, the limits outwards move to the port's row.
 */
export function portQos(facts: PortFacts, comparison: Comparison): PortQos {
  const { port } = facts;
  if (isNetworkDevice(port) || isExternal(facts)) {
    return { treatments: undefined, rates: {} };
  }
  const { qos } = comparison.neutron;
  const policy = (qos.ofPort.get(port.id) ?? qos.ofNetwork.get(port.network_id))?.policy_id;
  if (policy === undefined) {
    return { treatments: [], rates: NO_RATES };
  }
  const [outwards, inwards] = treatmentsOf(policy, comparison);
  const minimum = qos.minimumsOf(policy).find(({ direction }) => direction === 'egress');
  if (!minimum || !isPhysical(port.network_id, comparison)) {
    return { treatments: [outwards, inwards], rates: NO_RATES };
  }
  const rates = {
    qos_min_rate: inBits(minimum.min_kbps ?? undefined),
    qos_max_rate: inBits(outwards.bandwidth.rate),
    qos_burst: inBits(outwards.bandwidth.burst),
  };
  return { treatments: [{ ...outwards, bandwidth: {} }, inwards], rates };
}

function inBits(kilobits: number | undefined): string | undefined {
  return kilobits === undefined ? undefined : String(kilobits * 1000);
}

function isPhysical(networkId: string, { neutron }: Comparison): boolean {
  const [first] = neutron
    .segmentsOf(networkId)
    .toSorted((a, b) => a.segment_index - b.segment_index);
  return first?.network_type === 'vlan' || first?.network_type === 'flat';
}

function treatmentsOf(
  policy: string,
  { neutron }: Comparison,
): [outwards: Treatment, inwards: Treatment] {
  const limit = (direction: string): Record<string, number> => {
    const rule = neutron.qos
      .limitsOf(policy)
      .find((candidate) => candidate.direction === direction);
    if (!rule?.max_kbps) {
      return {};
    }
    return rule.max_burst_kbps
      ? { rate: rule.max_kbps, burst: rule.max_burst_kbps }
      : { rate: rule.max_kbps };
  };
  const dscp = neutron.qos.marksOf(policy)[0]?.dscp_mark ?? undefined;
  return [
    {
      direction: 'from-lport',
      bandwidth: limit('egress'),
      action: dscp === undefined ? {} : { dscp },
    },
    { direction: 'to-lport', bandwidth: limit('ingress'), action: {} },
  ];
}

/** Compares a port's rows. */
export function comparePortQos(
  subject: Subject,
  port: Port,
  qos: PortQos,
  comparison: Comparison,
): void {
  const place = { networkId: port.network_id, portId: port.id, priority: PRIORITY, tag: tags.port };
  compareRows(subject, place, qos.treatments, comparison);
}

/** Compares the rows of a router's gateway. */
export function compareGatewayQos(router: Router, comparison: Comparison): void {
  const { ports, qos } = comparison.neutron;
  const gateway = ports.get(router.gw_port_id ?? '');
  if (!gateway) {
    return;
  }
  const policy = (qos.ofGateway.get(router.id) ?? qos.ofNetwork.get(gateway.network_id))?.policy_id;
  const place = {
    networkId: gateway.network_id,
    portId: gateway.id,
    priority: PRIORITY,
    tag: tags.router,
  };
  const treatments = policy ? treatmentsOf(policy, comparison) : [];
  compareRows(subjectOf('router', router), place, treatments, comparison);
}

/** Compares a floating IP's rows, which lie at its router's gateway. */
export function compareFloatingIpQos(
  subject: Subject,
  floatingIp: FloatingIp,
  comparison: Comparison,
): void {
  const { routers, qos } = comparison.neutron;
  const portId = routers.get(floatingIp.router_id ?? '')?.gw_port_id;
  if (!portId) {
    return;
  }
  const networkId = floatingIp.floating_network_id;
  const policy = (qos.ofFloatingIp.get(floatingIp.id) ?? qos.ofNetwork.get(networkId))?.policy_id;
  const residentPort = comparison.find.distributed
    ? String(floatingIp.fixed_port_id)
    : `cr-${routerPortName(portId)}`;
  const place = {
    networkId,
    portId,
    priority: FLOATING_IP_PRIORITY,
    tag: tags.floatingIp,
    floatingIp: { address: floatingIp.floating_ip_address, residentPort },
    whenMissing: qos.ofFloatingIp.has(floatingIp.id) ? undefined : NEVER_APPLIED,
  };
  const treatments = policy ? treatmentsOf(policy, comparison) : [];
  // One that only forwards ports has rows or not, by the order in which it was set up.
  compareRows(subject, place, floatingIp.fixed_port_id ? treatments : undefined, comparison);
}

/** Without `treatments`, whatever rows the object has are left alone. */
function compareRows(
  subject: Subject,
  place: Place,
  treatments: Treatment[] | undefined,
  comparison: Comparison,
): void {
  const rows = comparison.find.qosOf(subject.id);
  const home = comparison.find.switchOf(place.networkId);
  if (!treatments || !home) {
    comparison.keep(...rows);
    return;
  }
  for (const treatment of treatments.filter(hasEffect)) {
    const { direction, bandwidth, action } = treatment;
    const wanted = { ...treatment, priority: place.priority, match: matchOf(direction, place) };
    const row = rows.find((candidate) => candidate.direction === direction);
    if (row) {
      const parents = {
        field: 'network',
        column: 'qos_rules',
        expected: home,
        found: comparison.find.switchesListing(row),
      };
      const mismatches = [
        columnMismatch(row, 'bandwidth', bandwidth, WRONG_QOS),
        columnMismatch(row, 'action', action, WRONG_QOS),
        columnMismatch(row, 'match', wanted.match, WRONG_QOS),
        columnMismatch(row, 'priority', wanted.priority, WRONG_QOS),
        parentMismatch(row, parents, WRONG_QOS),
      ];
      comparison.check(
        subject,
        row,
        mismatches.map((found) => found && { ...found, field: `qos ${found.field}` }),
      );
    } else {
      const external_ids = { [place.tag]: subject.id };
      const parent = { row: home, column: 'qos_rules' };
      const fix = insertChild(
        parent,
        'QoS',
        { ...wanted, external_ids },
        { direction, external_ids },
      );
      const effect = place.whenMissing ?? WRONG_QOS;
      comparison.missing(subject, { field: 'qos', what: describeQos(wanted), ...effect }, fix);
    }
  }
  for (const row of comparison.unclaimed(rows)) {
    const fix = comparison.find
      .switchesListing(row)
      .map((parent) => unlink(parent, 'qos_rules', row));
    comparison.orphan(subject, row, { field: 'qos', what: describeQos(row), ...WRONG_QOS }, fix);
  }
}

function hasEffect({ bandwidth, action }: Treatment): boolean {
  return 'rate' in bandwidth || 'dscp' in action;
}

function matchOf(direction: Treatment['direction'], { portId, floatingIp }: Place): string {
  const [side, end] = direction === 'from-lport' ? ['inport', 'src'] : ['outport', 'dst'];
  const atPort = `${side} == "${portId}"`;
  return floatingIp
    ? `${atPort} && ip4.${end} == ${floatingIp.address} && is_chassis_resident("${floatingIp.residentPort}")`
    : atPort;
}

/** A QoS row in words. */
export function describeQos(row: Pick<QosRow, 'match' | 'bandwidth' | 'action'>): string {
  return `${shown({ ...row.bandwidth, ...row.action })} for ${row.match}`;
}
