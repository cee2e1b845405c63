import type { IncomingMessage } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import * as z from 'zod';
import { acceptMetadata, type Kube, type Selection } from './client.ts';
import { ApiError, hasCode } from './errors.ts';
import { pathOf } from './kinds.ts';
import { type KubeObject, kubeObject } from './object.ts';
import { type Ending, StreamLength } from './stream-length.ts';

export type ChangeType = 'ADDED' | 'MODIFIED' | 'DELETED';

/** What a watch tells its user. The watch keeps no objects. */
export interface WatchListener {
  /** A list begins. Whatever its pages do not name is gone. */
  listing?(): void;
  /** One page of the list. Without this method, only the list's resourceVersion is fetched. */
  page?(items: KubeObject[]): void;
  /** The list is whole, and changes follow from this resourceVersion. */
  listed?(resourceVersion: string): void;
  changed(type: ChangeType, object: KubeObject): void;
  /** The stream is open, or has just shown a sign of life. */
  alive?(): void;
  /** An attempt failed and will be repeated. A returned promise replaces the backoff. */
  failed?(error: unknown): Promise<void> | void;
}

export interface WatchOptions {
  signal: AbortSignal;
  /**
   * A stream that stays silent well past this is cut. So the server is asked to end each stream
   * after about this long, unless it keeps sending bookmarks.
   */
  streamSeconds?: number;
}

/** All watches list at once, and a process keeps the memory that their pages took together. */
const PAGE_SIZE = 50;
const METADATA_PAGE_SIZE = 250;

const FIRST_BACKOFF_MS = 100;
const MAX_BACKOFF_MS = 5000;

const line = z.discriminatedUnion('type', [
  z.object({ type: z.enum(['ADDED', 'MODIFIED', 'DELETED']), object: kubeObject }),
  z.object({
    type: z.literal('BOOKMARK'),
    object: z.object({ metadata: z.object({ resourceVersion: z.string() }) }),
  }),
  z.object({ type: z.literal('ERROR'), object: z.looseObject({ code: z.number() }) }),
]);

type WatchEvent = Exclude<z.output<typeof line>, { type: 'ERROR' }>;

/**
 * Lists, then watches, until the signal fires. It survives an expired resourceVersion, an API
 * restart, a silent connection and a kind that is not served yet; client-node's informer stops for
 * good on several of those.
 */
export async function watch(
  kube: Kube,
  selection: Selection,
  listener: WatchListener,
  { signal, streamSeconds = 60 }: WatchOptions,
): Promise<void> {
  const client = kube.until(signal);
  let version: string | undefined;
  let failures = 0;
  const length = new StreamLength(streamSeconds);
  while (!signal.aborted) {
    try {
      version ??= await list(client, selection, listener);
      for await (const reached of follow(client, selection, listener, { version, length })) {
        version = reached;
        failures = 0;
      }
    } catch (error) {
      if (signal.aborted) {
        return;
      }
      // 410: too old. 504: newer than the server's, as after a restore of etcd. 404: the CRD went
      // away.
      if (hasCode(error, 404, 410, 504)) {
        version = undefined;
      }
      await (listener.failed?.(error) ?? backOff(error, failures, signal));
      failures++;
    }
  }
}

/** Waits longer after each failure in a row, and at least as long as the server has asked. */
async function backOff(error: unknown, failures: number, signal: AbortSignal): Promise<void> {
  const askedSeconds = error instanceof ApiError ? (error.retryAfterSeconds ?? 0) : 0;
  const longestMs = Math.min(MAX_BACKOFF_MS, FIRST_BACKOFF_MS * 2 ** failures);
  const jitteredMs = longestMs * (0.5 + Math.random() / 2);
  await sleep(Math.max(askedSeconds * 1000, jitteredMs), undefined, { signal }).catch(() => {});
}

/** Gives the listener a whole list, and returns its resourceVersion. */
async function list(kube: Kube, selection: Selection, listener: WatchListener): Promise<string> {
  listener.listing?.();
  let version = '';
  const pageSize = selection.metadataOnly ? METADATA_PAGE_SIZE : PAGE_SIZE;
  const pages = kube.pages(selection, listener.page ? pageSize : 1);
  for await (const { items, resourceVersion } of pages) {
    version = resourceVersion;
    if (!listener.page) {
      break;
    }
    listener.page(items);
  }
  listener.listed?.(version);
  return version;
}

/** Follows one stream, and yields each resourceVersion that it reaches. */
async function* follow(
  kube: Kube,
  selection: Selection,
  listener: WatchListener,
  { version, length }: { version: string; length: StreamLength },
): AsyncGenerator<string> {
  const silence = new AbortController();
  let timer = setTimeout(() => silence.abort(), length.patienceToOpenMs);
  let mayGoQuiet = false;
  let ending: Ending = 'otherwise';
  try {
    const response = await open(kube, selection, {
      version,
      seconds: length.nextSeconds(),
      signal: silence.signal,
    });
    clearTimeout(timer);
    timer = setTimeout(() => silence.abort(), length.patienceMs);
    mayGoQuiet = length.isLong;
    listener.alive?.();
    let hadBookmark = false;
    for await (const event of eventsOf(response)) {
      timer.refresh();
      listener.alive?.();
      if (event.type === 'BOOKMARK') {
        hadBookmark = true;
      } else {
        listener.changed(event.type, event.object);
      }
      yield event.object.metadata.resourceVersion;
    }
    ending = hadBookmark ? 'with a bookmark' : 'otherwise';
  } catch (error) {
    // Perhaps only the bookmarks have stopped. The next stream will tell.
    if (!(mayGoQuiet && silence.signal.aborted)) {
      throw error;
    }
    ending = 'in silence';
  } finally {
    clearTimeout(timer);
    length.ended(ending);
  }
}

function open(
  kube: Kube,
  { kind, namespace, labelSelector, fieldSelector, metadataOnly }: Selection,
  { version, seconds, signal }: { version: string; seconds: number; signal: AbortSignal },
): Promise<IncomingMessage> {
  const resume = { watch: 'true', allowWatchBookmarks: 'true', resourceVersion: version };
  return kube.stream({
    method: 'GET',
    path: pathOf({ kind, namespace }),
    query: { ...resume, timeoutSeconds: String(seconds), labelSelector, fieldSelector },
    headers: metadataOnly ? acceptMetadata('PartialObjectMetadata') : undefined,
    signal,
  });
}

/** The changes and bookmarks of a stream. An error in it is thrown. */
async function* eventsOf(response: IncomingMessage): AsyncGenerator<WatchEvent> {
  const opened = Date.now();
  let heard = false;
  for await (const text of lines(response.setEncoding('utf8'))) {
    const event = line.parse(JSON.parse(text));
    if (event.type === 'ERROR') {
      throw new ApiError(event.object.code, JSON.stringify(event.object));
    }
    heard = true;
    yield event;
  }
  // Reopening at once would spin against a server that is shutting down.
  if (!heard && Date.now() - opened < 500) {
    throw new Error('the watch ended as soon as it began');
  }
}

async function* lines(chunks: AsyncIterable<string>): AsyncGenerator<string> {
  let rest = '';
  for await (const chunk of chunks) {
    const parts = chunk.split('\n');
    parts[0] = rest + parts[0];
    rest = parts.pop() ?? '';
    yield* parts.filter((part) => part !== '');
  }
}
