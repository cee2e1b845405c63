// A list shows how things are, and not what has changed. To find the handlers that have missed
// something, the bridge compares the list with the fingerprints of their last replies.
import type { KubeObject } from '#shared/kube/object.ts';
import type { HandlerDefinition } from '#shared/protocol/definition.ts';
import {
  combined,
  fingerprintOf,
  NOT_SERVED,
  NOTHING,
  ownFingerprintOf,
} from '#shared/protocol/fingerprint.ts';
import { definitionOf } from '../../functions/index.ts';
import { changeOf, type Scope } from '../change.ts';
import type { Dependency, ReadIndex } from './reads.ts';
import type { HandlerState } from './task.ts';

/** Whether a handler has seen how things are. `unknown` if it has left no fingerprint. */
export type Finding = 'current' | 'outdated' | 'unknown';

function findingOf(seen: number | undefined, now: number | undefined): Finding {
  if (seen === undefined || now === undefined) {
    return 'unknown';
  }
  return seen === now ? 'current' : 'outdated';
}

function declarationOf({ task, name }: HandlerState): HandlerDefinition {
  const { kind } = task.subject.resource;
  const { handlers } = definitionOf(task.name);
  const declared = handlers.find((each) => each.kind === kind && each.name === name);
  if (!declared) {
    throw new Error(`${task.name} has no handler ${name} for ${kind}`);
  }
  return declared;
}

/** Whether a handler has seen its own resource as a list shows it. */
export function compareOwn(handler: HandlerState, resource: KubeObject): Finding {
  const { task, fingerprint } = handler;
  if (task.call || fingerprint === undefined) {
    return 'unknown';
  }
  return findingOf(fingerprint, ownFingerprintOf(task.name, declarationOf(handler), resource));
}

/** Whether a read is that of the handler's own resource, which `compareOwn` judges. */
export function isOwnRead({ reader, topic }: Dependency<HandlerState>): boolean {
  const { kind, namespace, name } = reader.task.subject.resource;
  return topic.kind === kind && topic.namespace === namespace && topic.name === name;
}

/** Compares one list, page by page, with all reads of its scope. It keeps no objects. */
export class Comparison {
  readonly #scope: Scope;
  readonly #reads: ReadIndex<HandlerState>;
  readonly #conclude: (findings: [HandlerState, Finding][]) => void;
  /** For each read from before the list began, the fingerprint of the objects listed so far. */
  readonly #listed: Map<Dependency<HandlerState>, number>;

  /** `conclude` gets a finding for each read, with its handler. */
  constructor(
    scope: Scope,
    reads: ReadIndex<HandlerState>,
    conclude: (findings: [HandlerState, Finding][]) => void,
  ) {
    this.#scope = scope;
    this.#reads = reads;
    this.#conclude = conclude;
    this.#listed = new Map(reads.within(scope).map((read) => [read, NOTHING]));
  }

  /** Takes in one object of the list. */
  see(object: KubeObject): void {
    for (const read of this.#reads.matching(changeOf(this.#scope, 'ADDED', object))) {
      const soFar = this.#listed.get(read);
      if (soFar !== undefined && object.metadata.uid !== read.reader.task.subject.resource.uid) {
        const fingerprint = fingerprintOf(declarationOf(read.reader), this.#scope.kind, object);
        this.#listed.set(read, combined(soFar, fingerprint));
      }
    }
  }

  /** The list is whole. */
  end(): void {
    this.#judge((read) => this.#listed.get(read));
  }

  /** There is no list, because the kind is not served. */
  endUnserved(): void {
    this.#judge(() => NOT_SERVED);
  }

  #judge(fingerprintNow: (read: Dependency<HandlerState>) => number | undefined): void {
    const others = this.#reads.within(this.#scope).filter((read) => !isOwnRead(read));
    this.#conclude(
      others.map((read) => [read.reader, findingOf(read.fingerprint, fingerprintNow(read))]),
    );
    // After a restore of etcd, new changes have lower versions than those that were seen.
    this.#reads.forgetVersions(this.#scope);
    this.#listed.clear();
  }
}
