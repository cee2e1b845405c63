import type { Reply } from '#shared/protocol/reply.ts';
import type { Sighting } from './reads.ts';
import type { HandlerState, Task } from './task.ts';

/** What a reply says about one handler. */
export interface Share {
  handler: HandlerState;
  reads: Sighting[];
  /** Of the resource itself. */
  fingerprint?: number;
  wakeAfterSeconds: number | undefined;
}

/**
 * Shares a reply out among the handlers that ran. A function of another version may name no
 * handlers, or other ones. It has then run all it has, and each of ours gets the whole reply.
 */
export function sharesOf(reply: Reply, task: Task, asked: HandlerState[]): Share[] {
  const outcomes = new Map(reply.handlers?.map((outcome) => [outcome.name, outcome]));
  const ran = task.handlers.filter(({ name }) => outcomes.has(name));
  const sameHandlers =
    ran.length === outcomes.size && asked.every((handler) => ran.includes(handler));
  if (!sameHandlers) {
    const { reads, wakeAfterSeconds } = reply;
    return task.handlers.map((handler) => ({ handler, reads, wakeAfterSeconds }));
  }
  return ran.map((handler) => ({
    handler,
    reads: reply.reads
      .filter((read) => read.handlers?.includes(handler.name) ?? true)
      .map((read) => ({ ...read, fingerprint: read.fingerprints?.[handler.name] })),
    fingerprint: outcomes.get(handler.name)?.fingerprint,
    wakeAfterSeconds: outcomes.get(handler.name)?.wakeAfterSeconds,
  }));
}
