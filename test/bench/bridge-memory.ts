import { setTimeout as sleep } from 'node:timers/promises';
import { bounded, type Report } from './figures.ts';
import { Fleet, PER_NAMESPACE } from './fleet.ts';
import { progress } from './stage.ts';

/** V8 gives memory back once it has seen a process idle for some seconds. */
const SETTLE_MS = 30_000;
/** The samples span a minute, so that each watch is renewed meanwhile. */
const SAMPLES = 7;
const SAMPLE_MS = 10_000;

/** The anonymous memory of a bridge that has installed a few Neutrons, and then rests. */
export async function bridgeMemory(dist: string, report: Report): Promise<void> {
  await using stack = new AsyncDisposableStack();
  const { operator } = await Fleet.start(stack, dist);
  progress('letting the bridge rest');
  await sleep(SETTLE_MS);
  const samples = [operator.bridge.memory.anonymous];
  while (samples.length < SAMPLES) {
    await sleep(SAMPLE_MS);
    samples.push(operator.bridge.memory.anonymous);
  }
  const name = `The bridge at rest with ${PER_NAMESPACE} Neutrons, anonymous memory`;
  report(bounded(name, samples, 'MB', 50));
}
