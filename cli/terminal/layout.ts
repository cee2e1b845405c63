import { stripVTControlCharacters } from 'node:util';
import { clean, type Paint, paintFor } from './text.ts';

/** What rendering needs to know of where its lines go. */
export interface Screen {
  paint: Paint;
  /** Prose is wrapped to this. Infinite in a pipe, so that grep finds whole sentences. */
  width: number;
  now: Date;
}

/** The screen behind a stream. */
export function screenOf(stream: NodeJS.WriteStream): Screen {
  const width = stream.isTTY && stream.columns ? Math.min(Math.max(stream.columns, 40), 120) : Infinity;
  return { paint: paintFor(stream), width, now: new Date() };
}

/** Indented rows with aligned columns, less those that are empty throughout. Cells must be clean or painted. */
export function table(rows: readonly (readonly string[])[]): string[] {
  const widthOf = (cell: string): number => stripVTControlCharacters(cell).length;
  const widths: number[] = [];
  for (const row of rows) row.forEach((cell, at) => (widths[at] = Math.max(widths[at] ?? 0, widthOf(cell))));
  const padded = (cell: string, at: number): string =>
    widths[at] ? `  ${cell}${' '.repeat(widths[at] - widthOf(cell))}` : '';
  return rows.map((row) => row.map(padded).join('').trimEnd());
}

/** Untrusted text as indented lines that fit the screen. */
export function paragraph(text: string, { width }: Screen, indent = 0): string[] {
  const lines: string[] = [];
  for (const word of clean(text).split(' ')) {
    const last = lines.at(-1);
    if (last === undefined || last.length + 1 + word.length > width) lines.push(' '.repeat(indent) + word);
    else lines[lines.length - 1] = `${last} ${word}`;
  }
  return lines;
}

/** The blocks that have lines, with a blank line between them. */
export function sections(...blocks: string[][]): string[] {
  return blocks.filter((block) => block.length > 0).flatMap((block, at) => (at === 0 ? block : ['', ...block]));
}

/** The time since a timestamp, in one unit. */
export function age(time: string, now: Date): string {
  const seconds = Math.max(0, Math.floor((now.getTime() - Date.parse(time)) / 1000));
  if (Number.isNaN(seconds)) return '?';
  if (seconds < 120) return `${seconds}s`;
  if (seconds < 2 * 3600) return `${Math.floor(seconds / 60)}m`;
  return seconds < 2 * 86_400 ? `${Math.floor(seconds / 3600)}h` : `${Math.floor(seconds / 86_400)}d`;
}

/** `1 object`, `1,200 objects`. */
export function counted(count: number, noun: string): string {
  return `${count.toLocaleString('en-US')} ${noun}${count === 1 ? '' : 's'}`;
}
