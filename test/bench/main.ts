// Measures the figures of docs/performance.md, and prints them as a Markdown table. See `--help`.
import { cpSync } from 'node:fs';
import { availableParallelism, cpus, totalmem } from 'node:os';
import { join } from 'node:path';
import { Command, InvalidArgumentError, Option } from 'commander';
import { scratchFolder } from '../cluster/programs.ts';
import { audit } from './audit/index.ts';
import { bridgeMemory } from './bridge-memory.ts';
import { coldStart } from './cold-start.ts';
import { cpu } from './cpu.ts';
import { etcdVersion, feasibleSize } from './etcd.ts';
import { type Report, TABLE_HEAD, tableRow } from './figures.ts';
import { fromZero } from './from-zero.ts';
import { reaction } from './reaction.ts';
import { requests } from './requests.ts';
import { restart } from './restart.ts';
import { scale } from './scale.ts';
import { freshCluster } from './stage.ts';

const PARTS = [
  'cold-start',
  'bridge-memory',
  'reaction',
  'requests',
  'from-zero',
  'restart',
  'cpu',
  'scale',
  'audit',
] as const;

type Count =
  | 'starts'
  | 'jobs'
  | 'scripts'
  | 'size'
  | 'unrelated'
  | 'restSeconds'
  | 'ports'
  | 'fleet'
  | 'laps'
  | 'podStartMs';
type Options = Record<Count, number> & { only: (typeof PARTS)[number][]; dist: string };

const multipleOf = (unit: number) => (text: string) => {
  if (/^[1-9]\d*$/.test(text) && Number(text) % unit === 0) {
    return Number(text);
  }
  throw new InvalidArgumentError(
    unit === 1 ? 'Expected a positive integer.' : `Expected a multiple of ${unit}.`,
  );
};

const program = new Command('node test/bench/main.ts')
  .description('Measures each figure beside its baseline. Exits with 1 if a target is missed.')
  .addOption(new Option('--only <parts...>', 'what to measure').choices(PARTS).default(PARTS))
  .option('--starts <count>', 'cold starts of each function', multipleOf(1), 7)
  .option('--jobs <count>', 'Jobs to end on each side, for the reaction time', multipleOf(1), 100)
  .option('--scripts <count>', 'runs of the scripted install and upgrade', multipleOf(1), 3)
  .option('--laps <count>', 'times to make each change from zero pods', multipleOf(1), 2)
  .option('--pod-start-ms <count>', "how long a function's pod takes to start", multipleOf(1), 2500)
  .option('--fleet <count>', 'Neutrons for restart and cpu', multipleOf(10), 100)
  .option(
    '--size <count>',
    'Neutrons in the large fleet; the small one has a tenth',
    multipleOf(10),
    1000,
  )
  .option('--unrelated <count>', 'Secrets, ConfigMaps and Jobs of others', multipleOf(1), 20_000)
  .option('--rest-seconds <count>', 'how long the large fleet rests, at least', multipleOf(1), 600)
  .option('--ports <count>', 'ports in the largest audited cloud', multipleOf(50), 100_000)
  .option('--dist <folder>', 'where the bundles are', join(import.meta.dirname, '../../dist'));
const options = program.parse().opts<Options>();
if (process.platform !== 'linux') {
  program.error('error: the benchmarks read /proc, so they need Linux');
}

const report: Report = (figure) => {
  console.log(tableRow(figure));
  if (figure.verdict?.met === false) {
    process.exitCode = 1;
  }
};

async function oneNeutron(bundles: string): Promise<void> {
  const { only } = options;
  if (!only.some((part) => ['requests', 'cold-start', 'reaction'].includes(part))) {
    return;
  }
  await using stack = new AsyncDisposableStack();
  const cluster = await freshCluster(stack);
  if (only.includes('requests')) {
    await requests(cluster, options.scripts, report);
  }
  if (only.includes('cold-start')) {
    await coldStart(cluster, bundles, options.starts, report);
  }
  if (only.includes('reaction')) {
    await reaction(cluster, bundles, options.jobs, report);
  }
}

// A copy, so that a build in the meantime does not change what is measured.
const scratch = scratchFolder();
const dist = scratch.path;
try {
  cpSync(options.dist, dist, { recursive: true });
  const machine = `${availableParallelism()} cores (${cpus()[0]?.model}), ${Math.round(totalmem() / 2 ** 30)} GiB`;
  const etcd = etcdVersion();
  console.log(`${machine}, Node ${process.versions.node}, etcd ${etcd}\n\n${TABLE_HEAD}`);
  if (options.only.includes('scale')) {
    const isChosen = program.getOptionValueSource('size') !== 'default';
    const size = isChosen ? options.size : feasibleSize(options.size, etcd);
    await scale({ ...options, size, dist }, report, () => oneNeutron(dist));
  } else {
    await oneNeutron(dist);
  }
  if (options.only.includes('bridge-memory')) {
    await bridgeMemory(dist, report);
  }
  if (options.only.includes('from-zero')) {
    await fromZero({ ...options, dist }, report);
  }
  if (options.only.includes('restart')) {
    await restart(dist, options.fleet, report);
  }
  if (options.only.includes('cpu')) {
    await cpu(dist, options.fleet, report);
  }
  if (options.only.includes('audit')) {
    await audit(dist, options.ports, report);
  }
} finally {
  await scratch.remove();
}
