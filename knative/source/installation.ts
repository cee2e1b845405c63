import { VERSION, VERSION_LABEL } from '#shared/version.ts';
import { type FunctionName, functionNames } from '../../functions/index.ts';
import type { PodOptions, Verbatim } from './pod-options.ts';

/** The name of the product, its image and its chart. */
export const PRODUCT = 'neutron-functions';

/** A process of the operator. Each has an account and roles of its own. */
export type Component = FunctionName | 'bridge';

export const components: Component[] = ['bridge', ...functionNames];

/** A Kubernetes object, ready to print. */
export interface Manifest {
  apiVersion: string;
  kind: string;
  metadata: { name: string; namespace?: string; labels?: Verbatim; annotations?: Verbatim };
  [field: string]: unknown;
}

/** All that may differ between installations. */
export interface Installation {
  namespace: string;
  /** The one image or, with `{name}` for the component, the pattern of an image for each. */
  image: string;
  /** Exceptions to `image`. */
  images: Partial<Record<Component, string>>;
  /** Unset leaves it to Kubernetes. */
  pullPolicy?: string;
  pullSecrets: string[];
  /** The namespaces to serve, with roles in those alone. Empty serves all. */
  watched: string[];
  /** Without Knative, the functions are Deployments that stay up. */
  knative: boolean;
  /** The namespaces whose pods may reach the functions under Knative. */
  knativeNamespaces: string[];
  /** Environment variables. Each goes to the components that read it. */
  settings: Record<string, string>;
  /** Whether the functions answer only calls with the bridge's token. */
  requireToken: boolean;
  pods: Partial<Record<Component, PodOptions>>;
  bridge: {
    replicas: number;
    /** `maxUnavailable` or `minAvailable`. Unset leaves the PodDisruptionBudget out. */
    budget?: Verbatim;
  };
  monitoring: {
    labels: Verbatim;
    interval: string;
    /** What the alerts' links to docs/runbook.md begin with. Empty leaves them relative. */
    runbookBase: string;
  };
  /** Unset lets the pods reach anything. */
  isolation?: Isolation;
}

/** What the operator's pods may still reach under an egress policy, and who may scrape them. */
export interface Isolation {
  apiServerCidrs: string[];
  apiServerPorts: number[];
  dns?: { namespaceLabels: object; podLabels: object };
  /** Where Knative's cluster-local gateway runs. */
  ingressNamespaces: string[];
  metricsFrom: Verbatim[];
  extraEgress: Verbatim[];
}

/** The installation in knative/. */
export const defaultInstallation: Installation = {
  namespace: 'neutron-system',
  // Knative takes images of this host as they are on the node, and looks for no registry.
  image: `dev.local/${PRODUCT}:${VERSION}`,
  images: {},
  pullSecrets: [],
  watched: [],
  knative: true,
  knativeNamespaces: ['knative-serving'],
  settings: {},
  requireToken: false,
  pods: {},
  bridge: { replicas: 2, budget: { maxUnavailable: 1 } },
  monitoring: { labels: {}, interval: '30s', runbookBase: '' },
};

/** The base of the alerts' links. The address of the runbook itself means the same. */
export function runbookBaseOf(url: string): string {
  return `${url.replace(/(\/docs\/runbook\.md|\/)$/, '')}/`;
}

/** The name of a component's account, Service and workload. */
export function nameOf(component: string): string {
  return `neutron-${component}`;
}

/** The image that a component runs. */
export function imageOf(component: Component, { image, images }: Installation): string {
  return images[component] ?? image.replaceAll('{name}', component);
}

/** A component's pull policy. Unless one is given, Kubernetes always pulls only `latest`. */
export function pullPolicyOf(component: Component, installation: Installation): string {
  const lastPart = imageOf(component, installation).split('/').at(-1) ?? '';
  const isLatest = /^[^:]*$|:latest(@|$)/.test(lastPart);
  return installation.pullPolicy ?? (isLatest ? 'Always' : 'IfNotPresent');
}

/** What selects a component's pods. */
export function selectorOf(component: string): Record<string, string> {
  return { 'app.kubernetes.io/name': nameOf(component) };
}

/** The labels of a component's objects and pods. */
export function labelsOf(component: string): Record<string, string> {
  return {
    ...selectorOf(component),
    'app.kubernetes.io/part-of': PRODUCT,
    [VERSION_LABEL]: VERSION,
  };
}

/** The metadata of an object that has its component's name. */
export function metadataOf(component: string, { namespace }: Installation): Manifest['metadata'] {
  return { name: nameOf(component), namespace, labels: labelsOf(component) };
}
