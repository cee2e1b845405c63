// With Knative, a function at rest has no pod, and its first request waits for one to start. A
// resource's functions are called in turn, so their pods would start in turn. Instead, the bridge
// probes all that a change will need at once, and the pods start side by side.
import { type HandlerDefinition, wakeRulesOf } from '#shared/protocol/definition.ts';
import { definitionOf, definitions, type FunctionName } from '../../functions/index.ts';
import type { Subject, Task } from './task.ts';

/** Knative keeps an idle pod for at least 6 s. */
export const STAYS_UP_MS = 5000;

/** Makes a request that starts a function's pod. Tells whether it was answered, and never rejects. */
export type Probe = (name: FunctionName) => Promise<boolean>;

/** Starts the pods of functions that may be at zero. */
export class Starter {
  readonly #probe: Probe;
  /** When each function's last probe or call has ended. */
  readonly #lastContact = new Map<FunctionName, number>();
  readonly #probes = new Map<FunctionName, Promise<void>>();
  /** The functions that have left their last probe unanswered. */
  readonly #silent = new Set<FunctionName>();

  constructor(probe: Probe) {
    this.#probe = probe;
  }

  /** Starts the functions of these tasks and, for a new change, those that will take over. */
  prepare(subject: Subject, due: Task[]): void {
    // A user waits for this pod alone, and the others would only compete with it for the node.
    if (subject.first && due.includes(subject.first)) {
      this.#start(subject.first.name);
      return;
    }
    const handingOver = subject.begun ? [] : due.filter(({ cause }) => cause);
    const heirs = subject.tasks.filter((task) =>
      handingOver.some(({ name }) => !task.dormant && takesOver(task, name)),
    );
    for (const { name } of [...due, ...heirs]) {
      this.#start(name);
    }
  }

  /** Resolves once a function is up. Undefined if it is up already, or not worth waiting for. */
  starting(name: FunctionName): Promise<void> | undefined {
    this.#start(name);
    return this.#silent.has(name) ? undefined : this.#probes.get(name);
  }

  /** A call has been answered. */
  answered(name: FunctionName): void {
    this.#lastContact.set(name, performance.now());
    this.#silent.delete(name);
  }

  #start(name: FunctionName): void {
    const idleMs = performance.now() - (this.#lastContact.get(name) ?? -Infinity);
    if (idleMs > STAYS_UP_MS && !this.#probes.has(name)) {
      this.#probes.set(name, this.#ask(name));
    }
  }

  async #ask(name: FunctionName): Promise<void> {
    const answered = await this.#probe(name);
    this.#probes.delete(name);
    this.answered(name);
    if (!answered) {
      this.#silent.add(name);
    }
  }
}

/** Whether a handler works with a function, and is woken by a status field of that function. */
function followsUp(handler: HandlerDefinition, giver: FunctionName): boolean {
  const handedOn = definitionOf(giver)
    .handlers.flatMap(({ owns }) => owns.status ?? [])
    .map((field) => `status.${field}.`);
  const wakingPaths = wakeRulesOf(handler).flatMap(({ paths }) => paths);
  const isWoken = wakingPaths.some((path) => handedOn.some((to) => `${path}.`.startsWith(to)));
  return isWoken && handler.worksWith?.includes(giver) === true;
}

/** By function, the later ones that it hands work to. */
const heirsOf = new Map(
  definitions.map(({ name: giver }, position) => [
    giver,
    definitions
      .slice(position + 1)
      .filter(({ handlers }) => handlers.some((handler) => followsUp(handler, giver)))
      .map(({ name }) => name),
  ]),
);

function takesOver(task: Task, giver: FunctionName): boolean {
  return heirsOf.get(giver)?.includes(task.name) ?? false;
}
