// dispatch/ decides who is called, and when. The dispatcher marks handlers as due (task.ts), by
// what each last read (reads.ts) and by what changed during its call (journal.ts). The scheduler
// starts the due calls in order, within the limits of their lanes (lane.ts). versions.ts has a new
// version of a function called for every resource.
import type { Hint } from '#shared/protocol/hint.ts';
import type { Identity } from '#shared/protocol/identity.ts';
import type { FunctionName } from '../../functions/index.ts';
import { type Change, type Gap, isGap } from '../change.ts';
import type { Recipient } from '../routes.ts';
import { Alarms } from './alarms.ts';
import { Journal } from './journal.ts';
import { MAX_PAUSE_MS } from './lane.ts';
import { ReadIndex } from './reads.ts';
import { type Share, sharesOf } from './reply.ts';
import { Scheduler } from './scheduler.ts';
import {
  backoffMs,
  type Failure,
  type Fault,
  faultOf,
  type HandlerState,
  isDue,
  newTask,
  type Outcome,
  type Priority,
  raise,
  type Subject,
  type Task,
} from './task.ts';
import { Versions } from './versions.ts';

/** The longest wait before a failed call is repeated. */
export const MAX_BACKOFF_MS = 180_000;

/** Sends a hint to a function. It never rejects. */
export type Deliver = (name: FunctionName, hint: Hint) => Promise<Outcome>;

/** What one function has to do. */
export interface Load {
  waiting: number;
  inFlight: number;
  /** The resources whose last call failed. */
  failing: number;
  down: boolean;
}

/**
 * Turns changes into deliveries: who is woken, who has seen a change, and when a call is repeated.
 */
export class Dispatcher {
  readonly #deliver: Deliver;
  readonly #scheduler: Scheduler;
  readonly #subjects = new Map<string, Subject>();
  readonly #reads = new ReadIndex<HandlerState>();
  readonly #journal = new Journal();
  readonly #versions = new Versions({
    tasksOf: (name) => this.#tasksOf(name),
    wake: (task) => this.#wakeTask(task, 'backlog'),
    retry: (name) => this.recovered(name),
  });
  /** How each function that is down has last failed. */
  readonly #outages = new Map<FunctionName, Fault | undefined>();

  /** `concurrency` limits the calls of each function for each cluster. */
  constructor(deliver: Deliver, concurrency: number, yieldMs?: number) {
    this.#deliver = deliver;
    this.#scheduler = new Scheduler(concurrency, (task) => this.#run(task), yieldMs);
  }

  /** Lets deliveries begin. Until then they only gather. */
  open(): void {
    this.#scheduler.open();
  }

  /** Begins no more deliveries, and resolves when those in flight have ended. */
  async close(): Promise<void> {
    this.#versions.stop();
    await this.#scheduler.close();
    for (const uid of this.#subjects.keys()) {
      this.remove(uid);
    }
  }

  add(resource: Identity, cluster: string, recipients: Recipient[]): void {
    const subject: Subject = { resource, cluster, tasks: [] };
    subject.tasks = recipients.map((recipient) => newTask(subject, recipient));
    this.#subjects.set(resource.uid, subject);
  }

  /**
   * Says which functions a resource does not use. One that it has used stays awake, to clean up.
   */
  noteUnused(uid: string, unused: FunctionName[]): void {
    for (const task of this.#subjects.get(uid)?.tasks ?? []) {
      task.dormant = task.dormant !== false && unused.includes(task.name);
    }
  }

  remove(uid: string): void {
    const subject = this.#subjects.get(uid);
    if (!subject) {
      return;
    }
    this.#subjects.delete(uid);
    subject.removed = true;
    for (const task of subject.tasks) {
      clearTimeout(task.backoff?.timer);
      task.alarms?.stop();
    }
    for (const handler of handlersOf(subject)) {
      this.#reads.set(handler, []);
    }
    this.#scheduler.touch(subject);
  }

  /** Wakes all handlers of one resource. */
  wake(uid: string, priority: Priority): void {
    for (const task of this.#subjects.get(uid)?.tasks ?? []) {
      this.#wakeTask(task, priority);
    }
  }

  /** Wakes all handlers of all resources, behind any other work. */
  wakeAll(): void {
    for (const uid of this.#subjects.keys()) {
      this.wake(uid, 'backlog');
    }
  }

  /**
   * One of our resources changed. Without a priority, work that is handed on keeps the one it has.
   */
  resourceChanged(change: Change, priority?: Priority): void {
    const subject = this.#subjects.get(change.uid);
    if (!subject) {
      return;
    }
    const inherited = subject.begun ? subject.priority : undefined;
    const urgency = priority ?? inherited ?? 'changed';
    for (const handler of handlersOf(subject).filter(({ id }) => change.concerns.includes(id))) {
      // Also a handler that was not due may have joined the call, and seen the change there.
      if (handler.task.call) {
        handler.overtaken = change;
        raise(subject, urgency);
      } else {
        this.#offer(handler, change, urgency);
      }
    }
  }

  /** Wakes those who read what has changed, or may have. */
  report(news: Change | Gap): void {
    if (!isGap(news) && news.concerns.length === 0) {
      return;
    }
    this.#journal.add(news);
    for (const handler of this.#reads.readersOf(news)) {
      if (!handler.task.call) {
        this.#tell(handler, news);
      }
    }
  }

  /** Whether nothing waits or is in flight. A timer that a function asked for is no work yet. */
  idle(): boolean {
    return this.#scheduler.inFlight === 0 && !this.#tasks().some(isDue);
  }

  /** Another version of a function has been rolled out. */
  redeployed(name: FunctionName): void {
    this.#versions.redeployed(name);
  }

  /** A function can be expected to answer again, so no call to it waits any longer. */
  recovered(name: FunctionName): void {
    this.#scheduler.resume(name);
    for (const task of this.#tasksOf(name).filter(({ backoff }) => backoff)) {
      clearTimeout(task.backoff?.timer);
      task.backoff = undefined;
      this.#wakeTask(task, 'changed');
    }
  }

  has(uid: string): boolean {
    return this.#subjects.has(uid);
  }

  /** The resource, once a call of this function for it has ended and no other is under way. */
  visited(uid: string, name: string): Identity | undefined {
    const task = this.#subjects.get(uid)?.tasks.find((each) => each.name === name);
    const hasEnded = task && !task.call && (!isDue(task) || task.failures > 0);
    return hasEnded ? task.subject.resource : undefined;
  }

  /** The work that fails, or waits for a function that is down, with no condition to say so. */
  failures(): Failure[] {
    return this.#tasks()
      .flatMap((task) => {
        const { name, subject, call } = task;
        const waits = (isDue(task) || call) && this.#scheduler.isDown(name);
        const fault = waits ? this.#outages.get(name) : task.fault;
        return fault ? [{ ...fault, resource: subject.resource, function: name }] : [];
      })
      .toArray();
  }

  load(name: FunctionName): Load {
    const tasks = this.#tasksOf(name);
    return {
      waiting: tasks.filter(isDue).length,
      inFlight: tasks.filter(({ call }) => call).length,
      failing: tasks.filter(({ failures }) => failures > 0).length,
      down: this.#scheduler.isDown(name),
    };
  }

  #tasks(): IteratorObject<Task> {
    return this.#subjects.values().flatMap(({ tasks }) => tasks);
  }

  #tasksOf(name: FunctionName): Task[] {
    return this.#tasks()
      .filter((task) => task.name === name)
      .toArray();
  }

  /** Gives a handler news of something that it has read. Its own resource has rules of its own. */
  #tell(handler: HandlerState, news: Change | Gap): void {
    if (isGap(news)) {
      this.#wake(handler, 'backlog');
    } else if (
      news.uid !== handler.task.subject.resource.uid &&
      news.concerns.includes(handler.id)
    ) {
      this.#offer(handler, news, 'changed');
    }
  }

  /** Wakes a handler for a change, unless its last run has seen it. */
  #offer(handler: HandlerState, change: Change, priority: Priority): void {
    if (this.#reads.hasSeen(handler, change)) {
      return;
    }
    const { kind, name, uid, resourceVersion } = change;
    handler.task.cause = { kind, name, uid, resourceVersion };
    this.#wake(handler, priority);
  }

  #wakeTask(task: Task, priority: Priority): void {
    for (const handler of task.handlers) {
      this.#wake(handler, priority);
    }
  }

  #wake(handler: HandlerState, priority: Priority): void {
    const { task } = handler;
    if (task.dormant) {
      return;
    }
    handler.due = true;
    if (task.backoff && !task.backoff.firm) {
      clearTimeout(task.backoff.timer);
      task.backoff = undefined;
    }
    raise(task.subject, priority);
    this.#scheduler.touch(task.subject);
  }

  async #run(task: Task): Promise<() => void> {
    const asked = task.handlers.filter(({ due }) => due);
    const hint = hintFor(task, asked);
    task.cause = undefined;
    for (const handler of asked) {
      handler.due = false;
    }
    const mark = this.#journal.open();
    const outcome = await this.#deliver(task.name, hint);
    return () => {
      const meanwhile = this.#journal.close(mark);
      task.fault = faultOf(outcome);
      if (outcome.result === 'unavailable') {
        this.#outages.set(task.name, task.fault);
        this.#scheduler.pause(task.name, outcome.retryAfterMs);
      } else {
        this.#scheduler.answered(task.name);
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
    this.#versions.answered(task, outcome.reply?.revision);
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
    for (const { handler, reads } of shares) {
      this.#reads.set(handler, reads);
    }
    this.#setAlarms(task, shares);
  }

  /** A reply that is missing, cut short by a failure or partly unreadable takes nothing away. */
  #takePartialReply(task: Task, shares: Share[]): void {
    for (const { handler, reads } of shares) {
      this.#reads.add(handler, reads);
    }
    const withTimer = shares.filter(({ wakeAfterSeconds }) => wakeAfterSeconds !== undefined);
    this.#setAlarms(task, withTimer);
  }

  #setAlarms(task: Task, shares: Share[]): void {
    // Most tasks never have one.
    if (shares.some(({ wakeAfterSeconds }) => wakeAfterSeconds !== undefined)) {
      task.alarms ??= new Alarms((handler) => this.#wake(handler, 'changed'));
    }
    task.alarms?.set(shares.map(({ handler, wakeAfterSeconds }) => [handler, wakeAfterSeconds]));
  }

  /**
   * Wakes for what changed during a call and was not seen by it. Without `meanwhile`, that is
   * unknown.
   */
  #catchUp(task: Task, meanwhile: (Change | Gap)[] | undefined): void {
    const priority = task.subject.priority ?? 'changed';
    for (const handler of task.handlers) {
      if (handler.overtaken) {
        this.#offer(handler, handler.overtaken, priority);
        handler.overtaken = undefined;
      }
    }
    if (!meanwhile) {
      this.#wakeTask(task, priority);
      return;
    }
    for (const news of meanwhile) {
      for (const reader of task.handlers.filter((handler) =>
        this.#reads.dependsOn(handler, news),
      )) {
        this.#tell(reader, news);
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
      this.#wakeTask(task, priority);
    }, ms);
    task.backoff = { timer, firm: down || retryAfterMs !== undefined };
    for (const handler of task.handlers) {
      handler.due = true;
    }
  }
}

function handlersOf(subject: Subject): HandlerState[] {
  return subject.tasks.flatMap(({ handlers }) => handlers);
}

function hintFor(task: Task, due: HandlerState[]): Hint {
  const hint = { resource: task.subject.resource, changed: task.cause };
  if (due.length === task.handlers.length) {
    return hint;
  }
  return { ...hint, handlers: due.map(({ name }) => name), rules: task.rules };
}
