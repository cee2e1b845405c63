import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { styleText } from 'node:util';
import * as z from 'zod';
import { watch } from '#shared/kube/watch.ts';
import { type Cluster, waitFor } from '../cluster/index.ts';
import { DIST } from './processes.ts';
import { NAMESPACE } from './stage.ts';

const event = z.object({ type: z.string(), reason: z.string(), message: z.string() });

async function runPlugin(
  exitCode: number,
  args: string[],
  options: { cwd?: string; env: NodeJS.ProcessEnv },
  file?: string,
): Promise<void> {
  const child = spawn(process.execPath, [join(DIST, 'kubectl-neutron.cjs'), ...args], {
    ...options,
    stdio: ['ignore', 'pipe', 'pipe'],
    timeout: 90_000,
  });
  for (const input of file ? [child.stderr] : [child.stdout, child.stderr]) {
    createInterface({ input }).on('line', (line) => console.log(`  ${line}`));
  }
  await Promise.all([once(child, 'close'), file && writeFile(file, child.stdout)]);
  if (child.exitCode !== exitCode) {
    throw new Error(`it ended with ${child.exitCode ?? child.signalCode}, not ${exitCode}`);
  }
}

/**
 * Runs the demo's commands where the viewer can see them, and shows the Neutron's Kubernetes events
 * as they come.
 */
export class Narrator implements AsyncDisposable {
  /** The reasons of the events so far. */
  readonly reasons: string[] = [];
  readonly #cluster: Cluster;
  readonly #stop = new AbortController();
  readonly #watching: Promise<void>;

  constructor(cluster: Cluster) {
    this.#cluster = cluster;
    const selection = {
      kind: 'Event',
      namespace: NAMESPACE,
      fieldSelector: 'involvedObject.kind=Neutron',
    } as const;
    const show = (object: unknown): void => {
      const { type, reason, message } = event.parse(object);
      this.reasons.push(reason);
      console.log(
        `  ${styleText(type === 'Normal' ? 'green' : 'yellow', `event ${type} ${reason}`)}  ${message}`,
      );
    };
    this.#watching = watch(
      cluster.kube,
      selection,
      { changed: (_, object) => show(object) },
      { signal: this.#stop.signal },
    );
  }

  heading(text: string): void {
    console.log(`\n${styleText('bold', text)}`);
  }

  async kubectl(...args: string[]): Promise<void> {
    this.#echo(args);
    const output = await this.#cluster.kubectl('--namespace', NAMESPACE, ...args);
    console.log(output.trimEnd().replaceAll(/^/gm, '  '));
  }

  /** Runs `kubectl neutron`, which has to end with this exit code. */
  async plugin(exitCode: number, ...args: string[]): Promise<void> {
    this.#echo(['neutron', ...args]);
    const env = { ...process.env, KUBECONFIG: this.#cluster.kubeconfig };
    await runPlugin(exitCode, [...args, '-n', NAMESPACE], { env });
  }

  /** The same in a folder, and with no cluster. The output goes into `file` there, if given. */
  async pluginIn(folder: string, exitCode: number, args: string[], file?: string): Promise<void> {
    this.#echo(['neutron', ...args], file ? ` > ${file}` : '');
    await runPlugin(exitCode, args, { cwd: folder, env: {} }, file && join(folder, file));
  }

  /** Waits until an event with this reason has been shown. */
  async event(reason: string): Promise<void> {
    await waitFor(`the event ${reason}`, () => this.reasons.includes(reason));
  }

  async [Symbol.asyncDispose](): Promise<void> {
    this.#stop.abort();
    await this.#watching;
  }

  #echo(args: string[], ending = ''): void {
    const words = args.map((word) => (/^[\w./=-]+$/.test(word) ? word : `'${word}'`));
    console.log(styleText('cyan', `  $ kubectl ${words.join(' ')}${ending}`));
  }
}
