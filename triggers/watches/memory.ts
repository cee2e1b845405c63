import { hash } from 'node:crypto';
import type { KubeObject } from '#shared/kube/object.ts';
import type { ChangeType } from '#shared/kube/watch.ts';
import { type Aspect, valuesOf } from '#shared/protocol/wake.ts';
import { type Change, changeOf, type Scope } from '../change.ts';
import type { Interest } from '../routes.ts';

const DIGEST_LENGTH = 11;

/**
 * A short digest of some aspects of an object. The API server orders keys the same way each time.
 */
export function digest(object: KubeObject, aspects: readonly Aspect[]): string {
  const values = JSON.stringify([object.metadata.uid, valuesOf(aspects, object)]);
  return hash('sha256', values, 'base64').slice(0, DIGEST_LENGTH);
}

/** Tells which handlers a watch event matters to. Without interests, each matters to all. */
export class Memory {
  readonly #scope: Scope;
  readonly #interests: Interest[] | undefined;
  /** By uid, one string to keep it small: a digest for each interest, then the labels as JSON. */
  readonly #objects = new Map<string, string>();

  constructor(scope: Scope, interests: Interest[] | undefined) {
    this.#scope = scope;
    this.#interests = interests;
  }

  /** Forgets all objects, before a new list. */
  clear(): void {
    this.#objects.clear();
  }

  /** Takes note of an event. The change concerns nobody if it is noise. */
  note(type: ChangeType, object: KubeObject): Change {
    const change = changeOf(this.#scope, type, object);
    if (!this.#interests) {
      return change;
    }
    const { uid, labels = {} } = object.metadata;
    const digests = this.#interests.map(({ aspects }) => digest(object, aspects));
    const labelText = JSON.stringify(labels);
    const before = this.#objects.get(uid);
    if (change.deleted) {
      this.#objects.delete(uid);
    } else {
      this.#objects.set(uid, [...digests, labelText].join(''));
    }
    if (before === undefined) {
      return change;
    }

    const formerLabels = before.slice(digests.length * DIGEST_LENGTH);
    if (formerLabels !== labelText) {
      return { ...change, labelSets: [labels, JSON.parse(formerLabels)] };
    }
    if (change.deleted) {
      return change;
    }
    const formerDigest = (index: number): string =>
      before.slice(index * DIGEST_LENGTH, (index + 1) * DIGEST_LENGTH);
    const moved = this.#interests.filter((_, index) => digests[index] !== formerDigest(index));
    return { ...change, concerns: moved.flatMap(({ concerns }) => concerns) };
  }
}
