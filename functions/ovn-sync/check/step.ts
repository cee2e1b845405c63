/**
 * A check is one comparison on request: each new value of the Neutron's annotation asks for one,
 * and `status.ovnCheck` answers.
 *
 *     Waiting --its Job is claimed--> Running --the Job's log is read--> Finished
 *
 * The log is read in ../report/, like that of every other run. A check is never retried: if its Job
 * is deleted or suspended, it finishes as inconclusive.
 */
import { verdict } from '#shared/api/conditions.ts';
import { sha256 } from '#shared/api/digest.ts';
import { blockerOf } from '#shared/api/interlocks.ts';
import { CHECK_ANNOTATION, MAX_CHECK_REQUEST, type OvnCheck } from '#shared/api/ovn-status.ts';
import {
  claimedJob,
  createSuspended,
  removeJob,
  startJob,
  type WantedJob,
} from '#shared/jobs/claimed-job.ts';
import { awaitedFor } from '#shared/ovn/awaited.ts';
import { activeRun, runLabels, type Runs, type SyncJob } from '#shared/ovn/runs.ts';
import { syncJob } from '#shared/ovn/sync-job.ts';
import type { Step, Write } from '#shared/runtime/plan.ts';
import type { Neutron } from '#shared/runtime/shapes.ts';
import type { Owned } from '../definition.ts';

/** What a check is decided on. */
export interface ObservedCheck {
  neutron: Neutron;
  runs: Runs;
  /** Why the pod of its Job does not run. */
  jobWaitsFor?: string;
}

/** Takes the check one move further. Call it only when every ended run has its report. */
export function checkStep(observed: ObservedCheck): Step<Owned> {
  const { annotations, status } = observed.neutron;
  const check = status.ovnCheck;
  if (check?.phase === 'Running') {
    return follow(check, observed);
  }
  const request = annotations[CHECK_ANNOTATION]?.slice(0, MAX_CHECK_REQUEST);
  const finished = check?.phase === 'Finished' ? check : undefined;
  if (request && request !== finished?.request) {
    return begin(request, observed);
  }
  // The Job that gave the answer stays, for its log.
  const answering = checkJobs(observed).find(({ uid, end }) => end && uid === finished?.uid);
  return step(finished ?? null, removeAll(observed, answering));
}

/** Creates the Job of a request, and claims it. */
function begin(request: string, observed: ObservedCheck): Step<Owned> {
  const { neutron } = observed;
  const { serving, ovnCheck } = neutron.status;
  const obstacle = obstacleOf(observed);
  if (obstacle || !serving) {
    return step(waiting(request, `Waiting for ${obstacle}`), removeAll(observed));
  }
  const wanted = wantedJob(request, neutron);
  const found = claimedJob(wanted, undefined, checkJobs(observed));
  if (found.state === 'created') {
    const { name, uid } = found.job;
    const message = runningMessage(name);
    return step(
      { request, phase: 'Running', message, job: name, uid },
      removeAll(observed, found.job),
    );
  }
  if (found.state === 'stale') {
    return step(
      waiting(request, `Waiting for an earlier Job ${wanted.name} to go`),
      removeAll(observed),
    );
  }
  // The request is acknowledged first, so that it shows even if its Job is refused.
  if (ovnCheck?.request !== request) {
    return step(waiting(request, 'Starting'));
  }
  const body = syncJob(neutron, serving, { mode: 'log', labels: { [runLabels.purpose]: 'check' } });
  return step(waiting(request, 'Starting'), [createSuspended(wanted.name, body)]);
}

/** Starts the claimed Job, and gives up on one that will leave no log to read. */
function follow(check: OvnCheck, observed: ObservedCheck): Step<Owned> {
  const wanted = wantedJob(check.request, observed.neutron);
  const found = claimedJob(wanted, check, checkJobs(observed));
  switch (found.state) {
    case 'claimed': {
      // A migration or a repair may have got in between the claim and the start.
      const mayStart = wanted.fits(found.job) && !obstacleOf(observed, found.job.uid);
      return mayStart
        ? step(check, [startJob(found.job)])
        : step(waiting(check.request, 'Starting'));
    }
    case 'running':
      return step({ ...check, message: runningMessage(found.job.name, observed.jobWaitsFor) });
    case 'suspended':
      return step(inconclusive(check, 'was suspended before its end, and is not resumed'));
    default:
      return step(inconclusive(check, 'was deleted or overtaken before its log was read'));
  }
}

function runningMessage(job: string, waitsFor?: string): string {
  return waitsFor ? `Job ${job} waits: ${waitsFor}` : `Job ${job} is comparing`;
}

function wantedJob(
  request: string,
  { name, uid, status: { serving } }: Neutron,
): WantedJob<SyncJob> {
  const suffix = sha256(`${uid}/${request}`).slice(0, 8);
  return {
    name: `${name}-ovn-check-${suffix}`,
    fits: (job) => job.image === serving?.image && job.configMap === serving.configMap,
  };
}

/** What has to come about before a check may start, to follow "Waiting for". */
function obstacleOf({ neutron, runs }: ObservedCheck, claimed?: string): string | undefined {
  const blocker = blockerOf('check', neutron.status);
  if (blocker) {
    return awaitedFor(blocker);
  }
  const run = activeRun(runs, claimed);
  return run && `${run} to end`;
}

function checkJobs({ runs }: ObservedCheck): SyncJob[] {
  return runs.jobs.filter(({ purpose }) => purpose === 'check');
}

function removeAll(observed: ObservedCheck, except?: SyncJob): Write[] {
  const others = checkJobs(observed).filter((job) => job !== except);
  return others.map((job) => removeJob(job));
}

function waiting(request: string, message: string): OvnCheck {
  return { request, phase: 'Waiting', message };
}

function inconclusive(check: OvnCheck, fate: string): OvnCheck {
  return {
    ...check,
    phase: 'Finished',
    verdict: 'inconclusive',
    message: `Job ${check.job} ${fate}`,
  };
}

function step(ovnCheck: OvnCheck | null, writes: Write[] = []): Step<Owned> {
  const onError = verdict(
    'OVNInSync',
    'Inconclusive',
    'The Job of the requested comparison was refused',
  );
  return { name: 'OVNCheck', writes, status: { ovnCheck }, onError };
}
