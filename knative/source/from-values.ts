// Makes an installation of the chart's values. knative/chart/templates/_values.tpl does the same
// for Helm, and test/integration/chart.test.ts holds the two together.
import { VERSION } from '#shared/version.ts';
import type { Parts } from './index.ts';
import {
  type Component,
  components,
  type Installation,
  type Isolation,
  runbookBaseOf,
} from './installation.ts';
import type { PodOptions } from './pod-options.ts';
import type { Values } from './values.ts';

/** The installation that these values describe, in this namespace. */
export function installationFrom(values: Values, namespace: string): Installation {
  const { repository, tag, digest, pullPolicy, pullSecrets } = values.image;
  const { labels, interval, runbookUrl } = values.monitoring;
  const settings = Object.entries(values.settings).map(([name, value]) => [name, String(value)]);
  return {
    namespace,
    image: `${repository}:${tag === '' ? VERSION : tag}${digest && `@${digest}`}`,
    images: Object.fromEntries(components.map((name) => [name, values.components[name]?.image])),
    pullPolicy: pullPolicy || undefined,
    pullSecrets,
    watched: [...new Set(values.watch)],
    // With no cluster to ask, `auto` means Knative.
    knative: values.knative.enabled !== false,
    knativeNamespaces: values.knative.namespaces,
    requireToken: values.requireToken,
    settings: Object.fromEntries(settings),
    pods: Object.fromEntries(components.map((name) => [name, podOptionsOf(name, values)])),
    bridge: { replicas: values.replicas, budget: budgetOf(values) },
    monitoring: { labels, interval, runbookBase: runbookUrl && runbookBaseOf(runbookUrl) },
    isolation: values.networkPolicy.enabled ? isolationOf(values.networkPolicy) : undefined,
  };
}

/** The parts that these values ask for, before `only` narrows them. */
export function partsFrom({ namespaces, crds, monitoring, planRole }: Values): Parts {
  return { namespaces, crds, components, monitoring: monitoring.enabled, planRole };
}

function podOptionsOf(component: Component, values: Values): PodOptions {
  const pod = { ...values, ...values.components[component] };
  return {
    requests: pod.resources.requests ?? {},
    limits: pod.resources.limits ?? {},
    nodeSelector: pod.nodeSelector,
    tolerations: pod.tolerations,
    affinity: pod.affinity,
    topologySpreadConstraints: pod.topologySpreadConstraints,
    priorityClassName: pod.priorityClassName,
    labels: pod.podLabels,
    annotations: pod.podAnnotations,
    env: pod.extraEnv,
    volumes: pod.extraVolumes,
    volumeMounts: pod.extraVolumeMounts,
  };
}

function budgetOf({ replicas, podDisruptionBudget }: Values): Installation['bridge']['budget'] {
  const { enabled, minAvailable, maxUnavailable } = podDisruptionBudget;
  if (minAvailable !== undefined && maxUnavailable !== undefined) {
    throw new Error('podDisruptionBudget: give minAvailable or maxUnavailable, not both');
  }
  if (!enabled || replicas === 1) {
    return undefined;
  }
  return minAvailable === undefined ? { maxUnavailable: maxUnavailable ?? 1 } : { minAvailable };
}

function isolationOf(policy: Values['networkPolicy']): Isolation {
  const { kubeApiServer, dns } = policy;
  // A rule with no address would allow every address.
  if (kubeApiServer.cidrs.length === 0) {
    throw new Error("networkPolicy.kubeApiServer.cidrs: give the API server's addresses");
  }
  const orElse = (given: object, fallback: object): object =>
    Object.keys(given).length > 0 ? given : fallback;
  const dnsPods = {
    namespaceLabels: orElse(dns.namespaceSelector, {
      'kubernetes.io/metadata.name': 'kube-system',
    }),
    podLabels: orElse(dns.podSelector, { 'k8s-app': 'kube-dns' }),
  };
  return {
    apiServerCidrs: kubeApiServer.cidrs,
    apiServerPorts: kubeApiServer.ports,
    dns: dns.enabled ? dnsPods : undefined,
    ingressNamespaces: policy.ingressNamespaces,
    metricsFrom: policy.allowMetricsFrom,
    extraEgress: policy.extraEgress,
  };
}
