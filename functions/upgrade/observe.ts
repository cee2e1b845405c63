import {
  annotationKeys,
  childNames,
  type MigrationStep,
  migrationSteps,
  selectorLabels,
  SYNC_COMPONENT,
} from '#shared/api/names.ts';
import { observeDeployments, type OwnDeployment } from '#shared/pods/deployments.ts';
import {
  type CronJobFacts,
  cronJobFacts,
  type JobFacts,
  jobFacts,
  type PodFacts,
  podFacts,
} from '#shared/pods/facts.ts';
import { jobPriorityClass } from '#shared/pods/job-pod.ts';
import { priorityClassProblem } from '#shared/pods/priority.ts';
import type { Reader } from '#shared/runtime/reader.ts';
import type { Neutron } from '#shared/runtime/shapes.ts';
import { dueWork, intentOf, phaseStep } from './intent.ts';
import { migrationLabel } from './job.ts';
import { type MariadbFacts, observeMariadb } from './mariadb.ts';

export interface MigrationJob extends JobFacts {
  step: MigrationStep;
  /** `reference`: the reference operator made it for this resource. `earlier`: we did, for one of the same name. */
  origin: 'ours' | 'reference' | 'earlier';
  fingerprint?: string;
  /** Whether a pod of it has ever run. Read only for an unfinished Job that is no longer the one wanted. */
  started?: boolean;
}

/** The optional parts are read only when a decision hangs on them, because whatever is read wakes the function. */
export interface Observed {
  neutron: Neutron;
  mariadb: MariadbFacts;
  jobs: MigrationJob[];
  priorityClassProblem?: string;
  /** Those that can still run. */
  pods?: PodFacts[];
  /** The CronJob, and the sync runs that have not finished. */
  sync?: { cronJob?: CronJobFacts; runs: JobFacts[] };
  deployments?: OwnDeployment[];
}

/** Reads the database objects and the Jobs, then whatever could keep the next step from starting. */
export async function observe(neutron: Neutron, reader: Reader): Promise<Observed> {
  const [mariadb, jobs] = await Promise.all([observeMariadb(neutron, reader), observeJobs(neutron, reader)]);
  const { migration, upgradePhase, serving, installedRelease } = neutron.status;
  const intent = intentOf(neutron);
  const work = dueWork(neutron, intent, jobs);
  const claimed = jobs.find(({ uid }) => uid === migration?.uid);
  const current = claimed && migration?.fingerprint === work?.fingerprint ? claimed : undefined;
  const retried = migration?.result === 'failed' && migration.credentials !== neutron.status.digests?.migration;
  const provisioned = Object.values(mariadb).every(Boolean);
  const starting = provisioned && work !== undefined && (!current || current.suspended || retried);
  const rolling = intent.kind === 'upgrade' && upgradePhase === 'RollingUpdate';
  const contracting = rolling || (starting && upgradePhase === 'Contracting');
  const adopting = !serving && installedRelease !== undefined && intent.kind === 'refused';

  const deployments = contracting || adopting ? await observeDeployments(neutron.name, reader, true) : undefined;
  const moving = contracting && !deployments?.every(({ rolledOut, image }) => rolledOut && image === serving?.image);
  const vanished = migration !== undefined && !migration.result && !claimed;
  // What the next phase needs is read now. Storing the transition then also proves that those reads are current.
  const expandEnded = upgradePhase === 'Expanding' && current?.end !== undefined && !migration?.result;
  const next = expandEnded ? 'db-migrate' : rolling && !moving && 'db-contract';
  const [pods, sync, problem, withStarts] = await Promise.all([
    (starting && !moving) || next || vanished ? observePods(neutron, reader) : undefined,
    (contracting && !moving) || (starting && upgradePhase === 'Expanding') ? observeSync(neutron, reader) : undefined,
    starting ? priorityClassProblem(reader, jobPriorityClass(neutron.spec)) : undefined,
    Promise.all(jobs.map(async (job) => (job.end || job === current ? job : withStart(job, reader)))),
    next && reader.readAhead('Job', childNames.job(neutron.name, next)),
  ]);
  return { neutron, mariadb, jobs: withStarts, priorityClassProblem: problem, pods, sync, deployments };
}

/** The steps that may have a Job. The listed ones cost no further request. */
async function stepsToRead(neutron: Neutron, reader: Reader): Promise<readonly MigrationStep[]> {
  const { serving, installedRelease, upgradePhase, migration } = neutron.status;
  if (!serving) {
    // There has been no upgrade without an installed release. On a target cluster, an earlier holder's Jobs may be left.
    return !installedRelease && !upgradePhase && reader.home.cluster === undefined ? ['db-sync'] : migrationSteps;
  }
  const listed = new Set((await reader.list('Job', migrationLabel(neutron))).map(({ metadata }) => metadata.name));
  // The claimed Job and the due one count even if someone has removed their label.
  const named = [migration?.step, upgradePhase ? phaseStep[upgradePhase] : 'db-sync'];
  return migrationSteps.filter((step) => named.includes(step) || listed.has(childNames.job(neutron.name, step)));
}

async function observeJobs(neutron: Neutron, reader: Reader): Promise<MigrationJob[]> {
  const { name } = neutron;
  const found = (await stepsToRead(neutron, reader)).map(async (step): Promise<MigrationJob[]> => {
    const job = await reader.get('Job', childNames.job(name, step));
    const ownership = job && reader.ownership(job);
    if (!job || ownership === 'foreign') return [];
    const { annotations = {} } = job.metadata;
    const origin = ownership === 'orphan' ? 'earlier' : annotations[annotationKeys.ownerUid] ? 'ours' : 'reference';
    return [{ ...jobFacts(job), step, origin, fingerprint: annotations[annotationKeys.podSpecHash] }];
  });
  return (await Promise.all(found)).flat();
}

async function withStart(job: MigrationJob, reader: Reader): Promise<MigrationJob> {
  if (job.suspended || job.terminating) return { ...job, started: false };
  const pods = await reader.list('Pod', { 'batch.kubernetes.io/controller-uid': job.uid });
  return { ...job, started: pods.map(podFacts).some(({ started }) => started) };
}

async function observePods({ name }: Neutron, reader: Reader): Promise<PodFacts[]> {
  const pods = await reader.list('Pod', selectorLabels({ kind: 'Neutron', name }));
  return pods.map(podFacts).filter(({ ended }) => !ended);
}

async function observeSync({ name }: Neutron, reader: Reader): Promise<Observed['sync']> {
  // In this order: a run that the CronJob started before it was seen suspended is then in the list.
  const cronJob = await reader.child('CronJob', childNames.cronJob(name));
  const runs = await reader.list('Job', selectorLabels({ kind: 'Neutron', name }, SYNC_COMPONENT));
  return { cronJob: cronJob && cronJobFacts(cronJob), runs: runs.map(jobFacts).filter(({ end }) => !end) };
}
