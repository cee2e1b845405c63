// Follows docs/tutorial.md on the cluster of `make dev`, with the commands that the page has.
import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { waitFor } from '../cluster/index.ts';
import { scratchFolder } from '../cluster/programs.ts';
import { type Exchange, exchangesOf, isAsShown } from '../manual/transcript.ts';

const ROOT = join(import.meta.dirname, '../..');

/**
 * A reader is slower than a test, so a command that only looks may be repeated until it is right.
 */
const ONLY_LOOKS = /^kubectl (get|neutron (status|plan|upgrade history)) /;

/** The hourly comparison would add a run of its own if the hour turned during the test. */
const NEVER_COMPARE = `kubectl patch neutron neutron --type merge -p '{"spec":{"ovnDBSync":{"schedule":"0 0 29 2 *"}}}'`;

/** Starts what `make dev` runs, in a folder of its own. Returns what Ctrl-C does. */
async function startDev(folder: string): Promise<() => Promise<unknown>> {
  const dev = spawn(process.execPath, [join(ROOT, 'test/demo/dev.ts')], { cwd: folder });
  onTestFinished(() => void dev.kill('SIGKILL'));
  const exit = once(dev, 'close');
  let output = '';
  for (const stream of [dev.stdout, dev.stderr]) {
    stream.on('data', (chunk: Buffer) => (output += chunk.toString()));
  }
  const hasSettled = (): boolean => output.includes('Ctrl-C') || dev.exitCode !== null;
  await waitFor('make dev to start', hasSettled, { timeout: 420_000 });
  expect(output).toContain('is applied and Ready');
  return () => {
    dev.kill('SIGINT');
    return exit;
  };
}

/** Runs a command line as the reader's second terminal would, and returns all that it prints. */
function type(folder: string, command: string): Promise<string> {
  const script = `exec 2>&1; . .dev/env; ${command}`;
  const options = { cwd: folder, env: { PATH: process.env.PATH, HOME: folder }, timeout: 180_000 };
  return new Promise((resolve) => {
    execFile('/bin/sh', ['-c', script], options, (_, output) => resolve(output));
  });
}

async function follow(folder: string, { command, shown }: Exchange): Promise<void> {
  const check = async (): Promise<true> => {
    const output = await type(folder, command);
    const complaint = `$ ${command}\nprinted:\n${output}\nbut the page shows:\n${shown}`;
    expect(isAsShown(output, shown), complaint).toBe(true);
    return true;
  };
  await (ONLY_LOOKS.test(command) ? waitFor(command, check) : check());
}

test('each command of the tutorial prints what the page shows', { timeout: 900_000 }, async () => {
  const exchanges = exchangesOf(readFileSync(join(ROOT, 'docs/tutorial.md'), 'utf8'));
  expect(exchanges.length).toBeGreaterThan(20);
  const scratch = scratchFolder();
  onTestFinished(() => scratch.remove());
  const folder = scratch.path;
  symlinkSync(join(ROOT, 'examples'), join(folder, 'examples'));
  const pressCtrlC = await startDev(folder);
  expect(await type(folder, NEVER_COMPARE)).toContain('patched');
  expect(await type(folder, 'simulate-failure migration; echo $?')).toMatch(/^Usage: .*\n2\n$/s);

  for (const exchange of exchanges) {
    await follow(folder, exchange);
  }

  expect(await pressCtrlC()).toEqual([0, null]);
  expect(existsSync(join(folder, '.dev'))).toBe(false);
});
