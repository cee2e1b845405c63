import { type KindName, kinds } from '#shared/kube/kinds.ts';
import { subjectKinds } from '#shared/protocol/identity.ts';
import { checkpointName } from './checkpoint/config-map.ts';
import { readRoutes } from './routes.ts';

/** What the bridge does with one kind. */
export interface Permission {
  kind: KindName;
  verbs: string[];
  /** Only the object that `ownName` gives. Kubernetes can limit a `create` only for an apply. */
  named?: boolean;
}

const watched: KindName[] = [
  ...subjectKinds,
  ...readRoutes.map(({ kind }) => kind),
  'CustomResourceDefinition',
];
const watching = (kind: KindName): Permission => ({ kind, verbs: ['list', 'watch'] });

/** All that the bridge needs, by where it must be granted. */
export const bridgePermissions: Record<
  'served' | 'cluster' | 'registrations' | 'lease' | 'functions' | 'notices',
  Permission[]
> = {
  /** In each namespace that it serves, or in all. */
  served: watched.filter((kind) => !kinds[kind].clusterScoped).map(watching),
  /**
   * Cluster-wide. A bridge that is limited to namespaces does without, and looks for a late CRD
   * every 30 s.
   */
  cluster: watched.filter((kind) => kinds[kind].clusterScoped).map(watching),
  /** In `CLUSTERS_NAMESPACE`, unless that is served or empty. */
  registrations: [watching('Secret')],
  /** In the operator's namespace, to notice a redeploy and to say why a function does not run. */
  functions: [watching('KnativeService'), watching('Deployment'), { kind: 'Pod', verbs: ['list'] }],
  /** In each namespace that it serves, on the management cluster alone. */
  notices: [{ kind: 'Event', verbs: ['create', 'list'] }],
  /** In `LEASE_NAMESPACE`: the Lease, and the checkpoint beside it. */
  lease: [
    { kind: 'Lease', verbs: ['create'] },
    { kind: 'Lease', verbs: ['get', 'update'], named: true },
    { kind: 'ConfigMap', verbs: ['get', 'create', 'patch'], named: true },
  ],
};

/** The name of the bridge's own object of a kind. */
export function ownName(kind: KindName, leaseName: string): string {
  return kind === 'Lease' ? leaseName : checkpointName(leaseName);
}
