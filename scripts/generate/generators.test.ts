import { existsSync, readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { generators } from './generators.ts';

test.for(generators)('what $name generates is up to date', async (generate) => {
  const files = await generate();
  const stale = files.filter(({ path, content }) => {
    const file = new URL(`../../${path}`, import.meta.url);
    return !existsSync(file) || readFileSync(file, 'utf8') !== content;
  });
  expect(files).not.toEqual([]);
  expect(
    stale.map(({ path }) => path),
    'run: node scripts/generate.ts',
  ).toEqual([]);
});
