// How long a change waits for functions that have scaled to zero, in pod starts. activator.ts
// stands in for Knative, and changes.ts lists the changes.
import type { FunctionName } from '../../functions/index.ts';
import { Site } from '../harness/site.ts';
import { Activator } from './activator.ts';
import { type Change, changes } from './changes.ts';
import { compared, type Report, spread } from './figures.ts';
import { Follower } from './follower.ts';
import { BundledOperator } from './operator.ts';
import { freshCluster, progress } from './stage.ts';

const MAX_POD_STARTS = 1.5;
/** Knative can be set to remove an idle pod after this long, and no sooner. */
const IDLE_MS = 6000;

export interface FromZeroOptions {
  dist: string;
  laps: number;
  podStartMs: number;
}

interface Scene {
  operator: BundledOperator;
  activator: Activator;
}

/** What came of one change. */
interface Sample {
  change: Change;
  ms: number;
  /** The functions whose pods had been started when the effect showed. */
  beforeEffect: FunctionName[];
  /** The number of pods that were started until the operator rested again. */
  pods: number;
  /** Those of them that got no delivery. */
  unused: number;
}

/** Makes each change with every function at zero, once in each lap. */
export async function fromZero(options: FromZeroOptions, report: Report): Promise<void> {
  await using stack = new AsyncDisposableStack();
  const cluster = await freshCluster(stack);
  const operator = stack.use(await BundledOperator.start(cluster, options.dist));
  const activator = stack.use(await Activator.start(operator.functionPort));
  await operator.restartBridge({ FUNCTION_URL: activator.url });
  const scene = { operator, activator };

  const lap = async (): Promise<Sample[]> => {
    const site = stack.adopt(await Site.start(cluster, { stopped: true }), (each) => each.stop());
    const samples: Sample[] = [];
    for (const change of changes) {
      samples.push(await measure(scene, site, change));
    }
    return samples;
  };
  // The delay stands for all of a start, so the first calls of the real processes must not count.
  progress('warming the functions up');
  await lap();

  activator.podStartMs = options.podStartMs;
  const podStarts: number[] = [];
  const samples: Sample[] = [];
  while (podStarts.length < options.laps) {
    progress(`making ${changes.length} changes from zero pods`);
    await restAtZero(scene);
    podStarts.push(await activator.probe('gate'));
    samples.push(...(await lap()));
  }
  for (const change of changes) {
    const own = samples.filter((sample) => sample.change === change);
    const times = own.map(({ ms }) => ms);
    const name = `From zero pods, against one pod start: ${change.name}`;
    report(compared(name, times, podStarts, 'ms', MAX_POD_STARTS));
    report({ name: 'The same: pods started', measured: podsOf(own) });
  }
}

function podsOf(samples: Sample[]): string {
  const count = (pick: (sample: Sample) => number): string => spread(samples.map(pick), '');
  const early = new Set(samples.flatMap(({ beforeEffect }) => beforeEffect));
  return [
    `${count(({ pods }) => pods)} in all`,
    `${count(({ unused }) => unused)} never called`,
    `before the effect: ${[...early].map((name) => `\`${name}\``).join(', ')}`,
  ].join('; ');
}

/** While pods start at once, as in the warm-up, it does not matter when they go. */
async function restAtZero({ operator, activator }: Scene): Promise<void> {
  await activator.allUp();
  await operator.quiet(activator.podStartMs > 0 ? IDLE_MS : 0);
  activator.scaleToZero();
}

async function measure(scene: Scene, site: Site, change: Change): Promise<Sample> {
  const { operator, activator } = scene;
  const { effect } = change;
  const name = effect.name(site);
  await restAtZero(scene);
  const before = await site.get(effect.kind, name);
  const selection = { kind: effect.kind, namespace: site.namespace };
  await using follower = await Follower.start(site.cluster.kube, selection);
  const [shown, made] = await Promise.all([
    follower.next(
      change.name,
      (object) => object.metadata.name === name && effect.shows(object, before),
    ),
    change.make(site),
  ]);
  const beforeEffect = activator.started;
  await change.finish(site);
  await operator.quiet(1000);
  const called = new Set(activator.deliveries.map((delivery) => delivery.function));
  const pods = activator.started.length;
  return { change, ms: shown - made, beforeEffect, pods, unused: pods - called.size };
}
