import type { AuditReport } from '#shared/api/audit-report.ts';
import { hasEnded } from '#shared/jobs/claimed-job.ts';
import { type JobStart, observeStartOf } from '#shared/jobs/job-trouble.ts';
import { observeOutput, type ProgramOutput } from '#shared/ovn/job/result.ts';
import { type ProgramImage, programImage } from '#shared/ovn/job/template.ts';
import { observeRepairs, type RepairFacts } from '#shared/ovn/repairs.ts';
import { AUDIT_REPORTS, observeAuditReport } from '#shared/ovn/reports/audits.ts';
import { type ListedReport, listReports } from '#shared/ovn/reports/stored.ts';
import type { EndedRun, Runs } from '#shared/ovn/runs.ts';
import type { Reader } from '#shared/runtime/read/reader.ts';
import type { Neutron } from '#shared/runtime/shapes.ts';
import { observeAuditRuns } from '../runs.ts';

/** The audit to report on next. */
export interface Unread {
  job: EndedRun;
  output: ProgramOutput;
}

/** A report that a restore has brought back without its owner. */
export interface Orphan {
  name: string;
  report: AuditReport;
  time?: string;
}

export interface ObservedAudits {
  neutron: Neutron;
  image?: ProgramImage;
  runs: Runs;
  unread?: Unread;
  /** What may keep the Job of the audit that is under way from running. */
  start?: JobStart;
  /** The report ConfigMaps, newest first. */
  stored: string[];
  orphans: Orphan[];
  repairs: RepairFacts[];
}

/** Reads the audits, the result of the oldest one that has no report yet, and the reports. */
export async function observeAudits(neutron: Neutron, reader: Reader): Promise<ObservedAudits> {
  const [runs, reports, repairs] = await Promise.all([
    observeAuditRuns(neutron.name, reader),
    listReports(neutron.name, reader, AUDIT_REPORTS),
    observeRepairs(neutron, reader),
  ]);
  const job = oldestUnread(neutron, runs);
  const underWay = runs.jobs.find(({ end, suspended }) => !end && !suspended);
  return {
    neutron,
    image: programImage(neutron.spec, reader.settings),
    runs,
    unread: job && { job, output: await observeOutput(job, runs, reader) },
    start: await observeStartOf(underWay, reader),
    stored: reports.map(({ name }) => name),
    orphans: await observeOrphans(reports, reader),
    repairs,
  };
}

function oldestUnread({ status, creationTimestamp }: Neutron, runs: Runs): EndedRun | undefined {
  const read = status.ovnAudit?.read ?? [];
  const unread = runs.jobs
    .filter(hasEnded)
    .filter(({ uid, terminating }) => !terminating && !read.includes(uid));
  // An audit that ended before this Neutron began belongs to an earlier one of its name.
  const own = unread.filter(({ end }) => end.time >= creationTimestamp);
  return own.toSorted((a, b) => Date.parse(a.end.time) - Date.parse(b.end.time))[0];
}

async function observeOrphans(reports: ListedReport[], reader: Reader): Promise<Orphan[]> {
  const orphans: Orphan[] = [];
  for (const { name, time } of reports.filter(({ ownership }) => ownership === 'orphan')) {
    const report = await observeAuditReport(name, reader);
    if (report) {
      orphans.push({ name, report, time });
    }
  }
  return orphans;
}
