/**
 * One audit on request. Its status field answers:
 *
 *     Waiting --its Job is claimed--> Running --the Job's result is read--> Finished
 *        ^                               |
 *        +----it has to give way---------+
 *
 * The result is read in ../report/, like that of every other audit. If someone deletes or suspends
 * the Job, the request finishes as inconclusive.
 */
import type { AuditRequest } from '#shared/api/audit-status.ts';
import { verdict } from '#shared/api/conditions.ts';
import { sha256 } from '#shared/api/digest.ts';
import {
  claimedJob,
  createSuspended,
  removeJob,
  startJob,
  type WantedJob,
} from '#shared/jobs/claimed-job.ts';
import { NO_IMAGE, type ProgramImage, programJob } from '#shared/ovn/job/template.ts';
import type { RepairFacts } from '#shared/ovn/repairs.ts';
import { runLabels, type Runs, type SyncJob } from '#shared/ovn/runs.ts';
import type { Step, Write } from '#shared/runtime/plan.ts';
import type { Neutron } from '#shared/runtime/shapes.ts';
import type { Owned } from '../definition.ts';
import { obstacleOf } from '../obstacle.ts';
import type { RequestSlot } from './slots.ts';

/** What a request is decided on. */
export interface ObservedRequests {
  neutron: Neutron;
  image?: ProgramImage;
  runs: Runs;
  repairs: RepairFacts[];
  /** Why the pod of the audit that is under way does not run. */
  jobWaitsFor?: string;
}

interface Work extends ObservedRequests {
  purpose: string;
  /** The Jobs of this slot. */
  jobs: SyncJob[];
}

type Move = [state: AuditRequest | null, writes?: Write[]];

/** Takes a slot's request one move further. Call it only when every ended audit has its report. */
export function requestStep(slot: RequestSlot, observed: ObservedRequests): Step<Owned> {
  const { neutron, repairs, runs } = observed;
  const jobs = runs.jobs.filter(({ purpose }) => purpose === slot.purpose);
  const work = { ...observed, purpose: slot.purpose, jobs };
  const [state, writes = []] = nextMove(
    slot.request(neutron, repairs),
    neutron.status[slot.field],
    work,
  );
  return {
    name: slot.step,
    writes,
    status: { [slot.field]: state },
    onError: verdict('OVNAuditInSync', 'AuditInconclusive', "The audit's Job was refused"),
  };
}

function nextMove(request: string | undefined, stored: AuditRequest | undefined, work: Work): Move {
  if (stored?.phase === 'Running') {
    return follow(stored, work);
  }
  const finished = stored?.phase === 'Finished' ? stored : undefined;
  if (request && request !== finished?.request) {
    return begin(request, stored, work);
  }
  // The Job that gave the answer stays, for its log.
  const answering = work.jobs.find(({ uid, end }) => end && uid === finished?.uid);
  return [finished ?? null, removeAll(work, answering)];
}

/** Creates the Job of a request, and claims it. */
function begin(request: string, stored: AuditRequest | undefined, work: Work): Move {
  const { neutron, image, purpose } = work;
  if (!image) {
    return [{ request, phase: 'Finished', verdict: 'inconclusive', message: NO_IMAGE }];
  }
  const { serving } = neutron.status;
  const awaited = awaitedBy(work);
  if (awaited || !serving) {
    return [waiting(request, `Waiting for ${awaited}`), removeAll(work)];
  }
  const wanted = wantedJob(request, work);
  const found = claimedJob(wanted, undefined, work.jobs);
  if (found.state === 'created') {
    const { name: job, uid } = found.job;
    const message = `Job ${job} is auditing`;
    return [{ request, phase: 'Running', message, job, uid }, removeAll(work, found.job)];
  }
  if (found.state === 'stale') {
    return [waiting(request, `Waiting for an earlier Job ${wanted.name} to go`), removeAll(work)];
  }
  // The request is acknowledged first, so that it shows even if its Job is refused.
  if (stored?.request !== request) {
    return [waiting(request, 'Starting')];
  }
  const labels = { [runLabels.purpose]: purpose };
  const body = programJob(neutron, serving, { task: 'audit', image, labels });
  return [waiting(request, 'Starting'), [createSuspended(wanted.name, body)]];
}

/** Starts the claimed Job, and gives up on one that will leave no result to read. */
function follow(stored: AuditRequest, work: Work): Move {
  const wanted = wantedJob(stored.request, work);
  const found = claimedJob(wanted, stored, work.jobs);
  const obstacle = obstacleOf(work.neutron.status);
  // Without its claim the Job is removed, and the request gets another one later.
  const startOver: Move = [waiting(stored.request, 'Starting')];
  switch (found.state) {
    case 'claimed':
      return wanted.fits(found.job) && !obstacle ? [stored, [startJob(found.job)]] : startOver;
    case 'running':
      return obstacle?.endsRunning ? startOver : [running(stored, work)];
    case 'suspended':
      return [inconclusive(stored, 'was suspended before its end, and is not resumed')];
    default:
      return [inconclusive(stored, 'was deleted before its result was read')];
  }
}

/** What has to come about before the Job is created, to follow "Waiting for". */
function awaitedBy({ neutron, runs, purpose, jobWaitsFor }: Work): string | undefined {
  const obstacle = obstacleOf(neutron.status);
  if (obstacle) {
    return obstacle.awaited;
  }
  // An earlier audit that ended later would replace this one's result with an older one.
  const other = runs.jobs.find((job) => !job.end && !job.suspended && job.purpose !== purpose);
  const cause = jobWaitsFor ? `; it waits: ${jobWaitsFor}` : '';
  return other && `Job ${other.name} to end${cause}`;
}

function wantedJob(request: string, { neutron, purpose }: Work): WantedJob<SyncJob> {
  const suffix = sha256(`${neutron.uid}/${purpose}/${request}`).slice(0, 8);
  return {
    name: `${neutron.name}-ovn-audit-${suffix}`,
    fits: (job) => job.configMap === neutron.status.serving?.configMap,
  };
}

function removeAll({ jobs }: Work, except?: SyncJob): Write[] {
  return jobs.filter((job) => job !== except).map((job) => removeJob(job));
}

function waiting(request: string, message: string): AuditRequest {
  return { request, phase: 'Waiting', message };
}

function running(stored: AuditRequest, { jobWaitsFor }: Work): AuditRequest {
  const doing = jobWaitsFor ? `waits: ${jobWaitsFor}` : 'is auditing';
  return { ...stored, message: `Job ${stored.job} ${doing}` };
}

function inconclusive(stored: AuditRequest, fate: string): AuditRequest {
  const message = `Job ${stored.job} ${fate}`;
  return { ...stored, phase: 'Finished', verdict: 'inconclusive', message };
}
