import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { type FunctionName, functionNames } from '../../functions/index.ts';
import { PREFIX } from '../../triggers/metrics/family.ts';
import { type Cluster, freePort, waitFor } from '../cluster/index.ts';
import { installation, kubeconfigOf } from '../harness/accounts.ts';
import { addressOf, functionUrl, resolver } from './addresses.ts';
import { sum } from './figures.ts';
import { NodeProcess } from './process.ts';

const LOOPBACK = '127.0.0.1';
const CHECKPOINT = {
  kind: 'ConfigMap',
  namespace: installation.namespace,
  name: 'neutron-bridge-checkpoint',
} as const;

/** The program that a function's image runs. */
export const programOf = (dist: string, name: FunctionName): string =>
  join(dist, 'functions', `${name}.cjs`);

/** A function's environment, with its own account. */
export async function functionEnvironment(
  cluster: Cluster,
  name: FunctionName,
): Promise<NodeJS.ProcessEnv> {
  return {
    KUBECONFIG: await kubeconfigOf(cluster, name),
    OPERATOR_NAMESPACE: installation.namespace,
  };
}

/** One replica of the bridge. */
export interface Replica {
  process: NodeProcess;
  metricsUrl: string;
}

/** The production bundles, each in a process of its own and under its own account. */
export class BundledOperator implements AsyncDisposable {
  /** The port on which each function listens, at its own address. */
  readonly functionPort: number;
  readonly #cluster: Cluster;
  readonly #dist: string;
  readonly #functions = new Map<FunctionName, NodeProcess>();
  readonly #replicas = new AsyncDisposableStack();
  #leader: Replica | undefined;

  private constructor(cluster: Cluster, dist: string, functionPort: number) {
    this.#cluster = cluster;
    this.#dist = dist;
    this.functionPort = functionPort;
  }

  /** `settings` are more environment variables of the bridge. */
  static async start(
    cluster: Cluster,
    dist: string,
    settings: NodeJS.ProcessEnv = {},
  ): Promise<BundledOperator> {
    const operator = new BundledOperator(cluster, dist, await freePort());
    // An earlier release has fewer functions.
    const built = functionNames.filter((name) => existsSync(programOf(dist, name)));
    await Promise.all(built.map((name) => operator.#startFunction(name)));
    await operator.restartBridge(settings);
    return operator;
  }

  get bridge(): NodeProcess {
    return this.#leading.process;
  }

  /** The CPU time of the functions and the bridge so far, in milliseconds. */
  get cpu(): number {
    return sum(this.#processes.values().map(({ cpu }) => cpu));
  }

  /**
   * Returns what tells the CPU time of each process from now on, in milliseconds. A bridge that
   * starts meanwhile counts in place of the one before it.
   */
  meterCpu(): () => Map<string, number> {
    const before = new Map(this.#processes.values().map((each) => [each, each.cpu]));
    const spent = (each: NodeProcess): number => each.cpu - (before.get(each) ?? 0);
    return () => new Map(this.#processes.entries().map(([name, each]) => [name, spent(each)]));
  }

  /** The most that any function has had resident, in MB. */
  get functionPeak(): number {
    return Math.max(...this.#functions.values().map(({ memory }) => memory.peak));
  }

  /** Starts a new bridge in place of the one that runs, and waits until it delivers. */
  async restartBridge(settings: NodeJS.ProcessEnv = {}): Promise<void> {
    await this.stopBridge();
    await this.awaitLeader(await this.startReplica(settings));
  }

  /** Ends the leading bridge with SIGTERM. */
  async stopBridge(): Promise<void> {
    await this.#leader?.process[Symbol.asyncDispose]();
    this.#leader = undefined;
  }

  /** Starts one more bridge, which stands by while another holds the Lease. */
  async startReplica(settings: NodeJS.ProcessEnv = {}): Promise<Replica> {
    const metricsPort = await freePort();
    const started = await NodeProcess.start(
      [`--import=${resolver}`, join(this.#dist, 'bridge.cjs')],
      {
        KUBECONFIG: await kubeconfigOf(this.#cluster, 'bridge'),
        FUNCTION_URL: functionUrl(this.functionPort),
        LEASE_NAMESPACE: installation.namespace,
        METRICS_HOST: LOOPBACK,
        METRICS_PORT: String(metricsPort),
        ...settings,
      },
    );
    return {
      process: this.#replicas.use(started),
      metricsUrl: `http://${LOOPBACK}:${metricsPort}/metrics`,
    };
  }

  /** Waits until a replica delivers. From then on it is `bridge`. */
  async awaitLeader(replica: Replica): Promise<void> {
    const delivering = (): boolean =>
      replica.process.lines.some((line) => line.includes('the watches have listed'));
    await waitFor('the bridge to deliver', delivering, { timeout: 600_000 });
    this.#leader = replica;
  }

  /** Stops the bridge and deletes its checkpoint, so that the next one wakes everything. */
  async loseCheckpoint(): Promise<void> {
    await this.stopBridge();
    await this.#cluster.kube.delete(CHECKPOINT);
  }

  /**
   * From the bridge's metrics: how many deliveries have ended, and how many wait or are in flight.
   */
  async deliveries(): Promise<{ ended: number; open: number }> {
    const text = await (await fetch(this.#leading.metricsUrl)).text();
    const total = (series: string): number => {
      const values = [...text.matchAll(new RegExp(`^${PREFIX}${series}\\{.*\\} (.+)$`, 'gm'))];
      if (values.length === 0) {
        throw new Error(`the bridge does not export ${series}: it has lost the Lease`);
      }
      return sum(values.map(([, value]) => Number(value)));
    };
    return {
      ended: total('deliveries_total'),
      open: total('queue_depth') + total('deliveries_in_flight'),
    };
  }

  /** Waits until there has been nothing to deliver for so long. */
  async quiet(ms: number): Promise<void> {
    for (let last = -1; ; await new Promise((resolve) => setTimeout(resolve, ms))) {
      const { ended, open } = await this.deliveries();
      if (open === 0 && ended === last) {
        return;
      }
      last = open === 0 ? ended : -1;
    }
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await this.#replicas.disposeAsync();
    await Promise.all(this.#functions.values().map((each) => each[Symbol.asyncDispose]()));
  }

  get #processes(): Map<string, NodeProcess> {
    const processes = new Map<string, NodeProcess>(this.#functions);
    return this.#leader ? processes.set('bridge', this.#leader.process) : processes;
  }

  get #leading(): Replica {
    if (!this.#leader) {
      throw new Error('the bridge is not running');
    }
    return this.#leader;
  }

  async #startFunction(name: FunctionName): Promise<void> {
    const started = await NodeProcess.start([programOf(this.#dist, name)], {
      ...(await functionEnvironment(this.#cluster, name)),
      HOST: addressOf(name),
      PORT: String(this.functionPort),
    });
    this.#functions.set(name, started);
  }
}
