import { functionNames } from '../../functions/index.ts';
import type { Cluster } from '../cluster/index.ts';
import { bounded, type Figure, type Report } from './figures.ts';
import { type Cost, type ScriptedRun, scriptedRun, untilScaled } from './script.ts';
import { progress } from './stage.ts';
import { type Exchange, isDiscovery } from './traffic.ts';

/**
 * The resource, then all that it names, then what those name: OVN's client Secret, or the API
 * behind a ready pod.
 */
export const MAX_WAVES = 3;

/** The most requests that each part of the script should take. */
export const TARGETS = { install: 110, upgrade: 150, scaling: 12 };

/** Counts the requests and deliveries of the scripted run. */
export async function requests(cluster: Cluster, count: number, report: Report): Promise<void> {
  progress('playing the scripted install and upgrade');
  const runs: ScriptedRun[] = [];
  while (runs.length < count) {
    runs.push(await scriptedRun(cluster));
  }
  const of = (part: keyof ScriptedRun, measure: (cost: Cost) => number): number[] =>
    runs.map((run) => measure(run[part]));
  const counting = (test: (sent: Exchange) => unknown) => (cost: Cost) =>
    cost.requests.filter(test).length;

  for (const part of ['install', 'upgrade'] as const) {
    const counts = of(part, counting(Boolean));
    report(bounded(`API requests of the scripted ${part}`, counts, '', TARGETS[part]));
    report(profile(part, runs[0]?.[part]));
    report(
      bounded(
        `Needless wake-ups in that ${part}`,
        of(part, (cost) => cost.needlessWakes.length),
        '',
        0,
      ),
    );
  }
  report(
    bounded(
      'API requests from an edit of the replicas until the Deployment is written',
      of('scaling', (cost) => untilScaled(cost).length),
      '',
      TARGETS.scaling,
    ),
  );
  const idle = 'Calls with nothing to do';
  report(
    bounded(
      `${idle}: writes`,
      of(
        'idle',
        counting(({ method }) => method !== 'GET'),
      ),
      '',
      0,
    ),
  );
  report(bounded(`${idle}: discovery requests`, of('idle', counting(isDiscovery)), '', 0));
  report(
    bounded(
      `${idle}: new connections`,
      of(
        'idle',
        counting((sent) => sent.newConnection),
      ),
      '',
      0,
    ),
  );
  const waves = of('idle', (cost) => Math.max(...cost.requests.map(({ wave }) => wave)));
  report(bounded(`${idle}: round trips in a row, at most`, waves, '', MAX_WAVES));
  report(profile('round of calls', runs[0]?.idle));
}

function profile(
  part: string,
  { requests: all = [], deliveries = [] }: Partial<Cost> = {},
): Figure {
  const lines = functionNames.flatMap((name) => {
    const own = all.filter(({ actor }) => actor === name);
    const reads = own.filter(({ method }) => method === 'GET').length;
    const calls = deliveries.filter((each) => each.function === name).length;
    return calls > 0 ? `\`${name}\` ${calls}/${reads}/${own.length - reads}` : [];
  });
  return { name: `Calls/reads/writes in that ${part}`, measured: lines.join(', ') };
}
