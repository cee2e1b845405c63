// Tells the bridge what each read of a handler has shown. protocol/fingerprint.ts says what for.
import { isKindName } from '../../kube/kinds.ts';
import type { KubeObject } from '../../kube/object.ts';
import type { HandlerDefinition } from '../../protocol/definition.ts';
import { combined, fingerprintOf, NOT_SERVED, NOTHING } from '../../protocol/fingerprint.ts';
import type { Read } from '../../protocol/reply.ts';
import type { Entry, Found } from './cache.ts';

/**
 * The fingerprint of each read of a handler. A read that has failed has none. The resource with
 * `ownUid` counts for nothing here, because it has a fingerprint of its own.
 */
export async function fingerprintsOf(
  handler: HandlerDefinition,
  entries: Iterable<Entry<Found>>,
  ownUid: string,
): Promise<Map<Read, number>> {
  const fingerprints = new Map<Read, number>();
  for (const entry of entries) {
    for (const [read, objects] of await objectsSeenIn(entry)) {
      const others = objects.filter(({ metadata }) => metadata.uid !== ownUid);
      fingerprints.set(read, fingerprintOfRead(handler, read, others));
    }
  }
  return fingerprints;
}

function fingerprintOfRead(handler: HandlerDefinition, read: Read, objects: KubeObject[]): number {
  const { kind, resourceVersion, absent } = read;
  const wasServed = resourceVersion !== undefined || absent === true;
  if (!wasServed || !isKindName(kind)) {
    return NOT_SERVED;
  }
  return objects.map((object) => fingerprintOf(handler, kind, object)).reduce(combined, NOTHING);
}

/** What an entry's read has shown and, for a list, what the call's writes to its members left. */
async function objectsSeenIn(entry: Entry<Found>): Promise<Map<Read, KubeObject[]>> {
  const seen = new Map<Read, KubeObject[]>();
  const found = await entry.value.catch(() => undefined);
  if (found instanceof Map) {
    seen.set(entry.read, [...found.values()]);
    for (const [name, write] of entry.writes ?? []) {
      seen.set(write, listOf(found.get(name)));
    }
  } else if (found) {
    seen.set(entry.read, listOf(found.object));
  }
  return seen;
}

function listOf(object: KubeObject | undefined): KubeObject[] {
  return object ? [object] : [];
}
