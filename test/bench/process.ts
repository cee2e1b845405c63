import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync, readFileSync } from 'node:fs';
import { createInterface } from 'node:readline';
import { IMAGE_ENV } from '../harness/image.ts';

// Our end of the child's stdin closes however we die. The child then kills its own process group.
const DIE_WITH_PARENT = 'exec 3<&0; { read -r _ <&3; kill -s KILL 0; } & exec "$@" 3<&- </dev/null';

/**
 * The CPU time of a process's threads so far, in milliseconds. Its `stat` file would give steps of
 * 10 ms.
 */
function cpuOf(pid: number | undefined): number {
  const threads = readdirSync(`/proc/${pid}/task`).map((id) =>
    readFileSync(`/proc/${pid}/task/${id}/schedstat`),
  );
  return threads.reduce((sum, line) => sum + Number.parseInt(line.toString(), 10), 0) / 1e6;
}

/** A Node process that is measured from outside. It has started once it has printed a line. */
export class NodeProcess implements AsyncDisposable {
  /** What it has printed. */
  readonly lines: string[] = [];
  readonly #child: ChildProcess;
  readonly #ended: Promise<unknown>;
  readonly #printed: Promise<unknown>;

  private constructor(command: string[], env: NodeJS.ProcessEnv) {
    // In a session of its own, like the control plane's programs, so that Linux shares the CPU out
    // as among pods.
    const child = spawn('/bin/sh', ['-c', DIE_WITH_PARENT, 'sh', ...command], {
      env,
      detached: true,
      stdio: ['pipe', 'pipe', 'inherit'],
    });
    this.#child = child;
    this.#ended = once(child, 'exit');
    this.#printed = once(
      createInterface(child.stdout).on('line', (line) => this.lines.push(line)),
      'line',
    );
  }

  /** `env` is its whole environment, but for what the Dockerfile sets. */
  static start(args: string[], env: NodeJS.ProcessEnv): Promise<NodeProcess> {
    return NodeProcess.exec([process.execPath, ...args], env);
  }

  /** The same for a command that turns into Node, such as an image's entry point. */
  static async exec(command: string[], env: NodeJS.ProcessEnv): Promise<NodeProcess> {
    const started = new NodeProcess(command, { ...IMAGE_ENV, ...env });
    await Promise.race([started.#printed, started.#ended]);
    if (started.lines.length === 0) {
      throw new Error(`${command.at(-1)} ended as it started`);
    }
    return started;
  }

  /** In milliseconds. */
  get cpu(): number {
    return cpuOf(this.#child.pid);
  }

  /** Resident memory in MB of a million bytes: now, at its highest, and what no file backs now. */
  get memory(): { now: number; peak: number; anonymous: number } {
    const status = readFileSync(`/proc/${this.#child.pid}/status`, 'utf8');
    const field = (name: string): number =>
      (Number(new RegExp(`${name}:\\s+(\\d+)`).exec(status)?.[1]) * 1024) / 1e6;
    return { now: field('VmRSS'), peak: field('VmHWM'), anonymous: field('RssAnon') };
  }

  async [Symbol.asyncDispose](): Promise<void> {
    this.#child.kill('SIGTERM');
    await this.#ended;
  }
}
