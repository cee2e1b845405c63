import { structuredPatch } from 'diff';
import type { Paint } from '../terminal/text.ts';

/** Diffing takes time with the square of the edits. Beyond this many, the texts are shown as replaced whole. */
const MAX_EDITS = 2000;

/** The lines of a unified diff. Each hunk opens with `@@`, and the INI section that it starts in. */
export function lineDiff(before: string, after: string): string[] {
  const patch = structuredPatch('', '', before, after, '', '', { context: 2, maxEditLength: MAX_EDITS });
  const old = before.split('\n');
  if (!patch) return ['@@', ...old.map((line) => `-${line}`), ...after.split('\n').map((line) => `+${line}`)];
  return patch.hunks.flatMap(({ oldStart, lines }) => [
    `@@ ${old.slice(0, Math.max(0, oldStart - 1)).findLast((line) => /^\[.*\]$/.test(line)) ?? ''}`.trim(),
    ...lines.filter((line) => !line.startsWith('\\')),
  ]);
}

/** A diff's line in its colour. A no-break space would look like the space that it replaces. */
export function paintLine(line: string, paint: Paint): string {
  return paint(
    line.startsWith('+') ? 'green' : line.startsWith('-') ? 'red' : 'dim',
    line.replaceAll('\u00A0', '\\u00A0'),
  );
}
