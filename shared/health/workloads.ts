// shared/health/ tells whether the operator's own components run, for the bridge and the CLI. This
// file reads what runs them. component.ts judges one component, from its Knative Service
// (knative.ts) or its Deployment. notice.ts is how the bridge passes a failure on to a resource.
import { labelKeys } from '../api/names.ts';
import type { Kube } from '../kube/client.ts';
import { ApiError } from '../kube/errors.ts';
import type { KubeObject } from '../kube/object.ts';

/** Selects the objects and the pods of all components. */
export const OPERATOR_SELECTOR = 'app.kubernetes.io/part-of=neutron-functions';

/** Knative puts this label on the Deployment and the pods of a revision. */
export const REVISION_LABEL = 'serving.knative.dev/revision';

/** What runs the components in the operator's namespace. */
export interface Workloads {
  knativeServices: KubeObject[];
  /** Without those that Knative has made. */
  deployments: KubeObject[];
  pods: KubeObject[];
}

/** The function, or `bridge`, that an object of the operator belongs to. */
export function componentOf({ metadata }: KubeObject): string | undefined {
  return metadata.labels?.[labelKeys.name]?.replace(/^neutron-/, '');
}

/** Whether Knative has made a Deployment or a pod. */
export function isOfRevision({ metadata }: KubeObject): boolean {
  return metadata.labels?.[REVISION_LABEL] !== undefined;
}

/** Reads them. A cluster without Knative has no Knative Services. */
export async function readWorkloads(kube: Kube, namespace: string): Promise<Workloads> {
  const ours = { namespace, labelSelector: OPERATOR_SELECTOR };
  const [knativeServices, deployments, pods] = await Promise.all([
    kube.list({ kind: 'KnativeService', ...ours }).catch(noneIfNotServed),
    kube.list({ kind: 'Deployment', ...ours }),
    kube.list({ kind: 'Pod', ...ours }),
  ]);
  return {
    knativeServices: knativeServices.items,
    deployments: deployments.items.filter((each) => !isOfRevision(each)),
    pods: pods.items,
  };
}

function noneIfNotServed(error: unknown): { items: KubeObject[] } {
  if (error instanceof ApiError && error.kindNotServed) {
    return { items: [] };
  }
  throw error;
}
