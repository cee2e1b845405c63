import type * as z from 'zod';
import type { ConditionType } from '../api/conditions.ts';
import type { Plan } from './plan.ts';
import type { FunctionName, SubjectKind } from './protocol.ts';
import type { Reader } from './reader.ts';

/** Which resource a call is about. */
export interface Identity {
  kind: SubjectKind;
  namespace: string;
  name: string;
  uid: string;
}

/** That resource, parsed. */
export interface Subject<Spec, Status> extends Identity {
  generation: number;
  creationTimestamp: string;
  deletionTimestamp?: string;
  /** Only those under `c5c3.io`. */
  annotations: Record<string, string>;
  finalizers: string[];
  spec: Spec;
  status: Status;
}

/** How a kind is parsed. A handler that must work on an unusable spec gives a schema of the few fields it needs. */
export interface Shape<Spec, Status> {
  kind: SubjectKind;
  spec: z.ZodType<Spec>;
  status: z.ZodType<Status>;
  /** Cross-field problems that make the spec unusable. */
  problems?(name: string, spec: Spec): string[];
}

/** One concern for one kind. The handlers of a function run in the same rounds, and their plans are joined. */
export interface Handler<Spec = unknown, Status = object, Observed = unknown> extends Shape<Spec, Status> {
  name: string;
  /** Turns False when `observe` is refused a read, or a target cluster does not answer. */
  condition?: ConditionType;
  /** Also reports what stops every handler: an unusable spec, an unregistered cluster, `spec.suspend`. */
  leads?: boolean;
  /** The states in which it runs although others rest. `unprotected`: the finalizers are not set yet. */
  alsoWhen?: ('suspended' | 'terminating' | 'unprotected')[];
  /** Reads live state, and returns plain data without any secret value. */
  observe(subject: Subject<Spec, Status>, reader: Reader): Promise<Observed>;
  /** Pure. */
  decide(observed: Observed, now: Date): Plan<Status>;
}

/** What is deployed, and scales, as one. */
export interface NeutronFunction {
  name: FunctionName;
  handlers: Handler[];
}

/** Checks a handler's three types against each other. */
export function handler<Spec, Status extends object, Observed>(definition: Handler<Spec, Status, Observed>): Handler {
  return definition;
}
