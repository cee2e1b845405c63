import { stringify } from 'yaml';
import type { DecisionRecord } from '#shared/runtime/record.ts';
import { type Difference, differences } from '../diff/differences.ts';
import { lineDiff, paintLine } from '../diff/lines.ts';
import { clean, type Paint } from '../terminal/text.ts';
import type { Recording } from './recording.ts';

/** Which decision a record is. */
export function headline({ function: fn, handler, resource, round, time }: DecisionRecord): string {
  return `${fn}/${handler} on ${resource.kind} ${resource.namespace}/${resource.name}, round ${round} at ${time}`;
}

/** Where today's plan departs from the recorded one, field by field. */
export function planDiff(record: DecisionRecord, today: unknown, paint: Paint): string[] {
  const threw = record.error === undefined ? [] : [paintLine(`- failed: ${record.error}`, paint)];
  const fields = differences(record.plan, today).flatMap((each) => [
    clean(each.path || 'plan'),
    ...valueLines(each).map((line) => `  ${paintLine(line, paint)}`),
  ]);
  return [...threw, ...fields].map((line) => `  ${line}`);
}

function valueLines({ before, after }: Difference): string[] {
  if (typeof before === 'string' && typeof after === 'string' && `${before}${after}`.includes('\n')) {
    return lineDiff(before, after);
  }
  const side = (sign: string, value: unknown): string[] =>
    value === undefined
      ? []
      : stringify(value, { lineWidth: 0 })
          .trimEnd()
          .split('\n')
          .map((line) => `${sign} ${line}`);
  return [...side('-', before), ...side('+', after)];
}

/** One line for each line of the file that could not be used. */
export function unreadLines({ damaged, cutOff }: Recording, title: string): string[] {
  const cut = cutOff ? [{ line: cutOff, problem: 'the last line is cut off, and was left out' }] : [];
  return [...damaged, ...cut].map(({ line, problem }) => clean(`${title}:${line}: ${problem}`));
}
