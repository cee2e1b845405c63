// Reads the `console` blocks of a page as commands with their output, and compares real output
// with them.

/** A command of a page, and what the page says that it prints. */
export interface Exchange {
  command: string;
  shown: string;
}

const ELLIPSIS = '…';

/** What differs from run to run. The page gives an example of each. */
const VOLATILE: [pattern: RegExp, placeholder: string][] = [
  [/\d{4}-\d\d-\d\dT[\d:]+Z/g, 'TIME'],
  [/(?<=\s)(\d+[smh])+(?=\s|$)/g, 'DURATION'],
  [/(?<=[a-z]-)[0-9a-f]{8}\b/g, 'SUFFIX'],
  [/\s+/g, ' '],
];

/** The commands of a page, in order. */
export function exchangesOf(page: string): Exchange[] {
  const blocks = [...page.matchAll(/^```console\n(.*?)^```$/gms)];
  return blocks
    .flatMap(([, block = '']) => block.split(/^\$ /m).slice(1))
    .map((text) => {
      const [command = '', ...output] = text.split('\n');
      return { command, shown: output.join('\n') };
    });
}

function steadyLines(text: string): string[] {
  const steady = (line: string): string =>
    VOLATILE.reduce((result, [pattern, name]) => result.replaceAll(pattern, name), line).trim();
  return text.split('\n').map(steady).filter(Boolean);
}

function linePattern(line: string): string {
  if (line === ELLIPSIS) {
    return '(?:.*\n)*';
  }
  const parts = line.split(ELLIPSIS).map((part) => RegExp.escape(part));
  return `${parts.join('.*')}\n`;
}

/** Whether the output is as shown. An ellipsis stands for any text, or alone for any lines. */
export function isAsShown(output: string, shown: string): boolean {
  const pattern = steadyLines(shown).map(linePattern).join('');
  const lines = steadyLines(output).map((line) => `${line}\n`);
  return new RegExp(`^${pattern}$`).test(lines.join(''));
}
