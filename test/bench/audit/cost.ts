import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { text } from 'node:stream/consumers';

/** What a program printed, and the CPU that it took with its children. */
export interface Cost {
  exitCode: number | null;
  stdout: string;
  stderr: string;
  cpuSeconds: number;
}

// The last line of `times` has the user and system time of the shell's children, as `1m2.5s`.
const TIMED = '"$@"; code=$?; times >&2; exit $code';

/** Runs a program to its end, with no other environment than `env`. */
export async function costOf(command: string[], env: NodeJS.ProcessEnv = {}): Promise<Cost> {
  const child = spawn('/bin/sh', ['-c', TIMED, 'sh', ...command], {
    env,
    stdio: ['ignore', 'pipe', 'pipe'],
  });
  const [stdout, stderr] = await Promise.all([
    text(child.stdout),
    text(child.stderr),
    once(child, 'close'),
  ]);
  const times = stderr.trimEnd().split('\n').at(-1) ?? '';
  const cpuSeconds = [...times.matchAll(/(\d+)m([\d.]+)s/g)]
    .map(([, minutes, seconds]) => Number(minutes) * 60 + Number(seconds))
    .reduce((sum, seconds) => sum + seconds);
  return { exitCode: child.exitCode, stdout, stderr, cpuSeconds };
}
