import { childNames } from '#shared/api/names.ts';
import { type JobStart, observeStartOf } from '#shared/jobs/job-trouble.ts';
import { type ProgramImage, programImage } from '#shared/ovn/job/template.ts';
import type { SyncJob } from '#shared/ovn/runs.ts';
import type { Reader } from '#shared/runtime/read/reader.ts';
import type { Neutron } from '#shared/runtime/shapes.ts';
import { observeAuditRuns } from '../runs.ts';

export interface ObservedSchedule {
  neutron: Neutron;
  image?: ProgramImage;
  /** The audits that the CronJob started on its schedule, oldest first. */
  scheduled: SyncJob[];
  /** What may keep the unfinished one from running. */
  start?: JobStart;
}

/** Reads the CronJob's history. */
export async function observeSchedule(neutron: Neutron, reader: Reader): Promise<ObservedSchedule> {
  const image = programImage(neutron.spec, reader.settings);
  const cronJob = await reader.child('CronJob', childNames.auditCronJob(neutron.name));
  if (!cronJob) {
    return { neutron, image, scheduled: [] };
  }
  const { jobs } = await observeAuditRuns(neutron.name, reader);
  const scheduled = jobs.filter(({ scheduledBy }) => scheduledBy === cronJob.metadata.uid);
  const unfinished = scheduled.find(({ end }) => !end);
  return { neutron, image, scheduled, start: await observeStartOf(unfinished, reader) };
}
