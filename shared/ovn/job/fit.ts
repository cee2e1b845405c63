/** Every answer of the program ends up in a ConfigMap, and has to fit into one. */
import type { UndoRecord } from '../../api/undo-record.ts';
import { bytesOf, fitting, maxStoredBytes } from '../reports/stored.ts';
import { type JobResult, type Outcomes, tally } from './protocol.ts';

/** An undo record cannot be cut, so a repair whose record is too large is refused. */
export function planResult(record: UndoRecord, maxBytes = maxStoredBytes): JobResult {
  const bytes = bytesOf(record);
  if (bytes <= maxBytes) {
    return { type: 'plan', record };
  }
  const findings = record.steps.length + record.left.length;
  const message =
    `The undo record of these ${findings} findings takes ${Math.ceil(bytes / 1024)} KiB, and a ConfigMap has room for ${maxBytes / 1024} KiB. ` +
    'Approve fewer at a time with spec.only, or repair with `kubectl neutron ovn repair --undo-file`, which has no such limit';
  return { type: 'refusal', reason: 'RepairTooLarge', message };
}

/** As many outcomes as fit, the failures first. The totals stay exact. */
export function outcomesResult(all: Outcomes['outcomes'], maxBytes = maxStoredBytes): JobResult {
  const { totals, outcomes } = tally(all);
  return { type: 'outcomes', totals, outcomes: fitting(outcomes, maxBytes) };
}
