// Runs Helm on our chart, with nothing of the user's own set-up.
import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { findProgram } from '../cluster/programs.ts';

/** The chart's folder. */
export const CHART = join(import.meta.dirname, '../../knative/chart');

/** What Helm runs with. */
export interface HelmOptions {
  /** A folder for Helm's caches. */
  home: string;
  /** Unset reaches no cluster. */
  kubeconfig?: string;
  values?: object;
}

/** Runs Helm and returns its output. `HELM` names another one than that of `make`. */
export async function helm(
  args: string[],
  { home, kubeconfig, values }: HelmOptions,
): Promise<string> {
  const env = { HOME: home, KUBECONFIG: kubeconfig ?? join(home, 'no-kubeconfig') };
  const running = promisify(execFile)(
    process.env.HELM ?? findProgram('helm'),
    values ? [...args, '--values=-'] : args,
    { env, maxBuffer: 1 << 24 },
  );
  // Helm may end without reading its input.
  running.child.stdin?.on('error', () => {}).end(JSON.stringify(values ?? {}));
  return (await running).stdout;
}
