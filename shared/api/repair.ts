import * as z from 'zod';
import { verdicts } from './drift-report.ts';
import { GROUP } from '../kube/kinds.ts';
import { baseStatus } from './base-status.ts';
import { driftGroup } from './ovn-status.ts';
import { repairOutcomes } from './repair-outcomes.ts';

export { repairOutcomes };

/** Keeps an OVNRepair until none of its pods can run. */
export const REPAIR_FINALIZER = `${GROUP}/repair`;

const text = (description: string): z.ZodString => z.string().describe(description);
const count = (description: string): z.ZodNumber => z.number().int().describe(description);

/**
 * The limits of `spec.only`. With the report, it has to fit into the ConfigMap of a Job's input.
 */
export const MAX_ONLY = 500;
const MAX_FINDING_NAME = 128;

/** What an OVNRepair asks for. It cannot be changed. */
export const repairSpec = z.object({
  neutronRef: z
    .object({
      name: z
        .string()
        .max(63)
        .regex(/^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$/)
        .describe('Its name.'),
    })
    .describe('The Neutron to repair, in the same namespace.'),
  approvedReport: z
    .string()
    .regex(/^[0-9a-f]{12}$/)
    .describe(
      "The id of the report that you have read: the Neutron's status.ovnAudit.report, or with api its status.drift.report.",
    ),
  api: z
    .enum(['Stop', 'Live'])
    .optional()
    .describe(
      "Set it to repair with Neutron's sync utility. " +
        'Stop scales the API and the maintenance worker to zero during the repair. ' +
        'Live leaves them running, at the risk that a port created meanwhile is deleted from OVN. ' +
        "Absent: the repair mends findings of an audit's report, and stops nothing.",
    ),
  only: z
    .array(z.string().min(1).max(MAX_FINDING_NAME))
    .min(1)
    .max(MAX_ONLY)
    .optional()
    .describe(
      'Without api: the ids or keys of the findings to mend. Absent: all that the report lists.',
    ),
  deleteForeign: z
    .boolean()
    .optional()
    .describe(
      "Without api: also deletes approved rows that other software or a person has put on Neutron's objects.",
    ),
  undoes: z
    .string()
    .max(253)
    .regex(/^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$/)
    .optional()
    .describe(
      'Without api: the name of a finished OVNRepair whose changes are to be taken back. approvedReport must be the same as its own.',
    ),
  maxDeletions: z
    .int32()
    .min(0)
    .default(10)
    .describe(
      'The repair is refused if it would delete more objects, those that the log only counts included.',
    ),
  skipBackup: z
    .boolean()
    .default(false)
    .describe('With api: repairs without a Northbound snapshot, and so without a way back.'),
  deadlineSeconds: z
    .int32()
    .min(1)
    .max(86_400)
    .default(3600)
    .describe('How long the repair may wait for its turn, and then how long it may take.'),
  ttlSecondsAfterFinished: z
    .int32()
    .min(0)
    .optional()
    .describe(
      'Deletes the OVNRepair this long after its end, with its Jobs, its reports and its undo record. Absent: it stays.',
    ),
});

/** The phases in order. The last three are final. */
export const repairPhases = [
  'Waiting',
  'StoppingAPI',
  'Comparing',
  'BackingUp',
  'Repairing',
  'Verifying',
  'Succeeded',
  'Refused',
  'Failed',
] as const;

/** The steps that run a Job, in order. */
export const repairSteps = ['compare', 'backup', 'repair', 'verify'] as const;

/** A status lists at most this many findings in each part of the result. */
export const MAX_LISTED_FINDINGS = 50;

const step = (description: string): z.ZodOptional<typeof stepRecord> =>
  stepRecord.optional().describe(description);
const stepRecord = z.object({
  job: text("The Job's name."),
  namespace: text('Its namespace.'),
  cluster: text('Its target cluster. Unset for this cluster.').optional(),
  uid: text('Its uid. No other Job of that name is started, or counts.'),
  result: z
    .enum(['succeeded', 'failed', 'lost'])
    .optional()
    .describe('Unset until it has finished, or is gone.'),
  error: text("A failed Job's last error, with passwords masked.").optional(),
  verdict: z.enum(verdicts).optional().describe('What its log justifies.'),
  configMap: text(
    'The ConfigMap with its report or its outcomes, beside this OVNRepair.',
  ).optional(),
});

const part = (description: string): z.ZodOptional<typeof excerpt> =>
  excerpt.optional().describe(description);
const excerpt = z.object({
  total: count('How many objects.'),
  findings: z
    .array(
      z.object({
        ...driftGroup,
        id: text('The object.'),
        parent: text('What it belongs to.').optional(),
      }),
    )
    .describe(`The first ${MAX_LISTED_FINDINGS} that have a name.`),
  counts: z
    .array(z.object({ ...driftGroup, count: count('How many.') }))
    .describe('All others, by kind and side.'),
});

const undoRecord = z.object({
  configMap: text('The ConfigMap that holds it under undo.json, beside this OVNRepair.'),
  digest: text('Its SHA-256. No other content is applied or undone.'),
});

const results = z.object({
  totals: z
    .record(z.string(), z.number().int())
    .describe('How many findings had each result, such as mended, overtaken or undone.'),
  findings: z
    .array(
      z.object({
        key: text("The finding's key in the report."),
        object: text('The kind of object.'),
        id: text('The object.'),
        summary: text('The finding in words.'),
        result: text('What became of it.'),
        message: text('Why.').optional(),
      }),
    )
    .describe(`The first ${MAX_LISTED_FINDINGS}, failures first.`),
});

/** How far an OVNRepair has come. */
export const repairStatus = baseStatus.extend({
  phase: z
    .enum(repairPhases)
    .optional()
    .describe('The step that it is at. Succeeded, Refused and Failed are final.'),
  reason: text('A stable identifier for why it waits or how it ended.').optional(),
  message: text('The same in words, with the next thing to do.').optional(),
  neutronUid: text('The uid of the Neutron. One that replaces it is not repaired.').optional(),
  startedAt: text('When it got its turn.').optional(),
  finishedAt: text('When it reached a final phase.').optional(),
  steps: z
    .object({
      compare: step('The fresh comparison. Without api, it plans the changes.'),
      backup: step('The Northbound snapshot.'),
      repair: step('The one Job that changes OVN.'),
      verify: step('The comparison after it.'),
    })
    .optional()
    .describe('The Jobs so far.'),
  unapproved: part('Drift of the fresh comparison that the approved report does not show.'),
  mended: part('Drift that the fresh comparison showed and the last one does not.'),
  remaining: part('Drift that the last comparison shows.'),
  beyondApproval: part('What the utility did that the approved report did not announce.'),
  undoRecord: undoRecord
    .optional()
    .describe('Without api: each change, stored before the first is made.'),
  results: results.optional().describe('Without api: what became of each finding.'),
});

export type RepairSpec = z.output<typeof repairSpec>;
export type RepairStatus = z.output<typeof repairStatus>;
export type RepairPhase = (typeof repairPhases)[number];
export type FinalPhase = 'Succeeded' | 'Refused' | 'Failed';
export type RepairOutcome = keyof typeof repairOutcomes;
export type RepairStep = (typeof repairSteps)[number];
export type StepRecord = z.output<typeof stepRecord>;
export type DriftExcerpt = z.output<typeof excerpt>;
export type UndoRecordRef = z.output<typeof undoRecord>;
export type RepairResults = z.output<typeof results>;

/** Whether a repair mends or unmends an audit's findings, rather than running the sync utility. */
export function isTargeted({ api }: Pick<RepairSpec, 'api'>): boolean {
  return api === undefined;
}

/** Whether a repair has ended. Its hold goes, and the API comes back, once its pods have too. */
export function repairFinished({ phase }: Pick<RepairStatus, 'phase'>): boolean {
  return isFinal(phase);
}

/** Whether a phase is one that a repair never leaves. */
export function isFinal(phase: RepairPhase | undefined): phase is FinalPhase {
  return phase === 'Succeeded' || phase === 'Refused' || phase === 'Failed';
}
