// Takes a repair back, last step first. That restores the drift, and so can reopen a hole.
import type { RepairStep, UndoOutcome, UndoRecord } from '../../api/undo-record.ts';
import type { OvsdbAddress } from '../../ovsdb/address.ts';
import { inverseOf } from './changes.ts';
import { outcomeOf, takeSteps } from './outcomes.ts';
import { Writer } from './writer.ts';

/** Restores each row that the record's repair has changed, unless it has changed again since. */
export async function undoRepair(
  northbound: OvsdbAddress,
  record: UndoRecord,
): Promise<UndoOutcome[]> {
  using writer = await Writer.open(northbound, record);
  return await takeSteps(record.steps.toReversed(), (step) => undoStep(step, writer));
}

async function undoStep(step: RepairStep, writer: Writer): Promise<UndoOutcome> {
  if (step.handOver) {
    return outcomeOf(
      step,
      'unchanged',
      "It was handed to Neutron's maintenance task, whose work stays.",
    );
  }
  const comment = `neutron-functions: undo of the repair of ${step.object} ${step.id}`;
  const commit = await writer.commit(step.changes.map(inverseOf), comment);
  if (commit.result === 'committed') {
    return outcomeOf(step, 'undone');
  }
  if (commit.result === 'rejected') {
    return outcomeOf(step, 'refused', `OVN rejected the earlier rows: ${commit.cause}`);
  }
  // The record is stored before the repair, so it may hold steps that were never taken.
  return (await writer.isBefore(step.changes))
    ? outcomeOf(step, 'unchanged', 'Its rows are as they were before the repair.')
    : outcomeOf(step, 'refused', 'Its rows have changed since the repair.');
}
