import { digestOf } from '#shared/api/digest.ts';
import { labelKeys } from '#shared/api/names.ts';
import { Kube } from '#shared/kube/client.ts';
import type { KubeObject } from '#shared/kube/object.ts';
import { parseRegistration } from '#shared/kube/registration.ts';
import { changeOf, LOCAL, type Scope } from '../change.ts';
import { ClusterWatches } from './cluster-watches.ts';
import { comparing, type Readers } from './comparing.ts';
import type { KindWatch, WatchContext, WatchPlan } from './kind-watch.ts';

interface Target {
  /** Of the Secret's data, so that an edit of its metadata does not reconnect. */
  digest: string;
  connected?: { kube: Kube; watches: ClusterWatches };
}

/** Keeps the watches of each registered cluster in step with its Secret. */
export class TargetClusters {
  readonly #context: Pick<WatchContext, 'log' | 'streamSeconds'>;
  readonly #namespaces: string[];
  readonly #readers: Readers;
  readonly #targets = new Map<string, Target>();
  readonly #closing = new Set<Promise<void>>();

  /** `namespaces` are those that the bridge serves; none means all. */
  constructor(
    context: Pick<WatchContext, 'log' | 'streamSeconds'>,
    namespaces: string[],
    readers: Readers,
  ) {
    this.#context = context;
    this.#namespaces = namespaces;
    this.#readers = readers;
  }

  get watches(): KindWatch[] {
    return [...this.#targets.values()].flatMap(({ connected }) => connected?.watches.watches ?? []);
  }

  /** The watch of the registration Secrets: the only Secrets whose data the bridge reads. */
  plan(namespace: string): WatchPlan {
    const scope: Scope = { cluster: LOCAL, kind: 'Secret', namespace };
    // In a served namespace, the watch of all Secrets' metadata reports the same changes.
    const notServed = this.#namespaces.length > 0 && !this.#namespaces.includes(namespace);
    let unlisted = new Set<string>();
    const listener: WatchPlan['listener'] = {
      listing: () => (unlisted = new Set(this.#targets.keys())),
      page: (secrets) => {
        for (const secret of secrets) {
          unlisted.delete(secret.metadata.name);
          this.#register(secret);
        }
      },
      listed: () => {
        for (const name of unlisted) {
          this.#deregister(name);
        }
      },
      changed: (type, secret) => {
        if (type === 'DELETED') {
          this.#deregister(secret.metadata.name);
        } else {
          this.#register(secret);
        }
        if (notServed) {
          this.#readers.report(changeOf(scope, type, secret));
        }
      },
    };
    return {
      scope,
      selection: { labelSelector: `${labelKeys.clusterRegistration}=true` },
      optional: notServed,
      listener: notServed ? comparing(scope, this.#readers, listener) : listener,
    };
  }

  async stop(): Promise<void> {
    for (const name of this.#targets.keys()) {
      this.#deregister(name);
    }
    await Promise.all(this.#closing);
  }

  #register(secret: KubeObject): void {
    const cluster = secret.metadata.name;
    const digest = digestOf(secret.data);
    if (this.#targets.get(cluster)?.digest === digest) {
      return;
    }
    this.#deregister(cluster);
    const registration = parseRegistration(secret);
    if ('problem' in registration) {
      this.#context.log.warn(
        { cluster, problem: registration.problem },
        'the Secret registers no cluster',
      );
      this.#targets.set(cluster, { digest });
      return;
    }
    const namespaces = registration.namespaces ?? [];
    const kube = Kube.connect(registration.config, 'neutron-bridge');
    const watches = new ClusterWatches(
      { ...this.#context, kube },
      cluster,
      namespaces,
      this.#readers,
    );
    this.#targets.set(cluster, { digest, connected: { kube, watches } });
    this.#context.log.info({ cluster, namespaces }, 'watching a target cluster');
  }

  #deregister(cluster: string): void {
    const connected = this.#targets.get(cluster)?.connected;
    this.#targets.delete(cluster);
    if (!connected) {
      return;
    }
    const closing = connected.watches.stop().finally(() => {
      connected.kube.close();
      this.#closing.delete(closing);
    });
    this.#closing.add(closing);
  }
}
