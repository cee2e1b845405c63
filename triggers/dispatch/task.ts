import type { Hint } from '#shared/protocol/hint.ts';
import type { Identity } from '#shared/protocol/identity.ts';
import type { Reply } from '#shared/protocol/reply.ts';
import type { FunctionName } from '../../functions/index.ts';
import type { Change } from '../change.ts';
import type { HandlerId, Recipient } from '../routes.ts';
import type { Alarms } from './alarms.ts';

/** Why a resource has work, the most urgent first. */
export const priorities = ['edited', 'changed', 'created', 'backlog'] as const;
export type Priority = (typeof priorities)[number];

/** One of our resources. */
export interface Subject {
  resource: Identity;
  cluster: string;
  /** In the order in which work flows. */
  tasks: Task[];
  /** The task that goes ahead of that order, once. */
  first?: Task;
  /** That of its most urgent wake since it was last at rest, which follow-up work inherits. */
  priority?: Priority;
  /** Whether a delivery has begun since it was last at rest. */
  begun?: boolean;
  removed?: boolean;
}

/** One function's work on one resource. Waiting deliveries merge into it. */
export interface Task {
  subject: Subject;
  name: FunctionName;
  handlers: HandlerState[];
  /** The digest of their wake rules. */
  rules: string;
  /** The newest change that a delivery is owed for. */
  cause?: Hint['changed'];
  /** The call in flight. A `slow` one no longer holds up the resource's other functions. */
  call?: 'brisk' | 'slow';
  /** The resource has not used the function so far, so nothing wakes it. */
  dormant?: boolean;
  /** How many calls in a row have failed. */
  failures: number;
  /** How the last one did, unless the function could store that in a condition. */
  fault?: Fault;
  /** The revision of the function that last finished a call. */
  servedBy?: string;
  /** A `firm` one is not cut short by a change. */
  backoff?: { timer: NodeJS.Timeout; firm: boolean };
  alarms?: Alarms<HandlerState>;
}

/** One handler's part of a task. */
export interface HandlerState {
  task: Task;
  name: string;
  id: HandlerId;
  /** The next delivery has to run it. */
  due: boolean;
  /** The resource's newest change for it during the call. The reply tells whether it saw that. */
  overtaken?: Change;
  /** The fingerprint of the resource as it last saw it. Unset unless that call went well. */
  fingerprint?: number;
}

/**
 * How a delivery ended. `failed` is about this resource; `unavailable` is about the whole function.
 */
export interface Outcome {
  result: 'done' | 'failed' | 'unavailable';
  /** As much of it as could be read. */
  reply?: Reply;
  /** For a call that is done: what of its reply could not be used. */
  unreadable?: string;
  retryAfterMs?: number;
  error?: string;
}

/** A failure of a call that no condition tells of. */
export interface Fault {
  error: string;
  /** Whether the function itself has said so. */
  answered: boolean;
}

/** A function that does not get its work on a resource done. */
export interface Failure extends Fault {
  resource: Identity;
  function: FunctionName;
}

/** Undefined for a call that is done, or whose failure the resource's status shows. */
export function faultOf({ result, reply, error = '' }: Outcome): Fault | undefined {
  const isStored = reply !== undefined && !reply.aborted;
  return result === 'done' || isStored ? undefined : { error, answered: reply !== undefined };
}

export function newTask(subject: Subject, { name, handlers, rules }: Recipient): Task {
  const task: Task = { subject, name, rules, handlers: [], failures: 0 };
  task.handlers = handlers.map((handler) => ({
    task,
    name: handler.name,
    id: handler.id,
    due: false,
  }));
  return task;
}

/** A resource's tasks in the order in which they get their turn. */
export function inTurn({ tasks, first }: Subject): Task[] {
  return first ? [first, ...tasks.filter((task) => task !== first)] : tasks;
}

/** Whether a delivery is owed. */
export function isDue({ handlers }: Task): boolean {
  return handlers.some(({ due }) => due);
}

/** Raises a resource's priority, and never lowers it. */
export function raise(subject: Subject, priority: Priority): void {
  if (!subject.priority || priorities.indexOf(priority) < priorities.indexOf(subject.priority)) {
    subject.priority = priority;
  }
}

/** An exponential delay with jitter, for the first failure and up. */
export function backoffMs(failures: number, capMs: number): number {
  return Math.min(capMs, 250 * 2 ** (failures - 1)) * (0.75 + Math.random() / 4);
}
