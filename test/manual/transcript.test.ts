import { expect, test } from 'vitest';
import { exchangesOf, isAsShown } from './transcript.ts';

test('only console blocks hold commands', () => {
  const page = '```sh\nmake dev\n```\n\n```console\n$ cp a b\n$ cat b\none\ntwo\n```\n';
  expect(exchangesOf(page)).toEqual([
    { command: 'cp a b', shown: '' },
    { command: 'cat b', shown: 'one\ntwo\n' },
  ]);
});

test.each([
  ['ages, suffixes and columns may differ', 'job-0a1b2c3d   2m5s', 'job-ffffffff 4s', true],
  ['an ellipsis stands for lines', 'a\nb\nc\nd', 'a\n…\nd', true],
  ['or for a part of one', 'a b c', 'a … c', true],
  ['but not for the end of that line', 'a b\nc', 'a … c', false],
  ['a further line does not pass', 'a\nerror: b', 'a', false],
  ['nor does output where none is shown', 'error', '', false],
  ['nor another order', 'b\na', '…\na\n…\nb\n…', false],
  ['nor another release', 'Release 2026x1', 'Release 2026.1', false],
])('%s', (_, output, shown, passes) => {
  expect(isAsShown(output, shown)).toBe(passes);
});
