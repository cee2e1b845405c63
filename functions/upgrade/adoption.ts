import { findCondition } from '#shared/api/conditions.ts';
import { lastJobAnnotation } from '#shared/api/names.ts';
import type { Admission, Migration, RenderedConfig, Revision, UpgradePhase } from '#shared/api/status.ts';
import type { Write } from '#shared/runtime/plan.ts';
import type { Neutron } from '#shared/runtime/shapes.ts';
import { phaseStep, revisionOf } from './intent.ts';
import { migrationLabel, workOf } from './job.ts';
import { stepReasons, type Transition, transition } from './move.ts';
import type { MigrationJob, Observed } from './observe.ts';
import { installedBy } from './runner.ts';

/** Labels the reference operator's Jobs, because from then on they are watched and listed by our labels. */
export function labelWrites({ neutron, jobs }: Observed): Write[] {
  const patch = { metadata: { labels: migrationLabel(neutron) } };
  return jobs.flatMap(({ origin, name }) => (origin === 'reference' ? { op: 'patch', kind: 'Job', name, patch } : []));
}

/** Whether adoption still waits for its inputs. Counting a Job now would pass it off as one that was reported. */
export function awaitsAdoption({ status, generation }: Neutron): boolean {
  const adopted = status.serving ?? status.migration ?? status.upgrade;
  return !adopted && (!status.config || status.admission?.generation !== generation);
}

/** Fills in our status fields from what the reference operator left. Its Jobs are known by image and ConfigMap. */
export function adopt(observed: Observed): Transition | undefined {
  const { neutron } = observed;
  const { admission, config, upgradePhase, upgrade, serving, migration } = neutron.status;
  if (serving || !config || admission?.generation !== neutron.generation) return undefined;
  if (upgradePhase && upgrade) return adoptRollout(neutron, admission, config);
  if (upgradePhase) return adoptUpgrade(observed, upgradePhase, admission, config);
  const job = migration ? undefined : adoptSync(observed, admission, config);
  return job ?? (admission.action === 'refuse' ? adoptRunning(observed, admission, config) : undefined);
}

/** Behind a refused or a pending upgrade, the Job that counts is the one of the installed release. */
function adoptSync({ neutron, jobs }: Observed, admission: Admission, config: RenderedConfig): Transition | undefined {
  const { installedRelease, installedImage } = neutron.status;
  const { release, image } =
    admission.action === 'sync' ? admission : { release: installedRelease, image: installedImage };
  const job = jobs.find(({ step, origin }) => step === 'db-sync' && origin === 'reference');
  if (!release || !job?.configMap || job.image !== image) return undefined;
  const revision = revisionOf({ ...admission, release, image }, { ...config, configMap: job.configMap });
  const migration = recordOf(neutron, job, revision);
  return transition({ migration, ...(migration.result === 'succeeded' && installedBy(migration, neutron.status)) });
}

/** During a refusal nothing new is admitted, but what runs can be looked after: its credentials still rotate. */
function adoptRunning(
  { neutron, deployments }: Observed,
  { pullPolicy }: Admission,
  config: RenderedConfig,
): Transition | undefined {
  const { installedRelease: release, installedImage: image } = neutron.status;
  const api = deployments?.find(({ name }) => name === neutron.name);
  // Our wiring is that of the refused spec. It may lack a mount or a password that another config needs.
  if (!release || !image || api?.image !== image || api.configMap !== config.configMap) return undefined;
  return transition({ serving: { ...revisionOf({ release, image, pullPolicy }, config), generation: 0 } });
}

function adoptUpgrade(
  { neutron, jobs }: Observed,
  phase: UpgradePhase,
  admission: Admission,
  config: RenderedConfig,
): Transition | undefined {
  const { installedRelease: from, targetRelease: release, installedImage } = neutron.status;
  if (!from || !release || from === release) return undefined;
  // The Jobs of the upgrade before this one stay until they are replaced.
  const ours = jobs.filter(({ step, image }) => step !== 'db-sync' && image !== installedImage);
  const expand = ours.find(({ step }) => step === 'db-expand');
  const admitted = admission.action === 'upgrade' ? admission.image : undefined;
  const image = phase === 'Expanding' ? (admitted ?? expand?.image) : (expand?.image ?? admitted);
  const revision = image ? revisionOf({ ...admission, release, image }, config) : undefined;
  const job = ours.find((each) => each.step === phaseStep[phase] && each.image === image);
  // A failure stands only for the config that it had: with another, the Job is tried again.
  const configMap = (job?.end?.result === 'failed' && job.configMap) || config.configMap;
  return transition({
    upgrade: {
      from,
      expandedWith: phase === 'Expanding' ? undefined : revision,
      contractStarted: (phase === 'Contracting' && ours.some(({ step }) => step === 'db-contract')) || undefined,
    },
    expanded: { release, images: image ? [image] : [], database: config.database },
    migration: job && revision && recordOf(neutron, job, { ...revision, configMap }),
  });
}

/** Pods get the new image only if the upgrade goes on with it. Otherwise they would roll there, and roll again. */
function adoptRollout(
  { status: { upgradePhase: phase, upgrade }, generation }: Neutron,
  admission: Admission,
  config: RenderedConfig,
): Transition | undefined {
  const rolling = phase === 'RollingUpdate' || phase === 'Contracting';
  const goesOn = admission.action === 'upgrade' && admission.image === upgrade?.expandedWith?.image;
  if (!rolling || !goesOn || config.generation !== generation) return undefined;
  return transition({ serving: { ...revisionOf(admission, config), generation } });
}

/** With its result if the reference has reported it, so that no event is raised twice. */
function recordOf(neutron: Neutron, job: MigrationJob, revision: Revision): Migration {
  const { status, annotations } = neutron;
  const shown = findCondition(status, 'DatabaseReady')?.reason;
  const reported =
    annotations[lastJobAnnotation(job.step)] === job.uid ||
    (job.end?.result === 'failed' ? shown === stepReasons[job.step].failed : shown === 'DatabaseSynced');
  return {
    ...workOf(neutron, job.step, revision),
    uid: job.uid,
    credentials: status.digests?.migration,
    result: reported ? job.end?.result : undefined,
  };
}
