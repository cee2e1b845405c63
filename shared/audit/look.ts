// One look at a cloud: both databases are read and compared. A single look at a busy cloud shows
// changes in flight, so findings count only when a second look confirms them.
import { setTimeout as sleep } from 'node:timers/promises';
import { setFlagsFromString } from 'node:v8';
import type { AuditFinding } from '../api/audit-report.ts';
import type { Cloud } from './cloud.ts';
import type { Comparison } from './compare/comparison.ts';
import type { Difference } from './compare/difference.ts';
import { compare } from './compare/index.ts';
import { madeFor, tags } from './compare/names.ts';
import { Doubt } from './doubt.ts';
import { findingOf, isPending, isUnchanged } from './findings.ts';
import { type Northbound, northboundIn, readSnapshot, type Snapshot } from './northbound/index.ts';
import { SqlDatabase } from './sql/database.ts';
import { type Neutron, readNeutron } from './sql/neutron.ts';

/** A difference, with its finding. */
export interface Sighting {
  difference: Difference;
  finding: AuditFinding;
  pending: boolean;
}

export interface Look {
  comparison: Comparison;
  /** By their findings' keys. */
  sightings: Map<string, Sighting>;
  snapshot: Snapshot;
  /** Still shows the moment that was compared. */
  sql: SqlDatabase;
}

/** Looks, and returns what `use` takes from that. All else is let go: it can be a gigabyte. */
export async function look<Result>(
  cloud: Cloud,
  extent: 'compared' | 'whole',
  use: (seen: Look) => Result | Promise<Result>,
): Promise<Result> {
  // Between collections V8 would let the heap grow to several times what a large cloud needs.
  setFlagsFromString('--heap-growing-percent=10');
  await using sql = await SqlDatabase.open(cloud.sql);
  return await sql.inSnapshot(async () => {
    const neutron = await readNeutron(sql);
    const snapshot = await readSnapshot(cloud.northbound, extent);
    const ovn = northboundIn(snapshot);
    requireOneCloud(neutron, ovn);
    const comparison = compare(neutron, ovn, cloud.options);
    const sightings = new Map<string, Sighting>();
    for (const difference of comparison.differences) {
      const finding = findingOf(difference);
      sightings.set(finding.key, {
        difference,
        finding,
        pending: isPending(difference, neutron.lagging),
      });
    }
    return use({ comparison, sightings, snapshot, sql });
  });
}

/** Against an empty or a wrong database, every row would be an orphan. */
function requireOneCloud(neutron: Neutron, ovn: Northbound): void {
  const named = [...ovn.Logical_Switch.all, ...ovn.Logical_Router.all].map((row) =>
    madeFor('neutron-', row),
  );
  const groups = ovn.Port_Group.all.map(({ external_ids }) => external_ids[tags.securityGroup]);
  const ids = [...named, ...groups].filter((id) => id !== undefined);
  const isKnown = (id: string): boolean =>
    neutron.networks.has(id) || neutron.routers.has(id) || neutron.securityGroups.has(id);
  if (ids.length > 0 && !ids.some(isKnown)) {
    throw new Doubt(
      'DifferentClouds',
      `Neutron's database has none of the ${ids.length} networks, routers and security groups that OVN has. It is empty, or belongs to another cloud`,
    );
  }
}

/** The findings of a first look, by their keys, once the time to settle has passed. */
export async function settled(
  findings: AuditFinding[],
  seconds: number,
): Promise<Map<string, AuditFinding>> {
  await sleep(seconds * 1000);
  return new Map(findings.map((finding) => [finding.key, finding]));
}

/** Whether a second look confirms a finding as drift. */
export function isConfirmed(
  { finding, pending }: Omit<Sighting, 'difference'>,
  first: Map<string, AuditFinding>,
): boolean {
  return !pending && isUnchanged(first.get(finding.key), finding);
}
