// A fingerprint is a number that stands for what a handler has seen of some objects, as far as that
// matters to it. A function puts one on each read of its reply. The bridge computes it again from
// a fresh list, and so learns whether the handler has missed anything while nobody watched.
import { hash } from 'node:crypto';
import type { KindName } from '../kube/kinds.ts';
import { type KubeObject, valueAt } from '../kube/object.ts';
import { type HandlerDefinition, wakeRulesOf } from './definition.ts';
import * as on from './wake.ts';

/** The sum of two fingerprints still fits into a number. */
const BYTES = 6;
const RANGE = 256 ** BYTES;

/** The fingerprint of an object that does not exist, and of an empty selection. */
export const NOTHING = 0;
/** The fingerprint of any read of a kind whose CRD is missing. */
export const NOT_SERVED = 1;

/** The fingerprint of two sets of objects together. Their order does not matter. */
export function combined(one: number, other: number): number {
  return (one + other) % RANGE;
}

/** The fingerprint of an object that a handler reads beside its own resource. */
export function fingerprintOf(
  handler: HandlerDefinition,
  kind: KindName,
  object: KubeObject,
): number {
  const aspects = handler.watches?.[kind] ?? [on.everyChange];
  return numberFor([object.metadata.uid, on.valuesOf([on.ownership, ...aspects], object)]);
}

/**
 * The fingerprint of a handler's own resource. It includes the function's pending events, which a
 * call that crashed may have left behind.
 */
export function ownFingerprintOf(
  functionName: string,
  handler: HandlerDefinition,
  resource: KubeObject,
): number {
  const stored = valueAt(resource, 'status', 'pendingEvents');
  const events: unknown[] = Array.isArray(stored) ? stored : [];
  const pending = events.filter((event) => valueAt(event, 'function') === functionName);
  return numberFor([on.valuesOf(wakeRulesOf(handler), resource), pending]);
}

/** The API server orders the keys of an object the same way in each answer. */
function numberFor(values: unknown): number {
  return hash('sha256', JSON.stringify(values), 'buffer').readUIntBE(0, BYTES);
}
