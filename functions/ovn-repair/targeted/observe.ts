/**
 * An OVNRepair without `spec.api` is targeted: it mends findings of an audit with our own program,
 * while everything keeps running. It goes through the states of ../repair/, with other Jobs:
 *
 *     a repair:  Comparing (plans, and gives the undo record) --> Repairing (applies that record)
 *     an undo:   Repairing (applies another repair's record backwards)
 *
 * This file reads what those need. guards.ts ends such a repair early, jobs.ts creates its Jobs and
 * stores their results, and outcome.ts judges the end.
 */
import { AUDIT_COMPONENT } from '#shared/api/names.ts';
import type { UndoRecordRef } from '#shared/api/repair.ts';
import { hasEnded } from '#shared/jobs/claimed-job.ts';
import { observeOutput, type ProgramOutput } from '#shared/ovn/job/result.ts';
import { programImage } from '#shared/ovn/job/template.ts';
import { observeRepairs } from '#shared/ovn/repairs.ts';
import { auditConfigMapName, observeAuditReport } from '#shared/ovn/reports/audits.ts';
import { observeRuns } from '#shared/ovn/runs.ts';
import { undoTextIn } from '#shared/ovn/undo-records.ts';
import type { Reader } from '#shared/runtime/read/reader.ts';
import type { NeutronFacts } from '../repair/neutron.ts';
import type { Repair, TargetedFacts } from '../repair/observed.ts';
import type { PlacedJob } from '../repair/own-jobs.ts';

/** Reads what a targeted repair needs on the management cluster. */
export async function observeTargeted(
  { spec, status }: Repair,
  neutron: NeutronFacts,
  reader: Reader,
): Promise<TargetedFacts> {
  const image = neutron.spec && programImage(neutron.spec, reader.settings);
  if (spec.undoes) {
    const repairs = await observeRepairs(neutron, reader);
    const origin = repairs.find(({ name }) => name === spec.undoes);
    return { image, origin, undoText: await observeUndoText(origin?.undoRecord, reader) };
  }
  if (status.steps?.compare?.result) {
    return { image, undoText: await observeUndoText(status.undoRecord, reader) };
  }
  const configMap = auditConfigMapName(neutron.name, spec.approvedReport);
  return { image, audit: await observeAuditReport(configMap, reader) };
}

/** The answer of the claimed Job, once that has ended. */
export async function observeUnreadOutput(
  neutron: NeutronFacts,
  claimed: string | undefined,
  jobs: PlacedJob[],
  reader: Reader,
): Promise<ProgramOutput | undefined> {
  const job = jobs.filter(hasEnded).find(({ uid }) => uid === claimed);
  if (!job) {
    return undefined;
  }
  const runs = await observeRuns(neutron.name, reader, job.place, AUDIT_COMPONENT);
  return observeOutput(job, runs, reader, job.place);
}

async function observeUndoText(
  record: UndoRecordRef | undefined,
  reader: Reader,
): Promise<string | undefined> {
  return (
    record && undoTextIn(await reader.get('ConfigMap', record.configMap, reader.beside), record)
  );
}
