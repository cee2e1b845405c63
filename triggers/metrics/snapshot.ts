import * as z from 'zod';
import { type JobTotals, readJobTotals } from '#shared/api/job-totals.ts';
import { ovnStatus } from '#shared/api/ovn-status.ts';
import { repairStatus } from '#shared/api/repair.ts';
import { neutronSpec } from '#shared/api/spec/neutron.ts';
import { neutronStatus } from '#shared/api/status.ts';
import { guardedUpgrade } from '#shared/api/upgrade-status.ts';
import type { KubeObject } from '#shared/kube/object.ts';
import type { Identity } from '#shared/protocol/identity.ts';

/** A damaged field costs its own series, and no others. */
const lenient = <Schema extends z.ZodType>(schema: Schema): z.ZodCatch<z.ZodOptional<Schema>> =>
  schema.optional().catch(undefined);

const status = z.object({
  conditions: lenient(
    z.array(z.object({ type: z.string(), status: z.string(), reason: z.string() })),
  ),
  eventTotals: lenient(neutronStatus.shape.eventTotals),
  installedRelease: lenient(z.string()),
  upgradePhase: lenient(neutronStatus.shape.upgradePhase),
  targetRelease: lenient(z.string()),
  upgrade: lenient(z.object({ pausedBefore: guardedUpgrade.pausedBefore })),
  stopped: lenient(z.boolean()),
  endpoint: lenient(z.string()),
  digestSalt: lenient(z.string()),
  hold: lenient(z.object({ stopApi: z.boolean() })),
  unconfirmedDatabase: lenient(z.object({})),
  drift: lenient(
    ovnStatus.drift
      .unwrap()
      .pick({ verdict: true, time: true, lastConclusive: true, lastInSync: true }),
  ),
  ovnAudit: lenient(
    ovnStatus.ovnAudit
      .unwrap()
      .pick({ verdict: true, time: true, lastConclusive: true, lastInSync: true }),
  ),
  /** Only a targeted repair or an undo has them. */
  results: lenient(z.object({})),
  phase: lenient(repairStatus.shape.phase),
  neutronUid: lenient(z.string()),
  finishedAt: lenient(z.string()),
});

const spec = z.object({
  ovnDBSync: lenient(neutronSpec.shape.ovnDBSync),
  ovnAudit: lenient(neutronSpec.shape.ovnAudit),
  suspend: lenient(z.boolean()),
  stopped: lenient(z.boolean()),
  neutronRef: lenient(z.object({ name: z.string() })),
});

/** A CronJob's schedule. */
export interface Schedule {
  /** Unset if there is none, or it is paused. */
  cron: string | undefined;
  /** When it was set, as far as this process knows; else when the resource was created. */
  since: number;
}

/** What the metrics keep of one resource. */
export interface Snapshot {
  resource: Identity;
  status: z.output<typeof status>;
  createdAt: string;
  /** `spec.stopped`. */
  stopRequested: boolean;
  /** The name of an OVNRepair's Neutron. */
  neutronName: string | undefined;
  jobTotals: JobTotals;
  syncMode: string | undefined;
  syncSchedule: Schedule;
  auditSchedule: Schedule;
}

/** Takes a snapshot, which replaces the one before. */
export function snapshotOf(
  resource: Identity,
  object: KubeObject,
  before: Snapshot | undefined,
): Snapshot {
  const wanted = spec.safeParse(object.spec).data ?? spec.parse({});
  const observed = status.safeParse(object.status).data ?? status.parse({});
  const [sync, audit] = isResting(wanted, observed)
    ? []
    : [syncCron(wanted, observed), auditCron(wanted)];
  return {
    resource,
    status: observed,
    createdAt: object.metadata.creationTimestamp,
    stopRequested: wanted.stopped === true,
    neutronName: wanted.neutronRef?.name,
    jobTotals: readJobTotals(object.metadata.annotations),
    syncMode: wanted.ovnDBSync?.syncMode,
    syncSchedule: scheduleOf(sync, object, before?.syncSchedule),
    auditSchedule: scheduleOf(audit, object, before?.auditSchedule),
  };
}

type Wanted = z.output<typeof spec>;

function isResting(wanted: Wanted, observed: Snapshot['status']): boolean {
  return wanted.suspend === true || wanted.stopped === true || observed.stopped === true;
}

function syncCron({ ovnDBSync }: Wanted, observed: Snapshot['status']): string | undefined {
  const awaitsConfirmation =
    ovnDBSync?.syncMode === 'repair' && observed.unconfirmedDatabase !== undefined;
  return ovnDBSync?.suspend || awaitsConfirmation ? undefined : ovnDBSync?.schedule;
}

function auditCron({ ovnAudit }: Wanted): string | undefined {
  return ovnAudit?.suspend ? undefined : ovnAudit?.schedule;
}

function scheduleOf(
  cron: string | undefined,
  object: KubeObject,
  before: Schedule | undefined,
): Schedule {
  if (!before) {
    return { cron, since: Date.parse(object.metadata.creationTimestamp) };
  }
  return { cron, since: before.cron === cron ? before.since : Date.now() };
}
