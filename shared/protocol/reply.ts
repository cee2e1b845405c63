// What a function answers. Versions run side by side, so a reply only ever gains optional fields,
// and the fields of the first release keep describing the whole call.
import * as z from 'zod';

/** One object, by `name`, or one selection, by `labels`, that a call depended on. */
export const read = z.object({
  kind: z.string(),
  /** The target cluster. Unset for the management cluster. */
  cluster: z.string().optional(),
  /** Unset for a cluster-scoped kind. */
  namespace: z.string().optional(),
  name: z.string().optional(),
  /** Empty for every object of the namespace. The first label is the most selective. */
  labels: z.record(z.string(), z.string()).optional(),
  /** The newest version that the call saw or wrote; for a selection, that of the list. */
  resourceVersion: z.string().optional(),
  /** The call saw no such object, or deleted it. */
  absent: z.boolean().optional(),
  /** The object that the call deleted. */
  uid: z.string().optional(),
  /**
   * The call decided on this version, whatever its other reads show: it wrote it, or is about it.
   */
  settled: z.boolean().optional(),
  /** The handlers that depended on it. Unset for all that ran. */
  handlers: z.array(z.string()).optional(),
  /** By handler, the fingerprint of what the read showed. Unset if the call has failed. */
  fingerprints: z.record(z.string(), z.number()).optional(),
});

/** How one step of a plan went, for the bridge's metrics. */
export const stepOutcome = z.object({
  name: z.string(),
  conditionType: z.string().optional(),
  seconds: z.number(),
  failed: z.boolean().optional(),
});

/** A handler that ran, and the timer that it asks for. */
export const handlerOutcome = z.object({
  name: z.string(),
  wakeAfterSeconds: z.number().optional(),
  /** The fingerprint of the resource as the handler last saw it. Unset if the call has failed. */
  fingerprint: z.number().optional(),
});

export type Read = z.output<typeof read>;
export type StepOutcome = z.output<typeof stepOutcome>;
export type HandlerOutcome = z.output<typeof handlerOutcome>;

/** A function's answer, with status 200, or 503 when the call is to be repeated. */
export interface Reply {
  /**
   * Which changes the call has seen, its own writes included, and which later ones should wake it.
   */
  reads: Read[];
  steps: StepOutcome[];
  /** The handlers that ran. Unset for all. */
  handlers?: HandlerOutcome[];
  /** Call again after this long, even if nothing changes. It is the earliest timer of a handler. */
  wakeAfterSeconds?: number;
  error?: string;
  /** The error has ended the call before it could store the cause in a condition. */
  aborted?: boolean;
  /** Tells one deployed version of the function from another. */
  revision?: string;
}
