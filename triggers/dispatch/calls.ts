// One call from its hint to its consequences: the reads and timers that it leaves, what it has
// missed meanwhile, and its repeat if it has failed.
import type { Hint } from '#shared/protocol/hint.ts';
import type { FunctionName } from '../../functions/index.ts';
import type { Change, Gap } from '../change.ts';
import type { Journal } from './journal.ts';
import { MAX_PAUSE_MS } from './lane.ts';
import type { ReadIndex } from './reads.ts';
import { type Share, sharesOf } from './reply.ts';
import type { Scheduler } from './scheduler.ts';
import {
  backoffMs,
  type Fault,
  faultOf,
  type HandlerState,
  type Outcome,
  type Task,
} from './task.ts';
import type { Versions } from './versions.ts';
import type { Waker } from './waker.ts';

/** The longest wait before a failed call is repeated. */
export const MAX_BACKOFF_MS = 180_000;

/** Sends a hint to a function. It never rejects. */
export type Deliver = (name: FunctionName, hint: Hint) => Promise<Outcome>;

/** The parts of the dispatcher that a call touches. */
export interface CallContext {
  deliver: Deliver;
  scheduler: Scheduler;
  waker: Waker;
  reads: ReadIndex<HandlerState>;
  journal: Journal;
  versions: Versions;
}

/** Makes the calls that the scheduler starts, and takes in how they end. */
export class Calls {
  /** How each function that is down has last failed. */
  readonly outages = new Map<FunctionName, Fault | undefined>();
  readonly #context: CallContext;

  constructor(context: CallContext) {
    this.#context = context;
  }

  /** Calls a task's due handlers. The result takes in the outcome. */
  async run(task: Task): Promise<() => void> {
    const { deliver, journal, scheduler } = this.#context;
    const asked = task.handlers.filter(({ due }) => due);
    const hint = hintFor(task, asked);
    task.cause = undefined;
    for (const handler of asked) {
      handler.due = false;
    }
    const mark = journal.open();
    const outcome = await deliver(task.name, hint);
    return () => {
      const meanwhile = journal.close(mark);
      task.fault = faultOf(outcome);
      if (outcome.result === 'unavailable') {
        this.outages.set(task.name, task.fault);
        scheduler.pause(task.name, outcome.retryAfterMs);
      } else {
        scheduler.answered(task.name);
      }
      if (!task.subject.removed) {
        this.#conclude(task, asked, hint, outcome);
        this.#catchUp(task, meanwhile);
      }
    };
  }

  #conclude(task: Task, asked: HandlerState[], hint: Hint, outcome: Outcome): void {
    const shares = sharesOf(outcome.reply ?? { reads: [], steps: [] }, task, asked);
    if (outcome.result !== 'done') {
      this.#takePartialReply(task, shares);
      task.cause = hint.changed;
      this.#backOff(task, outcome);
      return;
    }
    task.failures = 0;
    this.#context.versions.answered(task, outcome.reply?.revision);
    if (outcome.unreadable) {
      this.#takePartialReply(task, shares);
      // If this call answered a timer, no other is left to wake the handler.
      task.alarms?.repeat();
    } else {
      this.#takeReply(task, shares);
    }
  }

  /** A handler that did not run keeps its reads and its timer. */
  #takeReply(task: Task, shares: Share[]): void {
    for (const { handler, reads, fingerprint } of shares) {
      this.#context.reads.set(handler, reads);
      handler.fingerprint = fingerprint;
    }
    this.#setAlarms(task, shares);
  }

  /** A reply that is missing, cut short by a failure or partly unreadable takes nothing away. */
  #takePartialReply(task: Task, shares: Share[]): void {
    for (const { handler, reads } of shares) {
      this.#context.reads.add(handler, reads);
    }
    // Nobody knows what the handlers have seen.
    for (const handler of task.handlers) {
      handler.fingerprint = undefined;
    }
    const withTimer = shares.filter(({ wakeAfterSeconds }) => wakeAfterSeconds !== undefined);
    this.#setAlarms(task, withTimer);
  }

  #setAlarms(task: Task, shares: Share[]): void {
    this.#context.waker.setAlarms(
      task,
      shares.map(({ handler, wakeAfterSeconds }) => [handler, wakeAfterSeconds]),
    );
  }

  /**
   * Wakes for what changed during a call and was not seen by it. Without `meanwhile`, that is
   * unknown.
   */
  #catchUp(task: Task, meanwhile: (Change | Gap)[] | undefined): void {
    const { waker, reads } = this.#context;
    const priority = task.subject.priority ?? 'changed';
    for (const handler of task.handlers) {
      if (handler.overtaken) {
        waker.offer(handler, handler.overtaken, priority);
        handler.overtaken = undefined;
      }
    }
    if (!meanwhile) {
      waker.wakeTask(task, priority);
      return;
    }
    for (const news of meanwhile) {
      for (const reader of task.handlers.filter((handler) => reads.dependsOn(handler, news))) {
        waker.tell(reader, news);
      }
    }
  }

  /**
   * The repeat is for all handlers. The failed call may have stored an error in a condition that
   * only another handler clears, or have written what another depends on.
   */
  #backOff(task: Task, { result, retryAfterMs }: Outcome): void {
    const down = result === 'unavailable';
    const priority = down ? (task.subject.priority ?? 'changed') : 'changed';
    task.failures++;
    const ms = Math.max(
      retryAfterMs ?? 0,
      backoffMs(task.failures, down ? MAX_PAUSE_MS : MAX_BACKOFF_MS),
    );
    const timer = setTimeout(() => {
      task.backoff = undefined;
      this.#context.waker.wakeTask(task, priority);
    }, ms);
    task.backoff = { timer, firm: down || retryAfterMs !== undefined };
    for (const handler of task.handlers) {
      handler.due = true;
    }
  }
}

function hintFor(task: Task, due: HandlerState[]): Hint {
  const hint = { resource: task.subject.resource, changed: task.cause };
  if (due.length === task.handlers.length) {
    return hint;
  }
  return { ...hint, handlers: due.map(({ name }) => name), rules: task.rules };
}
