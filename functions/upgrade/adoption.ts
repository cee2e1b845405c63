import { findCondition } from '#shared/api/conditions.ts';
import { lastJobAnnotation } from '#shared/api/names.ts';
import type { Admission, Migration, RenderedConfig, Revision, UpgradePhase } from '#shared/api/status.ts';
import type { Write } from '#shared/runtime/plan.ts';
import type { Neutron } from '#shared/runtime/shapes.ts';
import { phaseStep, revisionOf } from './intent.ts';
import { workOf } from './job.ts';
import { stepReasons, type Transition, transition } from './move.ts';
import type { MigrationJob, Observed } from './observe.ts';
import { installedBy } from './runner.ts';

/** Labels the reference operator's Jobs, because the bridge sees no Job without our label. */
export function labelWrites({ jobs }: Observed): Write[] {
  const unlabelled = jobs.filter(({ origin, terminating }) => origin === 'reference' && !terminating);
  return unlabelled.map(({ name }) => ({ op: 'patch', kind: 'Job', name, patch: {} }));
}

/** Fills in our status fields from what the reference operator left. Its Jobs are known by image and ConfigMap. */
export function adopt(observed: Observed): Transition | undefined {
  const { neutron } = observed;
  const { admission, config, upgradePhase, upgrade, serving, migration } = neutron.status;
  if (serving || admission?.generation !== neutron.generation) return undefined;
  if (upgradePhase) return upgrade ? undefined : adoptUpgrade(observed, upgradePhase, admission, config);
  if (!config) return undefined;
  if (admission.action === 'refuse') return adoptRunning(observed, admission, config);
  return migration ? undefined : adoptSync(observed, admission, config);
}

function adoptSync({ neutron, jobs }: Observed, admission: Admission, config: RenderedConfig): Transition | undefined {
  const job = jobs.find(({ step, origin }) => step === 'db-sync' && origin === 'reference');
  if (admission.action !== 'sync' || job?.image !== admission.image || !job.configMap) return undefined;
  const migration = recordOf(neutron, job, { ...revisionOf(admission, config), configMap: job.configMap });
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
  if (!release || !image || api?.image !== image || !api.configMap) return undefined;
  const revision = revisionOf({ release, image, pullPolicy }, { ...config, configMap: api.configMap });
  return transition({ serving: { ...revision, generation: 0 } });
}

function adoptUpgrade(
  observed: Observed,
  phase: UpgradePhase,
  admission: Admission,
  config?: RenderedConfig,
): Transition | undefined {
  const { neutron, jobs } = observed;
  const { installedRelease: from, targetRelease: release, installedImage } = neutron.status;
  if (!from || !release || from === release || !config) return undefined;
  // The Jobs of the upgrade before this one stay until they are replaced.
  const ours = jobs.filter(({ step, image }) => step !== 'db-sync' && image !== installedImage);
  const expand = ours.find(({ step }) => step === 'db-expand');
  const admitted = admission.action === 'upgrade' ? admission.image : undefined;
  const image = phase === 'Expanding' ? (admitted ?? expand?.image) : (expand?.image ?? admitted);
  const revision = image ? revisionOf({ ...admission, release, image }, config) : undefined;
  const job = ours.find((each) => each.step === phaseStep[phase] && each.image === image);
  const rolling = phase === 'RollingUpdate' || phase === 'Contracting';
  return transition({
    upgrade: {
      from,
      expandedWith: phase === 'Expanding' ? undefined : revision,
      contractStarted: job?.step === 'db-contract' || undefined,
    },
    expanded: { release, images: image ? [image] : [], database: config.database },
    migration: job && revision && recordOf(neutron, job, revision),
    serving: rolling && revision ? { ...revision, generation: 0 } : undefined,
  });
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
