import * as z from 'zod';

/** The functions, in the order in which work flows through them. */
export const functionNames = [
  'finalizer',
  'config',
  'gate',
  'upgrade',
  'workloads',
  'access',
  'ovn-sync',
  'metadata-agent',
] as const;
export type FunctionName = (typeof functionNames)[number];

/** The kinds that a function is called for. */
export const subjectKinds = ['Neutron', 'NeutronMetadataAgent', 'OVNRepair'] as const;
export type SubjectKind = (typeof subjectKinds)[number];

/** The CloudEvent type of a hint, which the bridge sends to a function. */
export const HINT_TYPE = 'io.c5c3.openstack.neutron.changed.v1';

/** A function refuses a larger request. */
export const MAX_EVENT_BYTES = 256 * 1024;

/** A function gives up after this long; the bridge waits longer. */
export const CALL_TIMEOUT_SECONDS = 50;
export const DELIVERY_TIMEOUT_SECONDS = 60;

const objectName = z
  .string()
  .max(253)
  .regex(/^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$/, 'expected an object name');

/** The data of a hint. It only says where to look: a function reads the truth itself. */
export const hint = z.object({
  resource: z.object({ kind: z.enum(subjectKinds), namespace: objectName, name: objectName, uid: z.string().min(1) }),
  changed: z.object({ kind: z.string(), name: z.string(), uid: z.string(), resourceVersion: z.string() }).optional(),
});

export type Hint = z.output<typeof hint>;

/** One object, by `name`, or one selection, by `labels`, that a call depended on. */
export interface Read {
  kind: string;
  /** The target cluster. Unset for the management cluster. */
  cluster?: string;
  /** Unset for a cluster-scoped kind. */
  namespace?: string;
  name?: string;
  /** Empty for every object of the namespace. The first label is the most selective. */
  labels?: Record<string, string>;
  /** The newest version that the call saw or wrote; for a selection, that of the list. Unset if there was none. */
  resourceVersion?: string;
  /** The call saw no such object, or deleted it. */
  absent?: boolean;
  /** The call decided on this version, whatever its other reads show: it wrote it, or it is the call's resource. */
  settled?: boolean;
}

/** How one step of a plan went, for the bridge's metrics. */
export interface StepOutcome {
  name: string;
  conditionType?: string;
  seconds: number;
  failed?: boolean;
}

/**
 * A function's answer, with status 200, or 503 when the call is to be repeated. `reads` tells the bridge which
 * changes the function has seen already, its own writes included, and which later ones should wake it.
 */
export interface Reply {
  reads: Read[];
  steps: StepOutcome[];
  /** Call again after this long, even if nothing changes. */
  wakeAfterSeconds?: number;
  error?: string;
}
