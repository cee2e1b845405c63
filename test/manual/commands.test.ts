import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Command } from 'commander';
import { expect, test } from 'vitest';
import { program } from '../../cli/program.ts';

/** The commands whose flags are on a page of their own, to which docs/cli.md links. */
const OWN_PAGES: Record<string, string> = {
  plan: 'plan.md',
  replay: 'replay.md',
  manifests: 'install.md',
};

const read = (page: string): string =>
  readFileSync(join(import.meta.dirname, '../../docs', page), 'utf8');

function leaves(parent: Command, prefix = ''): [name: string, command: Command][] {
  return parent.commands.flatMap((command): [string, Command][] => {
    const name = prefix + command.name();
    return command.commands.length > 0 ? leaves(command, `${name} `) : [[name, command]];
  });
}

test.each(leaves(program()))('the manual has `%s`, with each of its flags', (name, command) => {
  const overview = read('cli.md');
  expect(overview).toMatch(new RegExp(`(\`|neutron |## )${name}\\b`));
  const page = read(OWN_PAGES[name] ?? 'cli.md');
  const isNamed = (flag?: string): boolean => new RegExp(`[\` ]${flag}(?![\\w-])`).test(page);
  const missing = command.options.filter(({ short, long }) => !isNamed(long) && !isNamed(short));
  expect(missing.map(({ flags }) => flags)).toEqual([]);
});
