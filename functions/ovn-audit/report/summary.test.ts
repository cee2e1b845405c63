import { expect, test } from 'vitest';
import { inconclusiveReport } from '#shared/audit/report.ts';
import { auditReport, drifted, finding, healthy } from '../../../test/fixtures/audits.ts';
import { auditCondition, auditEvents, auditSummary } from './summary.ts';

const at = (minute) => new Date(minute * 60_000).toISOString();
const unproven = inconclusiveReport(
  { reason: 'SQLUnreachable', message: 'no answer' },
  new Date(0),
);
const pending = (...ids) =>
  auditReport(
    [],
    ids.map((id) => finding(id)),
  );
const untidy = auditReport([finding('old', 'tidiness')]);

/** The summary after audits a minute apart, and the events that they raise. */
function after(reports) {
  let summary;
  const events = [];
  for (const [minute, report] of reports.entries()) {
    const job = {
      name: 'job',
      uid: String(minute),
      createdAt: at(minute),
      end: { time: at(minute) },
    };
    const next = auditSummary({ neutron: 'n', before: summary, job, report, jobs: [job] });
    events.push(...auditEvents(summary, next).map(({ reason }) => reason));
    summary = next;
  }
  return { summary, events };
}

test.for([
  [
    'findings date from the first audit in a row',
    [healthy, drifted, drifted],
    { security: at(1), connectivity: at(1) },
  ],
  [
    'an inconclusive audit does not break the row',
    [drifted, unproven, drifted],
    { security: at(0), connectivity: at(0) },
  ],
  ['a healthy one does', [drifted, healthy, auditReport([finding('web')])], { security: at(2) }],
  ['tidiness has no date', [untidy, untidy], {}],
  [
    'one difference stays pending among others',
    [pending('a', 'b'), pending('b', 'c'), pending('d', 'b')],
    { pending: at(0) },
  ],
  [
    'each audit has other changes in flight',
    [pending('a'), pending('b'), pending('c')],
    { pending: at(2) },
  ],
])('%s', ([, reports, since]) => {
  expect(after(reports).summary.lastConclusive.since).toEqual(since);
});

test.for([
  ['a healthy cloud', [healthy, untidy, pending('a')], [], 'AuditInSync'],
  ['the same drift again', [drifted, drifted], ['OVNAuditDriftDetected'], 'SecurityDrift'],
  [
    'other drift',
    [drifted, auditReport([finding('db', 'connectivity')])],
    ['OVNAuditDriftDetected', 'OVNAuditDriftDetected'],
    'ConnectivityDrift',
  ],
  [
    'audits that prove nothing',
    [healthy, unproven, unproven],
    ['OVNAuditInconclusive'],
    'AuditInconclusive',
  ],
])('the events and the condition of %s', ([, reports, raised, reason]) => {
  const { summary, events } = after(reports);
  expect(events).toEqual(raised);
  expect(auditCondition(summary).reason).toBe(reason);
});
