import type { UndoRecord } from '#shared/api/undo-record.ts';
import { undoRepair } from '#shared/audit/index.ts';
import { NOT_REPAIRED_EXIT } from '../../exit-codes.ts';
import type { OutputFlags } from '../../flags.ts';
import { confirmed } from '../../terminal/ask.ts';
import { paragraph, screenOf } from '../../terminal/layout.ts';
import { print, serialise } from '../../terminal/output.ts';
import { northboundFrom, readUndoRecord } from './files.ts';
import type { CloudFlags } from './flags.ts';
import { outcomeLines } from './render.ts';

export interface DirectUndoFlags extends CloudFlags, OutputFlags {
  undoFile: string;
  yes?: boolean;
}

/** `ovn undo` with no cluster. */
export async function undoDirectly(flags: DirectUndoFlags): Promise<void> {
  const record = await readUndoRecord(flags.undoFile);
  const northbound = await northboundFrom(flags);
  if (!flags.yes && record.steps.length > 0 && !(await agreed(record))) {
    print(['Nothing was changed.'], process.stderr);
    process.exitCode = NOT_REPAIRED_EXIT;
    return;
  }
  const outcomes = await undoRepair(northbound, record);
  const succeeded = outcomes.every(({ result }) => result === 'undone' || result === 'unchanged');
  process.exitCode = succeeded ? 0 : NOT_REPAIRED_EXIT;
  if (flags.output) {
    print([await serialise({ report: record.report, outcomes }, flags.output)]);
  } else {
    print(
      outcomes.length > 0
        ? outcomeLines(outcomes, screenOf(process.stdout))
        : ['That repair changed nothing.'],
    );
  }
}

function agreed({ steps, time }: UndoRecord): Promise<boolean> {
  const screen = screenOf(process.stderr);
  const drift = steps
    .filter(({ handOver }) => !handOver)
    .flatMap(({ summary }) => paragraph(summary, screen, 2));
  print([`Undoing the repair of ${time} brings this drift back:`, ...drift, ''], process.stderr);
  return confirmed('Undo it now?', 'undo the repair');
}
