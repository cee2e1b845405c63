import { childNames } from '#shared/api/names.ts';
import { observeJobError } from '#shared/jobs/job-trouble.ts';
import { observeRunsWithJobs, type SyncJob } from '#shared/ovn/runs.ts';
import type { Reader } from '#shared/runtime/read/reader.ts';
import type { Neutron } from '#shared/runtime/shapes.ts';

export interface ObservedSchedule {
  neutron: Neutron;
  /** The runs that the CronJob started on its schedule, oldest first. */
  scheduled: SyncJob[];
  /** The last error of the newest of them that has ended, if that has failed. */
  lastError?: string;
}

/** Reads the CronJob's history. */
export async function observeSchedule(neutron: Neutron, reader: Reader): Promise<ObservedSchedule> {
  const cronJob = await reader.child('CronJob', childNames.cronJob(neutron.name));
  if (!cronJob) {
    return { neutron, scheduled: [] };
  }
  const { jobs, pods } = await observeRunsWithJobs(neutron.name, reader);
  const scheduled = jobs.filter(({ scheduledBy }) => scheduledBy === cronJob.metadata.uid);
  const newest = scheduled.findLast(({ end }) => end);
  const hasFailedPod =
    newest?.end?.result === 'failed' && pods.some(({ controller }) => controller === newest.uid);
  const lastError = hasFailedPod ? await observeJobError(newest.uid, reader) : undefined;
  return { neutron, scheduled, lastError };
}
