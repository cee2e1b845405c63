// The values of the chart, which `kubectl neutron manifests --values` takes too. The chart's
// values.yaml, its schema and docs/chart-values.md are generated from this file, and
// from-values.ts makes an installation of them.
import * as z from 'zod';
import { DNS_LABEL } from '#shared/api/names.ts';
import { components, defaultInstallation, PRODUCT } from './installation.ts';
import { componentValues, labels, podValues, verbatimList } from './pod-values.ts';
import { settingValues } from './setting-values.ts';

/** Each of Kubernetes' pull policies. */
export const PULL_POLICIES = ['Always', 'IfNotPresent', 'Never'] as const;

const namespaces = z.array(z.string().regex(DNS_LABEL, 'expected the name of a namespace'));
const flag = (fallback: boolean, meaning: string): z.ZodDefault<z.ZodBoolean> =>
  z.boolean().default(fallback).describe(meaning);

const image = z.strictObject({
  repository: z
    .string()
    .regex(/^([\w.-]|\{name\})+((:\d+)?(\/([\w.-]|\{name\})+)+)?$/, 'expected no tag and no digest')
    .default(`dev.local/${PRODUCT}`)
    .describe('The image that holds every component. With `{name}` in it, each has its own.'),
  // `--set` makes a number of a tag such as 20260101.
  tag: z
    .union([z.string().regex(/^(\w[\w.-]{0,127})?$/), z.int().nonnegative()])
    .default('')
    .describe("Empty means the chart's `appVersion`."),
  digest: z
    .string()
    .regex(/^(sha256:[0-9a-f]{64})?$/)
    .default('')
    .describe('Pins the image, whatever the tag points to.'),
  pullPolicy: z
    .enum(['', ...PULL_POLICIES])
    .default('')
    .describe('Empty means `Always` for the tag `latest`, and else `IfNotPresent`.'),
  pullSecrets: z
    .array(z.string().min(1))
    .default([])
    .describe("The names of pull Secrets in the operator's namespace."),
});

const knative = z.strictObject({
  enabled: z
    .union([z.boolean(), z.literal('auto')])
    .default('auto')
    .describe(
      '`false` runs each function as a Deployment of one pod. `auto` does so if the cluster has no Knative Serving at the first install.',
    ),
  namespaces: namespaces
    .min(1)
    .default(defaultInstallation.knativeNamespaces)
    .describe("Where Knative's activator and autoscaler run. Only they may reach the functions."),
});

const podCount = z.union([z.int().nonnegative(), z.string().regex(/^\d+%$/)]).optional();

const podDisruptionBudget = z.strictObject({
  enabled: flag(true, 'Gives the bridge a PodDisruptionBudget, if it has more than one replica.'),
  maxUnavailable: podCount.describe('A count or a percentage. With neither field set, it is 1.'),
  minAvailable: podCount.describe('A count or a percentage, in place of `maxUnavailable`.'),
});

const monitoring = z.strictObject({
  enabled: flag(
    false,
    "Adds the ServiceMonitor, the alerts and the dashboard. Needs the Prometheus Operator's CRDs.",
  ),
  labels: labels
    .default({})
    .describe('Labels of all three, such as the `release` by which a Prometheus selects them.'),
  interval: z
    .string()
    .regex(/^(\d+(ms|s|m|h))+$/)
    .default(defaultInstallation.monitoring.interval)
    .describe('How often Prometheus scrapes the bridge.'),
  runbookUrl: z
    .string()
    .regex(/^(https?:\/\/[\w.:[\]-]+(\/[\w.~%+/-]*)?)?$/, 'expected an http or https address')
    .default('')
    .describe("The address that the alerts' links put before `docs/runbook.md`."),
});

const cidr = z
  .string()
  .regex(/^((\d{1,3}\.){3}\d{1,3}|[0-9a-fA-F]*:[0-9a-fA-F:]+)\/\d{1,3}$/, 'expected a CIDR');

const kubeApiServer = z.strictObject({
  cidrs: z
    .array(cidr)
    .default([])
    .describe('Required: the addresses in the EndpointSlice `default/kubernetes`, as CIDRs.'),
  ports: z
    .array(z.int().min(1).max(65_535))
    .min(1)
    .default([443, 6443])
    .describe('The ports of those addresses.'),
});

const dns = z.strictObject({
  enabled: flag(true, 'Allows port 53 of the DNS pods.'),
  namespaceSelector: labels
    .default({})
    .describe("The labels of the DNS pods' namespace. Empty means `kube-system`."),
  podSelector: labels
    .default({})
    .describe('The labels of the DNS pods. Empty means `k8s-app: kube-dns`.'),
});

const networkPolicy = z.strictObject({
  enabled: flag(false, "Limits what the operator's pods may reach, and who may reach the bridge."),
  kubeApiServer: kubeApiServer.prefault({}),
  dns: dns.prefault({}),
  ingressNamespaces: namespaces
    .min(1)
    .default(['kourier-system', 'istio-system', 'contour-internal', 'knative-serving'])
    .describe("Where Knative's cluster-local gateway runs, through which the bridge calls."),
  allowMetricsFrom: verbatimList
    .default([])
    .describe("The NetworkPolicy peers that may read the bridge's metrics."),
  extraEgress: verbatimList
    .default([])
    .describe('More egress rules: for the API servers of target clusters, and for `K_SINK`.'),
});

/** The values, with the chart's defaults. */
export const valuesSchema = z.strictObject({
  image: image.prefault({}),
  knative: knative.prefault({}),
  watch: namespaces
    .default([])
    .describe('Serves only these namespaces, with no cluster-wide role. Empty serves all.'),
  requireToken: flag(true, "Functions answer only calls that carry the bridge's token."),
  settings: settingValues
    .default({})
    .describe('Settings by name, such as `LOG_LEVEL`. Each goes to the components that read it.'),
  replicas: z
    .int()
    .min(1)
    .default(defaultInstallation.bridge.replicas)
    .describe("The bridge's replicas. One leads, and the others stand by."),
  podDisruptionBudget: podDisruptionBudget.prefault({}),
  ...podValues.shape,
  components: z
    .partialRecord(z.enum(components), componentValues)
    .default({})
    .describe(
      'Exceptions for `bridge` or a function, by its name: `image` as a whole reference, and any value from `resources` to `extraVolumeMounts`. Each replaces the general value.',
    ),
  monitoring: monitoring.prefault({}),
  networkPolicy: networkPolicy.prefault({}),
  crds: flag(true, 'Installs and upgrades the CRDs and their admission policies.'),
  namespaces: flag(true, 'Creates the namespace in which target clusters are registered.'),
  only: z
    .array(z.enum(components))
    .default([])
    .describe('Installs only these components, without the CRDs and the namespace.'),
  planRole: flag(false, 'Adds the account `neutron-plan`, which can preview edits but not write.'),
  targetRole: flag(false, 'For a target cluster: installs only the account `neutron-target`.'),
  // Helm passes this to a chart that another one depends on.
  global: z.looseObject({}).optional(),
});

/** Checked values, with every default filled in. */
export type Values = z.output<typeof valuesSchema>;
