import { setTimeout as sleep } from 'node:timers/promises';
import { isReady, valueAt } from '#shared/kube/object.ts';
import { type Cluster, type Manifest, neighbours, waitFor } from '../cluster/index.ts';
import { neutronManifest } from '../harness/manifest.ts';
import { Follower } from './follower.ts';
import { BundledOperator } from './operator.ts';
import { forEach, freshCluster, progress, simulate, upTo } from './stage.ts';

/** Clouds have one Neutron in a namespace, or a few. */
export const PER_NAMESPACE = 10;
/** Its Neutrons warm the operator up, and are the ones that get edited. */
const EDITED = 'edited';
const PATIENCE_MS_EACH = 60_000;
const EDITS_AT_REST = 7;
/** Longer than the 10 s after which a failed probe is repeated. */
export const SETTLED_MS = 12_000;

/** An edit of the replicas. The times are those of `performance.now()`. */
export interface Edit {
  /** The Neutron's `namespace/name`. */
  resource: string;
  sent: number;
  /** When the Deployment had the new number. */
  followed: Promise<number>;
}

const neutron = (namespace: string, index: number): Manifest =>
  neutronManifest(namespace, `neutron-${index}`, { database: { database: `neutron_${index}` } });

/** A cluster of its own, with a warm operator, to be filled with Neutrons. */
export class Fleet {
  readonly cluster: Cluster;
  readonly operator: BundledOperator;
  readonly namespaces: string[] = [];
  readonly #deployments: Follower;
  #edits = 0;

  private constructor(cluster: Cluster, operator: BundledOperator, deployments: Follower) {
    this.cluster = cluster;
    this.operator = operator;
    this.#deployments = deployments;
  }

  /** All of it ends with the stack. */
  static async start(stack: AsyncDisposableStack, dist: string): Promise<Fleet> {
    return Fleet.startOn(await freshCluster(stack), stack, dist);
  }

  /** The same on a cluster that has the CRDs, policies and accounts for these bundles. */
  static async startOn(
    cluster: Cluster,
    stack: AsyncDisposableStack,
    dist: string,
  ): Promise<Fleet> {
    stack.use(await simulate(cluster));
    const operator = stack.use(await BundledOperator.start(cluster, dist));
    const deployments = stack.use(
      await Follower.start(cluster.kube, { kind: 'Deployment', namespace: EDITED }),
    );
    const fleet = new Fleet(cluster, operator, deployments);
    await fleet.#furnish(EDITED);
    await fleet.install(upTo(PER_NAMESPACE).map((index) => neutron(EDITED, index)));
    await operator.quiet(1000);
    return fleet;
  }

  /** Makes the namespaces and neighbours of so many Neutrons, and returns their manifests. */
  async prepare(size: number): Promise<Manifest[]> {
    this.namespaces.push(...upTo(Math.ceil(size / PER_NAMESPACE)).map((index) => `cloud-${index}`));
    await forEach(this.namespaces, (namespace) => this.#furnish(namespace));
    const all = this.namespaces.flatMap((namespace) =>
      upTo(PER_NAMESPACE).map((index) => neutron(namespace, index)),
    );
    return all.slice(0, size);
  }

  /** Creates Neutrons as fast as the API server takes them, and waits until each has been Ready. */
  async install(manifests: Manifest[]): Promise<void> {
    const waiting = new Set(
      manifests.map(({ metadata }) => `${metadata.namespace}/${metadata.name}`),
    );
    await using neutrons = await Follower.start(this.cluster.kube, { kind: 'Neutron' });
    const ready = neutrons.next(
      'all Neutrons to be Ready',
      (each) =>
        isReady(each) &&
        waiting.delete(`${each.metadata.namespace}/${each.metadata.name}`) &&
        !waiting.size,
      PATIENCE_MS_EACH * manifests.length,
    );
    using _telling = setInterval(
      () => progress(`${waiting.size} of ${manifests.length} are not Ready yet`),
      60_000,
    );
    await Promise.all([forEach(manifests, (manifest) => this.cluster.apply(manifest)), ready]);
  }

  /** Milliseconds from sending a new number of replicas until the Deployment has it. */
  async edit(): Promise<number> {
    const { sent, followed } = await this.sendEdit();
    return (await followed) - sent;
  }

  /** The times of some edits, each made while the operator has nothing to do. */
  async editsAtRest(): Promise<number[]> {
    const samples: number[] = [];
    while (samples.length < EDITS_AT_REST) {
      await this.operator.quiet(500);
      samples.push(await this.edit());
    }
    return samples;
  }

  /** Stores a new number of replicas, in a Neutron that is among the last in a list of all. */
  async sendEdit(): Promise<Edit> {
    const turn = this.#edits++;
    const name = `neutron-${turn % PER_NAMESPACE}`;
    const replicas = 2 - (Math.floor(turn / PER_NAMESPACE) % 2);
    const scaled = this.#deployments.next(
      `Deployment ${name} to be scaled`,
      ({ metadata, spec }) => metadata.name === name && valueAt(spec, 'replicas') === replicas,
    );
    const sent = performance.now();
    await this.cluster.kube.patch(
      { kind: 'Neutron', namespace: EDITED, name },
      { spec: { deployment: { replicas } } },
    );
    return { resource: `${EDITED}/${name}`, sent, followed: scaled };
  }

  /**
   * Times an edit every few seconds. One that the work does not outlast is left out, unless it is
   * the only one.
   */
  async editDuring(work: Promise<unknown>, pauseMs: number): Promise<number[]> {
    const state = { working: true };
    const ended = work.finally(() => (state.working = false));
    const samples: number[] = [];
    do {
      const ms = await this.edit();
      if (state.working || samples.length === 0) {
        samples.push(ms);
      }
      await Promise.race([sleep(pauseMs), ended]);
    } while (state.working);
    return samples;
  }

  async #furnish(namespace: string): Promise<void> {
    await this.cluster.createNamespace(namespace);
    const central = (await this.cluster.apply(...neighbours(namespace))).find(
      ({ kind }) => kind === 'OVNCentral',
    );
    const address = { kind: 'OVNCentral', namespace, name: central?.metadata.name ?? '' } as const;
    await waitFor('the OVN addresses', async () => (await this.cluster.kube.get(address))?.status);
  }
}
