// The checkpoint's format: JSON Lines in gzip, whose checksum shows any damage. The first line is
// the header, and each other one is a resource. Only the build that wrote a checkpoint reads it, so
// the format needs no versions and no migrations.
import { buffer } from 'node:stream/consumers';
import { Readable } from 'node:stream';
import { createGzip, gunzipSync } from 'node:zlib';
import * as z from 'zod';
import { subjectKinds } from '#shared/protocol/identity.ts';

/** Far more than fits into a ConfigMap once it is packed. */
const MAX_UNPACKED_BYTES = 64 * 1024 * 1024;

const header = z.object({
  /** Stands for the bridge's build and for the settings that decide what it watches and calls. */
  writer: z.string(),
  /** When every handler was last woken, in milliseconds since 1970. */
  resyncedAt: z.number(),
  /** By function, the deployed version that has visited every resource below. */
  deployed: z.record(z.string(), z.string()),
});

const settledHandler = z.object({
  name: z.string(),
  /** Of its own resource. */
  fingerprint: z.number(),
  /** When its timer runs out, in milliseconds since 1970. */
  wakeAt: z.number().optional(),
  reads: z.array(
    z.object({
      kind: z.string(),
      cluster: z.string(),
      namespace: z.string(),
      name: z.string().optional(),
      labels: z.record(z.string(), z.string()).optional(),
      fingerprint: z.number().optional(),
    }),
  ),
});

const resourceEntry = z.object({
  resource: z.object({
    kind: z.enum(subjectKinds),
    namespace: z.string(),
    name: z.string(),
    uid: z.string(),
  }),
  cluster: z.string(),
  functions: z.array(
    z.object({
      name: z.string(),
      servedBy: z.string().optional(),
      handlers: z.array(settledHandler),
    }),
  ),
});

export type Header = z.output<typeof header>;
/** A handler that had nothing to do while its resource and its reads had these fingerprints. */
export type SettledHandler = z.output<typeof settledHandler>;
export type ResourceEntry = z.output<typeof resourceEntry>;

export interface Checkpoint extends Header {
  resources: Iterable<ResourceEntry>;
}

/** Takes one resource at a time, so that a large checkpoint is never in memory unpacked. */
export function pack({ resources, ...rest }: Checkpoint): Promise<Buffer> {
  function* lines(): Generator<string> {
    yield JSON.stringify(rest);
    for (const entry of resources) {
      yield `\n${JSON.stringify(entry)}`;
    }
  }
  return buffer(Readable.from(lines()).compose(createGzip()));
}

const parseEntry = (line: string): ResourceEntry => resourceEntry.parse(JSON.parse(line));

/** Throws unless all of it is sound. */
export function unpack(bytes: Uint8Array): Checkpoint {
  const text = gunzipSync(bytes, { maxOutputLength: MAX_UNPACKED_BYTES }).toString();
  const [first = '', ...others] = text.split('\n');
  // Each is parsed again when its turn comes. All at once would stay in the process's memory.
  others.forEach(parseEntry);
  return {
    ...header.parse(JSON.parse(first)),
    resources: { [Symbol.iterator]: () => others.values().map(parseEntry) },
  };
}
