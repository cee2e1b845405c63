import { type ChildProcessWithoutNullStreams, spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { buildBundles } from '../../scripts/build/bundles.ts';
import { waitFor } from '../cluster/wait.ts';

// Built anew for each file of tests, since dist/ may be stale. A bundle starts in a fraction of the
// time that the sources take, and is what users run.
const folder = join(import.meta.dirname, '../../node_modules/.cache/plugin');
await buildBundles(['kubectl-neutron'], folder);
const MAIN = join(folder, 'kubectl-neutron.cjs');

/**
 * How a command is started. Its environment has nothing but these variables, so it finds no cluster
 * of the user's.
 */
export interface CliOptions {
  env?: NodeJS.ProcessEnv;
  /**
   * Runs it on a pseudo-terminal of util-linux's `script`. Everything it prints is then in
   * `stdout`.
   */
  terminal?: boolean;
}

/** The kubectl plugin as a child process. */
export class CliProcess {
  stdout = '';
  stderr = '';
  readonly child: ChildProcessWithoutNullStreams;
  readonly #closed: Promise<unknown>;

  constructor(args: string[], { env, terminal }: CliOptions = {}) {
    const line = [process.execPath, MAIN, ...args].map((word) => `'${word}'`).join(' ');
    const home = { HOME: '/nonexistent', XDG_CACHE_HOME: join(folder, 'cache') };
    const options = { env: { PATH: process.env.PATH, TERM: 'xterm', ...home, ...env } };
    this.child = terminal
      ? spawn('script', ['--quiet', '--return', '--command', `exec ${line}`, '/dev/null'], options)
      : spawn(process.execPath, [MAIN, ...args], options);
    this.child.stdout.setEncoding('utf8').on('data', (text: string) => (this.stdout += text));
    this.child.stderr.setEncoding('utf8').on('data', (text: string) => (this.stderr += text));
    this.#closed = once(this.child, 'close');
  }

  /** Waits until either stream has shown this. */
  async shows(text: string): Promise<void> {
    await waitFor(`"${text}"`, () => {
      if ((this.stdout + this.stderr).includes(text)) {
        return true;
      }
      throw new Error(this.stdout + this.stderr);
    });
  }

  /** Waits for its end. `CLI_LOG=1` prints what it printed. */
  async ended(): Promise<{ code: number | null; stdout: string; stderr: string }> {
    await this.#closed;
    if (process.env.CLI_LOG) {
      process.stdout.write(
        `$ ${this.child.spawnargs.slice(2).join(' ')}\n${this.stderr}${this.stdout}\n`,
      );
    }
    return { code: this.child.exitCode, stdout: this.stdout, stderr: this.stderr };
  }
}
