import { readFileSync } from 'node:fs';
import { labelKeys } from '#shared/api/names.ts';
import { functionNames } from '../../functions/index.ts';
import { startBridge } from '../../triggers/bridge.ts';
import {
  type OwnedCluster,
  type SimulatedNode,
  type StandIns,
  startCluster,
  startNode,
  startStandIns,
  waitFor,
} from '../cluster/index.ts';
import { installAccounts, kubeconfigOf } from '../harness/accounts.ts';
import type { Courier } from './courier.ts';
import { type History, record } from './history.ts';
import { HostedBridge } from './hosted-bridge.ts';
import { type Kubeconfigs, type Product, startProduct } from './instance.ts';
import { type Exchange, FaultProxy, TARGET_PATH } from './proxy.ts';

/** The name under which the target cluster is registered. */
export const TARGET = 'edge';
const CLUSTERS_NAMESPACE = 'c5c3-clusters';

/**
 * One cluster, proxy, bridge and node for all schedules. Each runs in a namespace, with a courier
 * and a history.
 */
export class Rig {
  readonly cluster: OwnedCluster;
  readonly node: SimulatedNode;
  readonly standIns: StandIns;
  readonly proxy: FaultProxy;
  readonly couriers = new Map<string, Courier>();
  readonly histories = new Map<string, History>();
  readonly kubeconfigs: Kubeconfigs = new Map();
  /** Whether the histories' watches are open. */
  readonly recording: () => boolean;
  /** A namespace whose schedule is over keeps its objects, and its deliveries go nowhere. */
  readonly bridge = new HostedBridge({
    kubeconfig: () => this.#bridgeKubeconfig,
    options: { clustersNamespace: CLUSTERS_NAMESPACE },
    startBridge,
    courierOf: (namespace) =>
      this.#servedApart.has(namespace) ? undefined : this.couriers.get(namespace),
  });
  /** The namespaces that have a bridge of their own. */
  readonly #servedApart = new Set<string>();
  readonly #stopping = new AbortController();
  #product: Product | undefined;
  #bridgeKubeconfig = '';

  constructor(cluster: OwnedCluster, node: SimulatedNode) {
    const courierOf = ({ call }: Exchange): Courier | undefined =>
      this.couriers.get(call.replace(/\/.*/, ''));
    this.cluster = cluster;
    this.node = node;
    this.standIns = startStandIns(cluster);
    this.recording = record(cluster.kube, this.histories, this.#stopping.signal);
    this.proxy = new FaultProxy(cluster.handle, {
      fateOf: async (exchange) => (await courierOf(exchange)?.fateOf(exchange)) ?? 'cut',
      replyLost: (exchange) => courierOf(exchange)?.replyLost(exchange),
    });
  }

  static async start(): Promise<Rig> {
    const cluster = await startCluster({ product: true });
    const rig = new Rig(cluster, await startNode(cluster));
    await rig.#connect().catch(async (error: unknown) => {
      await rig.stop();
      throw error;
    });
    return rig;
  }

  /** The product as it is. */
  get product(): Product {
    return (this.#product ??= startProduct(this.kubeconfigs));
  }

  /** A bridge that takes one namespace over from the rig's. It has yet to be started. */
  bridgeFor(namespace: string, product: Product, placed: boolean): HostedBridge {
    this.#servedApart.add(namespace);
    return new HostedBridge({
      kubeconfig: () => this.#bridgeKubeconfig,
      // The watches of a target cluster cover all namespaces, which costs time.
      options: placed
        ? { namespaces: [namespace], clustersNamespace: CLUSTERS_NAMESPACE }
        : { namespaces: [namespace] },
      startBridge: product.startBridge,
      courierOf: () => this.couriers.get(namespace),
    });
  }

  async stop(): Promise<void> {
    try {
      this.#stopping.abort();
      await this.bridge.close();
      this.#product?.close();
      this.proxy.stop();
      await Promise.all([this.node.stop(), this.standIns.stop()]);
    } finally {
      await this.cluster.stop();
    }
  }

  async #connect(): Promise<void> {
    const { cluster } = this;
    const url = await this.proxy.start();
    await installAccounts(cluster);
    for (const name of [...functionNames, 'target'] as const) {
      const proxied = await kubeconfigOf(
        cluster,
        name,
        name === 'target' ? url + TARGET_PATH : url,
      );
      this.kubeconfigs.set(name, { proxied, direct: await kubeconfigOf(cluster, name) });
    }
    this.#bridgeKubeconfig = await kubeconfigOf(cluster, 'bridge', url);
    const kubeconfig = readFileSync(this.kubeconfigs.get('target')?.proxied ?? '', 'utf8');
    const metadata = {
      name: TARGET,
      namespace: CLUSTERS_NAMESPACE,
      labels: { [labelKeys.clusterRegistration]: 'true' },
    };
    await cluster.apply({ kind: 'Secret', metadata, stringData: { kubeconfig } });
    await this.bridge.start();
    await waitFor('the watches to open', () => this.recording() && this.bridge.idle);
  }
}
