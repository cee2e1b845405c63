// The operator runs under the accounts that it ships with. A 403 means a gap in a function's
// definition.ts.
import { namespacesOf } from '../../knative/source/index.ts';
import {
  type Component,
  components,
  defaultInstallation,
  type Installation,
  type Manifest,
  nameOf,
} from '../../knative/source/installation.ts';
import { accountOf, targetAccount } from '../../knative/source/roles.ts';
import type { Cluster } from '../cluster/index.ts';

/** A process of the operator. */
export type Actor = Component;

/**
 * The default installation, but for the probe: outside a pod, a function reaches no Service
 * directly.
 */
export const installation: Installation = {
  ...defaultInstallation,
  settings: { HEALTH_PROBE: 'proxy' },
};

/** One by one, because kubectl would take longer for its discovery than for these. */
export async function applyAll({ kube }: Cluster, manifests: Manifest[]): Promise<void> {
  for (const manifest of manifests) {
    const { apiVersion, kind, metadata } = manifest;
    const type = {
      apiVersion,
      kind,
      plural: `${kind.toLowerCase()}s`,
      clusterScoped: !metadata.namespace,
    };
    await kube.apply({ kind: type, namespace: metadata.namespace, name: metadata.name }, manifest);
  }
}

/**
 * Makes the accounts that the operator runs under. Call it once on each cluster that an operator is
 * started on.
 */
export async function installAccounts(cluster: Cluster): Promise<void> {
  const accounts = components.flatMap((component) => accountOf(component, installation));
  await applyAll(cluster, [
    ...namespacesOf(installation),
    ...accounts,
    ...targetAccount(installation),
  ]);
}

/**
 * Functions may read registrations in `c5c3-clusters` only. A test with another `clustersNamespace`
 * calls this.
 */
export async function allowRegistrationsIn(cluster: Cluster, namespace: string): Promise<void> {
  const moved = { ...installation, settings: { CLUSTERS_NAMESPACE: namespace } };
  const roles = components.flatMap((component) => accountOf(component, moved));
  await applyAll(
    cluster,
    roles.filter(({ metadata }) => metadata.namespace === namespace),
  );
}

/**
 * Every site connects every actor, and a token for each would take longer than the rest of its
 * start.
 */
const kubeconfigs = new Map<string, Promise<string>>();

/**
 * The path of an actor's kubeconfig, or of that for a registration Secret (`target`). `server` may
 * name a proxy.
 */
export function kubeconfigOf(
  cluster: Cluster,
  actor: Actor | 'target',
  server?: string,
): Promise<string> {
  const key = [cluster.handle.folder, actor, server].join();
  const path =
    kubeconfigs.get(key) ?? cluster.kubeconfigFor(installation.namespace, nameOf(actor), server);
  kubeconfigs.set(key, path);
  return path;
}
