import { FIELD_MANAGER } from '#shared/api/names.ts';
import { Kube } from '#shared/kube/client.ts';
import { Connection, loadKubeConfig } from '#shared/kube/connection.ts';
import { messageOf } from '#shared/kube/errors.ts';
import { valueAt } from '#shared/kube/object.ts';
import { type Cluster, waitFor } from '../cluster/index.ts';
import { applyAll } from './accounts.ts';

/** One rule of a Role. */
export interface Right {
  group: string;
  resource: string;
  verbs: string[];
}

/** A client whose requests the API server takes for a user's. With `dryRun`, it stores nothing. */
export function actingAs(cluster: Cluster, user: string, { dryRun = false } = {}): Kube {
  const connection = new Connection(loadKubeConfig(cluster.kubeconfig), 'acting-as');
  const send = connection.send.bind(connection);
  connection.send = (request): ReturnType<typeof send> =>
    send({
      ...request,
      query: { ...request.query, dryRun: dryRun ? 'All' : undefined },
      headers: { ...request.headers, 'impersonate-user': user },
    });
  return new Kube(connection, FIELD_MANAGER);
}

/** Why a request is rejected. Empty if it is not. */
export function rejectionOf(request: Promise<unknown>): Promise<string> {
  return request.then(() => '', messageOf);
}

/** Gives a user one right in a namespace, and waits until it holds. */
export async function grant(
  cluster: Cluster,
  user: string,
  namespace: string,
  right: Right,
): Promise<void> {
  const apiGroup = 'rbac.authorization.k8s.io';
  const name = `right-${crypto.randomUUID()}`;
  const head = { apiVersion: `${apiGroup}/v1`, metadata: { name, namespace } };
  const rules = [{ apiGroups: [right.group], resources: [right.resource], verbs: right.verbs }];
  const roleRef = { apiGroup, kind: 'Role', name };
  await applyAll(cluster, [
    { ...head, kind: 'Role', rules },
    { ...head, kind: 'RoleBinding', roleRef, subjects: [{ apiGroup, kind: 'User', name: user }] },
  ]);
  await untilAllowed(cluster, user, namespace, right);
}

/** Waits until the API server has noticed a new role. */
export async function untilAllowed(
  { kube }: Cluster,
  user: string,
  namespace: string,
  { group, resource: path, verbs: [verb] }: Right,
): Promise<void> {
  const [resource, subresource] = path.split('/');
  const resourceAttributes = { namespace, group, resource, subresource, verb };
  await waitFor(`${user} to be allowed to ${verb} ${path}`, async () => {
    const review = await kube.json({
      method: 'POST',
      path: '/apis/authorization.k8s.io/v1/subjectaccessreviews',
      body: { spec: { user, resourceAttributes } },
    });
    return valueAt(review, 'status', 'allowed') === true;
  });
}
