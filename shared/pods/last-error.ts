import { text } from 'node:stream/consumers';
import * as z from 'zod';
import { parseOrNothing } from '../kube/errors.ts';
import { pathOf } from '../kube/kinds.ts';
import type { KubeObject } from '../kube/object.ts';
import type { Place } from '../runtime/plan.ts';
import type { Reader } from '../runtime/read/reader.ts';
import { maskPasswords } from '../text/mask.ts';
import { ownContainers, podFacts } from './facts.ts';
import { type ContainerStatus, inWords, podReport } from './trouble.ts';

/**
 * An error is often stored after one reading, so a busy kubelet gets all the time that a call has
 * left after it has waited for the sync utility's whole log.
 */
const LOG_TIMEOUT_MS = 12_000;
const TAIL = { tailLines: '200', limitBytes: String(256 * 1024) };
const MAX_ERROR = 500;

/** What oslo.log puts before each line, also before those of a traceback. */
const LOG_HEADER = /^\d{4}-\d\d-\d\d [\d:.]+ \d+ (?=[A-Z]+ )/;
const SEVERE_HEADER = /^(?:ERROR|CRITICAL) +[\w.]+ (?:\[[^\]]*\] )?/;

/** The last line of a Python traceback, or an error as oslo.log and alembic print it. */
const EXCEPTION = /^[\w.]*(?:Error|Exception|Failure)\b|^ *FAILED: /;

const jsonRecord = z.object({ levelname: z.string(), message: z.string() });

/** The line of a log that says most about why its process failed, with passwords masked. */
export function lastErrorIn(log: string): string | undefined {
  const lines = log
    .split('\n')
    .map((line) => asText(line).replace(LOG_HEADER, '').trimEnd())
    .filter(Boolean);
  const bare = (line: string): string => line.replace(SEVERE_HEADER, '');
  const chosen =
    lines.findLast((line) => EXCEPTION.test(bare(line))) ??
    lines.findLast((line) => /^(?:ERROR|CRITICAL) +\S+ \S/.test(line)) ??
    lines.at(-1);
  if (chosen === undefined) {
    return undefined;
  }
  const masked = maskPasswords(
    bare(chosen)
      .trim()
      .slice(0, 4 * MAX_ERROR),
  );
  return masked.replaceAll(/\p{Cc}/gu, ' ').slice(0, MAX_ERROR);
}

function asText(line: string): string {
  const record = line.startsWith('{') ? jsonRecord.safeParse(parseOrNothing(line)).data : undefined;
  return record ? `${record.levelname} json ${record.message}` : line;
}

/** Why the newest of a Job's pods has failed, in its own words. Undefined if none is left. */
export async function observeLastError(
  pods: KubeObject[],
  reader: Reader,
  place = reader.home,
): Promise<string | undefined> {
  const pod = pods
    .filter((each) => podReport.parse(each).status.phase === 'Failed' || podFacts(each).outlived)
    .toSorted((a, b) => a.metadata.creationTimestamp.localeCompare(b.metadata.creationTimestamp))
    .at(-1);
  if (!pod) {
    return undefined;
  }
  const { status } = podReport.parse(pod);
  const failures = [...status.initContainerStatuses, ...status.containerStatuses].filter(hasFailed);
  // An injected sidecar is ended once the pod has failed, and may exit with an error of its own.
  const failed =
    failures.find(({ name }) => ownContainers(pod.metadata).includes(name)) ??
    failures.toSorted((a, b) => endOf(a).localeCompare(endOf(b)))[0];
  // The pod has a reason of its own if it was evicted, or has passed its deadline.
  if (status.reason || !failed) {
    return inWords(status) || undefined;
  }
  return errorOf(pod, failed, reader, place);
}

function endOf({ state }: ContainerStatus): string {
  return state.terminated?.finishedAt ?? '';
}

function hasFailed({ state }: ContainerStatus): boolean {
  return Boolean(state.terminated?.exitCode);
}

async function errorOf(
  pod: KubeObject,
  { name, state: { terminated } }: ContainerStatus,
  reader: Reader,
  place: Place,
): Promise<string> {
  if (terminated?.reason === 'OOMKilled') {
    return `container ${name} ran out of memory (OOMKilled)`;
  }
  const output = terminated?.message ?? (await observeLogTail(pod, name, reader, place));
  return lastErrorIn(output) ?? `container ${name} exited with code ${terminated?.exitCode}`;
}

/** The end of a container's log, read once in a call. Empty if the kubelet does not give it. */
export async function observeLogTail(
  { metadata: { name, uid } }: KubeObject,
  container: string,
  reader: Reader,
  place = reader.home,
): Promise<string> {
  const kube = await reader.client(place);
  const request = {
    method: 'GET',
    path: pathOf({ kind: 'Pod', namespace: place.namespace, name, subresource: 'log' }),
    query: { container, ...TAIL },
  } as const;
  const read = (): Promise<string> =>
    kube
      .stream({ ...request, signal: AbortSignal.timeout(LOG_TIMEOUT_MS) })
      .then(text)
      .catch(() => '');
  return reader.once(`tail/${uid}/${container}`, read, String);
}
