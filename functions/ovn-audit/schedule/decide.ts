import { findCondition, type Verdict, verdict } from '#shared/api/conditions.ts';
import { appLabels, childNames } from '#shared/api/names.ts';
import type { OvnAudit } from '#shared/api/spec/ovn-audit.ts';
import { wasSuspended } from '#shared/jobs/claimed-job.ts';
import { judgeJobStart } from '#shared/jobs/job-trouble.ts';
import { NO_IMAGE, programJob } from '#shared/ovn/job/template.ts';
import type { SyncJob } from '#shared/ovn/runs.ts';
import type { Plan, Step, Write } from '#shared/runtime/plan.ts';
import type { Owned } from '../definition.ts';
import { obstacleOf } from '../obstacle.ts';
import type { ObservedSchedule } from './observe.ts';

const CONDITION = 'OVNAuditScheduled';

/** Each audit replaces the one before, so few need to be kept for reading. */
const HISTORY_LIMIT = 3;

/** Keeps the CronJob, and says whether it fires. */
export function decideSchedule(observed: ObservedSchedule, now: Date): Plan<Owned> {
  const { name, spec, status } = observed.neutron;
  const cronJob = { kind: 'CronJob', name: childNames.auditCronJob(name) } as const;
  const step: Step<Owned> = {
    name: 'OVNAuditSchedule',
    onError: verdict(CONDITION, 'ApplyError', `CronJob ${cronJob.name}`),
  };
  if (!spec.ovnAudit) {
    const writes: Write[] = [{ ...cronJob, op: 'delete' }];
    return { steps: [{ ...step, writes, dropConditions: [CONDITION] }] };
  }
  const { message: trouble, wakeAfterSeconds } = judgeJobStart(observed.start, now);
  // The condition comes before the CronJob, since it tells the bridge that there is one to remove.
  const isAnnounced = findCondition(status, CONDITION) !== undefined;
  const writes = isAnnounced ? [keepCronJob(observed, spec.ovnAudit), ...removals(observed)] : [];
  const state = isAnnounced
    ? stateOf(observed, spec.ovnAudit, trouble)
    : verdict(CONDITION, 'AuditsWait', `Waiting for CronJob ${cronJob.name} to be created`);
  return { steps: [{ ...step, writes, conditions: [state] }], wakeAfterSeconds };
}

function keepCronJob({ neutron, image }: ObservedSchedule, wanted: OvnAudit): Write {
  const { name, status } = neutron;
  const child = { kind: 'CronJob', name: childNames.auditCronJob(name) } as const;
  if (!status.serving || !image) {
    // A restore may have brought one back.
    return { ...child, op: 'patch', patch: { spec: { suspend: true } } };
  }
  const spec = {
    schedule: wanted.schedule,
    suspend: wanted.suspend || obstacleOf(status) !== undefined,
    concurrencyPolicy: 'Forbid',
    successfulJobsHistoryLimit: HISTORY_LIMIT,
    failedJobsHistoryLimit: HISTORY_LIMIT,
    jobTemplate: programJob(neutron, status.serving, { task: 'audit', image }),
  };
  const metadata = { labels: appLabels({ kind: 'Neutron', name }) };
  return { ...child, op: 'apply', body: { metadata, spec } };
}

/**
 * Ends an audit that has to give way, and those beside which the CronJob would start no other: one
 * that someone has suspended, and one that a sidecar keeps running. Their owner is the CronJob.
 */
function removals({ neutron: { status }, scheduled }: ObservedSchedule): Write[] {
  const mustGiveWay = obstacleOf(status)?.endsRunning === true;
  const isRead = (uid: string): boolean => status.ovnAudit?.read.includes(uid) === true;
  const hasToGo = (job: SyncJob): boolean =>
    job.end ? job.lingers === true && isRead(job.uid) : mustGiveWay || wasSuspended(job);
  return scheduled
    .filter(hasToGo)
    .map(({ name }) => ({ op: 'delete', kind: 'Job', name, anyOwner: true }));
}

function stateOf(
  { neutron, image }: ObservedSchedule,
  { schedule, suspend }: OvnAudit,
  trouble: string | undefined,
): Verdict {
  if (!image) {
    return verdict(CONDITION, 'AuditImageUnknown', NO_IMAGE);
  }
  if (suspend) {
    return verdict(CONDITION, 'AuditsSuspended', 'spec.ovnAudit.suspend is set');
  }
  const obstacle = obstacleOf(neutron.status);
  if (obstacle) {
    return verdict(CONDITION, 'AuditsWait', `Waiting for ${obstacle.awaited}`);
  }
  if (trouble) {
    return verdict(CONDITION, 'AuditCannotStart', `The scheduled audit waits: ${trouble}`);
  }
  return verdict(CONDITION, 'AuditsScheduled', `Audits on the schedule "${schedule}"`);
}
