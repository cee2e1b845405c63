import { spawnSync } from 'node:child_process';
import { expect, test } from 'vitest';

/** In a process of its own, because the test runner catches uncaught exceptions itself. */
function runScript(body) {
  const script = `import { create } from '${import.meta.dirname}/domain.ts';
    function call(name, work) {
      const domain = create();
      domain.on('error', (error) => console.log(name, error.message));
      domain.run(() => process.nextTick(work));
    }
    const fail = (message) => { throw new Error(message); };
    ${body}`;
  return spawnSync(process.execPath, ['--input-type=module', '-e', script], { encoding: 'utf8' });
}

test('a stray exception or rejection goes to the call that caused it', { timeout: 60_000 }, () => {
  const { status, stdout } = runScript(`
    call('first', () => setTimeout(() => fail('in a timer')));
    call('second', async () => { await null; void Promise.reject(new Error('unhandled')); });`);
  expect([status, stdout.trim().split('\n').toSorted()]).toEqual([
    0,
    ['first in a timer', 'second unhandled'],
  ]);
});

test('an exception outside any call ends the process', { timeout: 60_000 }, () => {
  const { status, stdout, stderr } = runScript(`
    call('first', () => {});
    setTimeout(() => fail('of nobody'));`);
  expect(status).not.toBe(0);
  expect([stdout, stderr]).toEqual(['', expect.stringContaining('Error: of nobody')]);
});
