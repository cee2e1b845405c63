/**
 * A backup tool such as Velero brings an OVNRepair back with a new uid and without its status, and
 * it would then look like a new request. So a repair copies its status into an annotation, which a
 * restore does keep, whenever it passes a milestone.
 */
import * as z from 'zod';
import { parseOrNothing } from '../kube/errors.ts';
import { canonical } from './digest.ts';
import { annotationKeys } from './names.ts';
import { repairFinished, type RepairStatus, repairStatus } from './repair.ts';

/** In order. A repair has `begun` once it has its turn, and `claimed` stands for its repair Job. */
const milestones = ['begun', 'claimed', 'finished'] as const;

type Milestone = (typeof milestones)[number];

/** The lists of findings are left out. They are long, and the steps name the reports. */
const keptStatus = repairStatus.pick({
  phase: true,
  reason: true,
  message: true,
  neutronUid: true,
  startedAt: true,
  finishedAt: true,
  steps: true,
  undoRecord: true,
});

const repairRecord = z.object({
  version: z.literal(1),
  /** Whose it is. A copy of the manifest under another name is a new request. */
  name: z.string(),
  namespace: z.string(),
  /** The uid that the repair had when it ran, which labels its Jobs. */
  uid: z.string(),
  milestone: z.enum(milestones),
  status: keptStatus,
});

export type RepairRecord = z.output<typeof repairRecord>;

interface Recorded {
  namespace: string;
  name: string;
  uid: string;
  annotations: Record<string, string>;
  status: RepairStatus;
}

/** A repair's own record, if it has one. */
export function recordOf({
  namespace,
  name,
  uid,
  annotations,
}: Recorded): RepairRecord | undefined {
  const text = annotations[annotationKeys.restoreRecord] ?? '';
  const record = repairRecord.safeParse(parseOrNothing(text)).data;
  if (record?.name !== name) {
    return undefined;
  }
  if (record.namespace === namespace) {
    return record;
  }
  // Restored into another namespace, it has run all the same. Its Jobs stay the original's.
  return { ...record, namespace, uid, status: { ...record.status, steps: undefined } };
}

/** The record of a repair that has come further than its status says: that is lost, or older. */
export function recordAhead(repair: Recorded): RepairRecord | undefined {
  const record = recordOf(repair);
  return isFurther(record?.milestone, milestoneOf(repair.status)) ? record : undefined;
}

/** The annotation's new value, if the status has passed a milestone since it was written. */
export function dueRecord(repair: Recorded): string | undefined {
  const { namespace, name, status } = repair;
  const record = recordOf(repair);
  const milestone = milestoneOf(status);
  if (!isFurther(milestone, record?.milestone)) {
    return undefined;
  }
  const uid = record?.uid ?? repair.uid;
  return canonical({
    version: 1,
    name,
    namespace,
    uid,
    milestone,
    status: keptStatus.parse(status),
  });
}

function milestoneOf(status: RepairStatus): Milestone | undefined {
  if (repairFinished(status)) {
    return 'finished';
  }
  if (status.steps?.repair) {
    return 'claimed';
  }
  return status.startedAt ? 'begun' : undefined;
}

function isFurther(a: Milestone | undefined, b: Milestone | undefined): boolean {
  const rank = (milestone: Milestone | undefined): number =>
    milestone ? milestones.indexOf(milestone) : -1;
  return rank(a) > rank(b);
}
