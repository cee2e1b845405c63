import { existsSync, globSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { anchorsOf, localLinksOf } from './links.ts';

const ROOT = join(import.meta.dirname, '../..');
const SOURCES = '{cli,examples,functions,knative,scripts,shared,test,triggers}';

const find = (...patterns: string[]): string[] => globSync(patterns, { cwd: ROOT });
const read = (path: string): string => readFileSync(join(ROOT, path), 'utf8');

/** Whether a path from the project's root, perhaps with an anchor, leads anywhere. */
function exists(target: string): boolean {
  const [path = '', anchor] = target.split('#');
  return existsSync(join(ROOT, path)) && (!anchor || anchorsOf(read(path)).includes(anchor));
}

function targetsOf(page: string): string[] {
  return localLinksOf(read(page)).map((link) =>
    link.startsWith('#') ? page + link : join(dirname(page), link),
  );
}

test('links and anchors are read as GitHub reads them', () => {
  const page = '# Under `spec.suspend`\n```sh\n# no [a](b)\n```\n## Limits\n## Limits\n';
  expect(anchorsOf(page)).toEqual(['under-specsuspend', 'limits', 'limits-1']);
  expect(localLinksOf(`${page}[\`a\`](b.md#c) \`[d](e)\` [f](https://g.test)`)).toEqual(['b.md#c']);
  expect(['README.md#limits', 'README.md#none', 'none.md'].filter(exists)).toHaveLength(1);
});

test.each(find('*.md', 'docs/*.md', `${SOURCES}/**/*.md`))('%s has no broken link', (page) => {
  expect(targetsOf(page).filter((target) => !exists(target))).toEqual([]);
});

test('each page that an alert, a message or a comment names exists, with its anchor', () => {
  const files = find('Makefile', `${SOURCES}/**/*.{ts,yaml,txt}`);
  const mentions = files
    .filter((file) => !file.startsWith('test/released/'))
    .flatMap((file) =>
      [...read(file).matchAll(/(?<![\w-]\/)\bdocs\/[\w-]+\.md(#[\w-]+)?/g)].map(([target]) => ({
        file,
        target,
      })),
    );
  expect(mentions.length).toBeGreaterThan(30);
  expect(mentions.filter(({ target }) => !exists(target))).toEqual([]);
});

test('the README lists every page of the manual', () => {
  const listed = targetsOf('README.md');
  expect(find('docs/*.md').filter((page) => !listed.includes(page))).toEqual([]);
});
