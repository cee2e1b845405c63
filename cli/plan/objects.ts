// What the API server does to an object that it stores, for where there is none to ask.
import { randomUUID } from 'node:crypto';
import { sameValue } from '#shared/api/digest.ts';
import { FIELD_MANAGER } from '#shared/api/names.ts';
import type { Address } from '#shared/kube/kinds.ts';
import { type KubeObject, kubeObject } from '#shared/kube/object.ts';
import { timestamp } from '#shared/runtime/apply/status.ts';
import { patched } from '#shared/runtime/apply/fields.ts';

/** A body with what the API server adds to a new object. */
export function born(body: unknown): KubeObject {
  const metadata = {
    uid: randomUUID(),
    resourceVersion: '',
    generation: 1,
    creationTimestamp: timestamp(new Date()),
  };
  return kubeObject.parse(patched({ metadata }, body));
}

/** The next state of a stored object: it keeps its identity and status, and counts a new spec. */
export function successor(live: KubeObject | undefined, next: KubeObject): KubeObject {
  if (!live) {
    return next;
  }
  const { uid, creationTimestamp, generation: former = 1 } = live.metadata;
  const generation = sameValue(live.spec, next.spec) ? former : former + 1;
  const metadata = { ...next.metadata, uid, creationTimestamp, generation };
  return { ...next, metadata, status: live.status };
}

/** A server-side apply to an object of which nobody else owns a field. */
export function appliedInMemory(
  { namespace }: Address,
  live: KubeObject | undefined,
  body: unknown,
): KubeObject {
  const managedFields = [{ manager: FIELD_MANAGER, operation: 'Apply', fieldsV1: {} }];
  const owned = patched(withoutEmptyLists(body), { metadata: { namespace, managedFields } });
  return successor(live, born(owned));
}

/** The API server stores none, so to add one to a pod template restarts nothing. */
function withoutEmptyLists(body: unknown): unknown {
  const kept = (_key: string, value: unknown): unknown =>
    Array.isArray(value) && value.length === 0 ? undefined : value;
  return JSON.parse(JSON.stringify(body, kept));
}
