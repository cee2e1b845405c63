import { childNames, type MigrationStep, migrationSteps } from '#shared/api/names.ts';
import { sameRelease } from '#shared/api/release.ts';
import type { Migration, NeutronStatus } from '#shared/api/status.ts';
import { type Run, uncounted } from '#shared/runtime/job-count.ts';
import type { Write } from '#shared/runtime/plan.ts';
import { createJob, type Work } from './job.ts';
import { database, type Move, type Rest, rest, stepReasons, type Transition, transition } from './move.ts';
import type { MigrationJob, Observed } from './observe.ts';

/** The finished migration Jobs of this resource. */
export function finishedRuns({ jobs }: Observed): Run[] {
  return jobs.flatMap(({ step, uid, end, origin }) =>
    end && origin !== 'earlier' ? [{ suffix: step, uid, result: end.result, seconds: end.seconds }] : [],
  );
}

/** Deletes a Job, unless it has finished and is not counted yet. */
export function removeJob(observed: Observed, job: MigrationJob): Write[] {
  const waiting = uncounted(observed.neutron.annotations, 'db_sync', finishedRuns(observed));
  if (waiting.some(({ uid }) => uid === job.uid)) return [];
  // The reference operator's pods have no labels, so only their Job can show that they are still there.
  return [{ op: 'delete', kind: 'Job', name: job.name, foreground: job.origin === 'reference' && !job.end }];
}

/** Stores how the claimed Job ended, or forgets one that is gone. These are facts, and need no admission. */
export function recordEnd(observed: Observed): Transition | undefined {
  const { status } = observed.neutron;
  const { migration } = status;
  if (!migration || migration.result) return undefined;
  const job = observed.jobs.find(({ uid }) => uid === migration.uid);
  if (!job) return observed.pods && !migrationPod(observed) ? transition({ migration: null }) : undefined;
  if (!job.end) return undefined;
  const ended = { migration: { ...migration, result: job.end.result } };
  if (job.end.result === 'failed') {
    return transition(ended, { reason: stepReasons[job.step].failed, message: failureMessage(observed, job) });
  }
  if (job.step !== 'db-sync') return transition(ended);
  const synced = { reason: 'DatabaseSynced', message: 'Database schema is up to date' } as const;
  return transition({ ...ended, ...installedBy(migration, status) }, synced);
}

/** What a db-sync Job that succeeded proves, about the image that it ran and no other. */
export function installedBy({ revision, fingerprint }: Migration, status: NeutronStatus): Transition['status'] {
  const { release, image } = revision;
  const edited = Boolean(status.installedRelease) && !sameRelease(status.installedRelease, release);
  return {
    installedRelease: edited ? status.installedRelease : release,
    installedImage: image,
    synced: fingerprint,
    ...(!status.upgradePhase && { targetRelease: null }),
    ...(sameRelease(status.expanded?.release, release) && { expanded: null }),
  };
}

/** Deals with an unfinished Job that is not the wanted one: one that never started goes, any other is waited for. */
export function clearTheWay(observed: Observed, work?: Work): Rest | undefined {
  const other = observed.jobs.find((job) => (job.terminating || !job.end) && !isFor(job, observed, work));
  // With nothing to start, a Job on its way out is in nobody's way.
  if (!other || (other.terminating && !work)) return undefined;
  const writes = other.started === false ? removeJob(observed, other) : [];
  return rest(inProgress(work?.step ?? other.step, `Waiting for the earlier Job ${other.name} to end`), ...writes);
}

/** Gets a step's Job created, claimed and started, in that order, once `obstacle` is gone. */
export function runJob(observed: Observed, work: Work, obstacle?: string): Move {
  const { neutron } = observed;
  const { migration, digests, hold } = neutron.status;
  const blocked = clearTheWay(observed, work);
  if (blocked) return blocked;
  const job = observed.jobs.find(({ step }) => step === work.step);
  const claimed = job !== undefined && job.uid === migration?.uid;
  const running = inProgress(work.step, `Job ${childNames.job(neutron.name, work.step)} is running`);
  if (claimed && !job.end && !job.suspended) return rest(running);
  const unchanged = migration?.fingerprint === work.fingerprint && migration.credentials === digests?.migration;
  if (claimed && migration.result === 'failed' && unchanged) {
    const advice = 'read its pod logs; it runs again when the spec or the credentials change, or when it is deleted';
    return rest(database(stepReasons[work.step].failed, `${failureMessage(observed, job)}; ${advice}`));
  }

  if (hold) return rest(database('WaitingForRepair', `A migration is due, and waits for OVNRepair ${hold.repair}`));
  if (observed.priorityClassProblem) return rest(database('PriorityClassNotFound', observed.priorityClassProblem));
  const waiting = obstacle ?? migrationPodObstacle(observed);
  if (waiting) return rest(inProgress(work.step, waiting));
  if (!job) return rest(running, createJob(neutron, work));
  if (job.end) return rest(inProgress(work.step, `Replacing Job ${job.name}`), ...removeJob(observed, job));
  if (claimed) return rest(running, { op: 'patch', kind: 'Job', name: job.name, patch: { spec: { suspend: false } } });
  return transition(claim(neutron.status, work, job.uid));
}

/** From here on the Job may run, so the status has to say what that can do to the schema. */
function claim({ digests, expanded, upgrade }: NeutronStatus, work: Work, uid: string): Transition['status'] {
  return {
    migration: { ...work, uid, credentials: digests?.migration },
    synced: null,
    ...(work.step === 'db-expand' && expanded && { expanded: { ...expanded, database: work.revision.database } }),
    ...(work.step === 'db-contract' && upgrade && { upgrade: { ...upgrade, contractStarted: true } }),
  };
}

function isFor(job: MigrationJob, { neutron: { status } }: Observed, work: Work | undefined): boolean {
  if (job.step !== work?.step || job.terminating) return false;
  if (job.uid === status.migration?.uid) return status.migration.fingerprint === work.fingerprint;
  return job.origin === 'ours' && job.suspended && job.fingerprint === work.fingerprint;
}

function migrationPod({ pods }: Observed): string | undefined {
  return pods?.find(({ component }) => migrationSteps.some((step) => step === component))?.name;
}

/** A deleted Job's pod lives on for its grace period. */
function migrationPodObstacle(observed: Observed): string | undefined {
  if (!observed.pods) return 'Checking for earlier migrations';
  const pod = migrationPod(observed);
  return pod && `Waiting for pod ${pod} of an earlier migration to end`;
}

function inProgress(step: MigrationStep, message: string): Rest['condition'] {
  return database(stepReasons[step].running, message);
}

function failureMessage({ neutron }: Observed, { step, name, end }: MigrationJob): string {
  const subject = step === 'db-sync' ? 'db_sync job' : `${stepReasons[step].title} job ${name}`;
  const cause = end?.cause ? ` (${end.cause})` : '';
  return `${subject} failed: job has permanently failed: ${neutron.namespace}/${name}${cause}`;
}
