import { loadavg } from 'node:os';
import { join } from 'node:path';
import { type AuditEntry, type Cluster, startCluster } from '../cluster/index.ts';
import { installAccounts, installation } from '../harness/accounts.ts';
import { sum } from './figures.ts';
import { NodeProcess } from './process.ts';

/** Starts a cluster with our CRDs, policies and accounts, which ends with the stack. */
export async function freshCluster(stack: AsyncDisposableStack): Promise<Cluster> {
  const cluster = stack.adopt(await startCluster({ product: true, audit: true }), (each) =>
    each.stop(),
  );
  await installAccounts(cluster);
  return cluster;
}

/** Plays the node and the neighbours' operators in every namespace. */
export function simulate({ handle }: Cluster): Promise<NodeProcess> {
  return NodeProcess.start([join(import.meta.dirname, 'simulation.ts')], {
    CLUSTER: JSON.stringify(handle),
  });
}

/** Whether a request came from the bridge or a function. */
export const isOurs = ({ user }: AuditEntry): boolean =>
  user.startsWith(`system:serviceaccount:${installation.namespace}:`);

/** The requests of the bridge and the functions since a moment. */
export function ourRequestsSince(cluster: Cluster, began: Date): Promise<AuditEntry[]> {
  return cluster.audit((entry) => isOurs(entry) && new Date(entry.time) >= began);
}

export const isWrite = ({ verb }: AuditEntry): boolean => !['get', 'list', 'watch'].includes(verb);

/** Does the work for each item, some at a time. */
export async function forEach<Item>(
  items: Item[],
  work: (item: Item) => Promise<unknown>,
  width = 8,
): Promise<void> {
  const queue = items.values();
  const worker = async (): Promise<void> => {
    for (const item of queue) {
      await work(item);
    }
  };
  await Promise.all(Array.from({ length: width }, worker));
}

/** The numbers from 0 up to the count. */
export const upTo = (count: number): number[] => Array.from({ length: count }, (_, index) => index);

/** Samples the machine's load average until it is disposed of. */
export function meterLoad(): Disposable & { mean(): number } {
  const loads = loadavg().slice(0, 1);
  const sampling = setInterval(() => loads.push(...loadavg().slice(0, 1)), 5000);
  return { mean: () => sum(loads) / loads.length, [Symbol.dispose]: () => clearInterval(sampling) };
}

/** Tells the person who waits what is going on. The figures alone go to standard output. */
export function progress(text: string): void {
  console.error(`${new Date().toISOString().slice(11, 19)} ${text}`);
}
