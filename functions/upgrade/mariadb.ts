import { type Verdict, verdict } from '#shared/api/conditions.ts';
import { annotationKeys } from '#shared/api/names.ts';
import type { NeutronSpec } from '#shared/api/spec/neutron.ts';
import { isReady } from '#shared/kube/object.ts';
import type { Write } from '#shared/runtime/plan.ts';
import type { Reader } from '#shared/runtime/reader.ts';
import type { Neutron } from '#shared/runtime/shapes.ts';

type Provisioned = 'Database' | 'User' | 'Grant';

/** Which of the MariaDB operator's objects are Ready. */
export type MariadbFacts = Partial<Record<'MariaDB' | Provisioned, boolean>>;

function kindsFor({ database }: NeutronSpec): Provisioned[] {
  // With dynamic credentials, whoever issues them also makes the user.
  return database.credentialsMode === 'Dynamic' ? ['Database'] : ['Database', 'User', 'Grant'];
}

/** Reads nothing for a brownfield database. */
export async function observeMariadb({ name, spec }: Neutron, reader: Reader): Promise<MariadbFacts> {
  if (!spec.database.clusterRef) return {};
  const children = kindsFor(spec).map(async (kind): Promise<[string, boolean]> => {
    const child = await reader.child(kind, name);
    return [kind, isReady(child) && !child?.metadata.deletionTimestamp];
  });
  const [cluster, ready] = await Promise.all([
    reader.get('MariaDB', spec.database.clusterRef.name),
    Promise.all(children),
  ]);
  return { MariaDB: isReady(cluster), ...Object.fromEntries(ready) };
}

/** The Database, then the User, then the Grant, each once the one before is Ready; and what is still waited for. */
export function provision(neutron: Neutron, ready: MariadbFacts): { writes: Write[]; waiting?: Verdict } {
  const { name, spec } = neutron;
  const cluster = spec.database.clusterRef?.name;
  if (cluster === undefined) return { writes: [] };
  if (!ready.MariaDB) {
    return {
      writes: [],
      waiting: verdict('DatabaseReady', 'ClusterNotReady', `MariaDB "${cluster}" is absent or not Ready`),
    };
  }
  const specs = specsOf(neutron);
  // The default of `waitForIt` is true, and the reference is immutable.
  const mariaDbRef = { name: cluster, waitForIt: false };
  const writes: Write[] = [];
  for (const kind of kindsFor(spec)) {
    writes.push({ op: 'apply', kind, name, body: { spec: { mariaDbRef, ...specs[kind] } } });
    if (ready[kind]) continue;
    return {
      writes,
      waiting: verdict('DatabaseReady', 'WaitingForDatabase', `MariaDB ${kind} "${name}" is not Ready`),
    };
  }
  return { writes };
}

function specsOf({ name, spec, annotations }: Neutron): Record<Provisioned, object> {
  const { database, secretRef } = spec.database;
  // Set ahead of time, because a foreground deletion removes children without waiting for our finalizer.
  const cleanupPolicy = annotations[annotationKeys.retainDatabase] === 'true' ? 'Skip' : undefined;
  return {
    Database: { name: database, characterSet: 'utf8', collate: 'utf8_general_ci', cleanupPolicy },
    User: {
      passwordSecretKeyRef: { name: secretRef.name, key: 'password' },
      maxUserConnections: connectionLimit(spec),
    },
    Grant: { privileges: ['ALL PRIVILEGES'], database, table: '*', username: name },
  };
}

/** Enough for every process at the largest size, with a surge pod in each Deployment, and two Jobs. */
function connectionLimit({ autoscaling, deployment, workers, apiServer: { uwsgi } }: NeutronSpec): number {
  const apiPods = (autoscaling?.maxReplicas ?? deployment.replicas) + 1;
  return apiPods * uwsgi.processes * (uwsgi.threads + 4) + 10 * (workers.deployment.replicas + 1) + 2;
}
