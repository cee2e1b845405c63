import type { AuditSummary } from '#shared/api/audit-status.ts';
import { age, type Screen } from '../terminal/layout.ts';

/** What `status` shows of the newest audit. */
export type AuditFacts = Omit<AuditSummary, 'read'>;

/** The summary without its bookkeeping. */
export function auditFacts({ read: _read, ...facts }: AuditSummary): AuditFacts {
  return facts;
}

/** The newest audit in a line. After an inconclusive one, the last conclusive one follows. */
export function auditRow(
  { verdict, time, lastConclusive: last }: AuditFacts,
  screen: Screen,
): string {
  const { paint, now } = screen;
  const when = (at: string): string => paint('dim', `(${age(at, now)} ago)`);
  const found = last && `${findingsOf(last.totals, screen)} ${when(last.time)}`;
  if (verdict !== 'inconclusive' && found) {
    return found;
  }
  return `${paint('yellow', 'inconclusive')} ${when(time)}${found ? `; before that ${found}` : ''}`;
}

function findingsOf(
  totals: NonNullable<AuditFacts['lastConclusive']>['totals'],
  { paint }: Screen,
): string {
  const counts = (['security', 'connectivity', 'tidiness', 'pending'] as const)
    .filter((kind) => totals[kind] > 0)
    .map((kind) => `${totals[kind]} ${kind}`);
  if (totals.security + totals.connectivity > 0) {
    return paint('red', `findings: ${counts.join(', ')}`);
  }
  return [paint('green', 'in sync'), ...counts].join(', ');
}
