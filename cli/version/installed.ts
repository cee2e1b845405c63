// Reads the versions from the labels of the operator's workloads, which wakes no function.
import * as z from 'zod';
import { labelKeys } from '#shared/api/names.ts';
import { isOfRevision, OPERATOR_SELECTOR } from '#shared/health/workloads.ts';
import type { Kube } from '#shared/kube/client.ts';
import { hasCode } from '#shared/kube/errors.ts';
import { type KubeObject, valueAt } from '#shared/kube/object.ts';
import { VERSION_LABEL } from '#shared/version.ts';
import { defaultInstallation } from '../../knative/source/installation.ts';

/** The one release that had no label. */
const UNLABELLED_VERSION = '0.1.0';

const podTemplate = z.object({
  metadata: z.object({ labels: z.record(z.string(), z.string()).optional() }).optional(),
  spec: z.object({
    containers: z.array(z.object({ name: z.string().optional(), image: z.string() })),
  }),
});

/** The bridge or a function, as it is deployed. */
export interface InstalledComponent {
  namespace: string;
  name: string;
  version: string;
  image: string;
  /** False while pods of an earlier template may still do the work. */
  rolledOut: boolean;
}

/** The components in this namespace, or wherever the user may look. The bridge comes first. */
export async function installedComponents(
  kube: Kube,
  namespace?: string,
): Promise<InstalledComponent[]> {
  const [deployments, services] = await Promise.all([
    ours(kube, 'Deployment', namespace),
    ours(kube, 'KnativeService', namespace).catch((error: unknown) => {
      if (hasCode(error, 404)) {
        return [];
      }
      throw error;
    }),
  ]);
  // Knative keeps a Deployment for each revision, old ones too.
  const plain = deployments.filter((each) => !isOfRevision(each));
  const found = [
    ...plain.map((each) => componentOf(each, hasReplacedItsPods(each))),
    ...services.map((each) => componentOf(each, servesItsLatestRevision(each))),
  ];
  const order = (each: InstalledComponent): string =>
    `${each.namespace} ${each.name === 'bridge' ? '' : each.name}`;
  return found.toSorted((a, b) => (order(a) < order(b) ? -1 : 1));
}

async function ours(
  kube: Kube,
  kind: 'Deployment' | 'KnativeService',
  namespace?: string,
): Promise<KubeObject[]> {
  try {
    return (await kube.list({ kind, namespace, labelSelector: OPERATOR_SELECTOR })).items;
  } catch (error) {
    if (namespace === undefined && hasCode(error, 403)) {
      return ours(kube, kind, defaultInstallation.namespace);
    }
    throw error;
  }
}

function componentOf({ metadata, spec }: KubeObject, rolledOut: boolean): InstalledComponent {
  const name = (metadata.labels?.[labelKeys.name] ?? metadata.name).replace(/^neutron-/, '');
  const template = podTemplate.parse(valueAt(spec, 'template'));
  const { containers } = template.spec;
  const container = containers.find((each) => each.name === name) ?? containers[0];
  return {
    namespace: metadata.namespace ?? '',
    name,
    version: template.metadata?.labels?.[VERSION_LABEL] ?? UNLABELLED_VERSION,
    image: container?.image ?? '',
    rolledOut,
  };
}

function isObserved({ metadata, status }: KubeObject): boolean {
  return valueAt(status, 'observedGeneration') === metadata.generation;
}

function hasReplacedItsPods(deployment: KubeObject): boolean {
  const count = (field: string): unknown => valueAt(deployment.status, field) ?? 0;
  return isObserved(deployment) && count('updatedReplicas') === count('replicas');
}

function servesItsLatestRevision(service: KubeObject): boolean {
  const ready = valueAt(service.status, 'latestReadyRevisionName');
  const created = valueAt(service.status, 'latestCreatedRevisionName');
  return isObserved(service) && ready !== undefined && ready === created;
}
