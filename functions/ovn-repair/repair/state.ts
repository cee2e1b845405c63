import type { RepairRecord } from '#shared/api/repair-record.ts';
import { type FinalPhase, isFinal, type RepairStep, repairSteps } from '#shared/api/repair.ts';
import type { Failure } from '#shared/runtime/read/reader.ts';
import { abandonment, firstObjection } from './guards.ts';
import type { Ending } from './move.ts';
import type { FinishedRepair, ObservedRepair, OpenRepair } from './observed.ts';
import { endAfterRestore } from './restored.ts';

/** Where a repair stands. decide.ts has the move for each state. */
export type RepairState =
  /** It has no finalizer yet. */
  | { state: 'unprotected' }
  /** It had finished before a restore took its status. */
  | { state: 'forgotten'; phase: FinalPhase; record: RepairRecord }
  /** It may not go on. */
  | { state: 'stopped'; ending: Ending }
  /** It has passed a milestone, and does nothing more until a restore could not hide that. */
  | { state: 'unrecorded'; record: string }
  /** A read failed, so nothing may be started or taken for lost. */
  | { state: 'unreadable'; open: OpenRepair; failure: Failure }
  /** It waits for the Neutron's hold. */
  | { state: 'queued'; open: OpenRepair }
  /** It has just got the hold. */
  | { state: 'granted'; open: OpenRepair }
  /** This step has no result yet. */
  | { state: 'working'; open: OpenRepair; step: RepairStep }
  /** Every step has its result. */
  | { state: 'done'; open: OpenRepair }
  /** Its final phase is stored. */
  | { state: 'finished'; leftovers: FinishedRepair };

/** Names a repair's state. The first that applies counts. */
export function stateOf(observed: ObservedRepair, now: Date): RepairState {
  switch (observed.stage) {
    case 'new':
      return { state: 'unprotected' };
    case 'restored':
      return stateOfRestored(observed.record);
    case 'finished':
      return { state: 'finished', leftovers: observed };
    case 'abandoned':
      return { state: 'stopped', ending: abandonment(observed.repair) };
    case 'open':
      return stateOfOpen(observed, now);
  }
}

function stateOfRestored(record: RepairRecord): RepairState {
  const { phase } = record.status;
  if (isFinal(phase)) {
    return { state: 'forgotten', phase, record };
  }
  return { state: 'stopped', ending: endAfterRestore(record) };
}

function stateOfOpen(open: OpenRepair, now: Date): RepairState {
  const ending = firstObjection(open, now);
  if (ending) {
    return { state: 'stopped', ending };
  }
  if (open.dueRecord) {
    return { state: 'unrecorded', record: open.dueRecord };
  }
  const [failure] = open.failures;
  if (failure) {
    return { state: 'unreadable', open, failure };
  }
  if (open.neutron.status.hold?.uid !== open.repair.uid) {
    return { state: 'queued', open };
  }
  if (!open.repair.status.startedAt) {
    return { state: 'granted', open };
  }
  const step = dueStep(open);
  return step ? { state: 'working', open, step } : { state: 'done', open };
}

function dueStep(open: OpenRepair): RepairStep | undefined {
  return stepsOf(open).find((step) => !open.repair.status.steps?.[step]?.result);
}

function stepsOf({ repair: { spec }, targeted }: OpenRepair): RepairStep[] {
  if (targeted) {
    return spec.undoes ? ['repair'] : ['compare', 'repair'];
  }
  return repairSteps.filter((step) => step !== 'backup' || !spec.skipBackup);
}
