/**
 * Each step of a repair runs one claimed Job. No step is ever retried: once a Job's uid is stored,
 * no other is created for that step, and one that is deleted or suspended is lost.
 */
import type { RepairPhase, RepairStep, StepRecord } from '#shared/api/repair.ts';
import {
  claimedJob,
  createSuspended,
  type Ended,
  type JobState,
  removeJob,
  startJob,
} from '#shared/jobs/claimed-job.ts';
import { copiedJob } from '#shared/jobs/copied-job.ts';
import { judgeJobStart } from '#shared/jobs/job-trouble.ts';
import type { ProgramOutput } from '#shared/ovn/job/result.ts';
import { storeReport } from '#shared/ovn/reports/stored.ts';
import { LOG_RETRY_SECONDS, worthRetrying } from '#shared/ovn/run-log.ts';
import { runLabels } from '#shared/ovn/runs.ts';
import { syncJob } from '#shared/ovn/sync-job.ts';
import type { SyncMode } from '#shared/ovn/utility.ts';
import type { Write } from '#shared/runtime/plan.ts';
import { createTargeted, targetedResult } from '../targeted/jobs.ts';
import { end, type Move, type Progress } from './move.ts';
import type { OpenRepair } from './observed.ts';
import { outcomeOf } from './outcome.ts';
import { NOT_BACKED_UP, type PlacedJob, stepName } from './own-jobs.ts';

interface StepRule {
  phase: RepairPhase;
  /** The mode in which it runs the utility, or that it takes the snapshot instead. */
  runs: SyncMode | 'snapshot';
  /** With `api: Stop`, its Job starts only once the API is down. */
  needsApiDown: boolean;
}

const rules: Record<RepairStep, StepRule> = {
  compare: { phase: 'Comparing', runs: 'log', needsApiDown: true },
  backup: { phase: 'BackingUp', runs: 'snapshot', needsApiDown: false },
  repair: { phase: 'Repairing', runs: 'repair', needsApiDown: true },
  verify: { phase: 'Verifying', runs: 'log', needsApiDown: false },
};

/** One step of one repair. */
interface Work extends StepRule {
  step: RepairStep;
  jobName: string;
  open: OpenRepair;
}

/** Takes a step's Job one move from its creation towards its stored result. */
export function runStep(step: RepairStep, open: OpenRepair, now: Date): Move {
  const { spec, status, uid } = open.repair;
  const record = status.steps?.[step];
  const jobName = record?.job ?? stepName(spec, step, uid);
  const work: Work = { ...rules[step], step, jobName, open };
  if (record) {
    return followJob(work, record, now);
  }
  return obstacleOf(work) ?? claimJob(work);
}

function claimJob(work: Work): Move {
  const found = findJob(work, undefined);
  switch (found.state) {
    case 'created':
      return store(work, { job: work.jobName, ...found.job.place, uid: found.job.uid });
    case 'stale':
      return running(work, [removeJob(found.job, found.job.place)]);
    default:
      return createJob(work);
  }
}

function followJob(work: Work, record: StepRecord, now: Date): Move {
  const found = findJob(work, record);
  switch (found.state) {
    case 'claimed':
      return obstacleOf(work) ?? running(work, [startJob(found.job, found.job.place)]);
    case 'running':
      return awaitEnd(work, now);
    case 'suspended':
      // Resuming it would start a second pod. Once it is removed, it is lost.
      return running(work, [removeJob(found.job, found.job.place)]);
    case 'ended':
      return storeResult(work, record, found.job, now);
    default:
      return store(work, { ...record, result: 'lost' });
  }
}

function awaitEnd(work: Work, now: Date): Progress {
  const { message, wakeAfterSeconds } = judgeJobStart(work.open.pendingJob?.start, now);
  const progress = { ...running(work), retryAfterSeconds: wakeAfterSeconds };
  return message ? { ...progress, message: `Job ${work.jobName} waits: ${message}` } : progress;
}

function findJob({ jobName, open }: Work, record: StepRecord | undefined): JobState<PlacedJob> {
  // The name holds the repair's uid, and the hold keeps what the Neutron serves from changing.
  return claimedJob({ name: jobName, fits: () => true }, record, open.jobs);
}

/** What has to be over before a run of the utility may start. */
function obstacleOf({ phase, runs, needsApiDown, open }: Work): Progress | undefined {
  const { syncing } = open.surroundings ?? {};
  const apiUp = open.neutron.status.hold?.stopApi ? open.surroundings?.apiUp : 'the API';
  if (apiUp && needsApiDown && open.repair.spec.api === 'Stop') {
    return { phase: 'StoppingAPI', reason: 'APIStillUp', message: `Waiting for ${apiUp} to stop` };
  }
  if (syncing && runs !== 'snapshot') {
    return { phase, reason: 'SyncRunning', message: `Waiting for ${syncing} to stop` };
  }
  return undefined;
}

function createJob(work: Work): Move {
  const { step, jobName, open } = work;
  const creation = open.targeted ? createTargeted(step, jobName, open) : creationOf(work);
  if (creation) {
    return running(work, [creation].flat());
  }
  const { repair, neutron } = work.open;
  if (repair.status.steps?.repair) {
    return outcomeOf(work.open);
  }
  return end('NeutronUnusable', `Neutron ${neutron.name} serves no image`);
}

/** Undefined if what the Job is built from is gone. */
function creationOf({
  step,
  runs,
  jobName,
  open: { repair, neutron, backup },
}: Work): Write | undefined {
  const labels = { [runLabels.purpose]: step, [runLabels.repairUid]: repair.uid };
  if (runs === 'snapshot') {
    return (
      backup?.template && createSuspended(jobName, copiedJob(backup.template, labels), backup.place)
    );
  }
  const { name, spec, status, home } = neutron;
  if (!spec || !status.serving) {
    return undefined;
  }
  const ownLabels = runs === 'repair' ? { ...labels, ...NOT_BACKED_UP } : labels;
  const run = { mode: runs, labels: ownLabels, deadlineSeconds: repair.spec.deadlineSeconds };
  return createSuspended(jobName, syncJob({ name, spec }, status.serving, run), home);
}

/** Stores how the Job ended, together with the report of its log. A snapshot has no such log. */
function storeResult(work: Work, record: StepRecord, job: Ended<PlacedJob>, now: Date): Move {
  const { log, output, repair, pendingJob } = work.open;
  const ended = { ...record, result: job.end.result, error: pendingJob?.error };
  if (worthRetrying(log ?? output ?? {}, job, now)) {
    const message = `Waiting for the log of Job ${work.jobName}`;
    return { ...running(work), message, retryAfterSeconds: LOG_RETRY_SECONDS };
  }
  if (output) {
    return storeOutput(work, ended, output);
  }
  if (!log) {
    return store(work, ended);
  }
  const configMap = work.jobName;
  const reported = { ...ended, verdict: log.report.verdict, configMap };
  return store(work, reported, [storeReport(configMap, log.report, repair.namespace)]);
}

function storeOutput(work: Work, ended: StepRecord, output: ProgramOutput): Move {
  const result = targetedResult(work.step, ended, output, work.open.repair);
  if ('outcome' in result) {
    return result;
  }
  const stored = store(work, result.record, result.writes);
  return { ...stored, status: { ...stored.status, ...result.status } };
}

function store(work: Work, record: StepRecord, writes: Write[] = []): Progress {
  const steps = { ...work.open.repair.status.steps, [work.step]: record };
  return { ...running(work, writes), status: { steps } };
}

function running({ phase, jobName }: Work, writes?: Write[]): Progress {
  return { phase, reason: 'JobRunning', message: `Waiting for Job ${jobName} to end`, writes };
}
