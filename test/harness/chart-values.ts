// An example of each value of the chart that differs from its default.

/**
 * Text that would end a YAML scalar, start a document or run in a template, if it were not text.
 */
export const AWKWARD = 'a: "b" #c\n---\n{{ fail "d" }} $(E) \\ <ü>';

const DIGEST = `sha256:${'0123abcd'.repeat(8)}`;
const zone = { key: 'topology.kubernetes.io/zone', operator: 'In', values: ['a', 'yes'] };

/** By the path of the value. */
export const valueExamples: Record<string, unknown> = {
  'image.repository': 'registry.test:5000/cloud/neutron-{name}',
  'image.tag': 20_260_101_120_000,
  'image.digest': DIGEST,
  'image.pullPolicy': 'Never',
  'image.pullSecrets': ['registry', 'mirror', 'registry'],
  'knative.enabled': false,
  'knative.namespaces': ['serving', 'mesh'],
  // A namespace may be served, hold the registrations and be the operator's own, all at once.
  watch: ['openstack', 'neutron-system', 'c5c3-clusters', 'openstack'],
  requireToken: false,
  settings: {
    RESYNC_SECONDS: 1_000_000,
    CONCURRENCY: '4',
    RECORD: true,
    LOG_LEVEL: 'debug',
    LEASE_NAME: 'other',
    HEALTH_PROBE: 'proxy',
    K_SINK: 'http://sink.test/?a=$(B)&c',
  },
  replicas: 3,
  'podDisruptionBudget.enabled': false,
  'podDisruptionBudget.maxUnavailable': 0,
  'podDisruptionBudget.minAvailable': '50%',
  resources: {
    requests: { cpu: 0, 'ephemeral-storage': '1Gi' },
    limits: { cpu: 2, memory: '1Gi' },
  },
  nodeSelector: { 'node-role.kubernetes.io/control-plane': '', on: 'off' },
  tolerations: [{ key: 'dedicated', operator: 'Exists' }],
  affinity: {
    nodeAffinity: {
      requiredDuringSchedulingIgnoredDuringExecution: {
        nodeSelectorTerms: [{ matchExpressions: [zone] }],
      },
    },
  },
  topologySpreadConstraints: [
    { maxSkew: 1, topologyKey: zone.key, whenUnsatisfiable: 'ScheduleAnyway' },
  ],
  priorityClassName: 'system-cluster-critical',
  podLabels: { team: '007' },
  podAnnotations: { 'autoscaling.knative.dev/min-scale': '1', note: AWKWARD },
  extraEnv: [
    { name: 'NOTE', value: AWKWARD },
    { name: 'PROXY', valueFrom: { secretKeyRef: { name: 'proxy', key: 'url' } } },
  ],
  extraVolumes: [{ name: 'ca', configMap: { name: 'ca' } }],
  extraVolumeMounts: [{ name: 'ca', mountPath: '/etc/ca', readOnly: true }],
  components: {
    bridge: { nodeSelector: { role: 'control' }, resources: { limits: { memory: '2Gi' } } },
    gate: { image: 'registry.test/gate:latest', tolerations: [], priorityClassName: '' },
    upgrade: { image: `registry.test/upgrade@${DIGEST}`, extraEnv: [{ name: 'A', value: 'b' }] },
  },
  'monitoring.enabled': true,
  'monitoring.labels': { release: 'prometheus', grafana_dashboard: 'true' },
  'monitoring.interval': '1m',
  'monitoring.runbookUrl': 'https://git.test/neutron/docs/runbook.md',
  'networkPolicy.enabled': true,
  'networkPolicy.kubeApiServer.cidrs': ['192.0.2.1/32', '2001:db8::1/128'],
  'networkPolicy.kubeApiServer.ports': [8443],
  'networkPolicy.dns.enabled': false,
  'networkPolicy.dns.namespaceSelector': { role: 'dns' },
  'networkPolicy.dns.podSelector': { app: 'coredns' },
  'networkPolicy.ingressNamespaces': ['traefik'],
  'networkPolicy.allowMetricsFrom': [{ namespaceSelector: { matchLabels: { role: 'metrics' } } }],
  'networkPolicy.extraEgress': [{ to: [{ ipBlock: { cidr: '198.51.100.0/24' } }] }],
  crds: false,
  namespaces: false,
  only: ['gate', 'bridge'],
  planRole: true,
  targetRole: true,
};

/** The values with the examples of these paths. */
export function valuesWith(paths: string[], prefix = ''): Record<string, unknown> {
  const byName = Map.groupBy(paths, (path) => path.slice(prefix.length).split('.')[0] ?? '');
  const entries = [...byName].map(([name, below]) => {
    const path = prefix + name;
    return [name, valueExamples[path] ?? valuesWith(below, `${path}.`)];
  });
  return Object.fromEntries(entries);
}
