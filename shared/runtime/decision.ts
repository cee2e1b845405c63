import { type commonReasons, verdict } from '../api/conditions.ts';
import { finalizers } from '../api/names.ts';
import { type KubeObject, valueAt } from '../kube/object.ts';
import { parseOnce } from '../kube/per-object.ts';
import { describeOutdated, outdatedFunctions } from '../protocol/contract.ts';
import type { Identity } from '../protocol/identity.ts';
import type { DefinedHandler, Handler, RestingState, Subject } from './handler.ts';
import type { Plan } from './plan.ts';
import type { Failure, Reader } from './read/reader.ts';
import type { Participant } from './roster.ts';
import { describeIssues } from './settings.ts';
import { resumeStep, suspendStep } from './suspension.ts';

/** What one handler made of one round. */
export interface Decision {
  participant: Participant;
  plan: Plan;
  /** The status as the handler parsed it. */
  parsedStatus: object;
  /**
   * Whether the plan is the handler's own. Otherwise it rests or cannot observe, and the runtime
   * speaks.
   */
  decided?: boolean;
  readRefused?: boolean;
  /** How long observing took. */
  seconds: number;
}

type Result = Pick<Decision, 'plan' | 'decided' | 'readRefused'> & { parsedStatus?: object };

/** A bridge of 0.1.0 wakes nobody when a stamp changes, so a handler that is held looks again. */
const HOLD_CHECK_SECONDS = 120;

const nothing: Result = { plan: { steps: [] } };

/** The finalizers that have to be set before any child is made. */
export function requiredFinalizers(kind: string, placed: boolean): string[] {
  const ofKind = kind === 'Neutron' ? [finalizers.database] : [];
  return placed ? [...ofKind, finalizers.remoteChildren] : ofKind;
}

/** Runs a handler's `observe` and `decide`, unless the resource is in a state in which it rests. */
export async function consult(
  participant: Participant,
  resource: KubeObject,
  about: Identity,
  now: Date,
): Promise<Decision> {
  const started = process.uptime();
  const result = await resultOf(participant, resource, about, now);
  return { participant, parsedStatus: {}, ...result, seconds: process.uptime() - started };
}

async function resultOf(
  participant: Participant,
  resource: KubeObject,
  about: Identity,
  now: Date,
): Promise<Result> {
  const { handler, reader } = participant;
  const restingFor = statesOf(resource, about, reader).find(
    (state) => !handler.alsoWhen?.includes(state),
  );
  if (restingFor === 'terminating') {
    return nothing;
  }
  if (restingFor === 'suspended') {
    return handler.leads ? { plan: { steps: [suspendStep(resource)] } } : nothing;
  }
  const held = holdForOlder(handler, resource, about);
  if (held) {
    return held;
  }
  const subject = parseSubject(handler, resource, about);
  const result = await activeResult(participant, subject, restingFor === 'unprotected', now);
  if (!handler.leads) {
    return result;
  }
  const steps = [resumeStep(resource, result.decided === true), ...result.plan.steps];
  return { ...result, plan: { ...result.plan, steps } };
}

/** A handler does nothing while a function that it works with is of an older version. */
function holdForOlder(
  handler: DefinedHandler,
  resource: KubeObject,
  { kind }: Identity,
): Result | undefined {
  const { worksWith } = handler.declared;
  const older = worksWith
    ? outdatedFunctions(kind, resource).filter((name) => worksWith.includes(name))
    : [];
  if (older.length === 0) {
    return undefined;
  }
  const message = `${describeOutdated(older)}; until then this work is held`;
  const { plan } = report(handler, 'FunctionOutdated', message);
  return { plan: { ...plan, wakeAfterSeconds: HOLD_CHECK_SECONDS } };
}

async function activeResult(
  { handler, reader }: Participant,
  subject: ReturnType<typeof parseSubject>,
  unprotected: boolean,
  now: Date,
): Promise<Result> {
  if ('problem' in subject) {
    return handler.leads ? report(handler, 'InvalidSpec', subject.problem) : nothing;
  }
  if (unprotected) {
    return awaitFinalizers(handler, reader);
  }
  const { value: observed, failure } = await reader.attempt(handler.observe(subject, reader));
  if (failure) {
    return reportFailure(handler, failure);
  }
  return { plan: handler.decide(observed, now), parsedStatus: subject.status, decided: true };
}

/** The finalizers wait for the target cluster, and the handler that leads has to say so. */
async function awaitFinalizers(handler: Handler, reader: Reader): Promise<Result> {
  if (!handler.leads) {
    return nothing;
  }
  const { failure } = await reader.attempt(reader.client());
  return failure ? reportFailure(handler, failure) : nothing;
}

function reportFailure(handler: Handler, { cause, message }: Failure): Result {
  if (cause === 'refused') {
    return { ...report(handler, 'ReadError', message), readRefused: true };
  }
  // A missing registration stops every handler, so one report of it is enough.
  if (cause === 'unregistered' && !handler.leads) {
    return nothing;
  }
  return report(handler, 'TargetClusterUnavailable', message);
}

function report(handler: Handler, reason: keyof typeof commonReasons, message: string): Result {
  if (!handler.condition) {
    return nothing;
  }
  const step = { name: handler.name, conditions: [verdict(handler.condition, reason, message)] };
  return { plan: { steps: [step] } };
}

function statesOf(resource: KubeObject, { kind }: Identity, reader: Reader): RestingState[] {
  const { deletionTimestamp, finalizers: current = [] } = resource.metadata;
  if (deletionTimestamp) {
    return ['terminating'];
  }
  const states: RestingState[] = [];
  if (valueAt(resource, 'spec', 'suspend') === true) {
    states.push('suspended');
  }
  const required = requiredFinalizers(kind, reader.home.cluster !== undefined);
  if (required.some((name) => !current.includes(name))) {
    states.push('unprotected');
  }
  return states;
}

function parseSubject(
  handler: Handler,
  resource: KubeObject,
  about: Identity,
): Subject<unknown, object> | { problem: string } {
  const spec = parseOnce(handler.spec, resource.spec);
  if (!spec.success) {
    return { problem: describeIssues(spec.error, 'spec') };
  }
  const status = parseOnce(handler.status, resource.status);
  if (!status.success) {
    return { problem: describeIssues(status.error, 'status') };
  }
  const problems = handler.problems?.(about.name, spec.data) ?? [];
  if (problems.length > 0) {
    return { problem: problems.join('; ') };
  }
  return { ...about, ...metadataOf(resource), spec: spec.data, status: status.data };
}

function metadataOf({
  metadata,
}: KubeObject): Omit<Subject<never, never>, keyof Identity | 'spec' | 'status'> {
  const ours = Object.entries(metadata.annotations ?? {}).filter(([key]) =>
    key.includes('c5c3.io/'),
  );
  return {
    generation: metadata.generation ?? 0,
    creationTimestamp: metadata.creationTimestamp,
    deletionTimestamp: metadata.deletionTimestamp,
    annotations: Object.fromEntries(ours),
    finalizers: metadata.finalizers ?? [],
  };
}
