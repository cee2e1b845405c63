// What `status.ovnAudit` says. An inconclusive audit leaves the findings of the one before it.
import { severities } from '#shared/api/audit-report.ts';
import type { Family, Sample } from './family.ts';
import { dueSamples, current, gauge, labelled, plain } from './samples.ts';
import type { Snapshot } from './snapshot.ts';

type Conclusive = NonNullable<NonNullable<Snapshot['status']['ovnAudit']>['lastConclusive']>;

function ofConclusive(
  name: string,
  help: string,
  samples: (audit: Conclusive) => Sample[],
): Family<Snapshot> {
  return gauge(name, help, ({ status }) => {
    const audit = status.ovnAudit?.lastConclusive;
    return audit ? samples(audit) : [];
  });
}

function lasted({ time, since }: Conclusive, kind: keyof Conclusive['since']): Sample[] {
  return plain((Date.parse(time) - Date.parse(since[kind] ?? '')) / 1000);
}

export const auditFamilies: Family<Snapshot>[] = [
  gauge('ovn_audit_verdict', 'The verdict of the newest audit.', ({ status }) =>
    current('verdict', status.ovnAudit?.verdict),
  ),
  ofConclusive(
    'ovn_audit_timestamp_seconds',
    'When the newest conclusive audit finished.',
    ({ time }) => plain(Date.parse(time) / 1000),
  ),
  gauge(
    'ovn_audit_due_timestamp_seconds',
    'When the schedule fires after the newest audit.',
    (snapshot) => dueSamples(snapshot.auditSchedule, snapshot.status.ovnAudit?.time),
  ),
  ofConclusive('ovn_audit_findings', 'Findings of the newest conclusive audit.', ({ totals }) =>
    severities.map((severity) => [{ severity }, totals[severity]]),
  ),
  ofConclusive(
    'ovn_audit_findings_lasting_seconds',
    'The time between the first and the newest of the audits in a row that had such findings.',
    (audit) =>
      (['security', 'connectivity'] as const).flatMap((severity) =>
        labelled({ severity }, lasted(audit, severity)),
      ),
  ),
  ofConclusive(
    'ovn_audit_pending',
    'Differences that Neutron has yet to write to OVN.',
    ({ totals }) => plain(totals.pending),
  ),
  ofConclusive(
    'ovn_audit_pending_lasting_seconds',
    'The time between the first and the newest audit that found one and the same difference pending.',
    (audit) => lasted(audit, 'pending'),
  ),
  ofConclusive(
    'ovn_audit_foreign_rows',
    'Rows of other software that are no findings.',
    ({ totals }) => plain(totals.foreign),
  ),
];
