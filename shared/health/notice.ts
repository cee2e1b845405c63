// A function that does not run cannot say so in a status. The bridge says it for the function, in
// an Event on each resource that waits. Whoever may read the resource's namespace can read that.
import * as z from 'zod';
import type { Kube } from '../kube/client.ts';
import { GROUP, kinds } from '../kube/kinds.ts';
import type { KubeObject } from '../kube/object.ts';
import type { Identity } from '../protocol/identity.ts';
import { causes, type Problem } from './problem.ts';

/** The `reportingComponent` of these Events. */
export const NOTIFIER = 'neutron-bridge';

/** The bridge repeats a notice this often, so an older one is of a bridge that has stopped. */
export const NOTICE_REPEAT_SECONDS = 600;

const CAUSE_ANNOTATION = `${GROUP}/cause`;

/** That a function fails for a resource or, without a problem, that it works again. */
export interface Notice {
  resource: Identity;
  function: string;
  problem?: Problem;
}

/** A notice as an Event. */
export function noticeEvent({ resource, function: name, problem }: Notice, now: Date): object {
  const time = now.toISOString().replace(/\.\d+Z$/, 'Z');
  const prefix = resource.name.slice(0, 180).replace(/[-.]+$/, '');
  return {
    metadata: {
      // The time has a fixed width, so that the names of a function's notices sort by it.
      name: `${prefix}.${now.getTime().toString(16)}.${name}`,
      annotations: problem && { [CAUSE_ANNOTATION]: problem.cause },
    },
    involvedObject: { apiVersion: kinds[resource.kind].apiVersion, ...resource },
    type: problem ? 'Warning' : 'Normal',
    reason: problem ? 'FunctionUnavailable' : 'FunctionAvailable',
    message: problem ? `${leadOf(name)}${problem.message}` : `The function ${name} works again`,
    source: { component: NOTIFIER },
    reportingComponent: NOTIFIER,
    reportingInstance: name,
    firstTimestamp: time,
    lastTimestamp: time,
    count: 1,
  };
}

const leadOf = (name: string): string => `The function ${name} does not work: `;

const storedNotice = z.object({
  metadata: z.object({
    name: z.string(),
    annotations: z.object({ [CAUSE_ANNOTATION]: z.enum(causes).catch('CallFails') }).optional(),
  }),
  involvedObject: z.object({ uid: z.string() }),
  reportingInstance: z.string(),
  message: z.string(),
  lastTimestamp: z.string(),
});

/** A failure that the bridge has reported, and not taken back. */
export interface StandingNotice {
  uid: string;
  function: string;
  problem: Problem;
}

/** The failures that still stand, among Events of `NOTIFIER`. */
export function standingNotices(events: KubeObject[], now: Date): StandingNotice[] {
  const oldestFirst = events
    .flatMap((event) => storedNotice.safeParse(event).data ?? [])
    .toSorted((a, b) => (a.metadata.name < b.metadata.name ? -1 : 1));
  const newest = new Map(
    oldestFirst.map((each) => [`${each.involvedObject.uid}/${each.reportingInstance}`, each]),
  );
  const freshSince = now.getTime() - NOTICE_REPEAT_SECONDS * 1.2 * 1000;
  return [...newest.values()]
    .filter(({ lastTimestamp }) => Date.parse(lastTimestamp) > freshSince)
    .flatMap(({ metadata, involvedObject: { uid }, reportingInstance: name, message }) => {
      const cause = metadata.annotations?.[CAUSE_ANNOTATION];
      const text = message.replace(leadOf(name), '');
      return cause ? [{ uid, function: name, problem: { cause, message: text } }] : [];
    });
}

/** Reads the failures that still stand, in one namespace or in all. */
export async function readStandingNotices(
  kube: Kube,
  namespace?: string,
): Promise<StandingNotice[]> {
  const fieldSelector = `reportingComponent=${NOTIFIER}`;
  const { items } = await kube.list({ kind: 'Event', namespace, fieldSelector });
  return standingNotices(items, new Date());
}
