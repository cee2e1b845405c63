/**
 * What ends a repair before its last step. A guard is named for what has to hold, and gives the
 * ending if it does not. All are asked anew in every round, so a repair is refused as early as it
 * can be, and a guard whose step has no result yet has no objection.
 */
import { findCondition } from '#shared/api/conditions.ts';
import { repairEffects } from '#shared/api/drift-report.ts';
import type { StepRecord } from '#shared/api/repair.ts';
import { withLastError } from '#shared/jobs/job-trouble.ts';
import { sizeOf, unapprovedDrift } from '#shared/ovn/reports/compare.ts';
import { describeReport, objects } from '#shared/ovn/reports/wording.ts';
import { targetedGuards, undoRecordOutlastsClaim } from '../targeted/guards.ts';
import { holdIsRightlyGiven } from './foreign-hold.ts';
import { end, type Ending, HALF_DONE } from './move.ts';
import type { OpenRepair, Repair } from './observed.ts';
import { excerptOf, outcomeOf } from './outcome.ts';

type Guard = (open: OpenRepair, now: Date) => Ending | undefined;

const always: Guard[] = [neutronIsTheSame, holdIsRightlyGiven, holdIsKept, deadlineIsAhead];

const beforeRepairJob: Guard[] = [
  ...always,
  neutronIsUsable,
  neutronIsNotStopped,
  approvedReportIsConclusive,
  newestReportIsNotInSync,
  backupCronJobExists,
  writesAreAdmitted,
  comparisonFoundDrift,
  driftIsApproved,
  deletionsAreWithinLimit,
  snapshotIsTaken,
];

const beforeTargetedJob: Guard[] = [
  ...always,
  neutronIsUsable,
  neutronIsNotStopped,
  ...targetedGuards,
  writesAreAdmitted,
];

/** Once the repair Job is claimed, stopping may do more harm than going on. */
const fromRepairJobOn: Guard[] = [...always, undoRecordOutlastsClaim, lateWritesAreAdmitted];

/** A write that is refused for this long will not be taken, and the API should not stay down. */
const REFUSAL_SECONDS = 20;

/** The ending that the first objecting guard gives. */
export function firstObjection(open: OpenRepair, now: Date): Ending | undefined {
  const early = open.targeted ? beforeTargetedJob : beforeRepairJob;
  const guards = repairJobClaimed(open.repair) ? fromRepairJobOn : early;
  for (const guard of guards) {
    const ending = guard(open, now);
    if (ending) {
      return ending;
    }
  }
  return undefined;
}

/** How a repair ends that was deleted, or whose Neutron does not exist. */
export function abandonment(repair: Repair): Ending {
  if (repair.deletionTimestamp) {
    return cutShort(repair, 'Cancelled', 'The OVNRepair was deleted');
  }
  const cause = `Neutron ${repair.spec.neutronRef.name} does not exist in namespace ${repair.namespace}`;
  return cutShort(repair, 'NeutronNotFound', cause);
}

/** When the repair's time is up, in milliseconds: first for getting its turn, then for its work. */
export function deadlineOf({ spec, status, creationTimestamp }: Repair): number {
  return Date.parse(status.startedAt ?? creationTimestamp) + spec.deadlineSeconds * 1000;
}

function neutronIsTheSame({ repair, neutron }: OpenRepair): Ending | undefined {
  if (neutron.terminating) {
    return cutShort(repair, 'NeutronNotFound', `Neutron ${neutron.name} is being deleted`);
  }
  const { neutronUid = neutron.uid } = repair.status;
  if (neutronUid !== neutron.uid) {
    return cutShort(repair, 'NeutronNotFound', `Neutron ${neutron.name} was replaced`);
  }
  return undefined;
}

function holdIsKept({ repair, neutron }: OpenRepair): Ending | undefined {
  if (!repair.status.startedAt || neutron.status.hold?.uid === repair.uid) {
    return undefined;
  }
  return cutShort(repair, 'Cancelled', `Neutron ${neutron.name} lost status.hold`);
}

function deadlineIsAhead({ repair }: OpenRepair, now: Date): Ending | undefined {
  if (now.getTime() < deadlineOf(repair)) {
    return undefined;
  }
  const point = repair.status.message ?? 'not begun';
  const late = `The deadline of ${repair.spec.deadlineSeconds} s passed at this point: ${point}`;
  return repairJobClaimed(repair)
    ? end('DeadlineExceeded', `${late}. ${HALF_DONE}`)
    : end('TimedOut', late);
}

function neutronIsUsable({ neutron: { name, spec } }: OpenRepair): Ending | undefined {
  if (!spec) {
    return end('NeutronUnusable', `The spec of Neutron ${name} cannot be used; see its conditions`);
  }
  if (spec.suspend) {
    return end('NeutronUnusable', `Neutron ${name} has spec.suspend set`);
  }
  return undefined;
}

/** Waiting would be no use: the database may be another one by the time that the Neutron starts. */
function neutronIsNotStopped({ neutron: { name, spec, status } }: OpenRepair): Ending | undefined {
  if (!spec?.stopped && !status.stopped) {
    return undefined;
  }
  const wayOut =
    'once spec.stopped is unset and the schema is checked, compare again and approve the new report';
  return end('NeutronStopped', `Neutron ${name} is stopped; ${wayOut}`);
}

function approvedReportIsConclusive({ repair, neutron, approved }: OpenRepair): Ending | undefined {
  const id = repair.spec.approvedReport;
  if (approved?.id !== id) {
    const missing = `Report ${id} of Neutron ${neutron.name} is not stored`;
    return end(
      'ReportNotFound',
      `${missing}; compare again, and approve the new report. To approve an audit's report, leave out spec.api`,
    );
  }
  if (approved.verdict === 'inconclusive') {
    return end('ReportInconclusive', `Report ${id}: ${describeReport(approved)}`);
  }
  return undefined;
}

function newestReportIsNotInSync({ inSync }: OpenRepair): Ending | undefined {
  if (!inSync) {
    return undefined;
  }
  const finding = `The newest report is in-sync (see ${inSync}), so the API was not stopped`;
  return end('NothingToRepair', `${finding}. If a database has changed since, compare again`);
}

function backupCronJobExists({ backup }: OpenRepair): Ending | undefined {
  if (!backup || backup.template) {
    return undefined;
  }
  const cronJob = `${backup.place.namespace}/${backup.cronJob}`;
  return end(
    'BackupMissing',
    `There is no CronJob ${cronJob}; to repair without a snapshot, set skipBackup`,
  );
}

function writesAreAdmitted({ repair }: OpenRepair, now: Date): Ending | undefined {
  const refusal = lastingRefusal(repair, now);
  return refusal ? end('JobRefused', refusal) : undefined;
}

function comparisonFoundDrift({
  repair,
  reports: { compare: fresh },
}: OpenRepair): Ending | undefined {
  const record = repair.status.steps?.compare;
  if (!record?.result) {
    return undefined;
  }
  switch (fresh?.verdict) {
    case undefined:
      return end('ComparisonInconclusive', `Job ${record.job} or its report was deleted`);
    case 'inconclusive':
      return end('ComparisonInconclusive', describeReport(fresh));
    case 'in-sync':
      return end('NothingToRepair', describeReport(fresh));
    case 'drift':
      return undefined;
  }
}

function driftIsApproved({
  approved,
  reports: { compare: fresh },
}: OpenRepair): Ending | undefined {
  if (!approved || !fresh) {
    return undefined;
  }
  const unapproved = unapprovedDrift(approved, fresh);
  if (sizeOf(unapproved) === 0) {
    return undefined;
  }
  const gap = `Report ${approved.id} does not cover the drift of ${objects(sizeOf(unapproved))}`;
  return end('DriftNotApproved', `${gap}; read report ${fresh.id}`, {
    unapproved: excerptOf(unapproved),
  });
}

function deletionsAreWithinLimit({
  repair,
  reports: { compare: fresh },
}: OpenRepair): Ending | undefined {
  const { maxDeletions } = repair.spec;
  const deletions = fresh ? repairEffects(fresh).delete : 0;
  if (deletions <= maxDeletions) {
    return undefined;
  }
  return end(
    'TooManyDeletions',
    `The repair would delete ${objects(deletions)}, and maxDeletions is ${maxDeletions}; ` +
      'make sure that Neutron uses the right database before you raise it',
  );
}

function snapshotIsTaken({ repair }: OpenRepair): Ending | undefined {
  const record = repair.status.steps?.backup;
  if (!record?.result || record.result === 'succeeded') {
    return undefined;
  }
  const fate = record.result === 'lost' ? 'was deleted' : 'failed';
  const failure = `The snapshot Job ${record.namespace}/${record.job} ${fate}`;
  return end('BackupFailed', withLastError(failure, record.error));
}

/** A repair Job that runs is left to end. Before and after that, a lasting refusal ends all. */
function lateWritesAreAdmitted(open: OpenRepair, now: Date): Ending | undefined {
  const { status } = open.repair;
  const record = status.steps?.repair;
  const refusal = lastingRefusal(open.repair, now);
  if (!record || !refusal) {
    return undefined;
  }
  const job = open.jobs.find(({ uid }) => uid === record.uid);
  // The refused write may be that of the Job's report, and then its result is not stored.
  const result = record.result ?? job?.end?.result;
  if (result) {
    return endUnverified(open, { ...record, result }, refusal);
  }
  return job?.unstarted ? end('JobRefused', refusal) : undefined;
}

function endUnverified(open: OpenRepair, repairJob: StepRecord, refusal: string): Ending {
  const steps = { ...open.repair.status.steps, repair: repairJob };
  const { outcome, message, status } = outcomeOf(open, repairJob);
  return end(outcome, `${message}. ${refusal}`, { ...status, steps });
}

/** The API server's words, once it has refused a write for long enough. */
function lastingRefusal({ status }: Repair, now: Date): string | undefined {
  const condition = findCondition(status, 'Repaired');
  if (condition?.reason !== 'ApplyError') {
    return undefined;
  }
  const lasting =
    now.getTime() >= Date.parse(condition.lastTransitionTime) + REFUSAL_SECONDS * 1000;
  return lasting ? condition.message : undefined;
}

/** Before the repair Job nothing has changed, so the repair is only refused. */
function cutShort(repair: Repair, outcome: 'Cancelled' | 'NeutronNotFound', cause: string): Ending {
  return repairJobClaimed(repair)
    ? end('Interrupted', `${cause}. ${HALF_DONE}`)
    : end(outcome, cause);
}

function repairJobClaimed({ status }: Repair): boolean {
  return status.steps?.repair !== undefined;
}
