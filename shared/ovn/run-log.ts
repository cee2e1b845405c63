import * as z from 'zod';
import { driftReportSchema } from '../api/drift-report.ts';
import { SYNC_COMPONENT } from '../api/names.ts';
import type { Kube } from '../kube/client.ts';
import { hasCode, messageOf } from '../kube/errors.ts';
import { pathOf } from '../kube/kinds.ts';
import type { Reader } from '../runtime/read/reader.ts';
import { cutToFit } from './reports/stored.ts';
import type { EndedRun, Runs } from './runs.ts';
import { missingLogReport, readSyncLog } from './sync-log/index.ts';

/** Leaves a call the time to store that a log is too slow to read. */
const READ_TIMEOUT_MS = 35_000;

/** For this long after a run, a log that the kubelet does not deliver is asked for again. */
const PATIENCE_SECONDS = 120;

/** How soon it is asked for again. No watch tells when a kubelet answers again. */
export const LOG_RETRY_SECONDS = 10;

const runLog = z.object({ report: driftReportSchema, transient: z.boolean().optional() });

/** An ended run's report. If `transient`, it is that of a missing log which may yet turn up. */
export type RunLog = z.output<typeof runLog>;

/** Streams the log of an ended run through the parser, once in a call. */
export async function observeLog(
  job: EndedRun,
  runs: Runs,
  reader: Reader,
  place = reader.home,
): Promise<RunLog> {
  const pod = runs.pods.find(({ controller }) => controller === job.uid);
  if (!pod) {
    return { report: missingLogReport(`its pod is gone (${job.end.cause ?? job.end.result})`) };
  }
  const kube = await reader.client(place);
  return reader.once(
    `log/${job.uid}`,
    () => readPodLog(kube, place.namespace, pod.name),
    (value) => runLog.parse(value),
  );
}

/** Whether to ask for a log again rather than settle for its absence. */
export function worthRetrying(
  { transient }: Pick<RunLog, 'transient'>,
  { end }: EndedRun,
  now: Date,
): boolean {
  return transient === true && now.getTime() < Date.parse(end.time) + PATIENCE_SECONDS * 1000;
}

async function readPodLog(kube: Kube, namespace: string, name: string): Promise<RunLog> {
  try {
    const log = await kube.stream({
      method: 'GET',
      path: pathOf({ kind: 'Pod', namespace, name, subresource: 'log' }),
      query: { container: SYNC_COMPONENT },
      signal: AbortSignal.timeout(READ_TIMEOUT_MS),
    });
    return { report: cutToFit(await readSyncLog(log)) };
  } catch (error) {
    const lasting = hasCode(error, 400, 403, 404);
    return { report: missingLogReport(messageOf(error)), transient: !lasting };
  }
}
