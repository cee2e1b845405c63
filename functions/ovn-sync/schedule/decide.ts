import { findCondition, type Verdict, verdict } from '#shared/api/conditions.ts';
import { type BlockerOf, blockerOf, describeDoubt } from '#shared/api/interlocks.ts';
import { appLabels, childNames, SYNC_COMPONENT } from '#shared/api/names.ts';
import type { OvnDBSync } from '#shared/api/spec/neutron.ts';
import type { NeutronStatus, Revision } from '#shared/api/status.ts';
import { hasEnded, wasSuspended } from '#shared/jobs/claimed-job.ts';
import { withLastError } from '#shared/jobs/job-trouble.ts';
import type { EndedRun, SyncJob } from '#shared/ovn/runs.ts';
import { syncJob } from '#shared/ovn/sync-job.ts';
import { countRuns, type Run, uncounted } from '#shared/jobs/job-count.ts';
import type { Body, Plan, Step, Write } from '#shared/runtime/plan.ts';
import type { Neutron } from '#shared/runtime/shapes.ts';
import type { Owned } from '../definition.ts';
import type { ObservedSchedule } from './observe.ts';

/** Runs are counted and read from the history, so this many may end while the operator is down. */
const HISTORY_LIMIT = 24;

/**
 * How late a scheduled repair may start. Without this, one that was missed at night would run as
 * soon as the schedule is resumed. A comparison may catch up.
 */
const REPAIR_DELAY_SECONDS = 30;

/** Keeps the CronJob, reports on its newest run, and counts each run once. */
export function decideSchedule(observed: ObservedSchedule): Plan<Owned> {
  const { neutron, scheduled } = observed;
  const ended = scheduled.filter(hasEnded);
  return {
    steps: [cronJobStep(observed), failureStep(neutron, ended)],
    count: countRuns(neutron.annotations, 'ovn_db_sync', ended.map(asCounted)),
  };
}

function cronJobStep({ neutron, scheduled, lastError }: ObservedSchedule): Step<Owned> {
  const { ovnDBSync } = neutron.spec;
  const { serving } = neutron.status;
  const child = { kind: 'CronJob', name: childNames.cronJob(neutron.name) } as const;
  const step = {
    name: 'OVNDBSync',
    onError: verdict('OVNDBSyncReady', 'ApplyError', `CronJob ${child.name}`),
  };
  if (!ovnDBSync) {
    const notRequired = verdict(
      'OVNDBSyncReady',
      'OVNDBSyncNotRequired',
      'spec.ovnDBSync is not set',
    );
    return { ...step, writes: [{ ...child, op: 'delete' }], conditions: [notRequired] };
  }
  if (!serving) {
    // A CronJob that the reference operator left may hold an image that was never admitted.
    return { ...step, writes: [{ ...child, op: 'patch', patch: { spec: { suspend: true } } }] };
  }
  const apply: Write = { ...child, op: 'apply', body: cronJob(neutron, ovnDBSync, serving) };
  const observedGeneration = settledGeneration(neutron.status, serving.generation);
  const state =
    pauseVerdict(ovnDBSync, neutron.status) ??
    runVerdict(ovnDBSync, scheduled.findLast(hasEnded), lastError);
  return {
    ...step,
    writes: [apply, ...removeBlocking(neutron, scheduled)],
    conditions: [{ ...state, observedGeneration }],
  };
}

function cronJob(neutron: Neutron, wanted: OvnDBSync, serving: Revision): Body {
  const { schedule, syncMode, suspend } = wanted;
  const mustNotRepair = databaseInDoubt(wanted, neutron.status) !== undefined;
  const blocked = blockerOf('schedule', neutron.status) !== undefined;
  // A suspended CronJob can still be run by hand, so its template must not repair either.
  const mode = mustNotRepair ? 'log' : syncMode;
  const passes = mode === 'log' ? 'northbound' : 'all';
  return {
    metadata: { labels: appLabels({ kind: 'Neutron', name: neutron.name }) },
    spec: {
      schedule,
      suspend: suspend || blocked || mustNotRepair,
      startingDeadlineSeconds: syncMode === 'repair' ? REPAIR_DELAY_SECONDS : undefined,
      concurrencyPolicy: 'Forbid',
      successfulJobsHistoryLimit: HISTORY_LIMIT,
      failedJobsHistoryLimit: HISTORY_LIMIT,
      jobTemplate: syncJob(neutron, serving, { mode, passes }),
    },
  };
}

/** What keeps a schedule in repair mode from running. Comparisons do no harm. */
function databaseInDoubt(
  { syncMode }: OvnDBSync,
  status: NeutronStatus,
): BlockerOf<'scheduled repair'> | undefined {
  return syncMode === 'repair' ? blockerOf('scheduled repair', status) : undefined;
}

/**
 * A run that someone has suspended never ends, not even at its deadline, and the CronJob starts no
 * other beside it. Nor does it beside one that a sidecar keeps running. Their owner is the CronJob,
 * not the Neutron.
 */
function removeBlocking({ annotations, status }: Neutron, scheduled: SyncJob[]): Write[] {
  const toCount = uncounted(annotations, 'ovn_db_sync', scheduled.filter(hasEnded).map(asCounted));
  // A failed one stays for its condition, until its deadline ends it.
  const isSpent = ({ lingers, end, uid }: SyncJob): boolean =>
    lingers === true &&
    end?.result === 'succeeded' &&
    status.drift?.read?.includes(uid) === true &&
    !toCount.some((run) => run.uid === uid);
  return scheduled
    .filter((job) => wasSuspended(job) || isSpent(job))
    .map(({ name }) => ({ op: 'delete', kind: 'Job', name, anyOwner: true }));
}

/** The generation that the CronJob is the outcome of. During an upgrade, it stays what it was. */
function settledGeneration(status: NeutronStatus, served: number): number {
  if (!status.upgradePhase) {
    return served;
  }
  return findCondition(status, 'OVNDBSyncReady')?.observedGeneration ?? 0;
}

/** A pause that only the user can end. That for an upgrade or a repair is not reported. */
function pauseVerdict(wanted: OvnDBSync, status: NeutronStatus): Verdict | undefined {
  const { syncMode, suspend } = wanted;
  if (suspend) {
    return verdict(
      'OVNDBSyncReady',
      'OVNDBSyncSuspended',
      `The schedule is suspended; it resumes in ${syncMode} mode`,
    );
  }
  if (status.stopped) {
    const message =
      'The Neutron is stopped; the schedule resumes once spec.stopped is unset and the schema is checked';
    return verdict('OVNDBSyncReady', 'OVNDBSyncStopped', message);
  }
  const database = databaseInDoubt(wanted, status);
  if (database) {
    const message = `The schedule is paused. ${describeDoubt(database)}`;
    return verdict('OVNDBSyncReady', 'OVNDBSyncAwaitsConfirmation', message);
  }
  return undefined;
}

function runVerdict(
  { schedule, syncMode }: OvnDBSync,
  newest: EndedRun | undefined,
  lastError: string | undefined,
): Verdict {
  if (newest?.end.result === 'failed') {
    return verdict(
      'OVNDBSyncReady',
      'OVNDBSyncJobFailed',
      withLastError(failureMessage(newest.name), lastError),
    );
  }
  return verdict(
    'OVNDBSyncReady',
    'OVNDBSyncScheduled',
    `Runs in ${syncMode} mode, on the schedule "${schedule}"`,
  );
}

/**
 * Raises one event for each failed run. Counting the run is a second write, which may fail, so
 * until then the status remembers which runs have had their event.
 */
function failureStep({ annotations, status }: Neutron, ended: EndedRun[]): Step<Owned> {
  const failed = uncounted(annotations, 'ovn_db_sync', ended.map(asCounted))
    .filter(({ result }) => result === 'failed')
    .map(({ uid }) => uid);
  const announced = status.announcedSyncFailures ?? [];
  const unannounced = ended.filter(({ uid }) => failed.includes(uid) && !announced.includes(uid));
  return {
    name: 'OVNDBSyncRuns',
    status: { announcedSyncFailures: failed.length > 0 ? failed : null },
    events: unannounced.map(({ name }) => ({
      reason: 'OVNDBSyncJobFailed',
      message: failureMessage(name),
    })),
  };
}

function asCounted({ uid, end }: EndedRun): Run {
  return { suffix: SYNC_COMPONENT, uid, ...end };
}

function failureMessage(job: string): string {
  return (
    `OVN database synchronisation Job ${job} failed; inspect its pod logs. ` +
    'A "Could not retrieve schema from <address>" line means the Northbound database was ' +
    'unreachable rather than out of step'
  );
}
