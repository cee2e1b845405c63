import type { BaseStatus, PendingEvent } from '../api/base-status.ts';
import { aggregated, type Condition, holdsFor, findCondition, type Verdict, verdict } from '../api/conditions.ts';
import { sameValue, sha256 } from '../api/digest.ts';
import { type Announcement, eventReasons } from '../api/events.ts';
import { type KubeObject, valueAt } from '../kube/object.ts';
import { mergePatch } from './fields.ts';
import type { Step } from './plan.ts';

const MAX_MESSAGE = 4096;

/** A step, with the status as its handler parsed it. A patch between the two touches no field unknown to it. */
export interface DecidedStep extends Step {
  parsedStatus: object;
}

/** One status write's inputs. */
export interface StatusWrite {
  kind: string;
  resource: KubeObject;
  stored: BaseStatus;
  steps: DecidedStep[];
  /** The names of the pending events that need not be kept any longer. */
  raised: Set<string>;
  /** The function that writes. */
  writer: string;
  now: Date;
}

/** Kubernetes' form of a time: whole seconds, UTC. */
export function timestamp(time: Date): string {
  return time.toISOString().replace(/\.\d+Z$/, 'Z');
}

/** The merge patch of the status that stores these steps, or undefined if it is stored already. */
export function statusPatch(write: StatusWrite): Record<string, unknown> | undefined {
  const { resource, stored, steps, raised } = write;
  const patch: Record<string, unknown> = {};
  for (const { status, parsedStatus } of steps) {
    for (const [field, value] of Object.entries(status ?? {})) {
      const change = value === undefined ? undefined : mergePatch(valueAt(parsedStatus, field), value);
      if (change !== undefined) patch[field] = change;
    }
  }
  const decided = withVerdicts(write);
  const moved = Object.keys(patch).length > 0 || !sameValue(decided, stored.conditions ?? []);
  const kept = (stored.pendingEvents ?? []).filter(({ name }) => !raised.has(name));
  // No event reports a transition that was not stored.
  const added = moved ? steps.flatMap((step) => step.events ?? []).map((event, at) => pending(event, at, write)) : [];
  const frozen = valueAt(resource, 'spec', 'suspend') === true && !resource.metadata.deletionTimestamp;
  const conditions = frozen ? decided : withReady(decided, write);
  const reports = steps.some((step) => step.conditions?.length);
  const readyMoved = reports && !sameValue(conditions, decided);
  if (!moved && !readyMoved && kept.length === (stored.pendingEvents?.length ?? 0)) return undefined;

  if (!sameValue(conditions, stored.conditions ?? [])) patch.conditions = conditions;
  if (!frozen) patch.observedGeneration = resource.metadata.generation;
  patch.pendingEvents = kept.length + added.length > 0 ? [...kept, ...added] : null;
  if (added.length > 0) patch.eventTotals = totalsWith(stored.eventTotals, added);
  return patch;
}

function withVerdicts(write: StatusWrite): Condition[] {
  const dropped = new Set<string>(write.steps.flatMap((step) => step.dropConditions ?? []));
  const verdicts = new Map(write.steps.flatMap((step) => step.conditions ?? []).map((item) => [item.type, item]));
  const kept = (write.stored.conditions ?? []).filter(({ type }) => !dropped.has(type));
  return [...verdicts.values()].reduce((conditions, next) => withCondition(conditions, next, write), kept);
}

function withReady(conditions: Condition[], write: StatusWrite): Condition[] {
  const types = aggregated[write.kind];
  if (!types) return conditions;
  const waiting = types.filter((type) => !holdsFor({ conditions }, type, write.resource.metadata.generation ?? 0));
  const failing = waiting.filter((type) => findCondition({ conditions }, type)?.status === 'False');
  const ready =
    waiting.length === 0
      ? verdict('Ready', 'AllReady', 'All conditions are met')
      : verdict('Ready', 'NotAllReady', `Waiting for ${(failing.length > 0 ? failing : waiting).join(', ')}`);
  return withCondition(conditions, ready, write);
}

function withCondition(conditions: Condition[], next: Verdict, { resource, now }: StatusWrite): Condition[] {
  const before = conditions.find(({ type }) => type === next.type);
  const after: Condition = {
    ...next,
    message: next.message.slice(0, MAX_MESSAGE),
    observedGeneration: next.observedGeneration ?? resource.metadata.generation,
    lastTransitionTime: before?.status === next.status ? before.lastTransitionTime : timestamp(now),
  };
  return before ? conditions.map((item) => (item === before ? after : item)) : [...conditions, after];
}

/** The time leads the name's suffix, so that a list of Events is in the order of their transitions. */
function pending(
  { reason, message }: Announcement,
  index: number,
  { resource, writer, now }: StatusWrite,
): PendingEvent {
  const { name, uid, resourceVersion } = resource.metadata;
  const suffix = now.getTime().toString(16) + index.toString(16) + sha256(`${uid}/${resourceVersion}`).slice(0, 6);
  return {
    name: eventName(name, suffix),
    function: writer,
    type: eventReasons[reason][0],
    reason,
    message: message.slice(0, MAX_MESSAGE),
    time: timestamp(now),
  };
}

/** A valid name for an Event about a resource, however long the resource's own is. */
export function eventName(resource: string, suffix: string): string {
  return `${resource.slice(0, 200).replace(/[-.]+$/, '')}.${suffix}`;
}

function totalsWith(totals: BaseStatus['eventTotals'], events: PendingEvent[]): Record<string, number> {
  const next = { ...totals };
  for (const { reason } of events) next[reason] = (next[reason] ?? 0) + 1;
  return next;
}
