import type { DriftReport } from '#shared/api/drift-report.ts';
import { CHECK_ANNOTATION } from '#shared/api/ovn-status.ts';
import { hasEnded } from '#shared/jobs/claimed-job.ts';
import { type JobStart, observeStartOf } from '#shared/jobs/job-trouble.ts';
import { observeRepairs } from '#shared/ovn/repairs.ts';
import {
  type ListedReport,
  listReports,
  observeReport,
  reportConfigMapName,
} from '#shared/ovn/reports/stored.ts';
import { observeLog, type RunLog } from '#shared/ovn/run-log.ts';
import { type EndedRun, observeRuns, observeRunsWithJobs, type Runs } from '#shared/ovn/runs.ts';
import type { Reader } from '#shared/runtime/read/reader.ts';
import type { Neutron } from '#shared/runtime/shapes.ts';

/** After an outage of ours, only this many runs are read. Older ones are not worth the time. */
const MAX_BACKLOG = 10;

/** Someone may be reading an earlier report, and about to approve it. */
export const KEPT_REPORTS = 5;

/** The run to report on next. */
export interface Unread {
  job: EndedRun;
  log: RunLog;
  /** The uids of the runs that count as read afterwards: its own, and any that are passed over. */
  covers: string[];
  /** The report of the last conclusive run before it. */
  previous?: DriftReport;
  /** For a repair's run: the stored report with the same id, which stays as it was approved. */
  approved?: DriftReport;
}

/** A report that has to be stored again: a restore has taken its owner, or it lacks its time. */
export interface Unmarked {
  name: string;
  report: DriftReport;
  time?: string;
}

export interface ObservedDrift {
  neutron: Neutron;
  runs: Runs;
  unread?: Unread;
  /** What may keep the Job of a check from running. */
  checkStart?: JobStart;
  /** The report ConfigMaps, newest first. */
  stored: string[];
  unmarked?: Unmarked[];
  /** The ids of the reports that unfinished repairs approve. Read only if one could be dropped. */
  approved: string[];
}

/** Reads the runs, the log of the oldest one that has no report yet, and the stored reports. */
export async function observeDrift(neutron: Neutron, reader: Reader): Promise<ObservedDrift> {
  const { serving, drift, ovnCheck } = neutron.status;
  // Nothing is compared before there is a schema, and its arrival brings another call.
  const nothingYet = !serving && !drift && !ovnCheck;
  if (nothingYet) {
    return { neutron, runs: { jobs: [], pods: [] }, stored: [], approved: [] };
  }
  // Only a check has to wait for a pod whose Job is gone.
  const mayCheck = ovnCheck !== undefined || CHECK_ANNOTATION in neutron.annotations;
  const [runs, reports] = await Promise.all([
    mayCheck ? observeRuns(neutron.name, reader) : observeRunsWithJobs(neutron.name, reader),
    listReports(neutron.name, reader),
  ]);
  const repairs = reports.length > KEPT_REPORTS ? await observeRepairs(neutron, reader) : [];
  return {
    neutron,
    runs,
    unread: await observeUnread(neutron, runs, reader),
    checkStart: await observeStartOf(
      runs.jobs.find(({ uid }) => uid === ovnCheck?.uid),
      reader,
    ),
    stored: reports.map(({ name }) => name),
    unmarked: await observeUnmarked(neutron, reports, reader),
    approved: repairs
      .filter(({ finished }) => !finished)
      .map(({ approvedReport }) => approvedReport),
  };
}

async function observeUnmarked(
  { status }: Neutron,
  reports: ListedReport[],
  reader: Reader,
): Promise<Unmarked[]> {
  const unmarked: Unmarked[] = [];
  for (const { name, time: stored, ownership } of reports) {
    // Of the reports without a time, the status can date the newest.
    const time = stored ?? (name === status.drift?.configMap ? status.drift.time : undefined);
    const isDue = ownership === 'orphan' || (ownership === 'ours' && time !== stored);
    const report = isDue ? await observeReport(name, reader) : undefined;
    if (report) {
      unmarked.push({ name, report, time });
    }
  }
  return unmarked;
}

async function observeUnread(
  neutron: Neutron,
  runs: Runs,
  reader: Reader,
): Promise<Unread | undefined> {
  const backlog = backlogOf(neutron, runs);
  const passedOver = Math.max(0, backlog.length - MAX_BACKLOG);
  const job = backlog[passedOver];
  if (!job) {
    return undefined;
  }
  const last = neutron.status.drift?.lastConclusive;
  const [log, previous] = await Promise.all([
    observeLog(job, runs, reader),
    last && observeReport(reportConfigMapName(neutron.name, last.report), reader),
  ]);
  const covers = backlog.slice(0, passedOver + 1).map(({ uid }) => uid);
  const sameId = reportConfigMapName(neutron.name, log.report.id);
  const approved = job.repairUid ? await observeReport(sameId, reader) : undefined;
  return { job, log, previous, approved, covers };
}

/** The ended runs whose logs have not been read, in the order of their ends. */
function backlogOf({ status, creationTimestamp }: Neutron, runs: Runs): EndedRun[] {
  const read = status.drift?.read ?? [];
  const unread = runs.jobs
    .filter(hasEnded)
    .filter(({ uid, terminating }) => !terminating && !read.includes(uid));
  // A run that ended before this Neutron began belongs to an earlier one of its name.
  const own = unread.filter(({ end }) => end.time >= creationTimestamp);
  return own.toSorted((a, b) => Date.parse(a.end.time) - Date.parse(b.end.time));
}
