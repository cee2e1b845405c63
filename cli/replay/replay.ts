import type { DecisionRecord } from '#shared/runtime/record.ts';
import { STDIN, titleOf } from '../input/text.ts';
import { counted } from '../terminal/layout.ts';
import { clean, type Paint } from '../terminal/text.ts';
import { decideAgain } from './decide-again.ts';
import { type Entry, readRecording } from './recording.ts';
import { headline, planDiff, unreadLines } from './report.ts';
import { updateRecording } from './update.ts';

/** What to print, and whether all was well. */
export interface Report {
  ok: boolean;
  lines: string[];
}

/** Decides every record of a file again. With `update`, today's plans take the place of those that differ. */
export async function replayFile(file: string, update: boolean, paint: Paint): Promise<Report> {
  if (update && file === STDIN) throw new Error('--update needs a file, not standard input');
  const title = titleOf(file);
  const recording = await readRecording(file);
  const findings: string[][] = [];
  const changed: Entry<DecisionRecord>[] = [];
  let failed = 0;
  for (const { line, record } of recording.decisions) {
    const replayed = decideAgain(record);
    if (replayed.result === 'same') continue;
    const heading = paint('bold', `${title}:${line}: ${headline(record)}`);
    if (replayed.result === 'failed') {
      failed++;
      findings.push([heading, `  ${paint('red', replayed.problem)}`, '']);
    } else {
      changed.push({ line, record: { ...record, plan: replayed.plan, error: undefined } });
      findings.push([heading, ...planDiff(record, replayed.plan, paint), '']);
    }
  }
  if (update && changed.length > 0) await updateRecording(file, recording.lines, changed);

  const { decisions, damaged } = recording;
  const counts = [
    `${(decisions.length - changed.length - failed).toLocaleString('en-US')} the same`,
    changed.length > 0 && `${changed.length} ${update ? 'updated' : 'different (- recorded, + today)'}`,
    failed > 0 && `${failed} that cannot be replayed`,
    damaged.length > 0 && `and ${counted(damaged.length, 'damaged line')}`,
  ];
  const summary = clean(`${title}: ${counted(decisions.length, 'decision')}, ${counts.filter(Boolean).join(', ')}`);
  return {
    ok: failed + damaged.length === 0 && (update || changed.length === 0),
    lines: [...findings.flat(), ...unreadLines(recording, title), summary],
  };
}
