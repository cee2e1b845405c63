import { setTimeout as sleep } from 'node:timers/promises';
import type { Manifest } from '../cluster/index.ts';
import { bounded, compared, type Report, rounded, spread } from './figures.ts';
import { Fleet, SETTLED_MS } from './fleet.ts';
import { forEach, isWrite, meterLoad, ourRequestsSince, progress, upTo } from './stage.ts';

export interface ScaleOptions {
  dist: string;
  size: number;
  unrelated: number;
  restSeconds: number;
}

/** A burst of new Neutrons. Times are milliseconds for each. */
interface Burst {
  wall: number;
  cpu: number;
  edits: number[];
  load: number;
}

/** Measures the large fleet. `meanwhile` runs while it rests, on other clusters. */
export async function scale(
  options: ScaleOptions,
  report: Report,
  meanwhile: () => Promise<void>,
): Promise<void> {
  const { size } = options;
  const small = [await smallBurst(options)];
  await using stack = new AsyncDisposableStack();
  const fleet = await Fleet.start(stack, options.dist);
  const large = await burst(fleet, size);
  await fleet.operator.quiet(SETTLED_MS);
  report(
    bounded(
      `Bridge memory, highest while ${size} are created`,
      [fleet.operator.bridge.memory.peak],
      'MB',
      150,
    ),
  );
  report({
    name: 'Memory of a function, highest in that burst',
    measured: spread([fleet.operator.functionPeak], 'MB'),
  });

  await rest(fleet, options, report, async () => {
    small.push(await smallBurst(options));
    const both = (pick: (burst: Burst) => number): [number[], number[]] => [
      [pick(large)],
      small.map(pick),
    ];
    const each = `each of ${size} to Ready, against ${size / 10}`;
    report(compared(`Time for ${each}`, ...both(({ wall }) => wall), 'ms', 1.3));
    report(compared(`Our CPU time for ${each}`, ...both(({ cpu }) => cpu), 'ms', 1.3));
    report(compared('Load average during those bursts', ...both(({ load }) => load), ''));
    await meanwhile();
  });

  const atRest = await fleet.editsAtRest();
  await restartAtRest(fleet, size, report);
  progress('restarting the bridge without its checkpoint');
  await fleet.operator.loseCheckpoint();
  await fleet.operator.restartBridge();
  const began = performance.now();
  const duringWake = await fleet.editDuring(drained(fleet), 2000);
  report({
    name: `Start-up wake of ${size}, without a checkpoint`,
    measured: spread([(performance.now() - began) / 1000], 's'),
  });
  atRest.push(...(await fleet.editsAtRest()));
  report(compared('An edit during the burst', large.edits, atRest, 'ms', 10));
  report(compared('An edit during the start-up wake', duringWake, atRest, 'ms', 10));
  report(
    bounded(
      `Bridge memory, highest after that wake of ${size}`,
      [fleet.operator.bridge.memory.peak],
      'MB',
      150,
    ),
  );
  await amongStrangers(fleet, options.unrelated, report);
}

async function smallBurst({ dist, size }: ScaleOptions): Promise<Burst> {
  await using stack = new AsyncDisposableStack();
  return await burst(await Fleet.start(stack, dist), size / 10);
}

async function burst(fleet: Fleet, size: number): Promise<Burst> {
  const manifests = await fleet.prepare(size);
  progress(`creating ${size} Neutrons`);
  using loads = meterLoad();
  const [began, used] = [performance.now(), fleet.operator.cpu];
  const installed = fleet.install(manifests).then(() => ({
    wall: (performance.now() - began) / size,
    cpu: (fleet.operator.cpu - used) / size,
    load: loads.mean(),
  }));
  const edits = await fleet.editDuring(installed, 10_000);
  const { wall, cpu, load } = await installed;
  progress(
    `each took ${rounded(wall)} ms, and ${rounded(cpu)} ms of our CPU time; edits took ${spread(edits, 'ms')}`,
  );
  return { wall, cpu, load, edits };
}

async function rest(
  fleet: Fleet,
  options: ScaleOptions,
  report: Report,
  meanwhile: () => Promise<void>,
): Promise<void> {
  const { operator, cluster } = fleet;
  progress(`resting for ${options.restSeconds} s`);
  const [before, began, used] = [await operator.deliveries(), new Date(), operator.bridge.cpu];
  await Promise.all([sleep(options.restSeconds * 1000), meanwhile()]);
  const [seconds, cpu] = [(Date.now() - began.getTime()) / 1000, operator.bridge.cpu - used];
  const { ended, open } = await operator.deliveries();
  const writes = (await ourRequestsSince(cluster, began)).filter(isWrite);
  const others = writes.filter(({ object }) => object?.resource !== 'leases');
  const resting = `${options.size} at rest for ${Math.round(seconds)} s`;
  report(bounded(`${resting}: deliveries`, [ended + open - before.ended], '', 0));
  report(
    bounded(
      `${resting}: writes but the ${writes.length - others.length} of the Lease`,
      [others.length],
      '',
      0,
    ),
  );
  report({ name: `${resting}: the bridge's CPU`, measured: spread([cpu / seconds], 'millicores') });
}

async function restartAtRest({ operator }: Fleet, size: number, report: Report): Promise<void> {
  progress('restarting the bridge');
  await operator.quiet(SETTLED_MS);
  await operator.stopBridge();
  const began = performance.now();
  await operator.restartBridge();
  const seconds = (performance.now() - began) / 1000;
  await operator.quiet(3000);
  const restart = `Restart with ${size} at rest`;
  report({ name: `${restart}: until the bridge delivers`, measured: spread([seconds], 's') });
  report(bounded(`${restart}: deliveries`, [(await operator.deliveries()).ended], '', 0));
  report(bounded(`${restart}: highest bridge memory`, [operator.bridge.memory.peak], 'MB', 150));
}

/** Resolves when little waits but what the edits cause. */
async function drained({ operator }: Fleet): Promise<void> {
  while ((await operator.deliveries()).open > 20) {
    await sleep(3000);
  }
}

async function amongStrangers(fleet: Fleet, count: number, report: Report): Promise<void> {
  const { operator, cluster, namespaces } = fleet;
  await operator.quiet(SETTLED_MS);
  progress(`creating ${count} unrelated objects`);
  const before = await operator.deliveries();
  const without = await residentNow(fleet);
  await forEach(upTo(count), (index) =>
    cluster.apply(stranger(namespaces[index % namespaces.length], index)),
  );
  await operator.quiet(2000);
  const among = await residentNow(fleet);
  report({
    name: `Bridge memory with ${count} unrelated objects`,
    measured: spread(among, 'MB'),
    baseline: spread(without, 'MB'),
    verdict: { target: '≤ 20 MB more', met: Math.max(...among) - Math.min(...without) <= 20 },
  });
  report(
    bounded(
      'Deliveries for those objects',
      [(await operator.deliveries()).ended - before.ended],
      '',
      0,
    ),
  );
}

async function residentNow({ operator }: Fleet): Promise<number[]> {
  const samples: number[] = [];
  while (samples.length < 5) {
    samples.push(await sleep(1000).then(() => operator.bridge.memory.now));
  }
  return samples;
}

/** Another application's Secret, ConfigMap or Job, in turn. */
function stranger(namespace: string | undefined, index: number): Manifest {
  const metadata = {
    namespace,
    name: `other-${index}`,
    labels: { 'app.kubernetes.io/name': 'other' },
  };
  const data = { value: Buffer.alloc(750, index).toString('base64') };
  if (index % 3 < 2) {
    return { kind: index % 3 === 0 ? 'Secret' : 'ConfigMap', metadata, data };
  }
  const template = {
    spec: { restartPolicy: 'Never', containers: [{ name: 'other', image: 'other' }] },
  };
  return { kind: 'Job', metadata, spec: { managedBy: 'example.test/other', template } };
}
