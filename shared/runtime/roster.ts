import { sameValue } from '../api/digest.ts';
import type { KindName } from '../kube/kinds.ts';
import type { KubeObject } from '../kube/object.ts';
import { rulesDigest, wakeRulesOf } from '../protocol/definition.ts';
import type { DueHandlers } from '../protocol/hint.ts';
import { valuesOf } from '../protocol/wake.ts';
import type { DefinedHandler } from './handler.ts';
import type { Step } from './plan.ts';
import type { Reader } from './read/reader.ts';
import type { Session } from './read/session.ts';

/** A handler in one call, with what it reads and writes through. */
export interface Participant {
  handler: DefinedHandler;
  session: Session;
  reader: Reader;
}

/**
 * Which handlers run in a call. It starts with those that the hint names. Another joins once the
 * call does something that would wake it, which spares a second call, and none ever leaves.
 */
export class Roster {
  readonly #all: Participant[];
  readonly #resting: Set<Participant>;
  /** The resource as the call first read it. */
  readonly #initial: KubeObject;

  constructor(all: Participant[], due: DueHandlers, resource: KubeObject) {
    this.#all = all;
    this.#resting = new Set(skippedBy(due, all));
    this.#initial = resource;
    this.#followCompanions();
  }

  /** In the order of the definition. */
  get running(): Participant[] {
    return this.#all.filter((participant) => !this.#resting.has(participant));
  }

  /** Takes in the handlers for which the resource has changed since the call began. */
  followResource(resource: KubeObject): void {
    if (resource === this.#initial) {
      return;
    }
    this.#join(({ declared }) => {
      const rules = wakeRulesOf(declared);
      return !sameValue(valuesOf(rules, this.#initial), valuesOf(rules, resource));
    });
  }

  /** Takes in the handlers that may have read a child that the call has written. */
  followWrites(kinds: ReadonlySet<KindName>): void {
    this.#join(({ declared }) =>
      kinds.values().some((kind) => declared.watches?.[kind] !== undefined),
    );
  }

  /**
   * Takes in all handlers if a step comes after one that is not planned, since any of them may plan
   * it. Tells whether any joined, in which case the steps are incomplete and must not be applied.
   */
  followOrder(steps: Step[]): boolean {
    const planned = new Set(steps.map(({ name }) => name));
    const complete = steps.flatMap(({ after = [] }) => after).every((name) => planned.has(name));
    if (complete || this.#resting.size === 0) {
      return false;
    }
    this.#resting.clear();
    return true;
  }

  #join(isConcerned: (handler: DefinedHandler) => boolean): void {
    for (const participant of this.#resting) {
      if (isConcerned(participant.handler)) {
        this.#resting.delete(participant);
      }
    }
    this.#followCompanions();
  }

  #followCompanions(): void {
    for (const participant of this.#resting) {
      const { runsWith } = participant.handler.declared;
      if (this.running.some(({ handler }) => handler.name === runsWith)) {
        this.#resting.delete(participant);
      }
    }
  }
}

/** A bridge of another version may know other handlers or other rules. Then none is skipped. */
function skippedBy(
  { handlers: names = [], rules }: DueHandlers,
  all: Participant[],
): Participant[] {
  const declared = all.map(({ handler }) => handler.declared);
  const knownNames = names.every((name) => declared.some((handler) => handler.name === name));
  const sameRules = rules === undefined || rules === rulesDigest(declared);
  if (names.length === 0 || !knownNames || !sameRules) {
    return [];
  }
  return all.filter(({ handler }) => !names.includes(handler.name));
}
