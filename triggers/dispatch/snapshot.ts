// Turns a resource's tasks into its entry of the checkpoint, and back. An entry holds only the
// handlers that have nothing to do. Any other is woken when the next bridge lists the resource.
import type { ResourceEntry, SettledHandler } from '../checkpoint/format.ts';
import { isOwnRead } from './comparison.ts';
import type { ReadIndex } from './reads.ts';
import type { HandlerState, Subject } from './task.ts';
import type { Waker } from './waker.ts';

/** A handler that polls is left out, or each of its calls would change the checkpoint. */
const LONGEST_POLL_SECONDS = 120;

/** What the checkpoint keeps of a resource. */
export function entryOf(subject: Subject, reads: ReadIndex<HandlerState>): ResourceEntry {
  const { resource, cluster } = subject;
  const resting = subject.tasks.filter(({ call }) => !call);
  const functions = resting.map(({ name, servedBy, handlers }) => ({
    name,
    servedBy,
    handlers: handlers.flatMap((handler) => settledState(handler, reads) ?? []),
  }));
  return { resource, cluster, functions: functions.filter(({ handlers }) => handlers.length > 0) };
}

function settledState(
  handler: HandlerState,
  index: ReadIndex<HandlerState>,
): SettledHandler | undefined {
  const { name, fingerprint, due, task } = handler;
  const alarm = task.alarms?.of(handler);
  const polls = alarm !== undefined && alarm.seconds <= LONGEST_POLL_SECONDS;
  if (due || polls || fingerprint === undefined) {
    return undefined;
  }
  const reads = index
    .of(handler)
    .filter((read) => !isOwnRead(read))
    .map((read) => {
      const { kind, cluster, namespace, name: objectName } = read.topic;
      const where = { kind, cluster, namespace, name: objectName, labels: read.labels };
      return { ...where, fingerprint: read.fingerprint };
    });
  return { name, fingerprint, wakeAt: alarm?.wallTime, reads };
}

/** Gives a resource's handlers the reads, fingerprints and timers of its entry. */
export function restore(
  subject: Subject,
  { functions }: ResourceEntry,
  { reads, waker }: { reads: ReadIndex<HandlerState>; waker: Waker },
): void {
  for (const task of subject.tasks) {
    const stored = functions.find(({ name }) => name === task.name);
    task.servedBy = stored?.servedBy;
    for (const handler of task.handlers) {
      const settled = stored?.handlers.find(({ name }) => name === handler.name);
      if (settled) {
        handler.fingerprint = settled.fingerprint;
        reads.set(handler, settled.reads);
        waker.setAlarms(task, [[handler, secondsUntil(settled.wakeAt)]]);
      }
    }
  }
}

function secondsUntil(wallTime: number | undefined): number | undefined {
  return wallTime === undefined ? undefined : Math.max(0, wallTime - Date.now()) / 1000;
}
