// A floating IP that leads to a port is a NAT rule of its router.
import type { Columns } from '../../../ovsdb/schema.ts';
import type { Nat } from '../../northbound/tables.ts';
import type { FloatingIp } from '../../sql/neutron.ts';
import { spelledAs } from '../addresses.ts';
import type { Comparison } from '../comparison.ts';
import {
  connectivity,
  type Edit,
  type HandOver,
  insertChild,
  type Mismatch,
  security,
  subjectOf,
  toMaintenance,
} from '../difference.ts';
import { columnMismatch, keyMismatch, parentMismatch, UNMARKED, WRONG_LABEL } from '../fields.ts';
import { ovnName, tags } from '../names.ts';
import { compareFloatingIpQos } from '../qos.ts';
import { describeNat, namesOtherPort, restrictionMismatches } from './nat.ts';

const MISLED = security('leads to another address than it does in Neutron');
const BROKEN = connectivity('no longer leads to its port');

/** A floating IP with what it leads to. */
interface Association {
  floatingIp: FloatingIp;
  routerId: string;
  portId: string;
  /** The MAC of the floating IP's own port. */
  mac: string;
  rule: Pick<Nat, 'type' | 'external_ip' | 'logical_ip'>;
}

/** Compares a floating IP. */
export function compareFloatingIp(floatingIp: FloatingIp, comparison: Comparison): void {
  comparison.count('floating-ip');
  const subject = subjectOf('floating-ip', floatingIp, floatingIp.router_id ?? undefined);
  compareFloatingIpQos(subject, floatingIp, comparison);
  const association = associationOf(floatingIp, comparison);
  if (!association) {
    return;
  }
  const what = describeNat(association.rule);
  const isExact = (found: Nat): boolean => describeNat(found) === what;
  const { find } = comparison;
  const tagged = find.natsOf(floatingIp.id);
  const row =
    tagged.find(isExact) ??
    tagged[0] ??
    find.untaggedNatsAt(floatingIp.floating_ip_address).find(isExact);
  if (row) {
    const mismatches = mismatchesOf(row, association, comparison);
    // Neutron's next change of the rule relies on its tags, so they are mended along with it.
    const effect = mismatches.some(Boolean) || tagged.length === 0 ? UNMARKED : WRONG_LABEL;
    const labels = Object.entries(labelsOf(association)).map(([key, value]) =>
      keyMismatch(row, 'external_ids', key, value, effect),
    );
    comparison.check(subject, row, [...mismatches, ...labels]);
  } else {
    const absent = { what, ...connectivity('is missing from OVN, so it leads nowhere') };
    comparison.missing(subject, absent, rebuiltRule(association, comparison));
  }
}

function associationOf(floatingIp: FloatingIp, { neutron }: Comparison): Association | undefined {
  const { router_id: routerId, fixed_port_id: portId, fixed_ip_address: logical_ip } = floatingIp;
  if (!routerId || !portId || !logical_ip) {
    return undefined;
  }
  const mac = neutron.ports.get(floatingIp.floating_port_id)?.mac_address ?? '';
  const rule = { type: 'dnat_and_snat', external_ip: floatingIp.floating_ip_address, logical_ip };
  return { floatingIp, routerId, portId, mac, rule };
}

function mismatchesOf(
  row: Nat,
  association: Association,
  comparison: Comparison,
): (Mismatch | undefined)[] {
  const { rule, portId, mac, routerId } = association;
  const { find } = comparison;
  const home = find.routerOf(routerId);
  const found = find.routersListing(row);
  // A member of one of Octavia's balancers has its floating IP served from the gateway node.
  const isCentral =
    row.logical_port.length === 0 && comparison.others.isBalancerMember(rule.logical_ip);
  // A distributed floating IP has its MAC only while its port is up, so it may lack it.
  const [foundMac] = row.external_mac;
  const macs = find.distributed && foundMac ? [spelledAs(foundMac, mac)] : [];
  const gatewayPort = namesOtherPort(row, routerId, comparison)
    ? (gatewayPortOf(routerId, comparison) ?? [])
    : row.gateway_port;
  return [
    columnMismatch(row, 'logical_ip', rule.logical_ip, MISLED),
    columnMismatch(
      row,
      'external_ip',
      rule.external_ip,
      security('makes its port reachable at another address'),
    ),
    columnMismatch(row, 'type', rule.type, BROKEN),
    columnMismatch(row, 'logical_port', isCentral ? [] : [portId], BROKEN),
    columnMismatch(row, 'external_mac', macs, BROKEN),
    columnMismatch(row, 'gateway_port', gatewayPort, BROKEN),
    ...restrictionMismatches(row, BROKEN),
    home && parentMismatch(row, { field: 'router', column: 'nat', expected: home, found }, MISLED),
  ];
}

function labelsOf({ floatingIp, routerId, portId, mac }: Association): Record<string, string> {
  return {
    [tags.floatingIp]: floatingIp.id,
    [tags.routerName]: ovnName(routerId),
    'neutron:fip_port_id': portId,
    'neutron:fip_external_mac': mac,
    'neutron:fip_network_id': floatingIp.floating_network_id,
  };
}

function rebuiltRule(association: Association, comparison: Comparison): Edit[] | HandOver {
  const { floatingIp, routerId, rule } = association;
  const home = comparison.find.routerOf(routerId);
  const gateway = gatewayPortOf(routerId, comparison);
  if (!home || !gateway) {
    return toMaintenance('floatingips', floatingIp.id);
  }
  const identity = { [tags.floatingIp]: floatingIp.id };
  const columns = {
    ...rule,
    gateway_port: gateway,
    ...placementOf(association, comparison),
    options: { stateless: statelessOption(comparison) },
    external_ids: { ...labelsOf(association), [tags.revision]: String(floatingIp.revision_number) },
  };
  return insertChild({ row: home, column: 'nat' }, 'NAT', columns, { external_ids: identity });
}

/** The rule's column `gateway_port`, which each release sets in other cases. */
function gatewayPortOf(routerId: string, { neutron, find }: Comparison): string[] | undefined {
  const gateway = find.routerPortOf(neutron.routers.get(routerId)?.gw_port_id ?? '');
  if (!gateway) {
    return undefined;
  }
  const isNamed =
    neutron.release === '2026.1'
      ? gateway.options['reside-on-redirect-chassis'] === 'true'
      : find.distributed && gateway.ha_chassis_group.length > 0;
  return isNamed ? [gateway._uuid] : [];
}

/** The columns that make a distributed floating IP leave from its port's own node. */
function placementOf({ portId, mac, rule }: Association, comparison: Comparison): Columns {
  const { find } = comparison;
  if (find.distributed && comparison.others.isBalancerMember(rule.logical_ip)) {
    return {};
  }
  const leavesFromNode = find.distributed && find.switchPort(portId)?.up[0] === true;
  return { logical_port: [portId], external_mac: leavesFromNode ? [mac] : [] };
}

/** It comes from Neutron's config, or else from another floating IP. */
function statelessOption({ ovn, options }: Comparison): string {
  const sibling = ovn.NAT.all.find(({ external_ids }) => external_ids[tags.floatingIp]);
  return String(options.statelessNat ?? sibling?.options.stateless ?? false);
}
