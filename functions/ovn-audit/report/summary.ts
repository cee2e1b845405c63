import type { AuditReport } from '#shared/api/audit-report.ts';
import type { AuditSummary, ConclusiveAudit } from '#shared/api/audit-status.ts';
import { type Verdict, verdict } from '#shared/api/conditions.ts';
import type { Announcement } from '#shared/api/events.ts';
import { auditConfigMapName, describeAudit } from '#shared/ovn/reports/audits.ts';
import type { EndedRun } from '#shared/ovn/runs.ts';

/** So many pending differences are followed from one audit to the next. */
const FOLLOWED_PENDING = 20;

/** An audit that has just been read. */
export interface NewAudit {
  neutron: string;
  before: AuditSummary | undefined;
  job: EndedRun;
  report: AuditReport;
  /** The Jobs that exist. */
  jobs: Pick<EndedRun, 'uid' | 'terminating'>[];
}

/** What `status.ovnAudit` becomes once an audit's report is stored. */
export function auditSummary({ neutron, before, job, report, jobs }: NewAudit): AuditSummary {
  const { time } = job.end;
  const { lastConclusive, lastInSync, inconclusiveSince = time, read = [] } = before ?? {};
  const history =
    report.verdict === 'inconclusive'
      ? { inconclusiveSince, lastConclusive }
      : { lastConclusive: conclusive(report, time, lastConclusive) };
  return {
    verdict: report.verdict,
    message: describeAudit(report),
    report: report.id,
    configMap: auditConfigMapName(neutron, report.id),
    job: job.name,
    startedAt: job.createdAt,
    time,
    ...history,
    lastInSync: report.verdict === 'in-sync' ? time : lastInSync,
    // Only Jobs that could be read again are remembered, so the list stays short.
    read: jobs
      .filter(({ terminating }) => !terminating)
      .map(({ uid }) => uid)
      .filter((uid) => uid === job.uid || read.includes(uid)),
  };
}

function conclusive(report: AuditReport, time: string, earlier?: ConclusiveAudit): ConclusiveAudit {
  const { id, totals } = report;
  const since: ConclusiveAudit['since'] = {};
  for (const severity of ['security', 'connectivity'] as const) {
    if (totals[severity] > 0) {
      since[severity] = earlier?.since[severity] ?? time;
    }
  }
  const pending = lastingPending(report, time, earlier);
  return {
    report: id,
    time,
    totals,
    since: { ...since, pending: pending?.since },
    stillPending: pending?.keys,
  };
}

/**
 * A busy cloud has some change in flight at every audit. Only the same difference, again and again,
 * shows that Neutron does not catch up.
 */
function lastingPending(
  report: AuditReport,
  time: string,
  earlier: ConclusiveAudit | undefined,
): { since: string; keys: string[] } | undefined {
  const keys = report.pending.map(({ key }) => key);
  const surviving = (earlier?.stillPending ?? []).filter((key) => keys.includes(key));
  if (surviving.length > 0) {
    return { since: earlier?.since.pending ?? time, keys: surviving };
  }
  return keys.length > 0 ? { since: time, keys: keys.slice(0, FOLLOWED_PENDING) } : undefined;
}

/** The condition that a summary stands for. */
export function auditCondition(summary: AuditSummary): Verdict {
  const { message, lastConclusive } = summary;
  switch (summary.verdict) {
    case 'in-sync':
      return verdict('OVNAuditInSync', 'AuditInSync', message);
    case 'inconclusive':
      return verdict('OVNAuditInSync', 'AuditInconclusive', message);
    case 'drift': {
      const reason = lastConclusive?.totals.security ? 'SecurityDrift' : 'ConnectivityDrift';
      return verdict('OVNAuditInSync', reason, message);
    }
  }
}

/** The event for a change in the result. The same result again raises none. */
export function auditEvents(before: AuditSummary | undefined, after: AuditSummary): Announcement[] {
  const { message } = after;
  const earlier = before?.lastConclusive;
  switch (after.verdict) {
    case 'inconclusive':
      return before?.inconclusiveSince ? [] : [{ reason: 'OVNAuditInconclusive', message }];
    case 'drift':
      return earlier?.report === after.report ? [] : [{ reason: 'OVNAuditDriftDetected', message }];
    case 'in-sync':
      return hasDrift(earlier) ? [{ reason: 'OVNAuditDriftResolved', message }] : [];
  }
}

function hasDrift(audit: ConclusiveAudit | undefined): boolean {
  return audit !== undefined && audit.totals.security + audit.totals.connectivity > 0;
}
