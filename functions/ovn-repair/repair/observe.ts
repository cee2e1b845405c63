import { dueRecord, recordAhead, recordOf } from '#shared/api/repair-record.ts';
import {
  isTargeted,
  REPAIR_FINALIZER,
  repairFinished,
  repairSteps,
  type StepRecord,
} from '#shared/api/repair.ts';
import { hasEnded } from '#shared/jobs/claimed-job.ts';
import { observeJobError, observeStartOf } from '#shared/jobs/job-trouble.ts';
import { observeRepairs } from '#shared/ovn/repairs.ts';
import { observeReport, reportConfigMapName } from '#shared/ovn/reports/stored.ts';
import { observeLog, type RunLog } from '#shared/ovn/run-log.ts';
import { observeRuns } from '#shared/ovn/runs.ts';
import { type BackupCronJob, observeBackupCronJob } from '#shared/ovn/snapshot-job.ts';
import type { Place } from '#shared/runtime/plan.ts';
import type { Reader } from '#shared/runtime/read/reader.ts';
import { observeInSync } from '../in-sync.ts';
import { observeTargetedLeftovers } from '../targeted/leftovers.ts';
import { observeTargeted, observeUnreadOutput } from '../targeted/observe.ts';
import { observeAwaitsUndo } from './expiry.ts';
import { centralOf, type NeutronFacts, observeNeutron, observeSurroundings } from './neutron.ts';
import type { FinishedRepair, ObservedRepair, OpenRepair, Repair } from './observed.ts';
import { observeOwnJobs, type OwnJobs, type PlacedJob } from './own-jobs.ts';
import { observeOrphanedReports } from './restored.ts';

/** Reads what a repair's stage needs. */
export async function observeRepair(repair: Repair, reader: Reader): Promise<ObservedRepair> {
  const record = recordAhead(repair);
  if (record) {
    return { stage: 'restored', repair, record };
  }
  if (repairFinished(repair.status)) {
    return observeFinished(repair, reader);
  }
  if (repair.deletionTimestamp) {
    return { stage: 'abandoned', repair };
  }
  if (!repair.finalizers.includes(REPAIR_FINALIZER)) {
    return { stage: 'new', repair };
  }
  const neutron = await observeNeutron(repair.spec.neutronRef.name, reader);
  if (!neutron) {
    return { stage: 'abandoned', repair };
  }
  const observe = isTargeted(repair.spec) ? observeOpenTargeted : observeOpen;
  return observe(repair, neutron, reader);
}

async function observeOpenTargeted(
  repair: Repair,
  neutron: NeutronFacts,
  reader: Reader,
): Promise<OpenRepair> {
  const records = Object.values(repair.status.steps ?? {});
  const claimed = records.find(({ result }) => !result)?.uid;
  const own = await observeOwnJobs(repair.uid, placesOf(neutron, undefined, records), reader);
  const surroundings = await reader.attempt(observeSurroundings(neutron, claimed, reader));
  const output = await reader.attempt(observeUnreadOutput(neutron, claimed, own.jobs, reader));
  const pendingJob = await reader.attempt(observePendingJob(records, own.jobs, reader));
  return {
    stage: 'open',
    repair,
    neutron,
    reports: {},
    targeted: await observeTargeted(repair, neutron, reader),
    surroundings: surroundings.value,
    output: output.value,
    pendingJob: pendingJob.value,
    dueRecord: dueRecord(repair),
    ...own,
    failures: present(...own.failures, surroundings.failure, output.failure),
  };
}

/** A failed read is data here, because the deadline has to be acted on all the same. */
async function observeOpen(
  repair: Repair,
  neutron: NeutronFacts,
  reader: Reader,
): Promise<OpenRepair> {
  const { backup: snapshot, ...runs } = repair.status.steps ?? {};
  const backup = await reader.attempt(observeBackup(repair, neutron, reader));
  // Once the snapshot is taken, the central's cluster may be out of reach and hold up nothing.
  const records = Object.values(runs).concat(snapshot && !snapshot.result ? [snapshot] : []);
  const own = await observeOwnJobs(repair.uid, placesOf(neutron, backup.value, records), reader);

  const approved = await observeReport(
    reportConfigMapName(neutron.name, repair.spec.approvedReport),
    reader,
  );
  const claimed = records.find(({ result }) => !result)?.uid;
  const surroundings = await reader.attempt(observeSurroundings(neutron, claimed, reader));
  const reports = await observeStepReports(repair, reader);
  const log = await reader.attempt(
    observeUnreadLog(neutron, Object.values(runs), own.jobs, reader),
  );
  const pendingJob = await reader.attempt(observePendingJob(records, own.jobs, reader));
  const inSync = await observeNeedlessStop(repair, neutron, reader);
  return {
    stage: 'open',
    repair,
    neutron,
    approved,
    reports,
    backup: backup.value,
    surroundings: surroundings.value,
    log: log.value,
    pendingJob: pendingJob.value,
    inSync,
    dueRecord: dueRecord(repair),
    ...own,
    failures: present(backup.failure, ...own.failures, surroundings.failure, log.failure),
  };
}

async function observeFinished(repair: Repair, reader: Reader): Promise<FinishedRepair> {
  // What a restore has brought back goes by the uid that the repair had before.
  const ranAs = recordOf(repair)?.uid ?? repair.uid;
  const neutron = await observeNeutron(repair.spec.neutronRef.name, reader);
  const finished = {
    stage: 'finished',
    repair,
    ...(await observeLeftovers(repair, neutron, ranAs, reader)),
    awaitsUndo: await observeAwaitsUndo(repair, reader),
    dueRecord: dueRecord(repair),
  } as const;
  if (isTargeted(repair.spec)) {
    const places = placesOf(neutron, undefined, Object.values(repair.status.steps ?? {}));
    return {
      ...finished,
      configMaps: await observeTargetedLeftovers(repair, ranAs, places, reader),
    };
  }
  const orphanedReports =
    ranAs === repair.uid ? [] : await observeOrphanedReports(repair.spec, ranAs, reader);
  return { ...finished, orphanedReports };
}

async function observeLeftovers(
  repair: Repair,
  neutron: NeutronFacts | undefined,
  ranAs: string,
  reader: Reader,
): Promise<OwnJobs> {
  const { steps = {} } = repair.status;
  // A snapshot Job may have been created and never claimed, but only after the comparison. A repair
  // that ended earlier can be deleted although the central's cluster is out of reach.
  const mayHaveCompared = steps.compare?.result !== undefined || ranAs !== repair.uid;
  const backup =
    neutron && mayHaveCompared
      ? await reader.attempt(observeBackup(repair, neutron, reader))
      : undefined;
  const own = await observeOwnJobs(
    ranAs,
    placesOf(neutron, backup?.value, Object.values(steps)),
    reader,
  );
  return { ...own, failures: present(backup?.failure, ...own.failures) };
}

/** Once a repair has its turn, its own comparison decides. */
async function observeNeedlessStop(
  repair: Repair,
  neutron: NeutronFacts,
  reader: Reader,
): Promise<string | undefined> {
  const hasTurn = repair.status.startedAt !== undefined || neutron.status.hold?.uid === repair.uid;
  if (hasTurn || repair.spec.api !== 'Stop') {
    return undefined;
  }
  return observeInSync(neutron, await observeRepairs(neutron, reader), reader);
}

/** The CronJob to copy, for a repair that wants a snapshot and has claimed no Job for it. */
async function observeBackup(
  { spec, status }: Repair,
  neutron: NeutronFacts,
  reader: Reader,
): Promise<BackupCronJob | undefined> {
  const central = centralOf(neutron);
  if (!central || isTargeted(spec) || spec.skipBackup || status.steps?.backup) {
    return undefined;
  }
  return observeBackupCronJob(central, reader);
}

/** Where a repair creates Jobs, and where it has claimed some. */
function placesOf(
  neutron: NeutronFacts | undefined,
  backup: BackupCronJob | undefined,
  records: StepRecord[],
): Place[] {
  const claimed = records.map(({ cluster, namespace }) => ({ cluster, namespace }));
  return present<Place>(neutron?.home, backup?.place, ...claimed);
}

async function observeStepReports(
  { status }: Repair,
  reader: Reader,
): Promise<OpenRepair['reports']> {
  const reports: OpenRepair['reports'] = {};
  for (const step of repairSteps) {
    const configMap = status.steps?.[step]?.configMap;
    if (configMap) {
      reports[step] = await observeReport(configMap, reader);
    }
  }
  return reports;
}

async function observeUnreadLog(
  neutron: NeutronFacts,
  records: StepRecord[],
  jobs: PlacedJob[],
  reader: Reader,
): Promise<RunLog | undefined> {
  const pending = records.find(({ result }) => !result);
  const job = jobs.filter(hasEnded).find(({ uid }) => uid === pending?.uid);
  if (!job) {
    return undefined;
  }
  const runs = await observeRuns(neutron.name, reader, job.place);
  return observeLog(job, runs, reader, job.place);
}

async function observePendingJob(
  records: StepRecord[],
  jobs: PlacedJob[],
  reader: Reader,
): Promise<OpenRepair['pendingJob']> {
  const pending = records.find(({ result }) => !result);
  const job = jobs.find(({ uid }) => uid === pending?.uid);
  if (job?.end?.result === 'failed') {
    return { error: await observeJobError(job.uid, reader, job.place) };
  }
  return job && { start: await observeStartOf(job, reader, job.place) };
}

function present<Item>(...items: (Item | undefined)[]): Item[] {
  return items.filter((item) => item !== undefined);
}
