// What the operator stands on: Kubernetes, Knative Serving, and the right to install.
import * as z from 'zod';
import type { Kube } from '#shared/kube/client.ts';
import { hasCode } from '#shared/kube/errors.ts';
import { type Kind, kinds } from '#shared/kube/kinds.ts';
import { type KubeObject, valueAt } from '#shared/kube/object.ts';
import { VERSION_LABEL } from '#shared/version.ts';
import { failed, type Finding, forbidden, passed, warning } from './finding.ts';
import { hasReadyPod } from './installation.ts';

/** Minor versions of Kubernetes 1 and of Knative 1. docs/operator-upgrades.md gives the reasons. */
const OLDEST_KUBERNETES = 31;
const TESTED_KUBERNETES = 34;
const TESTED_KNATIVE = 22;

const KNATIVE_PARTS = ['activator', 'autoscaler', 'controller', 'webhook'];

const resourceList = z.object({ resources: z.array(z.object({ name: z.string() })) });
const minorOf = (version: string): number => Number(/^v?1\.(\d+)/.exec(version)?.[1]);

/** Whether the API server serves a kind. Every user may ask that. */
export async function isServed(kube: Kube, { apiVersion, plural }: Kind): Promise<boolean> {
  try {
    const { resources } = resourceList.parse(
      await kube.json({ method: 'GET', path: `/apis/${apiVersion}` }),
    );
    return resources.some(({ name }) => name === plural);
  } catch (error) {
    if (hasCode(error, 404)) {
      return false;
    }
    throw error;
  }
}

/** Judges the API server's version, such as `v1.34.2+k3s1`. */
export function judgeKubernetes(version: string, withKnative: boolean): Finding {
  const minor = minorOf(version);
  if (minor < OLDEST_KUBERNETES) {
    return failed('Kubernetes', `${version} is too old`, `Use 1.${OLDEST_KUBERNETES} or later.`);
  }
  if (minor >= TESTED_KUBERNETES) {
    return passed('Kubernetes', version);
  }
  const untested = `${version}; only 1.${TESTED_KUBERNETES} is tested`;
  const advice = `Knative Serving 1.${TESTED_KNATIVE} needs Kubernetes 1.${TESTED_KUBERNETES}. The operator also runs without Knative.`;
  return warning('Kubernetes', untested, withKnative ? advice : undefined);
}

export async function checkKubernetes(kube: Kube, withKnative: boolean): Promise<Finding> {
  const version = valueAt(await kube.json({ method: 'GET', path: '/version' }), 'gitVersion');
  return judgeKubernetes(String(version), withKnative);
}

/** `deployments` are Knative's own, if the user may read them. */
export async function checkKnative(
  kube: Kube,
  deployments: KubeObject[] | undefined,
): Promise<Finding[]> {
  const name = 'Knative Serving';
  if (!(await isServed(kube, kinds.KnativeService))) {
    const advice =
      'Install Knative Serving, or install the operator without it and check with --no-knative.';
    return [failed(name, 'is not installed', advice)];
  }
  if (!deployments) {
    return [forbidden(name, 'its Deployments')];
  }
  const partOf = (part: string): KubeObject | undefined =>
    deployments.find(({ metadata }) => metadata.name === part);
  const version = partOf('controller')?.metadata.labels?.[VERSION_LABEL] ?? 'an unknown version';
  return [
    minorOf(version) >= TESTED_KNATIVE
      ? passed(name, version)
      : warning(name, `${version}; only 1.${TESTED_KNATIVE} is tested`),
    ...KNATIVE_PARTS.map((part) => judgePart(`Knative's ${part}`, partOf(part))),
  ];
}

function judgePart(name: string, deployment: KubeObject | undefined): Finding {
  if (!deployment) {
    return failed(name, 'is not deployed');
  }
  return hasReadyPod(deployment) ? passed(name, 'is ready') : failed(name, 'has no ready pod');
}

/** The cluster-wide objects of an installation, by group and resource. */
const INSTALLED = [
  ['apiextensions.k8s.io', 'customresourcedefinitions'],
  ['admissionregistration.k8s.io', 'validatingadmissionpolicies'],
  ['admissionregistration.k8s.io', 'validatingadmissionpolicybindings'],
  ['rbac.authorization.k8s.io', 'clusterroles'],
  ['rbac.authorization.k8s.io', 'clusterrolebindings'],
  ['', 'namespaces'],
] as const;

/** Asks the API server whether this user may create them. Nothing is stored. */
export async function checkRights(kube: Kube): Promise<Finding> {
  const path = '/apis/authorization.k8s.io/v1/selfsubjectaccessreviews';
  const reviews = INSTALLED.map(async ([group, resource]) => {
    const body = { spec: { resourceAttributes: { group, resource, verb: 'create' } } };
    const review = await kube.json({ method: 'POST', path, body });
    return valueAt(review, 'status', 'allowed') === true ? [] : [resource];
  });
  const denied = (await Promise.all(reviews)).flat();
  if (denied.length > 0) {
    return failed(
      'Your rights',
      `you may not create ${denied.join(', ')}`,
      'Install as an administrator of the cluster.',
    );
  }
  return passed(
    'Your rights',
    'you may create CRDs, admission policies, cluster roles and namespaces',
  );
}
