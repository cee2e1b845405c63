// What runs the operator, as objects in a cluster: Deployments on the simulated node, or Knative
// Services whose status the test writes as Knative Serving 1.22 does. No pod runs our code.
import { type KubeObject, valueAt } from '#shared/kube/object.ts';
import { type FunctionName, functionNames } from '../../functions/index.ts';
import { filesOf } from '../../knative/source/index.ts';
import {
  components,
  defaultInstallation,
  type Installation,
  type Manifest,
  nameOf,
} from '../../knative/source/installation.ts';
import type { Cluster } from '../cluster/index.ts';
import { CliProcess } from './cli-process.ts';

export const OPERATOR_NAMESPACE = defaultInstallation.namespace;

/** Applies objects of any kind. */
export async function applyAll(cluster: Cluster, items: object[]): Promise<void> {
  const list = JSON.stringify({ apiVersion: 'v1', kind: 'List', items });
  await cluster.kubectlWithInput(list, 'apply', '--server-side', '--force-conflicts', '-f', '-');
}

/** Applies the Deployment or the Knative Service of each component. */
export async function deployOperator(
  cluster: Cluster,
  changes: Partial<Installation>,
): Promise<void> {
  const installation = { ...defaultInstallation, ...changes };
  const runsPods = ({ kind, apiVersion }: Manifest): boolean =>
    kind === 'Deployment' || apiVersion.startsWith('serving.knative.dev');
  const objects = components.flatMap((each) => Object.values(filesOf(each, installation)).flat());
  await applyAll(cluster, objects.filter(runsPods));
  if (installation.knative) {
    await Promise.all(functionNames.map((name) => reportRevision(cluster, name, { serving: 1 })));
  }
}

/** Which revision gets the calls, and why a newer one does not. */
export interface Revisions {
  serving?: number;
  failed?: { number: number; message: string };
}

/** The status that Knative gives a function's Service. */
export function knativeStatus(name: string, { serving, failed }: Revisions): object {
  const revision = (number = 0): string => `${nameOf(name)}-${String(number).padStart(5, '0')}`;
  const newest = revision(failed?.number ?? serving);
  const configuration = failed && {
    status: 'False',
    reason: 'RevisionFailed',
    message: `Revision "${newest}" failed with message: ${failed.message}.`,
  };
  const noRoute = {
    status: 'False',
    reason: 'RevisionMissing',
    message: `Configuration "${nameOf(name)}" does not have any ready Revision.`,
  };
  const route = serving ? undefined : noRoute;
  return {
    latestCreatedRevisionName: newest,
    traffic: serving
      ? [{ revisionName: revision(serving), latestRevision: true, percent: 100 }]
      : [],
    conditions: [
      { type: 'ConfigurationsReady', status: 'True', ...configuration },
      { type: 'Ready', status: 'True', ...configuration, ...route },
      { type: 'RoutesReady', status: 'True', ...route },
    ],
  };
}

/** Plays Knative's controller for one function. */
export async function reportRevision(
  cluster: Cluster,
  name: FunctionName,
  revisions: Revisions,
): Promise<KubeObject> {
  const at = { kind: 'KnativeService', namespace: OPERATOR_NAMESPACE, name: nameOf(name) } as const;
  const observedGeneration = valueAt(await cluster.kube.get(at), 'metadata', 'generation');
  const status = { observedGeneration, ...knativeStatus(name, revisions) };
  return cluster.kube.patch({ ...at, subresource: 'status' }, { status });
}

/** Knative's own Deployments, with its labels. They need a simulated node in `knative-serving`. */
export async function deployKnative(cluster: Cluster): Promise<void> {
  const labels = {
    'app.kubernetes.io/name': 'knative-serving',
    'app.kubernetes.io/version': '1.22.1',
  };
  const deployments = ['activator', 'autoscaler', 'controller', 'webhook'].map((name) => ({
    kind: 'Deployment',
    metadata: { name, namespace: 'knative-serving', labels },
    spec: {
      selector: { matchLabels: { app: name } },
      template: {
        metadata: { labels: { app: name } },
        spec: { containers: [{ name, image: name }] },
      },
    },
  }));
  await cluster.apply(...deployments);
}

/** The kubeconfig of a user who may read Neutrons and Events in one namespace, and nothing else. */
export async function tenantOf(cluster: Cluster, namespace: string): Promise<string> {
  const head = {
    apiVersion: 'rbac.authorization.k8s.io/v1',
    metadata: { name: 'tenant', namespace },
  };
  const rules = [
    { apiGroups: ['neutron.openstack.c5c3.io'], resources: ['*'], verbs: ['get', 'list'] },
    { apiGroups: [''], resources: ['events'], verbs: ['list'] },
  ];
  const roleRef = { apiGroup: 'rbac.authorization.k8s.io', kind: 'Role', name: 'tenant' };
  const subjects = [{ kind: 'ServiceAccount', name: 'tenant', namespace }];
  await applyAll(cluster, [
    { ...head, kind: 'Role', rules },
    { ...head, kind: 'RoleBinding', roleRef, subjects },
  ]);
  return cluster.kubeconfigFor(namespace, 'tenant');
}

/** Runs the plugin to its end. */
export function runPlugin(kubeconfig: string, ...args: string[]): ReturnType<CliProcess['ended']> {
  return new CliProcess(args, { env: { KUBECONFIG: kubeconfig } }).ended();
}
