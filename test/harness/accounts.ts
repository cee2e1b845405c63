import type { FunctionName } from '#shared/runtime/protocol.ts';
import type { Cluster } from '../cluster/index.ts';

/** A process of the operator. */
export type Actor = FunctionName | 'bridge';

/** Makes the accounts that the operator runs under. Call it once on each cluster that an operator is started on. */
export async function installAccounts(cluster: Cluster): Promise<void> {
  await cluster.createNamespace('neutron-system');
  await cluster.kubectl(
    'create',
    'clusterrolebinding',
    'operator',
    '--clusterrole=cluster-admin',
    '--group=system:serviceaccounts:neutron-system',
  );
}

/** The path of an actor's kubeconfig. `server` may name a proxy. */
export function kubeconfigOf(cluster: Cluster, actor: Actor, server?: string): Promise<string> {
  return cluster.kubeconfigFor('neutron-system', `neutron-${actor}`, server);
}
