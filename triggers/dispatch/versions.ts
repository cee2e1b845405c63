// Has each new version of a function called once for every resource. The bridge learns of one from
// its watches (../watches/redeploys.ts) or, where it cannot watch, from the version's first reply.
import { type FunctionName, functionNames } from '../../functions/index.ts';
import { isDue, type Task } from './task.ts';

/** After a rollout, the pods of the version before can get calls for a moment. */
export const SETTLE_MS = 2000;

/** What `Versions` has the dispatcher do. */
export interface Dispatching {
  tasksOf(name: FunctionName): Task[];
  wake(task: Task): void;
  /** Ends the function's back-offs. */
  retry(name: FunctionName): void;
}

/** Which version of each function has last worked on each task. */
export class Versions {
  readonly #dispatcher: Dispatching;
  /** While traffic is split between two versions, each is new only once. */
  readonly #seen = new Map<FunctionName, Set<string | undefined>>();
  readonly #timers = new Map<FunctionName, NodeJS.Timeout>();
  /** The deployed version for which every task has been called, or is due. */
  readonly #deployed = new Map<FunctionName, string>();
  /** The same, as the checkpoint has it. */
  #restored: Record<string, string> = {};
  #open = false;

  constructor(dispatcher: Dispatching) {
    this.#dispatcher = dispatcher;
  }

  /** For the checkpoint. */
  get deployed(): Record<string, string> {
    return Object.fromEntries([...this.#deployed].toSorted(([a], [b]) => a.localeCompare(b)));
  }

  /** Takes over what an earlier bridge knew. The tasks have been restored already. */
  restore(deployed: Record<string, string>): void {
    this.#restored = deployed;
    for (const name of functionNames) {
      const revisions = this.#dispatcher.tasksOf(name).flatMap(({ servedBy }) => servedBy ?? []);
      this.#seen.set(name, new Set(revisions));
    }
  }

  /** The watches have listed. Wakes the functions that were redeployed while no bridge ran. */
  open(): void {
    this.#open = true;
    const isNew = (name: FunctionName): boolean =>
      this.#deployed.get(name) !== this.#restored[name];
    for (const name of functionNames.filter(isNew)) {
      this.#seen.delete(name);
      this.#dispatcher.tasksOf(name).forEach((task) => this.#dispatcher.wake(task));
    }
  }

  /** A call is done. `revision` is what its reply gave, which for 0.1.0 is nothing. */
  answered(task: Task, revision: string | undefined): void {
    const { name } = task;
    const seen = this.#seen.get(name) ?? new Set();
    const isNew = !seen.has(revision);
    this.#seen.set(name, seen.add(revision));
    task.servedBy = revision;
    if (!isNew || seen.size === 1) {
      return;
    }
    const others = this.#dispatcher.tasksOf(name).filter(({ servedBy }) => servedBy !== revision);
    for (const other of others) {
      this.#dispatcher.wake(other);
    }
  }

  /**
   * Another version has been rolled out. A task that has failed is called for it at once anyway.
   */
  redeployed(name: FunctionName, version: string | undefined): void {
    if (!this.#open) {
      this.#noteDeployed(name, version);
      return;
    }
    const owed = this.#dispatcher
      .tasksOf(name)
      .filter((task) => task.failures === 0 || !isDue(task))
      .map((task) => ({ task, servedBy: task.servedBy }));
    const wakeOwed = (): void => {
      // The first reply is no news any more.
      this.#seen.delete(name);
      this.#dispatcher.retry(name);
      const unvisited = owed.filter(({ task, servedBy }) => task.servedBy === servedBy);
      unvisited.forEach(({ task }) => this.#dispatcher.wake(task));
      this.#noteDeployed(name, version);
    };
    this.#dispatcher.retry(name);
    clearTimeout(this.#timers.get(name));
    this.#timers.set(name, setTimeout(wakeOwed, SETTLE_MS));
  }

  stop(): void {
    this.#timers.forEach((timer) => clearTimeout(timer));
  }

  #noteDeployed(name: FunctionName, version: string | undefined): void {
    if (version !== undefined) {
      this.#deployed.set(name, version);
    }
  }
}
