/**
 * Most calls in a migration find that a Job or a rollout is still under way, and the five reads of
 * the database objects would change nothing about that. The handler `MariaDB` follows those objects,
 * and this one runs with it. So they stay unread while only this one is due, and it goes on waiting.
 */
import { findCondition } from '#shared/api/conditions.ts';
import type { Neutron } from '#shared/runtime/shapes.ts';
import type { ObservedDatabase } from '../database/observe.ts';
import { jobReasons } from './move.ts';
import { phases } from './phases.ts';
import type { Settled } from './settle.ts';

const UNDER_WAY: string[] = [
  ...Object.values(jobReasons).map(({ running }) => running),
  phases.RollingUpdate.waiting,
];

/** Whether the last look at this generation found the database usable, and something to wait for. */
export function isUnderWay({ status, generation }: Neutron): boolean {
  const stored = findCondition(status, 'DatabaseReady');
  return stored?.observedGeneration === generation && UNDER_WAY.includes(stored.reason);
}

/** Stands in for the database objects. */
export function unreadDatabase(neutron: Neutron): ObservedDatabase {
  return { neutron, mariadb: {}, unread: true };
}

/** Whether the machine writes nothing, stores no transition, and keeps the reason of its wait. */
export function goesOnWaiting({ status }: Neutron, { change, end }: Settled): boolean {
  if (Object.keys(change).length > 0 || end.kind !== 'rest' || end.writes.length > 0) {
    return false;
  }
  return end.condition?.reason === findCondition(status, 'DatabaseReady')?.reason;
}
