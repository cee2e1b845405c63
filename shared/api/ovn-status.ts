import * as z from 'zod';
import { auditStatus } from './audit-status.ts';
import { findingKinds, sides, verdicts } from './drift-report.ts';
import { GROUP } from '../kube/kinds.ts';

/** On a Neutron: each new value asks for one comparison. `status.ovnCheck` answers it. */
export const CHECK_ANNOTATION = `${GROUP}/ovn-check`;

/** A request's value is cut to this length in `status.ovnCheck.request`. */
export const MAX_CHECK_REQUEST = 128;

const text = (description: string): z.ZodString => z.string().describe(description);
const count = (description: string): z.ZodNumber => z.number().int().describe(description);

/** The two fields that group drift. Both are closed lists, and so are safe as metric labels. */
export const driftGroup = {
  kind: z.enum(findingKinds).describe('The kind of object.'),
  missingFrom: z
    .enum(sides)
    .describe('The database that lacks it; differs if both have it and disagree.'),
};

const lastConclusive = z.object({
  report: text("The report's id."),
  time: text('When the run finished.'),
  total: count('How many objects have drifted.'),
  deletions: count('How many of them a repair would delete.'),
  findings: z
    .array(
      z.object({
        ...driftGroup,
        count: count('How many the run found, named or only counted.'),
        persistent: count('How many of those the conclusive run before it found too.'),
        persistentSince: text(
          'When the first of the runs in a row with that drift finished. Unset if none persists, or if it has since version 0.1.0.',
        ).optional(),
      }),
    )
    .describe('The drift by kind and side.'),
});

const drift = z.object({
  verdict: z.enum(verdicts).describe('The verdict of the newest finished run.'),
  report: text("Its report's id, which an OVNRepair approves."),
  configMap: text('The ConfigMap with that report, beside this Neutron.'),
  job: text("The run's Job."),
  time: text('When the run finished.'),
  mode: z
    .enum(['log', 'repair'])
    .optional()
    .describe('After a repair, the report shows the state before it.'),
  warnings: count('How many other warnings and errors the log holds.'),
  lastConclusive: lastConclusive
    .optional()
    .describe('The newest run with a verdict of in-sync or drift.'),
  lastInSync: text('When the newest run with the verdict in-sync finished.').optional(),
  read: z.array(z.string()).describe('The uids of the existing Jobs whose logs have been read.'),
});

const ovnCheck = z.object({
  request: text(`The value of the annotation ${CHECK_ANNOTATION} that this answers.`),
  phase: z.enum(['Waiting', 'Running', 'Finished']).describe('How far the comparison has come.'),
  message: text('What it waits for, or what it found.'),
  job: text('Its Job.').optional(),
  uid: text("The Job's uid. No other Job of that name is started, or counts.").optional(),
  verdict: z.enum(verdicts).optional().describe('Set once it has finished.'),
  report: text(
    "Its report's id. Unset if the Job was deleted or suspended before it finished.",
  ).optional(),
});

/**
 * Fields of a Neutron's status. `ovn-repair` writes the hold, `ovn-audit` those of audits, and
 * `ovn-sync` the others.
 */
export const ovnStatus = {
  hold: z
    .object({
      repair: text('The name of the OVNRepair.'),
      uid: text('Its uid.'),
      stopApi: z
        .boolean()
        .describe('Whether the API and the maintenance worker are scaled to zero meanwhile.'),
    })
    .optional()
    .describe(
      'Set while an OVNRepair runs. It holds off migrations, scheduled syncs and other repairs.',
    ),
  drift: drift
    .optional()
    .describe("The newest comparison of Neutron's database with OVN's Northbound database."),
  announcedSyncFailures: z
    .array(z.string())
    .optional()
    .describe(
      'The uids of failed scheduled runs that have had their event and are not counted yet.',
    ),
  ovnCheck: ovnCheck.optional().describe('The comparison that was last asked for.'),
  ...auditStatus,
};

export type DriftSummary = z.output<typeof drift>;
export type OvnCheck = z.output<typeof ovnCheck>;
export type Hold = NonNullable<z.output<typeof ovnStatus.hold>>;

/** When Neutron and OVN were last known to agree. Version 0.1.0 did not store `lastInSync`. */
export function lastInSyncTime(
  summary: Pick<DriftSummary, 'lastConclusive' | 'lastInSync'> | undefined,
): string | undefined {
  const newest = summary?.lastConclusive;
  return newest?.total === 0 ? newest.time : summary?.lastInSync;
}
