import { backoffMs, type Priority, priorities, type Task } from './task.ts';

/** The longest pause before a function that is down is tried again. */
export const MAX_PAUSE_MS = 30_000;

/**
 * The part of a lane that each priority may fill with brisk calls. Bulk work leaves room, and CPU,
 * for an edit.
 */
const shares: Record<Priority, number> = {
  edited: 1,
  changed: 1 / 4,
  created: 1 / 8,
  backlog: 1 / 8,
};

/**
 * Whether one function answers. While it does not, one delivery at a time finds out when it is
 * back.
 */
export class Circuit {
  #outages = 0;
  #pause: { timer: NodeJS.Timeout; until: number } | undefined;
  /** Its brisk calls, on all clusters. */
  brisk = 0;

  get down(): boolean {
    return this.#outages > 0;
  }

  get admits(): boolean {
    const probing = this.down && this.brisk > 0;
    return !this.#pause && !probing;
  }

  /** Pauses the function. Calls that fail together count as one outage. */
  trip(retryAfterMs: number | undefined, resume: () => void): void {
    if (!this.#pause) {
      this.#outages++;
      this.#pauseFor(retryAfterMs ?? backoffMs(this.#outages, MAX_PAUSE_MS), resume);
    } else if (retryAfterMs !== undefined && Date.now() + retryAfterMs > this.#pause.until) {
      this.#pauseFor(retryAfterMs, resume);
    }
  }

  #pauseFor(ms: number, resume: () => void): void {
    clearTimeout(this.#pause?.timer);
    const timer = setTimeout(() => {
      this.#pause = undefined;
      resume();
    }, ms);
    this.#pause = { timer, until: Date.now() + ms };
  }

  /** The function answered. A pause still runs out, since it may have been asked for. */
  answered(): void {
    if (!this.#pause) {
      this.#outages = 0;
    }
  }

  /** Ends a pause early. The function counts as down until it has answered. */
  stop(): void {
    clearTimeout(this.#pause?.timer);
    this.#pause = undefined;
  }
}

/** The deliveries to one function for the resources of one cluster. */
export class Lane {
  readonly circuit: Circuit;
  readonly #limit: number;
  readonly #queues = new Map(priorities.map((priority) => [priority, new Set<Task>()]));
  /** The calls in flight, and those among them that have not turned slow yet. */
  running = 0;
  brisk = 0;
  /** How many calls have ended before they turned slow. */
  briskEnds = 0;
  /** A call turned slow, and none has been brisk since it began. */
  stalled = false;

  constructor(circuit: Circuit, limit: number) {
    this.circuit = circuit;
    this.#limit = limit;
  }

  /** Whether waiting here may take long, so that a resource's later functions should go first. */
  get blocked(): boolean {
    return this.stalled || this.circuit.down;
  }

  get waiting(): Task[] {
    return [...this.#queues.values()].flatMap((queue) => [...queue]);
  }

  /**
   * Queues a task, which keeps its place if it has one at this priority. Without a priority, takes
   * it out.
   */
  place(task: Task, priority: Priority | undefined): void {
    for (const [each, queue] of this.#queues) {
      if (each === priority) {
        queue.add(task);
      } else {
        queue.delete(task);
      }
    }
  }

  /** The task that may start now. */
  next(): Task | undefined {
    if (this.running >= this.#limit || !this.circuit.admits) {
      return undefined;
    }
    for (const [priority, [first]] of this.#queues) {
      if (first) {
        const hasRoom = this.brisk < this.#limit * shares[priority];
        return hasRoom ? first : undefined;
      }
    }
    return undefined;
  }
}
