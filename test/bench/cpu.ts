// The CPU time that brings a Neutron to Ready when many are created at once, against the first
// release. Each side has a cluster of its own, with its own CRDs and admission policies.
import { join } from 'node:path';
import { type Cluster, startCluster } from '../cluster/index.ts';
import { installAccounts } from '../harness/accounts.ts';
import { installRelease } from '../released/hand-over-rig.ts';
import { releasedBuild } from '../released/released-build.ts';
import { releases } from '../released/releases.ts';
import { compared, type Report, rounded, sum } from './figures.ts';
import { Fleet } from './fleet.ts';
import { isWrite, meterLoad, ourRequestsSince, progress } from './stage.ts';

/** What one Neutron of a burst cost. Times are milliseconds. */
interface Cost {
  cpuOfEach: [process: string, cpu: number][];
  wall: number;
  reads: number;
  writes: number;
  /** The machine's load average. CPU times compare well only if it is alike on both sides. */
  load: number;
}

/** Measures a burst of this size with today's bundles, and then with the release's. */
export async function cpu(dist: string, size: number, report: Report): Promise<void> {
  const [release] = releases();
  if (!release) {
    throw new Error('test/released holds no release');
  }
  const build = await releasedBuild(release);
  progress(`creating ${size} Neutrons`);
  const ours = await costOf(size, (stack) => Fleet.start(stack, dist));
  progress(`each took ${rounded(totalCpu(ours))} ms of CPU time: ${byProcess(ours)}`);
  progress(`creating ${size} Neutrons under release ${release.version}`);
  const theirs = await costOf(size, async (stack) =>
    Fleet.startOn(await clusterFor(build, stack), stack, join(build, 'dist')),
  );

  const both = (pick: (cost: Cost) => number): [number[], number[]] => [
    [pick(ours)],
    [pick(theirs)],
  ];
  const burst = `each of ${size} at once to Ready, against release ${release.version}`;
  report(compared(`CPU time for ${burst}`, ...both(totalCpu), 'ms', 0.5));
  report({ name: 'Of that, in ms', measured: byProcess(ours), baseline: byProcess(theirs) });
  report(compared('The same burst: reads for each', ...both(({ reads }) => reads), ''));
  report(compared('The same burst: writes for each', ...both(({ writes }) => writes), ''));
  report(compared('The same burst: time for each', ...both(({ wall }) => wall), 'ms'));
  report(compared('The same burst: load average', ...both(({ load }) => load), ''));
}

function totalCpu({ cpuOfEach }: Cost): number {
  return sum(cpuOfEach.map(([, ms]) => ms));
}

function byProcess({ cpuOfEach }: Cost): string {
  const largestFirst = cpuOfEach.toSorted(([, a], [, b]) => b - a);
  return largestFirst.map(([name, ms]) => `\`${name}\` ${ms.toFixed(1)}`).join(', ');
}

async function clusterFor(build: string, stack: AsyncDisposableStack): Promise<Cluster> {
  const cluster = stack.adopt(await startCluster({ audit: true }), (each) => each.stop());
  await installRelease(cluster, build);
  await installAccounts(cluster);
  return cluster;
}

/** The cost runs until the operator rests, so that no work can hide behind `Ready`. */
async function costOf(
  size: number,
  start: (stack: AsyncDisposableStack) => Promise<Fleet>,
): Promise<Cost> {
  await using stack = new AsyncDisposableStack();
  const fleet = await start(stack);
  const { operator, cluster } = fleet;
  const manifests = await fleet.prepare(size);
  using loads = meterLoad();
  const [began, spent] = [new Date(), operator.meterCpu()];
  await fleet.install(manifests);
  const wall = (Date.now() - began.getTime()) / size;
  await operator.quiet(3000);
  const cpuOfEach: Cost['cpuOfEach'] = [...spent()].map(([name, ms]) => [name, ms / size]);
  const requests = await ourRequestsSince(cluster, began);
  const writes = requests.filter(isWrite).length;
  const reads = requests.length - writes;
  return { cpuOfEach, wall, reads: reads / size, writes: writes / size, load: loads.mean() };
}
