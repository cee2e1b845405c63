import { text } from 'node:stream/consumers';
import * as z from 'zod';
import { AUDIT_COMPONENT } from '../../api/names.ts';
import { observeJobError } from '../../jobs/job-trouble.ts';
import type { Kube } from '../../kube/client.ts';
import { hasCode, messageOf, parseOrNothing } from '../../kube/errors.ts';
import { pathOf } from '../../kube/kinds.ts';
import type { Reader } from '../../runtime/read/reader.ts';
import type { EndedRun, Runs } from '../runs.ts';
import { jobResultSchema, RESULT_PREFIX } from './protocol.ts';

const READ_TIMEOUT_MS = 20_000;

/** A result is under 1 MiB. The program prints little else. */
const MAX_LOG_BYTES = 4 * 1024 * 1024;

const programOutput = z.object({
  result: jobResultSchema.optional(),
  /** Why there is no result. */
  problem: z.string().optional(),
  /** The log may yet turn up. */
  transient: z.boolean().optional(),
});

/** The answer of a Job that has ended, or why it has none. */
export type ProgramOutput = z.output<typeof programOutput>;

/** Reads the answer of an ended Job from its pod's log, once in a call. */
export async function observeOutput(
  job: EndedRun,
  { pods }: Runs,
  reader: Reader,
  place = reader.home,
): Promise<ProgramOutput> {
  const pod = pods.find(({ controller }) => controller === job.uid);
  if (!pod) {
    return { problem: `its pod is gone (${job.end.cause ?? job.end.result})` };
  }
  const kube = await reader.client(place);
  const output = await reader.once(
    `result/${job.uid}`,
    () => readOutput(kube, place.namespace, pod.name),
    (value) => programOutput.parse(value),
  );
  if (output.result || job.end.result === 'succeeded') {
    return output;
  }
  const error = await observeJobError(job.uid, reader, place);
  return { problem: error ?? job.end.cause ?? 'it failed' };
}

/** The answer in a log. */
export function outputIn(log: string): ProgramOutput {
  const line = log.split('\n').findLast((each) => each.startsWith(RESULT_PREFIX));
  if (line === undefined) {
    return {
      problem: "its log holds no result; the kubelet's containerLogMaxSize must be 2Mi or more",
    };
  }
  const { data: result } = jobResultSchema.safeParse(
    parseOrNothing(line.slice(RESULT_PREFIX.length)),
  );
  return result
    ? { result }
    : { problem: 'its result is cut off, or its image is of another version than the operator' };
}

async function readOutput(kube: Kube, namespace: string, name: string): Promise<ProgramOutput> {
  try {
    const log = await kube.stream({
      method: 'GET',
      path: pathOf({ kind: 'Pod', namespace, name, subresource: 'log' }),
      query: { container: AUDIT_COMPONENT, limitBytes: String(MAX_LOG_BYTES) },
      signal: AbortSignal.timeout(READ_TIMEOUT_MS),
    });
    return outputIn(await text(log));
  } catch (error) {
    const problem = `its log cannot be read: ${messageOf(error)}`;
    return { problem, transient: !hasCode(error, 400, 403, 404) };
  }
}
