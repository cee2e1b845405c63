/**
 * What is read depends only on the repair's stage, which its stored fields give. Each stage has a
 * type of its own, so a decision cannot rest on something that was not read.
 */
import type { AuditReport } from '#shared/api/audit-report.ts';
import type { DriftReport } from '#shared/api/drift-report.ts';
import type { RepairRecord } from '#shared/api/repair-record.ts';
import type { RepairSpec, RepairStatus, RepairStep } from '#shared/api/repair.ts';
import type { JobStart } from '#shared/jobs/job-trouble.ts';
import type { ProgramOutput } from '#shared/ovn/job/result.ts';
import type { ProgramImage } from '#shared/ovn/job/template.ts';
import type { RepairFacts } from '#shared/ovn/repairs.ts';
import type { RunLog } from '#shared/ovn/run-log.ts';
import type { BackupCronJob } from '#shared/ovn/snapshot-job.ts';
import type { Subject } from '#shared/runtime/handler.ts';
import type { Place } from '#shared/runtime/plan.ts';
import type { NeutronFacts, Surroundings } from './neutron.ts';
import type { OwnJobs } from './own-jobs.ts';
import type { OrphanedReport } from './restored.ts';

export type Repair = Subject<RepairSpec, RepairStatus>;

/** What only a targeted repair is decided on. */
export interface TargetedFacts {
  image?: ProgramImage;
  /** The audit's report with the approved id. It is read only until the repair has planned. */
  audit?: AuditReport;
  /** For an undo: the OVNRepair that it names. */
  origin?: RepairFacts;
  /** The undo record to apply, if it is stored as it was planned. */
  undoText?: string;
}

/** The ConfigMaps of a targeted repair that has ended. */
export interface TargetedLeftovers {
  /** The inputs of its Jobs. On a target cluster, nothing else would delete them. */
  inputs: { name: string; place: Place }[];
  /** What it keeps, where a restore has brought that back without its owner. */
  orphans: { name: string; data: Record<string, string> }[];
}

/** A repair that has its finalizer and its Neutron, and has not ended. */
export interface OpenRepair extends OwnJobs {
  stage: 'open';
  repair: Repair;
  neutron: NeutronFacts;
  /** The report with the approved id, whoever stored it. */
  approved?: DriftReport;
  /** The reports of the steps so far. */
  reports: Partial<Record<RepairStep, DriftReport>>;
  /** Set while the snapshot Job is still to be claimed, unless its read failed. */
  backup?: BackupCronJob;
  /** Set unless its read failed. */
  surroundings?: Surroundings;
  /** The log of the run that has ended, and whose result is not stored yet. */
  log?: RunLog;
  /** Set for a targeted repair, which has none of the reports and logs above. */
  targeted?: TargetedFacts;
  /** The answer of its Job that has ended, and whose result is not stored yet. */
  output?: ProgramOutput;
  /** What the pods of the Job without a stored result say. */
  pendingJob?: { start?: JobStart; error?: string };
  /** Set if it is yet to stop the API, and the newest report is `in-sync`: where that is. */
  inSync?: string;
  /** Its restore record, if that is still to be written. */
  dueRecord?: string;
}

/** A repair in a final phase, with what it has left behind. */
export interface FinishedRepair extends OwnJobs {
  stage: 'finished';
  repair: Repair;
  /** Its restore record, if that is still to be written. */
  dueRecord?: string;
  orphanedReports?: OrphanedReport[];
  /** Set for a targeted repair. */
  configMaps?: TargetedLeftovers;
  /** An undo of it has not ended yet. */
  awaitsUndo?: boolean;
}

export type ObservedRepair =
  /** It has come further than its status says. */
  | { stage: 'restored'; repair: Repair; record: RepairRecord }
  /** It has no finalizer yet. */
  | { stage: 'new'; repair: Repair }
  /** It was deleted before its end, or its Neutron does not exist. */
  | { stage: 'abandoned'; repair: Repair }
  | OpenRepair
  | FinishedRepair;
