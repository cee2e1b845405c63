import type { Kube } from '../../kube/client.ts';
import type { KubeObject } from '../../kube/object.ts';
import type { Read } from '../../protocol/reply.ts';
import type { Cache, Collection, Entry, Found, Located, Lookup } from './cache.ts';
import { ClusterNotRegistered, type TargetClusters } from './clusters.ts';
import type { Place, SpecHandle } from '../plan.ts';
import type { Settings } from '../settings.ts';

/** A dead target cluster must leave the call time to report it. */
const TARGET_TIMEOUT_MS = 10_000;

/**
 * What a function's process holds between calls: connections and settings, and no resource's state.
 */
export interface Connections {
  kube: Kube;
  clusters: TargetClusters;
  settings: Settings;
}

/**
 * One handler's way to the clusters during one call. It keeps track of what the handler depends on.
 */
export class Session {
  readonly settings: Settings;
  /** The management cluster. */
  readonly kube: Kube;
  readonly cache: Cache;
  readonly #clusters: TargetClusters;
  readonly #deadline: AbortSignal;
  readonly #used = new Set<Entry<Found>>();
  /** The spec of this round, as it is stored. */
  #spec: unknown;

  constructor({ kube, clusters, settings }: Connections, cache: Cache, deadline: AbortSignal) {
    this.settings = settings;
    this.kube = kube.until(deadline);
    this.cache = cache;
    this.#clusters = clusters;
    this.#deadline = deadline;
  }

  /** The client for a place. */
  async client({ cluster, namespace }: Place): Promise<Kube> {
    if (cluster === undefined) {
      return this.kube;
    }
    const { clustersNamespace } = this.settings;
    if (!clustersNamespace) {
      throw new ClusterNotRegistered(cluster, 'target clusters are turned off');
    }
    const { object } = await this.lookup({
      kind: 'Secret',
      namespace: clustersNamespace,
      name: cluster,
    });
    if (!object) {
      throw new ClusterNotRegistered(cluster, `there is no Secret ${clustersNamespace}/${cluster}`);
    }
    return this.#clusters.connect(object, namespace).until(this.#deadline, TARGET_TIMEOUT_MS);
  }

  async lookup(at: Located, metadataOnly = false): Promise<Lookup> {
    const entry = this.cache.lookup(await this.client(at), at, metadataOnly);
    this.#used.add(entry);
    return entry.value;
  }

  /** The objects with these labels; none if the kind is not served. */
  async list(
    at: Collection,
    labels: Record<string, string>,
    metadataOnly = false,
  ): Promise<KubeObject[]> {
    const entry = this.cache.list(await this.client(at), at, labels, metadataOnly);
    this.#used.add(entry);
    const items = await entry.value;
    return [...items.values()];
  }

  /** Takes in a write: the object as it is now, or else the uid of the one that is gone. */
  async wrote(
    at: Located,
    object: KubeObject | undefined,
    formerUid: string | undefined,
  ): Promise<void> {
    this.#used.add(await this.cache.wrote(at, object, formerUid));
  }

  /** Starts a round. Only what it reads will wake the handler. */
  nextRound(spec?: unknown): void {
    this.#used.clear();
    this.#spec = spec;
  }

  /** A credential of the spec that this round decides on. */
  unmasked({ spec: path }: SpecHandle): string {
    const value = path.reduce<unknown>((node, key) => Reflect.get(Object(node), key), this.#spec);
    if (typeof value !== 'string') {
      throw new Error(`The spec has no ${path.join('.')}`);
    }
    return value;
  }

  /** The reads and writes of the last round, with what they gave. */
  get used(): ReadonlySet<Entry<Found>> {
    return this.#used;
  }

  /** What the last round depended on. */
  reads(): Set<Read> {
    return new Set(
      [...this.#used].flatMap(({ read, writes }) => [read, ...(writes?.values() ?? [])]),
    );
  }
}
