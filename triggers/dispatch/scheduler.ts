import type { FunctionName } from '../../functions/index.ts';
import { Circuit, Lane } from './lane.ts';
import { type Probe, Starter } from './starter.ts';
import { inTurn, isDue, type Subject, type Task } from './task.ts';

/** This long after its function is up, a call lets the resource's other functions go ahead. */
export const YIELD_MS = 2000;

/**
 * Makes one delivery and never rejects. The result takes in its outcome, in the same tick that the
 * call ends.
 */
export type Run = (task: Task) => Promise<() => void>;

/** How a scheduler differs from the default one. */
export interface SchedulerOptions {
  yieldMs?: number;
  /** Without it, the functions count as always up. */
  probe?: Probe;
}

function mayStart(task: Task): boolean {
  return isDue(task) && !task.call && !task.backoff;
}

/**
 * Decides when each due task runs: in order within a resource, by priority across them, within each
 * lane's limit.
 */
export class Scheduler {
  readonly #limit: number;
  readonly #run: Run;
  readonly #yieldMs: number;
  readonly #starter: Starter | undefined;
  readonly #circuits = new Map<FunctionName, Circuit>();
  readonly #lanes = new Map<string, Lane>();
  readonly #touched = new Set<Subject>();
  readonly #calls = new Set<Promise<void>>();
  #open = false;
  #planned = false;

  constructor(limit: number, run: Run, { yieldMs = YIELD_MS, probe }: SchedulerOptions) {
    this.#limit = limit;
    this.#run = run;
    this.#yieldMs = yieldMs;
    this.#starter = probe && new Starter(probe);
  }

  get inFlight(): number {
    return this.#calls.size;
  }

  /** Lets deliveries begin. */
  open(): void {
    this.#open = true;
    this.#plan();
  }

  /** Begins no more deliveries, and resolves when those in flight have ended. */
  async close(): Promise<void> {
    this.#open = false;
    await Promise.all(this.#calls);
    for (const circuit of this.#circuits.values()) {
      circuit.stop();
    }
  }

  /** Has a resource's tasks looked at again, once all that one change wakes is marked. */
  touch(subject: Subject): void {
    this.#touched.add(subject);
    this.#plan();
  }

  /** A function is down, or asks for a pause. */
  pause(name: FunctionName, retryAfterMs: number | undefined): void {
    const circuit = this.#circuit(name);
    const wasDown = circuit.down;
    circuit.trip(retryAfterMs, () => this.#plan());
    if (wasDown) {
      return;
    }
    for (const lane of this.#lanes.values().filter((each) => each.circuit === circuit)) {
      this.#letOthersPass(lane);
    }
  }

  /** Ends a function's pause. */
  resume(name: FunctionName): void {
    this.#circuit(name).stop();
    this.#plan();
  }

  /** A function has answered. */
  answered(name: FunctionName): void {
    this.#circuit(name).answered();
    this.#starter?.answered(name);
  }

  isDown(name: FunctionName): boolean {
    return this.#circuit(name).down;
  }

  /** Looks for work in the next microtask, so that all that one change wakes is seen together. */
  #plan(): void {
    if (this.#planned || !this.#open) {
      return;
    }
    this.#planned = true;
    queueMicrotask(() => {
      this.#planned = false;
      if (this.#open) {
        this.#startWhatMay();
      }
    });
  }

  #startWhatMay(): void {
    for (const subject of this.#touched) {
      this.#queue(subject);
      this.#prepare(subject);
    }
    this.#touched.clear();
    for (const lane of this.#lanes.values()) {
      for (let task = lane.next(); task; task = lane.next()) {
        this.#start(task, lane);
      }
    }
  }

  /**
   * Queues a resource's first due task, and those after it for as long as the lanes are blocked.
   */
  #queue(subject: Subject): void {
    let hasTurn = !subject.removed && subject.tasks.every(({ call }) => call !== 'brisk');
    for (const task of inTurn(subject)) {
      const lane = this.#lane(task);
      const queued = hasTurn && mayStart(task);
      lane.place(task, queued ? (subject.priority ?? 'changed') : undefined);
      if (queued && !lane.blocked) {
        hasTurn = false;
      }
    }
    const atRest = subject.tasks.every((task) => !task.call && !mayStart(task));
    if (atRest) {
      subject.priority = undefined;
      subject.begun = false;
      subject.first = undefined;
    }
  }

  /** A function that is down is tried by its calls alone. */
  #prepare(subject: Subject): void {
    if (!subject.removed) {
      const due = subject.tasks.filter((task) => mayStart(task) && !this.isDown(task.name));
      this.#starter?.prepare(subject, due);
    }
  }

  #start(task: Task, lane: Lane): void {
    const briskEndsBefore = lane.briskEnds;
    this.#mark(task, lane, 'brisk');
    task.subject.begun = true;
    if (task.subject.first === task) {
      task.subject.first = undefined;
    }
    this.#queue(task.subject);
    const cancelYield = this.#yieldLater(task, () => this.#turnSlow(task, lane, briskEndsBefore));
    const call = this.#run(task).then((conclude) => {
      cancelYield();
      this.#calls.delete(call);
      this.#end(task, lane);
      conclude();
      this.touch(task.subject);
    });
    this.#calls.add(call);
  }

  /** The start of a pod is no slowness of the call. Returns what cancels the timer. */
  #yieldLater({ name }: Task, turnSlow: () => void): () => void {
    let timer: NodeJS.Timeout | undefined;
    let cancelled = false;
    const beginCounting = (): void => {
      timer = cancelled ? undefined : setTimeout(turnSlow, this.#yieldMs);
    };
    const starting = this.isDown(name) ? undefined : this.#starter?.starting(name);
    if (starting) {
      void starting.then(beginCounting);
    } else {
      beginCounting();
    }
    return () => {
      cancelled = true;
      clearTimeout(timer);
    };
  }

  #turnSlow(task: Task, lane: Lane, briskEndsBefore: number): void {
    this.#mark(task, lane, 'slow');
    const othersGotThrough = lane.briskEnds > briskEndsBefore;
    if (!othersGotThrough && !lane.stalled) {
      lane.stalled = true;
      this.#letOthersPass(lane);
    }
    this.touch(task.subject);
  }

  #end(task: Task, lane: Lane): void {
    const wasBrisk = task.call === 'brisk';
    this.#mark(task, lane, undefined);
    if (wasBrisk) {
      lane.briskEnds++;
    }
    if (wasBrisk || lane.running === 0) {
      lane.stalled = false;
    }
  }

  /** Sets the state of a task's call, and keeps the counts of its lane in step. */
  #mark(task: Task, lane: Lane, call: Task['call']): void {
    const brisk = Number(call === 'brisk') - Number(task.call === 'brisk');
    lane.running += Number(call !== undefined) - Number(task.call !== undefined);
    lane.brisk += brisk;
    lane.circuit.brisk += brisk;
    task.call = call;
  }

  /**
   * The lane has become blocked, so the later functions of the resources that wait in it may go
   * first.
   */
  #letOthersPass(lane: Lane): void {
    for (const { subject } of lane.waiting) {
      this.touch(subject);
    }
  }

  #circuit(name: FunctionName): Circuit {
    const circuit = this.#circuits.get(name) ?? new Circuit();
    this.#circuits.set(name, circuit);
    return circuit;
  }

  #lane({ name, subject }: Task): Lane {
    const key = `${name}/${subject.cluster}`;
    const lane = this.#lanes.get(key) ?? new Lane(this.#circuit(name), this.#limit);
    this.#lanes.set(key, lane);
    return lane;
  }
}
