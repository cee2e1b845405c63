import {
  annotationKeys,
  childNames,
  type MigrationStep,
  migrationSteps,
} from '#shared/api/names.ts';
import { statusToRestore } from '#shared/api/restore-record.ts';
import type { NeutronStatus } from '#shared/api/status.ts';
import { claimableJob } from '#shared/jobs/claimed-job.ts';
import { observeJobError, observeJobStart, podsOfJob } from '#shared/jobs/job-trouble.ts';
import { withPodEnd } from '#shared/jobs/sidecars.ts';
import type { KubeObject } from '#shared/kube/object.ts';
import { podFacts } from '#shared/pods/facts.ts';
import { unlessEmpty } from '#shared/pods/unless-empty.ts';
import type { Reader } from '#shared/runtime/read/reader.ts';
import type { Neutron } from '#shared/runtime/shapes.ts';
import { observeDatabase } from '../database/observe.ts';
import { readFacts } from './facts.ts';
import { findingOf } from './guard/refusal.ts';
import { migrationLabel } from './job.ts';
import type { MigrationJob, Observed } from './observed.ts';
import { phases } from './phases.ts';
import { strayTaskJobs } from './policy/task-facts.ts';
import { settle, type Settled } from './settle.ts';
import { goesOnWaiting, isUnderWay, unreadDatabase } from './waiting.ts';

/**
 * Reads the Jobs and the database objects, then whatever the machine asks for until it comes to
 * rest. As the machine itself says what it needs, it never waits on something that was not read.
 * waiting.ts says when the database objects can stay unread.
 */
export async function observeMigration(neutron: Neutron, reader: Reader): Promise<Observed> {
  const looksBriefly = isUnderWay(neutron) && !reader.isRunning('MariaDB');
  const [database, jobs] = await Promise.all([
    looksBriefly ? unreadDatabase(neutron) : observeDatabase(neutron, reader),
    observeJobs(neutron, reader),
  ]);
  const start = {
    ...database,
    jobs,
    strays: await observeStrays(neutron, reader),
    lastError: await observeFailure(neutron, jobs, reader),
  };
  let { observed, settled } = await readUntilRest(start, reader);
  if (looksBriefly && !goesOnWaiting(neutron, settled)) {
    const whole = { ...observed, unread: undefined, ...(await observeDatabase(neutron, reader)) };
    ({ observed, settled } = await readUntilRest(whole, reader));
  }
  const awaits = settled.end.kind === 'rest' ? settled.end.awaits : undefined;
  if (!awaits) {
    return observed;
  }
  const jobStart = await observeJobStart(awaits.uid, reader);
  return { ...observed, jobStart, attemptError: await observeJobError(awaits.uid, reader) };
}

/** Reads each fact that the machine asks for. */
async function readUntilRest(
  start: Observed,
  reader: Reader,
): Promise<{ observed: Observed; settled: Settled }> {
  const { neutron } = start;
  let observed = start;
  for (;;) {
    const settled = settle(observed);
    const changesPhase = settled.status.upgradePhase !== neutron.status.upgradePhase;
    const ahead = changesPhase ? readAhead(neutron, settled.status, reader) : undefined;
    if (settled.end.kind === 'rest') {
      await ahead;
      return { observed, settled };
    }
    // A fact is about the status that the machine has got to, which may name another Job.
    const moved = { ...observed, neutron: { ...neutron, status: settled.status } };
    const [facts] = await Promise.all([readFacts(settled.end.facts, moved, reader), ahead]);
    observed = { ...facts, neutron };
  }
}

/** From the list of the migration Jobs, so this takes no request. */
async function observeStrays(neutron: Neutron, reader: Reader): Promise<string[] | undefined> {
  const listed = neutron.status.serving ? await reader.list('Job', migrationLabel(neutron)) : [];
  return unlessEmpty(strayTaskJobs(neutron, listed));
}

/** The error is read once, and then stored with the result. */
async function observeFailure(
  { status: { migration } }: Neutron,
  jobs: MigrationJob[],
  reader: Reader,
): Promise<string | undefined> {
  const job = jobs.find(({ uid }) => uid === migration?.uid);
  const isNews = job?.end?.result === 'failed' && !migration?.result;
  return isNews && !findingOf(job) ? observeJobError(job.uid, reader) : undefined;
}

/**
 * Reads what the next phase will need, beside the facts. Read before that phase is stored, its Job
 * costs no second look at the resource.
 */
async function readAhead(neutron: Neutron, status: NeutronStatus, reader: Reader): Promise<void> {
  const step = status.upgradePhase && dueStep(status);
  await Promise.all([
    observeDatabase(neutron, reader),
    step && reader.readAhead('Job', childNames.job(neutron.name, step)),
  ]);
}

function dueStep({ upgradePhase }: NeutronStatus): MigrationStep | undefined {
  return upgradePhase ? phases[upgradePhase].job : 'db-sync';
}

async function observeJobs(neutron: Neutron, reader: Reader): Promise<MigrationJob[]> {
  const steps = await stepsToRead(neutron, reader);
  const found = await Promise.all(steps.map((step) => observeJob(neutron, step, reader)));
  return found.filter((job) => job !== undefined);
}

/** The steps that may have a Job. A Job that was listed costs no further request. */
async function stepsToRead(neutron: Neutron, reader: Reader): Promise<readonly MigrationStep[]> {
  const { name, status } = neutron;
  if (!status.serving) {
    // The reference operator's Jobs lack our label, and a target cluster may hold the Jobs of an
    // earlier Neutron of this name.
    const isNew = !status.installedRelease && !status.upgradePhase && !statusToRestore(neutron);
    // `unchecked` says that an earlier Neutron has left its Deployments. It may have left a Job
    // too, which no gate can see until that Job has a pod.
    const isFirstInstall = isNew && !status.unchecked && reader.home.cluster === undefined;
    return isFirstInstall ? ['db-sync'] : migrationSteps;
  }
  const listed = await reader.list('Job', migrationLabel(neutron));
  const isListed = (step: MigrationStep): boolean =>
    listed.some(({ metadata }) => metadata.name === childNames.job(name, step));
  // The claimed Job and the due one count even if someone has removed their label.
  const named = [status.migration?.step, dueStep(status)];
  return migrationSteps.filter((step) => named.includes(step) || isListed(step));
}

async function observeJob(
  { name }: Neutron,
  step: MigrationStep,
  reader: Reader,
): Promise<MigrationJob | undefined> {
  const job = await reader.get('Job', childNames.job(name, step));
  const origin = job && originOf(job, reader);
  if (!origin) {
    return undefined;
  }
  const { [annotationKeys.podSpecHash]: fingerprint, [annotationKeys.guardExpectation]: guard } =
    job.metadata.annotations ?? {};
  const facts = { ...claimableJob(job), step, origin, fingerprint, guard };
  const mayRun = !facts.end && !facts.suspended && !facts.terminating;
  return mayRun ? withPodEnd(facts, (await podsOfJob(facts.uid, reader)).map(podFacts)) : facts;
}

/** Undefined for a Job of somebody else's. */
function originOf(job: KubeObject, reader: Reader): MigrationJob['origin'] | undefined {
  switch (reader.ownership(job)) {
    case 'foreign':
      return undefined;
    case 'orphan':
      return 'earlier';
    case 'ours':
      return job.metadata.annotations?.[annotationKeys.ownerUid] ? 'ours' : 'reference';
  }
}
