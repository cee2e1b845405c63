import { expect, it } from 'vitest';
import { type AuditFinding, auditReportSchema, severities } from '../api/audit-report.ts';
import { conclusiveReport, cutReport, shortDigestOf } from './report.ts';

const findings = Array.from({ length: 300 }, (_, at): AuditFinding => ({
  key: shortDigestOf(at),
  object: 'port',
  id: `port-${at}`,
  state: 'differs',
  severity: severities[at % 3] ?? 'tidiness',
  summary: 'é'.repeat(40),
  fields: [],
  revision: {},
  remedy: 'repair',
  deletions: 0,
}));
const reportOf = (listed: AuditFinding[], now = new Date(0)) =>
  conclusiveReport(
    { findings: listed, pending: [], foreign: [], compared: {}, notCompared: ['flows'] },
    now,
  );

it('gives the same drift the same id, in any order and at any time', () => {
  expect(reportOf(findings.toReversed(), new Date()).id).toBe(reportOf(findings).id);
  expect(reportOf(findings.slice(1)).id).not.toBe(reportOf(findings).id);
});

it('keeps the worst findings of a report that must be cut, with its id and totals', () => {
  const report = reportOf(findings);
  const cut = auditReportSchema.parse(cutReport(report, 10_000));

  expect(Buffer.byteLength(JSON.stringify(cut))).toBeLessThanOrEqual(10_000);
  expect(cut).toEqual({ ...report, findings: report.findings.slice(0, cut.findings.length) });
  expect(new Set(cut.findings.map(({ severity }) => severity))).toEqual(new Set(['security']));
  expect(cutReport(report, 1e6)).toEqual(report);
});
