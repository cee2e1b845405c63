import type { AuditReport } from '#shared/api/audit-report.ts';
import { AUDIT_ANNOTATION } from '#shared/api/audit-status.ts';
import { verdict } from '#shared/api/conditions.ts';
import { inconclusiveReport } from '#shared/audit/report.ts';
import { removeJob } from '#shared/jobs/claimed-job.ts';
import { judgeJobStart } from '#shared/jobs/job-trouble.ts';
import { NO_IMAGE } from '#shared/ovn/job/template.ts';
import { AUDIT_REPORTS, auditConfigMapName } from '#shared/ovn/reports/audits.ts';
import { deleteReport, reportMetadata, storeReport } from '#shared/ovn/reports/stored.ts';
import { LOG_RETRY_SECONDS, worthRetrying } from '#shared/ovn/run-log.ts';
import type { Plan, Step, Write } from '#shared/runtime/plan.ts';
import type { Neutron } from '#shared/runtime/shapes.ts';
import type { Owned } from '../definition.ts';
import { requestSlots } from '../request/slots.ts';
import { requestStep } from '../request/step.ts';
import type { ObservedAudits, Unread } from './observe.ts';
import { auditCondition, auditEvents, auditSummary } from './summary.ts';

/** Someone may be reading an earlier report, and about to approve it. */
const KEPT_REPORTS = 10;

/**
 * Reports on each ended audit in turn. With none left, it serves requests and drops old reports.
 */
export function decideAudits(observed: ObservedAudits, now: Date): Plan<Owned> {
  const { neutron, unread } = observed;
  if (!neutron.spec.ovnAudit && !neutron.annotations[AUDIT_ANNOTATION]) {
    return { steps: [forgetStep(observed)] };
  }
  if (!unread) {
    const { message: jobWaitsFor, wakeAfterSeconds } = judgeJobStart(observed.start, now);
    const requests = requestSlots.map((slot) => requestStep(slot, { ...observed, jobWaitsFor }));
    return { steps: [conditionStep(observed), ...requests, tidyStep(observed)], wakeAfterSeconds };
  }
  if (worthRetrying(unread.output, unread.job, now)) {
    return { steps: [], wakeAfterSeconds: LOG_RETRY_SECONDS };
  }
  return { steps: [reportStep(observed, unread)] };
}

/** A result that no audit will ever renew must not go on raising alerts. The reports stay. */
function forgetStep({ runs }: ObservedAudits): Step<Owned> {
  return {
    name: 'OVNAudit',
    writes: runs.jobs.filter(({ purpose }) => purpose).map((job) => removeJob(job)),
    status: { ovnAudit: null, ovnAuditRequest: null, ovnAuditFollowUp: null },
    dropConditions: ['OVNAuditInSync'],
  };
}

function conditionStep({ neutron: { status }, image }: ObservedAudits): Step<Owned> {
  const name = 'OVNAudit';
  if (status.ovnAudit) {
    return { name, conditions: [auditCondition(status.ovnAudit)] };
  }
  const condition = image
    ? verdict('OVNAuditInSync', 'NotAudited', 'No audit has finished yet')
    : verdict('OVNAuditInSync', 'AuditImageUnknown', NO_IMAGE);
  return { name, conditions: [condition] };
}

/** Stores an audit's report. If it was requested, the same status write answers the request. */
function reportStep({ neutron, runs }: ObservedAudits, unread: Unread): Step<Owned> {
  const { job } = unread;
  const report = reportOf(unread);
  const before = neutron.status.ovnAudit;
  const summary = auditSummary({ neutron: neutron.name, before, job, report, jobs: runs.jobs });
  const status: Owned = { ovnAudit: summary };
  for (const { field } of requestSlots) {
    const request = neutron.status[field];
    if (request?.uid === job.uid) {
      const answer = { message: summary.message, verdict: report.verdict, report: report.id };
      status[field] = { ...request, phase: 'Finished', ...answer };
    }
  }
  const unstorable = `The report of Job ${job.name} cannot be stored`;
  return {
    name: 'OVNAudit',
    writes: [store(neutron, summary.configMap, report, summary.time)],
    onError: verdict('OVNAuditInSync', 'AuditInconclusive', unstorable),
    status,
    conditions: [auditCondition(summary)],
    events: auditEvents(before, summary),
  };
}

function reportOf({ job, output: { result, problem } }: Unread): AuditReport {
  if (result?.type === 'report') {
    return result.report;
  }
  const cause = (problem ?? 'it ran another task').replaceAll(/[\p{Cc}\p{Cf}]/gu, ' ');
  const message = `Job ${job.name} gave no report: ${cause}`;
  return inconclusiveReport({ reason: 'NoResult', message }, new Date(job.end.time));
}

/**
 * Deletes the older reports, except those that the status or an unfinished repair names, and takes
 * over the others after a restore.
 */
function tidyStep({ neutron, stored, orphans, repairs }: ObservedAudits): Step<Owned> {
  const { ovnAudit, ovnAuditRequest } = neutron.status;
  const approved = repairs.filter(({ finished }) => !finished).map((each) => each.approvedReport);
  const named = [ovnAudit?.report, ovnAudit?.lastConclusive?.report, ovnAuditRequest?.report];
  const inUse = [...named, ...approved]
    .filter((id) => id !== undefined)
    .map((id) => auditConfigMapName(neutron.name, id));
  const surplus = stored.slice(KEPT_REPORTS).filter((name) => !inUse.includes(name));
  const deletions = surplus.map((name) => deleteReport(name, neutron.namespace));
  const takeOvers = orphans
    .filter(({ name }) => !surplus.includes(name))
    .map(({ name, report, time }) => store(neutron, name, report, time));
  return { name: 'OVNAuditReports', writes: [...deletions, ...takeOvers] };
}

function store(neutron: Neutron, configMap: string, report: AuditReport, time?: string): Write {
  const metadata = reportMetadata(neutron.name, time, AUDIT_REPORTS);
  return storeReport(configMap, report, neutron.namespace, metadata);
}
