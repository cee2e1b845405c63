import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { type KubeObject, valueAt } from '#shared/kube/object.ts';
import { jobFacts } from '#shared/pods/facts.ts';
import { mergePatch } from '#shared/runtime/apply/fields.ts';
import { type Cluster, stayPending } from '../cluster/index.ts';
import { kubeconfigOf } from '../harness/accounts.ts';
import { release } from '../harness/manifest.ts';
import { Site } from '../harness/site.ts';
import { compared, quantile, type Report } from './figures.ts';
import { Follower } from './follower.ts';
import { BundledOperator } from './operator.ts';
import { NodeProcess } from './process.ts';
import { progress } from './stage.ts';

const [EXPAND, MIGRATE] = ['neutron-db-expand', 'neutron-db-migrate'];
const WARM_UP = 5;

/** A site whose migrate Job never starts, so that it can go back to the expand phase. */
interface Track {
  site: Site;
  jobs: Follower;
  samples: number[];
}

/**
 * Times the end of the expand Job until the migrate Job exists, for the operator and a minimal
 * watcher side by side.
 */
export async function reaction(
  cluster: Cluster,
  dist: string,
  count: number,
  report: Report,
): Promise<void> {
  await using stack = new AsyncDisposableStack();
  const [ours, theirs] = [await track(cluster, stack), await track(cluster, stack)];
  stack.use(await BundledOperator.start(cluster, dist, { WATCH_NAMESPACES: ours.site.namespace }));
  const step = await firstStep(ours);
  const restartTheirs = await startWatcher(theirs.site, step, stack);
  // The operator then replaces both Jobs itself.
  const restartOurs = (): Promise<unknown> =>
    ours.site.patch('Neutron', ours.site.name, {
      status: { upgradePhase: 'Expanding', migration: null },
    });

  progress(`ending ${count} Jobs on each side`);
  for (let turn = -WARM_UP; turn < count; turn++) {
    // Most of a lap is the Job controller's delay of a second, so the two overlap, at an offset
    // that varies.
    const later = sleep(Math.random() * 800).then(() => lap(theirs, restartTheirs));
    await Promise.all([lap(ours, restartOurs).then(() => migrating(ours.site)), later]);
  }
  const [measured, baseline] = [ours.samples.slice(WARM_UP), theirs.samples.slice(WARM_UP)];
  report(
    compared('A phase Job ends, until the next exists: median', measured, baseline, 'ms', 1.5),
  );
  report(
    compared('The same: p99', [quantile(measured, 0.99)], [quantile(baseline, 0.99)], 'ms', 4),
  );
}

async function track(cluster: Cluster, stack: AsyncDisposableStack): Promise<Track> {
  const site = stack.adopt(await Site.start(cluster, { stopped: true }), (each) => each.stop());
  site.script(({ job }) => (job === MIGRATE ? stayPending() : undefined));
  const jobs = stack.use(
    await Follower.start(cluster.kube, { kind: 'Job', namespace: site.namespace }),
  );
  return { site, jobs, samples: [] };
}

async function lap({ site, jobs, samples }: Track, restart: () => Promise<unknown>): Promise<void> {
  const old = new Set((await site.list('Job')).map(({ metadata }) => metadata.uid));
  const isNew = ({ metadata }: KubeObject, name: string): boolean =>
    metadata.name === name && !old.has(metadata.uid);
  const [ended, exists] = await Promise.all([
    jobs.next(
      'the expand Job to end',
      (job) => isNew(job, EXPAND) && jobFacts(job).end !== undefined,
    ),
    jobs.next('the migrate Job', (job) => isNew(job, MIGRATE)),
    restart(),
  ]);
  samples.push(exists - ended);
}

const migrating = (site: Site): Promise<unknown> =>
  site.until('DatabaseReady', 'MigrateInProgress', /is running/);

/** What the operator wrote in one step: the status before and after it, and the two Jobs. */
interface Step {
  before: unknown;
  after: unknown;
  expand: KubeObject;
  migrate: KubeObject;
}

async function firstStep({ site }: Track): Promise<Step> {
  await site.install();
  await using neutron = await Follower.start(site.cluster.kube, {
    kind: 'Neutron',
    namespace: site.namespace,
  });
  const statuses: unknown[] = [];
  const moved = neutron.next('the migrate phase', ({ status }) => {
    statuses.push(status);
    return valueAt(status, 'upgradePhase') === 'Migrating';
  });
  await Promise.all([site.edit(release('2026.2')), moved]);
  await migrating(site);
  const [before, after] = statuses.slice(-2);
  return {
    before,
    after,
    expand: await site.exists('Job', EXPAND),
    migrate: await site.exists('Job', MIGRATE),
  };
}

/**
 * Gives the watcher a Neutron that no operator serves. Returns what makes its expand Job run once
 * more.
 */
async function startWatcher(
  site: Site,
  step: Step,
  stack: AsyncDisposableStack,
): Promise<() => Promise<unknown>> {
  const { cluster, namespace, name } = site;
  await site.create(release('2026.2'));
  const owner = await site.patch('Neutron', name, { status: step.after });
  const copyOf = ({ metadata, spec }: KubeObject, suspend: boolean): object => {
    const { labels, annotations } = metadata;
    const ownerReferences = metadata.ownerReferences?.map((each) => ({
      ...each,
      uid: owner.metadata.uid,
    }));
    const template = { metadata: { labels }, spec: valueAt(spec, 'template', 'spec') };
    return {
      metadata: { name: metadata.name, labels, annotations, ownerReferences },
      spec: { suspend, template },
    };
  };
  const watcher = await NodeProcess.start([join(import.meta.dirname, 'baselines/watcher.ts')], {
    WATCHER: await kubeconfigOf(cluster, 'bridge'),
    WRITER: await kubeconfigOf(cluster, 'upgrade'),
    NAMESPACE: namespace,
    NAME: name,
    STATUS: JSON.stringify(mergePatch(step.before, step.after)),
    JOB: JSON.stringify(copyOf(step.migrate, true)),
  });
  stack.use(watcher);
  return async () => {
    await Promise.all([site.delete('Job', EXPAND), site.delete('Job', MIGRATE)]);
    await site.patch('Neutron', name, { status: mergePatch(step.after, step.before) });
    await cluster.kube.create({ kind: 'Job', namespace }, copyOf(step.expand, false));
  };
}
