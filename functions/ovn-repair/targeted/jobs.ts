/**
 * The Jobs of a targeted repair. Each reads its input from a ConfigMap of its own name, which is
 * where the Job runs, perhaps on a target cluster. What the repair keeps is beside the OVNRepair.
 */
import { sha256 } from '#shared/api/digest.ts';
import { appLabels } from '#shared/api/names.ts';
import type { RepairStep, StepRecord } from '#shared/api/repair.ts';
import type { UndoRecord } from '#shared/api/undo-record.ts';
import { createSuspended } from '#shared/jobs/claimed-job.ts';
import { INPUT_KEY, type JobApproval, type JobTask } from '#shared/ovn/job/protocol.ts';
import type { ProgramOutput } from '#shared/ovn/job/result.ts';
import { programJob } from '#shared/ovn/job/template.ts';
import { runLabels } from '#shared/ovn/runs.ts';
import { OUTCOMES_KEY, UNDO_KEY } from '#shared/ovn/undo-records.ts';
import type { Write } from '#shared/runtime/plan.ts';
import type { OwnedOfRepair } from '../definition.ts';
import { end, type Ending } from '../repair/move.ts';
import type { OpenRepair, Repair } from '../repair/observed.ts';
import { NOT_BACKED_UP, stepName } from '../repair/own-jobs.ts';
import { resultsOf, withoutSteps } from './outcome.ts';

/** What to store once a Job has ended. */
export interface StepResult {
  record: StepRecord;
  status?: OwnedOfRepair;
  writes?: Write[];
}

/** Creates a step's input and its Job. Undefined if what they are built from is gone. */
export function createTargeted(
  step: RepairStep,
  name: string,
  open: OpenRepair,
): Write[] | undefined {
  const { repair, neutron, targeted } = open;
  const input = inputOf(step, open);
  if (!input || !neutron.spec || !neutron.status.serving || !targeted?.image) {
    return undefined;
  }
  const labels = { [runLabels.purpose]: step, [runLabels.repairUid]: repair.uid, ...NOT_BACKED_UP };
  const job = programJob({ name: neutron.name, spec: neutron.spec }, neutron.status.serving, {
    task: input.task,
    image: targeted.image,
    input: { configMap: inputName(name), digest: input.digest },
    labels,
    deadlineSeconds: repair.spec.deadlineSeconds,
  });
  const body = { metadata: { labels }, data: { [INPUT_KEY]: input.text }, immutable: true };
  return [
    { op: 'create', kind: 'ConfigMap', name: inputName(name), place: neutron.home, body },
    createSuspended(name, job, neutron.home),
  ];
}

function inputName(job: string): string {
  return `${job}-input`;
}

function inputOf(
  step: RepairStep,
  { repair: { spec }, targeted = {} }: OpenRepair,
): { task: JobTask; text: string; digest?: string } | undefined {
  const { audit, undoText } = targeted;
  if (step === 'repair') {
    const task = spec.undoes ? 'undo' : 'repair';
    return undoText === undefined ? undefined : { task, text: undoText, digest: sha256(undoText) };
  }
  const { only, deleteForeign = false, maxDeletions } = spec;
  const approval: JobApproval | undefined = audit && {
    report: audit,
    only,
    deleteForeign,
    maxDeletions,
  };
  return approval && { task: 'plan', text: JSON.stringify(approval) };
}

/** What the answer of an ended Job comes to. One that plans nothing ends the repair. */
export function targetedResult(
  step: RepairStep,
  ended: StepRecord,
  output: ProgramOutput,
  repair: Repair,
): StepResult | Ending {
  const { result, problem = 'it ran another task' } = output;
  if (step === 'repair') {
    if (result?.type !== 'outcomes') {
      return { record: { ...ended, error: problem } };
    }
    const { totals, outcomes } = result;
    const data = { [OUTCOMES_KEY]: JSON.stringify({ totals, outcomes }) };
    return {
      record: { ...ended, configMap: ended.job },
      status: { results: resultsOf(result) },
      writes: [keep(ended.job, data, repair)],
    };
  }
  const steps = { compare: ended };
  switch (result?.type) {
    case 'plan':
      return result.record.steps.length > 0
        ? keepUndoRecord(result.record, ended, repair)
        : withoutSteps(result.record, steps);
    case 'refusal':
      return end(result.reason, result.message, { steps });
    default:
      return end('ComparisonInconclusive', `Job ${ended.job} gave no plan: ${problem}`, { steps });
  }
}

/** The status names the record only once it is stored, and the next Job is made only from that. */
function keepUndoRecord(record: UndoRecord, ended: StepRecord, repair: Repair): StepResult {
  const text = JSON.stringify(record);
  const configMap = stepName(repair.spec, 'undo', repair.uid);
  return {
    record: ended,
    status: { undoRecord: { configMap, digest: sha256(text) } },
    writes: [keep(configMap, { [UNDO_KEY]: text }, repair)],
  };
}

/** Stores something beside the OVNRepair, for as long as that exists. */
export function keep(name: string, data: Record<string, string>, repair: Repair): Write {
  const labels = appLabels({ kind: 'Neutron', name: repair.spec.neutronRef.name }, 'ovn-repair');
  const body = { metadata: { labels }, data, immutable: true };
  return { op: 'apply', kind: 'ConfigMap', name, place: { namespace: repair.namespace }, body };
}
