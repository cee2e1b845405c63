// Which parts of this cloud can be compared at all.
import type { Port } from '../sql/neutron.ts';
import type { Comparison } from './comparison.ts';
import { security } from './difference.ts';
import { DROP_GROUP } from './names.ts';

export interface Scope {
  securityGroups: boolean;
  portSecurity: boolean;
  /** The ids of the networks and routers that Neutron does not write in the usual way. */
  skipped: Set<string>;
}

/** With fewer, the loss of all of them is ordinary drift, and no sign of a setting. */
const MANY_PORTS = 10;
const MANY_GROUPS = 3;

/** Decides the scope, and notes what lies outside it. */
export function scopeOf(comparison: Comparison): Scope {
  return {
    securityGroups: comparesSecurityGroups(comparison),
    portSecurity: comparesPortSecurity(comparison),
    skipped: new Set([...networksBySegment(comparison), ...routersOfOtherDrivers(comparison)]),
  };
}

/** Ports of Neutron's own devices are exempt from port security and from security groups. */
export function isTrusted({ device_owner }: Port): boolean {
  return device_owner.startsWith('network:');
}

/** Whether Neutron filters a port's source addresses. */
export function isSecured(port: Port, { neutron }: Comparison): boolean {
  // A port from before the extension was switched on has no row, and counts as secured.
  const byDefault = neutron.portSecurity.size > 0;
  const enabled = neutron.portSecurity.get(port.id)?.port_security_enabled ?? byDefault;
  return enabled && !isTrusted(port);
}

function comparesSecurityGroups(comparison: Comparison): boolean {
  const { neutron, find, options } = comparison;
  const ids = [...neutron.securityGroups.keys()];
  const hasPorts = neutron.ports.keys().some((id) => find.switchPort(id));
  const absentEverywhere =
    hasPorts && ids.length >= MANY_GROUPS && !ids.some((id) => find.groupOf(id));
  return isCompared(comparison, {
    feature: 'security groups',
    option: '[securitygroup] enable_security_group = true',
    configured: options.securityGroups,
    absentEverywhere,
  });
}

function comparesPortSecurity(comparison: Comparison): boolean {
  const { neutron, find, options } = comparison;
  const secured = neutron.ports.values().filter((port) => isSecured(port, comparison));
  const rows = secured.toArray().flatMap(({ id }) => find.switchPort(id) ?? []);
  return isCompared(comparison, {
    feature: 'port security',
    option: 'port_security among [ml2] extension_drivers',
    configured: options.portSecurity,
    absentEverywhere:
      rows.length >= MANY_PORTS && rows.every((row) => row.port_security.length === 0),
  });
}

/** A feature that OVN lacks everywhere may be switched off. Only the config can tell. */
function isCompared(
  comparison: Comparison,
  facts: { feature: string; option: string; configured?: boolean; absentEverywhere: boolean },
): boolean {
  const { feature, option, configured, absentEverywhere } = facts;
  if (configured ?? !absentEverywhere) {
    return true;
  }
  comparison.notCompared.push(`${feature}, which this cloud does not apply`);
  if (configured === undefined) {
    const advice = `If Neutron's config has ${option}, audit again with that config, which then names each object.`;
    const effect = security(`stands for a cloud in which OVN applies no ${feature} at all`);
    const subject = { object: 'drop-group', id: DROP_GROUP } as const;
    comparison.missing(subject, { what: feature, ...effect }, { to: 'person', advice });
  }
  return false;
}

/** With `logical_switch_per_vlan_segment`, a network has a switch for each of its segments. */
function networksBySegment(comparison: Comparison): string[] {
  const ids = new Set<string>();
  for (const segment of comparison.neutron.segments.values()) {
    const row = comparison.find.switchOf(segment.id);
    if (row) {
      comparison.keep(row);
      ids.add(segment.network_id);
    }
  }
  for (const id of ids) {
    comparison.notCompared.push(`network ${id} and its ports: it has a switch for each segment`);
  }
  return [...ids];
}

function routersOfOtherDrivers({ neutron, find, notCompared }: Comparison): string[] {
  const flavoured = neutron.routers.values().filter(({ flavor_id }) => flavor_id !== null);
  const ids = flavoured
    .map(({ id }) => id)
    .filter((id) => !find.routerOf(id))
    .toArray();
  for (const id of ids) {
    notCompared.push(`router ${id} and its ports: its flavor may belong to another driver`);
  }
  return ids;
}
