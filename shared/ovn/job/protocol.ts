/**
 * Audits and targeted repairs run as Jobs of our own program, `ovn-job.cjs`, because only a pod
 * beside the Neutron has its credentials and can reach its databases.
 *
 * This file says what a function and that program tell each other. template.ts builds the Job,
 * main.ts, program.ts and fit.ts are what runs in it, and result.ts reads its answer. No function
 * imports program.ts, which brings the database clients.
 */
import * as z from 'zod';
import { auditReportSchema } from '../../api/audit-report.ts';
import { repairOutcomeSchema, undoOutcomeSchema, undoRecordSchema } from '../../api/undo-record.ts';

/** `plan` writes nothing: it gives the undo record, which `repair` then applies. */
export const jobTasks = ['audit', 'plan', 'repair', 'undo'] as const;

/** Where every image of ours holds the program. */
export const PROGRAM_PATH = '/app/ovn-job.cjs';

/** Every task but `audit` reads one file, which a ConfigMap gives it. */
export const INPUT_FOLDER = '/etc/ovn-job';
export const INPUT_KEY = 'input.json';

/** The input of `plan`. That of `repair` and of `undo` is the undo record. */
export const approvalSchema = z.object({
  report: auditReportSchema,
  only: z.array(z.string()).optional(),
  deleteForeign: z.boolean(),
  maxDeletions: z.int().nonnegative(),
});

/** Why `plan` gives no record. Each is also the reason with which the OVNRepair ends. */
export const planRefusals = [
  'ReportInconclusive',
  'ComparisonInconclusive',
  'TooManyDeletions',
  'FindingNotFound',
  'RepairTooLarge',
] as const;

/** What became of each finding. `totals` is exact, and a list that is cut keeps the failures. */
export const outcomesSchema = z.object({
  totals: z.record(z.string(), z.int()),
  outcomes: z.array(z.union([repairOutcomeSchema, undoOutcomeSchema])),
});

/** The program's answer. Each form fits into a ConfigMap. */
export const jobResultSchema = z.discriminatedUnion('type', [
  z.object({ type: z.literal('report'), report: auditReportSchema }),
  z.object({ type: z.literal('plan'), record: undoRecordSchema }),
  z.object({ type: z.literal('refusal'), reason: z.enum(planRefusals), message: z.string() }),
  outcomesSchema.extend({ type: z.literal('outcomes') }),
]);

/** The answer is the one line of the log that begins with this. */
export const RESULT_PREFIX = 'ovn-job result: ';

export type JobTask = (typeof jobTasks)[number];
export type JobResult = z.output<typeof jobResultSchema>;
export type JobApproval = z.output<typeof approvalSchema>;
export type Outcomes = z.output<typeof outcomesSchema>;

/** The line in which the program answers. */
export function resultLine(result: JobResult): string {
  return `${RESULT_PREFIX}${JSON.stringify(result)}\n`;
}

/** Whether what became of a finding counts as success, in a repair or in an undo. */
export function isSuccess(result: string): boolean {
  return ['mended', 'handed-over', 'undone', 'unchanged'].includes(result);
}

/** Counts outcomes by their result, and puts the failures first. */
export function tally(all: Outcomes['outcomes']): Outcomes {
  const totals: Outcomes['totals'] = {};
  for (const { result } of all) {
    totals[result] = (totals[result] ?? 0) + 1;
  }
  const rank = ({ result }: { result: string }): number => Number(isSuccess(result));
  return { totals, outcomes: all.toSorted((a, b) => rank(a) - rank(b)) };
}
