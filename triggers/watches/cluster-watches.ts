// watches/ finds changes. Each cluster has one watch per kind (this file, kind-watch.ts), and our
// own kinds have theirs on the management cluster (subject-watch.ts). target-clusters.ts follows
// the registrations of the others. memory.ts tells a change that matters from noise.
import { MANAGED_SELECTOR } from '#shared/api/names.ts';
import { type KindName, kinds } from '#shared/kube/kinds.ts';
import type { Scope } from '../change.ts';
import { type ReadRoute, readRoutes } from '../routes.ts';
import { KindWatch, type WatchContext, type WatchPlan } from './kind-watch.ts';
import { comparing, type Readers } from './comparing.ts';
import { Memory } from './memory.ts';

/**
 * The watches of one cluster: every kind that functions read, and the CRDs, to learn of a kind that
 * comes later.
 */
export class ClusterWatches {
  readonly watches: KindWatch[] = [];
  readonly #cluster: string;
  readonly #namespaces: string[];
  readonly #context: WatchContext;
  readonly #stop = new AbortController();
  readonly #crds: KindWatch;

  /** No namespaces means all. */
  constructor(
    context: Omit<WatchContext, 'signal'>,
    cluster: string,
    namespaces: string[],
    readers: Readers,
  ) {
    this.#cluster = cluster;
    this.#namespaces = namespaces;
    this.#context = { ...context, signal: this.#stop.signal };
    this.#crds = this.add({
      scope: { cluster, kind: 'CustomResourceDefinition', namespace: '' },
      selection: { metadataOnly: true },
      optional: true,
      listener: {
        listed: () => this.watches.forEach((each) => each.retry(false)),
        changed: (_, { metadata }) => this.#crdChanged(metadata.name),
      },
    });
    for (const route of readRoutes) {
      for (const scope of this.scopesOf(route.kind)) {
        const beyondNamespaces = namespaces.length > 0 && kinds[route.kind].clusterScoped;
        this.add({ ...readPlan(scope, route, readers), optional: beyondNamespaces });
      }
    }
  }

  /** One scope for each watch that a kind needs. */
  scopesOf(kind: KindName): Scope[] {
    const namespaces =
      kinds[kind].clusterScoped || this.#namespaces.length === 0 ? [''] : this.#namespaces;
    return namespaces.map((namespace) => ({ cluster: this.#cluster, kind, namespace }));
  }

  /** Starts one more watch, which ends with the others. */
  add(plan: WatchPlan): KindWatch {
    const added = new KindWatch(this.#context, {
      ...plan,
      crdsWatched: () => this.#crds.state === 'watching',
    });
    this.watches.push(added);
    return added;
  }

  async stop(): Promise<void> {
    this.#stop.abort();
    for (const each of this.watches) {
      each.interrupt();
    }
    await Promise.all(this.watches.map(({ ended }) => ended));
  }

  #crdChanged(name: string): void {
    for (const each of this.watches) {
      const { plural, apiVersion } = kinds[each.plan.scope.kind];
      if (name === `${plural}.${apiVersion.split('/')[0]}`) {
        each.retry(true);
      }
    }
  }
}

function readPlan(
  scope: Scope,
  { labelled, metadataOnly, interests }: ReadRoute,
  readers: Readers,
): WatchPlan {
  const selection = { labelSelector: labelled ? MANAGED_SELECTOR : undefined, metadataOnly };
  const memory = new Memory(scope, interests);
  const listener = comparing(scope, readers, {
    listing: () => memory.clear(),
    page: interests && ((items) => items.forEach((item) => memory.note('ADDED', item))),
    changed: (type, object) => readers.report(memory.note(type, object)),
  });
  return { scope, selection, listener };
}
