// What `kubectl neutron ovn audit` costs on a healthy capture that is grown to three sizes, and
// what Neutron's sync utility costs on the smallest.
import assert from 'node:assert/strict';
import { join } from 'node:path';
import { auditReportSchema } from '#shared/api/audit-report.ts';
import { messageOf } from '#shared/kube/errors.ts';
import { growCapture } from '../../captures/grow.ts';
import { type Schema, startMariadb, startNorthbound } from '../../captures/serve.ts';
import { scratchFolder } from '../../cluster/programs.ts';
import { bounded, compared, median, type Report, rounded, spread } from '../figures.ts';
import { progress } from '../stage.ts';
import { costOf } from './cost.ts';
import { installUtility, RELEASE, utilityCpu } from './utility.ts';

const RUNS = 3;

/** The limit that the fleet has too. Runs differ by a tenth, so linear growth is not exactly 1. */
const MOST_GROWTH = 1.3;

/** Makes Node say its highest resident memory as it ends, in KiB. */
const SAY_PEAK =
  'data:text/javascript,process.on("exit", () => console.error("peak", process.resourceUsage().maxRSS))';

/** A grown capture on its two servers. */
interface Cloud {
  ports: number;
  sql: Schema;
  northbound: string;
}

/** The seconds of CPU and the highest MB of each audit of one cloud. */
interface Samples {
  ports: number;
  cpu: number[];
  memory: number[];
}

const counted = (ports: number): string => `${ports.toLocaleString('en')} ports`;

async function serveCloud(atLeast: number, stack: AsyncDisposableStack): Promise<Cloud> {
  progress(`Growing a cloud to ${counted(atLeast)}`);
  const { path } = stack.adopt(scratchFolder(), (each) => each.remove());
  const ports = await growCapture(`${RELEASE}-healthy`, atLeast, path);
  const sql = await stack.use(await startMariadb()).load(path);
  return { ports, sql, northbound: stack.use(await startNorthbound(path)).address };
}

async function sample(bundles: string, { ports, sql, northbound }: Cloud): Promise<Samples> {
  const plugin = [process.execPath, `--import=${SAY_PEAK}`, join(bundles, 'kubectl-neutron.cjs')];
  const command = [...plugin, 'ovn', 'audit', '--sql', sql.url, '--northbound', northbound];
  const samples: Samples = { ports, cpu: [], memory: [] };
  for (let run = 0; run < RUNS; run++) {
    const { exitCode, stdout, stderr, cpuSeconds } = await costOf([...command, '-o', 'json']);
    assert.equal(exitCode, 0, `The cloud is not in sync: ${stderr}${stdout.slice(0, 2000)}`);
    const seen = auditReportSchema.parse(JSON.parse(stdout)).compared.port ?? 0;
    // The ports of routers and of floating IPs count as those.
    assert(seen > ports / 2, `The audit compared only ${counted(seen)}`);
    samples.cpu.push(cpuSeconds);
    samples.memory.push((Number(/^peak (\d+)$/m.exec(stderr)?.[1]) * 1024) / 1e6);
  }
  return samples;
}

async function againstUtility(cloud: Cloud, { cpu }: Samples, report: Report): Promise<void> {
  const name = `The sync utility's CPU over the audit's, at ${counted(cloud.ports)}`;
  try {
    await installUtility();
  } catch (error) {
    progress(messageOf(error));
    return report({ name, measured: 'Not measured: the sync utility could not be installed' });
  }
  const baseline = await utilityCpu(cloud.sql.adminUrl, cloud.northbound);
  const ratio = baseline / median(cpu);
  report({
    name,
    measured: `**${rounded(ratio)}x**: ${spread(cpu, 's')}`,
    baseline: spread([baseline], 's'),
    verdict: { target: '≥ 10x', met: ratio >= 10 },
  });
}

function reportGrowth(smaller: Samples, larger: Samples, report: Report): void {
  const sizes = `for 1,000 ports, among ${counted(larger.ports)} against ${counted(smaller.ports)}`;
  for (const [figure, label, unit] of [
    ['cpu', 'CPU', 's'],
    ['memory', 'Memory', 'MB'],
  ] as const) {
    const share = (samples: Samples): number[] =>
      samples[figure].map((value) => (value * 1000) / samples.ports);
    report(compared(`${label} ${sizes}`, share(larger), share(smaller), unit, MOST_GROWTH));
  }
}

/** Measures at this many ports, at a fifth and at a fiftieth. */
export async function audit(bundles: string, largest: number, report: Report): Promise<void> {
  let previous: Samples | undefined;
  for (const size of [largest / 50, largest / 5, largest]) {
    await using stack = new AsyncDisposableStack();
    const cloud = await serveCloud(size, stack);
    const samples = await sample(bundles, cloud);
    const subject = `An audit of ${counted(cloud.ports)}`;
    report({ name: `${subject}, CPU`, measured: spread(samples.cpu, 's') });
    report(bounded(`${subject}, highest memory`, samples.memory, 'MB', 1000));
    if (previous) {
      reportGrowth(previous, samples, report);
    } else {
      await againstUtility(cloud, samples, report);
    }
    previous = samples;
  }
}
