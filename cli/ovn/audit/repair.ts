// `ovn repair` with no cluster: plans, shows the plan, asks, stores the undo record, and applies
// it.
import type { AuditReport } from '#shared/api/audit-report.ts';
import type { RepairOutcome, UndoRecord } from '#shared/api/undo-record.ts';
import { applyRepair, type Cloud, planRepair, RepairRefused } from '#shared/audit/index.ts';
import { NOT_REPAIRED_EXIT } from '../../exit-codes.ts';
import type { OutputFlags } from '../../flags.ts';
import { confirmed } from '../../terminal/ask.ts';
import { counted, paragraph, type Screen, screenOf, sections } from '../../terminal/layout.ts';
import { print, serialise } from '../../terminal/output.ts';
import { cloudFrom, readReport, storeUndoRecord } from './files.ts';
import { type CloudFlags, DEFAULT_SETTLE_SECONDS } from './flags.ts';
import { outcomeLines } from './render.ts';

const DEFAULT_MAX_DELETIONS = 10;

export interface DirectRepairFlags extends CloudFlags, OutputFlags {
  report: string;
  undoFile: string;
  only?: string[];
  deleteForeign?: boolean;
  maxDeletions?: number;
  yes?: boolean;
}

/** Repairs the approved findings of a report. */
export async function repairDirectly(flags: DirectRepairFlags): Promise<void> {
  const report = await readReport(flags.report);
  const cloud = await cloudFrom(flags);
  const record = await planned(cloud, report, flags);
  if (!record || !(await agreed(record, flags))) {
    process.exitCode = NOT_REPAIRED_EXIT;
    return;
  }
  await storeUndoRecord(flags.undoFile, record);
  const outcomes = await applyRepair(cloud, record);
  const succeeded = outcomes.every(({ result }) => result === 'mended' || result === 'handed-over');
  process.exitCode = succeeded ? 0 : NOT_REPAIRED_EXIT;
  if (flags.output) {
    print([
      await serialise({ report: report.id, undoFile: flags.undoFile, outcomes }, flags.output),
    ]);
    return;
  }
  const screen = screenOf(process.stdout);
  const notes = closingNotes(report, outcomes, flags).flatMap((note) => paragraph(note, screen));
  print(sections(outcomeLines(outcomes, screen), notes));
}

/** The plan, or nothing once the refusal has been printed. */
async function planned(
  cloud: Cloud,
  report: AuditReport,
  flags: DirectRepairFlags,
): Promise<UndoRecord | undefined> {
  const { only, deleteForeign = false, maxDeletions = DEFAULT_MAX_DELETIONS } = flags;
  const settleSeconds = flags.settle ?? DEFAULT_SETTLE_SECONDS;
  try {
    return await planRepair(cloud, { report, only, deleteForeign, maxDeletions, settleSeconds });
  } catch (error) {
    if (!(error instanceof RepairRefused)) {
      throw error;
    }
    const wayOut =
      error.reason === 'TooManyDeletions'
        ? ' Raise --max-deletions, or approve less with --only.'
        : '';
    const screen = screenOf(process.stderr);
    const refusal = paragraph(`${error.message}. Nothing was changed.${wayOut}`, screen);
    print([`${screen.paint('red', '✗ Refused')}: ${error.reason}`, ...refusal], process.stderr);
    return undefined;
  }
}

async function agreed(record: UndoRecord, { yes }: DirectRepairFlags): Promise<boolean> {
  if (yes || record.steps.length === 0) {
    return true;
  }
  print([...planLines(record, screenOf(process.stderr)), ''], process.stderr);
  const answer = await confirmed('Repair now?', 'approve these findings');
  if (!answer) {
    print(['Nothing was changed.'], process.stderr);
  }
  return answer;
}

function planLines({ steps }: UndoRecord, screen: Screen): string[] {
  const lines = steps.flatMap(({ summary, changes, handOver }) => {
    const deletions = changes.filter(({ op }) => op === 'delete').length;
    const deletes = deletions > 0 ? ` [deletes ${counted(deletions, 'row')}]` : '';
    return paragraph(
      `${summary}${handOver ? " [goes to Neutron's maintenance task]" : deletes}`,
      screen,
      2,
    );
  });
  return [
    `The repair acts on ${counted(steps.length, 'finding')}, while the API goes on serving:`,
    ...lines,
  ];
}

function closingNotes(
  report: AuditReport,
  outcomes: RepairOutcome[],
  flags: DirectRepairFlags,
): string[] {
  const notes = outcomes.length === 0 ? ['The report has no finding to repair.'] : [];
  const foreign = report.findings.filter(({ state }) => state === 'foreign').length;
  if (foreign > 0 && !flags.deleteForeign && !flags.only) {
    notes.push(
      `The repair left ${counted(foreign, 'foreign row')}. To delete those too, add --delete-foreign.`,
    );
  }
  if (outcomes.some(({ result }) => result === 'overtaken')) {
    notes.push('Audit again to see what has become of the overtaken findings.');
  }
  if (outcomes.some(({ result }) => result === 'mended' || result === 'failed')) {
    notes.push(
      `To take the repair back, give ${flags.undoFile} to \`kubectl neutron ovn undo --undo-file\`.`,
    );
  }
  return notes;
}
