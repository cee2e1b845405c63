// The changes that from-zero.ts times. They follow each other, through the life of one Neutron.
import { isDeepStrictEqual } from 'node:util';
import { childNames } from '#shared/api/names.ts';
import type { KindName } from '#shared/kube/kinds.ts';
import { type KubeObject, valueAt } from '#shared/kube/object.ts';
import { jobFacts } from '#shared/pods/facts.ts';
import { keepRunning } from '../cluster/index.ts';
import { release } from '../harness/manifest.ts';
import type { Site } from '../harness/site.ts';
import { Follower } from './follower.ts';

/** One change, and the write by which a user first sees it take effect. */
export interface Change {
  name: string;
  /** Makes the change, and resolves with the `performance.now()` from which it counts. */
  make(site: Site): Promise<number>;
  effect: {
    kind: KindName;
    name(site: Site): string;
    /** Whether the object shows the effect. `before` is unset if the object did not exist. */
    shows(object: KubeObject, before: KubeObject | undefined): boolean;
  };
  /** Waits until all that follows from the change is done. */
  finish(site: Site): Promise<unknown>;
}

/** A change that counts from when its request is sent. */
function request(send: (site: Site) => Promise<unknown>): Change['make'] {
  return async (site) => {
    const sent = performance.now();
    await send(site);
    return sent;
  };
}

type Step = Parameters<typeof childNames.job>[1];

const isNew: Change['effect']['shows'] = (object, before) =>
  object.metadata.uid !== before?.metadata.uid;

const newChild = (kind: KindName): Change['effect'] => ({
  kind,
  name: (site) => site.name,
  shows: isNew,
});

const newJob = (step: Step): Change['effect'] => ({
  kind: 'Job',
  name: (site) => childNames.job(site.name, step),
  shows: isNew,
});

const deploymentGets = (field: 'replicas' | 'template'): Change['effect'] => ({
  kind: 'Deployment',
  name: (site) => childNames.deployment(site.name, 'api'),
  shows: ({ spec }, before) =>
    !isDeepStrictEqual(valueAt(spec, field), valueAt(before?.spec, field)),
});

const ready = (site: Site): Promise<void> => site.ready();

/** Keeps the expand Job running, so that the operator comes to rest in mid-upgrade. */
function startUpgrade(site: Site): Promise<void> {
  const expand = childNames.job(site.name, 'db-expand');
  site.script(({ job }) => (job === expand ? keepRunning() : undefined));
  return site.edit(release('2026.2'));
}

async function endExpand(site: Site): Promise<number> {
  const { cluster, namespace } = site;
  const expand = childNames.job(site.name, 'db-expand');
  await using jobs = await Follower.start(cluster.kube, { kind: 'Job', namespace });
  const ended = jobs.next(
    'the expand Job to end',
    (job) => job.metadata.name === expand && jobFacts(job).end !== undefined,
  );
  site.script();
  return await ended;
}

export const changes: Change[] = [
  {
    name: 'a new Neutron, until its Database exists',
    make: request((site) => site.create()),
    effect: newChild('Database'),
    finish: ready,
  },
  {
    name: 'an edit of the replicas, until the Deployment is written',
    make: request((site) => site.edit({ deployment: { replicas: 2 } })),
    effect: deploymentGets('replicas'),
    finish: ready,
  },
  {
    name: 'a rotated password, until the Deployment follows',
    make: request((site) => site.setSecret('keystone-admin', { password: 'rotated' })),
    effect: deploymentGets('template'),
    finish: ready,
  },
  {
    name: 'a deleted Service, until it is back',
    make: request((site) => site.delete('Service')),
    effect: newChild('Service'),
    finish: ready,
  },
  {
    name: 'an upgrade, until the expand Job exists',
    make: request(startUpgrade),
    effect: newJob('db-expand'),
    finish: (site) => site.until('DatabaseReady', 'ExpandInProgress', /is running/),
  },
  {
    name: 'a phase Job ends, until the next exists',
    make: endExpand,
    effect: newJob('db-migrate'),
    finish: ready,
  },
];
