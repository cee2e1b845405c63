// Makes reports. This file needs no database client, so a function may bundle it.
import {
  type AuditDoubt,
  type AuditFinding,
  type AuditReport,
  type Severity,
  severities,
} from '../api/audit-report.ts';
import { digestOf } from '../api/digest.ts';
import { bytesOf, fitting } from '../ovn/reports/stored.ts';

/** A value of a field can be a set of thousands of addresses. */
const MAX_TEXT_LENGTH = 2000;

/** Text from a database as a report may hold it: short, and with nothing that a terminal obeys. */
export function toPrintable(text: string): string {
  const short = text.length > MAX_TEXT_LENGTH ? `${text.slice(0, MAX_TEXT_LENGTH)}…` : text;
  return short.toWellFormed().replaceAll(/[\p{Cc}\p{Cf}]/gu, '\uFFFD');
}

/** The id of a report, or the key of a finding. */
export function shortDigestOf(value: unknown): string {
  return digestOf(value).slice(0, 12);
}

/** Orders the worst first. */
export function bySeverity(a: { severity: Severity }, b: { severity: Severity }): number {
  return severities.indexOf(a.severity) - severities.indexOf(b.severity);
}

function inReportOrder(findings: AuditFinding[]): AuditFinding[] {
  const placeOf = ({ object, id, key }: AuditFinding): string => `${object} ${id} ${key}`;
  return findings.toSorted((a, b) => bySeverity(a, b) || (placeOf(a) < placeOf(b) ? -1 : 1));
}

type Contents = Pick<AuditReport, 'findings' | 'pending' | 'foreign' | 'compared' | 'notCompared'>;

/** The report of an audit that has read both databases. */
export function conclusiveReport(contents: Contents, now: Date): AuditReport {
  const findings = inReportOrder(contents.findings);
  const countOf = (wanted: Severity): number =>
    findings.filter(({ severity }) => severity === wanted).length;
  const totals = {
    security: countOf('security'),
    connectivity: countOf('connectivity'),
    tidiness: countOf('tidiness'),
    pending: contents.pending.length,
    foreign: contents.foreign.length,
  };
  const verdict = totals.security + totals.connectivity > 0 ? 'drift' : 'in-sync';
  return {
    kind: 'OVNAudit',
    version: 1,
    id: shortDigestOf([verdict, findings.map(({ key }) => key)]),
    time: now.toISOString(),
    verdict,
    totals,
    findings,
    pending: inReportOrder(contents.pending),
    foreign: contents.foreign,
    compared: contents.compared,
    notCompared: contents.notCompared,
  };
}

/** The report of an audit that proves nothing. */
export function inconclusiveReport({ reason, message }: AuditDoubt, now: Date): AuditReport {
  const nothing = { findings: [], pending: [], foreign: [], compared: {}, notCompared: [] };
  return {
    ...conclusiveReport(nothing, now),
    id: shortDigestOf(['inconclusive', reason]),
    verdict: 'inconclusive',
    doubt: { reason, message: toPrintable(message) },
  };
}

/**
 * The report with as much as fits into `maxBytes` of JSON, the worst findings first. Its id and its
 * totals stay exact.
 */
export function cutReport(report: AuditReport, maxBytes: number): AuditReport {
  const bare = { ...report, findings: [], pending: [], foreign: [], notCompared: [] };
  let room = maxBytes - bytesOf(bare);
  const take = <Item>(items: Item[], share: number): Item[] => {
    const kept = fitting(items, room * share);
    room -= kept.reduce((used, item) => used + bytesOf(item) + 1, 0);
    return kept;
  };
  const notCompared = take(report.notCompared, 0.1);
  const findings = take(report.findings, 1);
  const pending = take(report.pending, 1);
  return { ...report, findings, pending, foreign: take(report.foreign, 1), notCompared };
}
