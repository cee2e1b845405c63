import * as z from 'zod';
import { GROUP } from '../kube/kinds.ts';
import { verdicts } from './drift-report.ts';

/** On a Neutron: each new value asks for one audit. `status.ovnAuditRequest` answers it. */
export const AUDIT_ANNOTATION = `${GROUP}/ovn-audit`;

/** What an audit can find again and again: the severities that matter, and lagging revisions. */
export const lastingKinds = ['security', 'connectivity', 'pending'] as const;

const text = (description: string): z.ZodString => z.string().describe(description);
const count = (description: string): z.ZodNumber => z.number().int().describe(description);

const lastConclusive = z.object({
  report: text("The report's id."),
  time: text('When the audit finished.'),
  totals: z
    .object({
      security: count('Findings that let traffic through which Neutron forbids.'),
      connectivity: count('Findings that break traffic which Neutron allows.'),
      tidiness: count('Findings with no effect on traffic.'),
      pending: count('Differences that Neutron has yet to write to OVN.'),
      foreign: count('Rows of other software that are no findings.'),
    })
    .describe('How many findings it had.'),
  since: z
    .object({
      security: text('For findings of severity security.').optional(),
      connectivity: text('For findings of severity connectivity.').optional(),
      pending: text('For the differences in stillPending.').optional(),
    })
    .describe('When the first of the conclusive audits in a row that had such findings finished.'),
  stillPending: z
    .array(z.string())
    .optional()
    .describe('The keys of some differences that each of those audits found pending.'),
});

const summary = z.object({
  verdict: z.enum(verdicts).describe('The verdict of the newest finished audit.'),
  message: text('Its result in words, with its worst finding.'),
  report: text("Its report's id, which an OVNRepair approves."),
  configMap: text('The ConfigMap with that report, beside this Neutron.'),
  job: text('Its Job.'),
  startedAt: text('When that Job was created.'),
  time: text('When it finished.'),
  inconclusiveSince: text(
    'When the first of the inconclusive audits in a row finished.',
  ).optional(),
  lastConclusive: lastConclusive
    .optional()
    .describe('The newest audit with a verdict of in-sync or drift.'),
  lastInSync: text('When the newest audit with the verdict in-sync finished.').optional(),
  read: z.array(z.string()).describe('The uids of the existing Jobs whose results have been read.'),
});

const request = z.object({
  request: text('What asked for the audit.'),
  phase: z.enum(['Waiting', 'Running', 'Finished']).describe('How far the audit has come.'),
  message: text('What it waits for, or what it found.'),
  job: text('Its Job.').optional(),
  uid: text("The Job's uid. No other Job of that name is started, or counts.").optional(),
  verdict: z.enum(verdicts).optional().describe('Set once it has finished.'),
  report: text("Its report's id. Unset if no Job ran to its end.").optional(),
});

/** The fields of a Neutron's status that `ovn-audit` writes. */
export const auditStatus = {
  ovnAudit: summary.optional().describe("The newest audit of OVN's Northbound database."),
  ovnAuditRequest: request
    .optional()
    .describe(`The audit that the annotation ${AUDIT_ANNOTATION} last asked for.`),
  ovnAuditFollowUp: request
    .optional()
    .describe('The audit that follows the last OVNRepair, so that ovnAudit shows its effect.'),
};

export type AuditSummary = z.output<typeof summary>;
export type ConclusiveAudit = z.output<typeof lastConclusive>;
export type AuditRequest = z.output<typeof request>;
