import { type Change, type Gap, isGap } from '../change.ts';
import { Alarms } from './alarms.ts';
import type { ReadIndex } from './reads.ts';
import { type HandlerState, type Priority, raise, type Subject, type Task } from './task.ts';

/** Marks handlers as due. */
export class Waker {
  readonly #reads: ReadIndex<HandlerState>;
  readonly #schedule: (subject: Subject) => void;

  /** `schedule` is told of each resource that has new work. */
  constructor(reads: ReadIndex<HandlerState>, schedule: (subject: Subject) => void) {
    this.#reads = reads;
    this.#schedule = schedule;
  }

  /** Gives a handler news of something that it has read. Its own resource has rules of its own. */
  tell(handler: HandlerState, news: Change | Gap): void {
    if (isGap(news)) {
      this.wake(handler, 'backlog');
      return;
    }
    const isOwnResource = news.uid === handler.task.subject.resource.uid;
    if (!isOwnResource && news.concerns.includes(handler.id)) {
      this.offer(handler, news, 'changed');
    }
  }

  /** Wakes a handler for a change, unless its last run has seen it. */
  offer(handler: HandlerState, change: Change, priority: Priority): void {
    if (this.#reads.hasSeen(handler, change)) {
      return;
    }
    const { kind, name, uid, resourceVersion } = change;
    handler.task.cause = { kind, name, uid, resourceVersion };
    this.wake(handler, priority);
  }

  wakeTask(task: Task, priority: Priority): void {
    for (const handler of task.handlers) {
      this.wake(handler, priority);
    }
  }

  wake(handler: HandlerState, priority: Priority): void {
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
    this.#schedule(task.subject);
  }

  /** Replaces the timers of some of a task's handlers. Without seconds, one is cleared. */
  setAlarms(task: Task, asked: [handler: HandlerState, seconds: number | undefined][]): void {
    // Most tasks never have one.
    if (asked.some(([, seconds]) => seconds !== undefined)) {
      task.alarms ??= new Alarms((handler) => this.wake(handler, 'changed'));
    }
    task.alarms?.set(asked);
  }
}
