import type { BaseStatus, PendingEvent } from '../../api/base-status.ts';
import { type Condition, holdsFor, findCondition, type Verdict } from '../../api/conditions.ts';
import { sameValue, sha256 } from '../../api/digest.ts';
import { type Announcement, eventReasons } from '../../api/events.ts';
import { type KubeObject, valueAt } from '../../kube/object.ts';
import { mergePatch } from './fields.ts';
import type { Step } from '../plan.ts';
import { readinessOf } from './readiness.ts';

const MAX_MESSAGE = 4096;

/**
 * A step, with the status as its handler parsed it. A patch between the two touches no field
 * unknown to it.
 */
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
  const { steps, stored } = write;
  const storedConditions = stored.conditions ?? [];
  const patch = fieldsPatch(steps);
  const decided = withVerdicts(write);
  const { conditions, blockingReason } = summedUp(decided, write);
  const observedGeneration = seenGeneration(conditions, write);
  const transition = Object.keys(patch).length > 0 || !sameValue(decided, storedConditions);
  const sumIsCurrent = sameValue(
    { conditions, blockingReason, observedGeneration },
    {
      conditions: decided,
      blockingReason: stored.blockingReason,
      observedGeneration: stored.observedGeneration,
    },
  );
  // A stale sum is a reason to write only for a function that has a condition to report.
  const mendsSum = !sumIsCurrent && steps.some((step) => step.conditions?.length);
  if (!transition && !mendsSum && !hasRaisedEvents(write)) {
    return undefined;
  }
  if (!sameValue(conditions, storedConditions)) {
    patch.conditions = conditions;
  }
  if (blockingReason !== stored.blockingReason) {
    patch.blockingReason = blockingReason ?? null;
  }
  return { ...patch, observedGeneration, ...eventsPatch(write, transition) };
}

/** Until deletion begins. */
function isSuspended(resource: KubeObject): boolean {
  return valueAt(resource, 'spec', 'suspend') === true && !resource.metadata.deletionTimestamp;
}

/**
 * Under `spec.suspend`, `Ready` is about an earlier spec. The new one counts as seen only together
 * with `Suspended`, because that comes with the word on whether an edit waits.
 */
function seenGeneration(conditions: Condition[], { resource, stored }: StatusWrite): number {
  const { generation = 0 } = resource.metadata;
  const awaitsLeader = isSuspended(resource) && !holdsFor({ conditions }, 'Suspended', generation);
  return awaitsLeader ? (stored.observedGeneration ?? -1) : generation;
}

function fieldsPatch(steps: DecidedStep[]): Record<string, unknown> {
  const patch: Record<string, unknown> = {};
  for (const { status = {}, parsedStatus } of steps) {
    const given = Object.entries(status).filter(([, value]) => value !== undefined);
    for (const [field, value] of given) {
      const change = mergePatch(valueAt(parsedStatus, field), value);
      if (change !== undefined) {
        patch[field] = change;
      }
    }
  }
  return patch;
}

function hasRaisedEvents({ stored: { pendingEvents = [] }, raised }: StatusWrite): boolean {
  return pendingEvents.some(({ name }) => raised.has(name));
}

function eventsPatch(write: StatusWrite, transition: boolean): object {
  const stillPending = (write.stored.pendingEvents ?? []).filter(
    ({ name }) => !write.raised.has(name),
  );
  const announced = write.steps.flatMap((step) => step.events ?? []);
  // No event reports a transition that was not stored.
  if (!transition || announced.length === 0) {
    return { pendingEvents: stillPending.length > 0 ? stillPending : null };
  }
  const added = announced.map((event, index) => pending(event, index, write));
  return {
    pendingEvents: [...stillPending, ...added],
    eventTotals: totalsWith(write.stored.eventTotals, added),
  };
}

/**
 * The stored conditions, as the steps leave them. Of two verdicts on one condition, the later
 * counts.
 */
function withVerdicts(write: StatusWrite): Condition[] {
  const dropped = new Set<string>(write.steps.flatMap((step) => step.dropConditions ?? []));
  const verdicts = write.steps.flatMap((step) => step.conditions ?? []);
  const lastByType = new Map(verdicts.map((each) => [each.type, each]));
  const kept = (write.stored.conditions ?? []).filter(({ type }) => !dropped.has(type));
  return [...lastByType.values()].reduce(
    (conditions, next) => withCondition(conditions, next, write),
    kept,
  );
}

/** The conditions with `Ready` and `Stalled`. Under `spec.suspend`, those keep their generation. */
function summedUp(
  conditions: Condition[],
  write: StatusWrite,
): { conditions: Condition[]; blockingReason?: string } {
  const { kind, resource } = write;
  const generation = isSuspended(resource)
    ? findCondition({ conditions }, 'Ready')?.observedGeneration
    : resource.metadata.generation;
  if (generation === undefined) {
    return { conditions };
  }
  const { ready, stalled, blockingReason } = readinessOf(kind, conditions, generation);
  const withReady = withCondition(conditions, ready, write);
  return {
    conditions: stalled
      ? withCondition(withReady, stalled, write)
      : withReady.filter(({ type }) => type !== 'Stalled'),
    blockingReason,
  };
}

/** The conditions with one verdict, in the place of the condition of its type. */
export function withCondition(
  conditions: Condition[],
  next: Verdict,
  { resource, now }: StatusWrite,
): Condition[] {
  const before = conditions.find(({ type }) => type === next.type);
  const after: Condition = {
    ...next,
    message: next.message.slice(0, MAX_MESSAGE),
    observedGeneration: next.observedGeneration ?? resource.metadata.generation,
    lastTransitionTime: before?.status === next.status ? before.lastTransitionTime : timestamp(now),
  };
  return before
    ? conditions.map((item) => (item === before ? after : item))
    : [...conditions, after];
}

/**
 * The time leads the name's suffix, so that a list of Events is in the order of their transitions.
 */
function pending(
  { reason, message }: Announcement,
  index: number,
  { resource, writer, now }: StatusWrite,
): PendingEvent {
  const { name, uid, resourceVersion } = resource.metadata;
  const suffix =
    now.getTime().toString(16) +
    index.toString(16) +
    sha256(`${uid}/${resourceVersion}`).slice(0, 6);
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

function totalsWith(
  totals: BaseStatus['eventTotals'],
  events: PendingEvent[],
): Record<string, number> {
  const next = { ...totals };
  for (const { reason } of events) {
    next[reason] = (next[reason] ?? 0) + 1;
  }
  return next;
}
