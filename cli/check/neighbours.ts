// The APIs of other operators that a resource can refer to.
import type { Kube } from '#shared/kube/client.ts';
import { type KindName, kinds } from '#shared/kube/kinds.ts';
import { type KubeObject, valueAt } from '#shared/kube/object.ts';
import { absent, failed, type Finding, passed } from './finding.ts';
import { isServed } from './platform.ts';

interface Neighbour {
  /** The kinds that the operator uses. */
  kinds: KindName[];
  /** The fields of a spec that need it. Without any, every Neutron does. */
  fields?: string[];
}

const neighbours: Record<string, Neighbour> = {
  'OVN operator': { kinds: ['OVNCentral'] },
  "OVN operator's chassis": { kinds: ['OVNChassis'], fields: ['chassisRef'] },
  'mariadb-operator': {
    kinds: ['MariaDB', 'Database', 'User', 'Grant'],
    fields: ['database.clusterRef'],
  },
  'RabbitMQ Cluster Operator': { kinds: ['RabbitmqCluster'], fields: ['messaging.clusterRef'] },
  'External Secrets': {
    kinds: ['ClusterSecretStore', 'SecretStore', 'ExternalSecret'],
    fields: ['secretStoreRef'],
  },
  'Gateway API': { kinds: ['HTTPRoute'], fields: ['gateway'] },
  'Vertical Pod Autoscaler': {
    kinds: ['VerticalPodAutoscaler'],
    fields: [
      'deployment.verticalAutoscaling',
      'workers.deployment.verticalAutoscaling',
      'verticalAutoscaling',
    ],
  },
};

/**
 * An API that is missing fails the check only if one of these resources, or any Neutron, needs it.
 */
export function checkNeighbours(kube: Kube, resources: KubeObject[]): Promise<Finding[]> {
  // A resource on a target cluster has its neighbours there.
  const local = resources.filter(({ spec }) => valueAt(spec, 'targetClusterRef') === undefined);
  const findings = Object.entries(neighbours).map(async ([name, neighbour]) => {
    const wanted = neighbour.kinds.map((kind) => kinds[kind]);
    const served = await Promise.all(wanted.map((kind) => isServed(kube, kind)));
    const missing = wanted.find((_, index) => !served[index]);
    if (!missing) {
      return passed(name, `${wanted[0]?.apiVersion} is served`);
    }
    return judgeMissing(
      name,
      `${missing.kind} of ${missing.apiVersion} is not served`,
      neighbour,
      local,
    );
  });
  return Promise.all(findings);
}

function judgeMissing(
  name: string,
  lack: string,
  { fields }: Neighbour,
  resources: KubeObject[],
): Finding {
  if (!fields) {
    return failed(name, `${lack}, and every Neutron needs it`, 'Install that operator.');
  }
  const needs = ({ spec }: KubeObject): boolean =>
    fields.some((field) => valueAt(spec, ...field.split('.')) !== undefined);
  const user = resources.find(needs)?.metadata;
  return user
    ? failed(name, `${lack}, and ${user.namespace}/${user.name} needs it`, 'Install that operator.')
    : absent(name, `${lack}; only spec.${fields[0]} needs it`);
}
