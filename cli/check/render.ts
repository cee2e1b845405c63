import { renderSuggestion } from '../suggest.ts';
import { counted, type Screen, sections } from '../terminal/layout.ts';
import { clean, type Style } from '../terminal/text.ts';
import { type Finding, type Section, verdictOf } from './finding.ts';

const marks: Record<Finding['result'], [Style, string]> = {
  passed: ['green', '✓'],
  warning: ['yellow', '!'],
  failed: ['red', '✗'],
  absent: ['dim', '-'],
  unknown: ['yellow', '?'],
};

/** Each section with a line for each finding, and then the verdict. */
export function renderSections(all: Section[], screen: Screen): string[] {
  const blocks = all.map(({ name, findings }) => [
    screen.paint('bold', name),
    ...findings.flatMap((finding, index) => renderFinding(finding, findings[index + 1], screen)),
  ]);
  return sections(...blocks, [lastLine(all)]);
}

/** Advice that several findings in a row share follows the last of them. */
function renderFinding(
  { name, result, message, advice }: Finding,
  next: Finding | undefined,
  screen: Screen,
): string[] {
  const line = `  ${screen.paint(...marks[result])} ${clean(`${name}: ${message}`)}`;
  const isRepeated = JSON.stringify(advice) === JSON.stringify(next?.advice);
  return advice && !isRepeated ? [line, ...renderSuggestion(advice, screen, 6)] : [line];
}

function lastLine(all: Section[]): string {
  const count = (wanted: Finding['result']): number =>
    all.flatMap(({ findings }) => findings).filter(({ result }) => result === wanted).length;
  const warnings = count('warning') > 0 ? `, with ${counted(count('warning'), 'warning')}` : '';
  const lines = {
    passed: `All checks passed${warnings}.`,
    failed: `${counted(count('failed'), 'check')} failed.`,
    incomplete: `No check failed, but ${count('unknown')} could not be made with your rights.`,
  };
  return lines[verdictOf(all)];
}
