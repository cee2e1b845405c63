import { baseStatus, type PendingEvent } from '#shared/api/base-status.ts';
import type { JobSeriesName } from '#shared/api/job-totals.ts';
import { SYNC_COMPONENT } from '#shared/api/names.ts';
import type { KindName } from '#shared/kube/kinds.ts';
import type { Change } from './history.ts';
import { isDeferral, isMigration, type Seen, textAt } from './seen.ts';

/** The cluster at one point of a history, and what has happened up to there. */
export class Ledger {
  readonly live = new Map<string, Seen>();
  /** The images that the gate has admitted. */
  readonly admitted = new Set<string>();
  /** The Jobs that have ended, by uid, each with the Neutron of that time. */
  readonly ended = new Map<string, { job: Seen; neutron?: string }>();
  /** The uids of the Jobs that were let run. */
  readonly started = new Set<string>();
  /** For each resource and reason: transitions stored, less Events created. */
  readonly owedEvents = new Map<string, number>();
  /** The events that the last change stored. */
  justStored: PendingEvent[] = [];
  /** The changed object as it was before the last change. */
  before: Seen | undefined;
  readonly #stored = new Set<string>();

  enter({ type, object }: Change): void {
    const { kind, uid, status } = object;
    this.before = this.live.get(uid);
    if (type === 'DELETED') this.live.delete(uid);
    else this.live.set(uid, object);
    if (status?.admission && status.admission.action !== 'refuse') this.admitted.add(status.admission.image);
    if (kind === 'Job' && object.active) this.started.add(uid);
    if (object.result && !this.ended.has(uid)) {
      this.ended.set(uid, { job: object, neutron: object.owner ?? this.neutron?.uid });
    }
    const pending = (kind === 'OVNRepair' ? baseStatus.parse(object.raw.status ?? {}) : status)?.pendingEvents;
    this.justStored = pending?.filter(({ name }) => !this.#stored.has(name)) ?? [];
    for (const { name, reason } of this.justStored) {
      this.#stored.add(name);
      this.#owe(uid, reason, 1);
    }
    if (kind === 'Event' && type === 'ADDED' && !isDeferral(object)) {
      this.#owe(textAt(object, 'involvedObject', 'uid'), textAt(object, 'reason'), -1);
    }
  }

  get neutron(): Seen | undefined {
    return this.all('Neutron')[0];
  }

  all(kind: KindName): Seen[] {
    return [...this.live.values()].filter((object) => object.kind === kind);
  }

  active(kind: 'Job' | 'Pod' | 'CronJob'): Seen[] {
    return this.all(kind).filter(({ active }) => active);
  }

  /** How many of a Neutron's Jobs have ended so, which is what its totals have to come to. */
  runs(neutron: string, series: JobSeriesName, result: Seen['result']): number {
    const counts = (job: Seen): boolean => (series === 'db_sync' ? isMigration(job) : job.role === SYNC_COMPONENT);
    const runs = [...this.ended.values()].filter((each) => each.neutron === neutron && counts(each.job));
    return runs.filter(({ job }) => job.result === result).length;
  }

  #owe(uid: string, reason: string, more: number): void {
    const key = `${reason} of ${uid}`;
    this.owedEvents.set(key, (this.owedEvents.get(key) ?? 0) + more);
  }
}
