import { addressCases } from './test-cases/addresses.ts';
import { type Case, type Cases, lists, values } from './test-cases/case.ts';
import { optionCases } from './test-cases/options.ts';
import { podExtraCases } from './test-cases/pod-extras.ts';
import { upgradePolicyCases } from './test-cases/upgrade-policy.ts';

const sized = (value: number, resources?: object): Case => ({
  value,
  also: { 'spec.deployment.resources': resources },
});
const pods = (value: unknown, replicas: number): Case => ({
  value,
  also: { 'spec.deployment.replicas': replicas },
});
const renamed = (length: number): Case => ({ value: 'n'.repeat(length) });

const ref = { name: 'other' };
const database = { database: 'neutron', secretRef: ref };
const digest = `sha256:${'a'.repeat(64)}`;
const oldRelease = { 'spec.openStackRelease': '2025.2' };
const placed = { 'spec.targetClusterRef': ref };
const targeted = { 'spec.api': undefined };
const undo = { ...targeted, 'spec.undoes': 'fix' };
const hpa = { maxReplicas: 3, targetCPUUtilization: 80 };
const spread = { maxSkew: 1, topologyKey: 'zone', whenUnsatisfiable: 'DoNotSchedule' };
const matchLabels = {
  'app.kubernetes.io/name': 'neutron',
  'app.kubernetes.io/instance': 'sample',
  'app.kubernetes.io/component': 'api',
};
const policy = { type: 'Pods', value: 1, periodSeconds: 1800 };

/** By rule id: objects that break the rule, and objects that pass every rule. */
export const testCases: Cases = {
  'neutron-name-length': [[renamed(41)], [renamed(40)]],
  'neutron-name-form': [values('2nd-region', 'net.prod'), values('region-2', 'n')],
  'agent-name-length': [[renamed(64)], [renamed(63)]],
  'release-floor': [
    [{ value: '2025.2' }, { value: '2025.1', stored: oldRelease }, { value: '2025.2', stored: {} }],
    [...values('2026.1', '2031.2'), { stored: oldRelease, also: { 'spec.image.tag': 'newer' } }],
  ],
  'release-below-floor-kept': [[{ stored: oldRelease }], [{ value: '2026.1', stored: oldRelease }]],
  'image-version': [
    values({ repository: 'n' }),
    values({ repository: 'n', digest }, { repository: 'n', digest, tag: 't' }),
  ],
  'target-cluster-immutable': [
    [
      { stored: {}, also: placed },
      { stored: placed, also: { 'spec.targetClusterRef': undefined } },
      { stored: placed, also: { 'spec.targetClusterRef.name': 'third' } },
    ],
    [{ also: placed }, { stored: placed, also: { 'spec.image.tag': 'newer' } }],
  ],
  'chassis-immutable': [
    [{ stored: {}, value: 'other' }],
    [{ stored: {}, also: { 'spec.metadataWorkers': 0 } }],
  ],
  'repair-immutable': [
    [{ stored: {}, also: { 'spec.neutronRef': ref } }],
    [{ stored: {}, also: { 'metadata.labels.a': 'b' } }],
  ],
  'repair-with-utility': [
    [{ 'spec.only': ['port'] }, { 'spec.deleteForeign': true }, { 'spec.undoes': 'fix' }].map(
      (field) => ({ also: { 'spec.api': 'Stop', ...field } }),
    ),
    [
      { also: { 'spec.api': 'Live' } },
      { also: { ...targeted, 'spec.only': ['port'], 'spec.deleteForeign': true } },
    ],
  ],
  'undo-is-whole': [
    [
      { also: { ...undo, 'spec.only': ['port'] } },
      { also: { ...undo, 'spec.deleteForeign': true } },
    ],
    [{ also: undo }],
  ],
  'database-source': [
    values(database, { ...database, host: 'db', clusterRef: ref }),
    values({ ...database, host: 'db' }),
  ],
  'dynamic-credentials': [
    values({ ...database, host: 'db', credentialsMode: 'Dynamic' }),
    values({ ...database, clusterRef: ref, credentialsMode: 'Dynamic' }),
  ],
  'cache-source': [
    values({}, { servers: [] }, { servers: ['a:1'], clusterRef: ref }),
    values({ servers: ['a:1'] }, { servers: [], clusterRef: ref }),
  ],
  'messaging-source': [
    values({}, { clusterRef: ref, secretRef: ref }),
    values({ clusterRef: ref }, { secretRef: ref }),
  ],
  'policy-source': [
    values({}, { rules: {}, configMapRef: ref }),
    values({ rules: { a: 'b' } }, { configMapRef: ref }),
  ],
  'keystone-url': [
    values(
      'http://',
      'http:///v3',
      'http://k/\n[x]',
      'http://k/\t',
      'http://a b/',
      'http://k:port',
      'http://[::1',
    ),
    values('https://k', 'http://[::1]:5000/v3', 'http://k#v3', 'http://my_keystone/identity?a=b'),
  ],
  'single-line': [values('a\nb', 'a\r'), [{ value: 'a-b' }, { at: 'region', value: 'a b' }]],
  'single-line-entries': [
    [
      { at: 'servers', value: ['a:1', 'b\n'], also: { 'spec.cache.clusterRef': undefined } },
      { at: 'Levels', value: { 'a\rb': 'INFO' } },
    ],
    [
      { at: 'servers', value: ['a:1', 'b:1'], also: { 'spec.cache.clusterRef': undefined } },
      { at: 'Levels', value: { 'a.b': 'INFO' } },
    ],
  ],
  'logger-name': [values({ '': 'INFO' }), values({ amqp: 'DEBUG' })],
  'ingress-not-empty': [values([]), lists({ namespaceSelector: {} })],
  'sync-schedule': [
    values(
      '* * * *',
      '* * * * * *',
      '60 * * * *',
      '* 24 * * *',
      '* * 0 * *',
      '* * * 13 *',
      '* * * * 7',
      '*/0 * * * *',
      '9-3 * * * *',
      '* * * dec-JAN *',
      '* * * mon *',
      '@often',
      '@every 1d',
      'TZ=UTC 0 * * * *',
    ),
    values(
      '',
      '*/15 0-23/2 1,15 JAN-jun mon-5',
      '05 9-10 ? * SUN',
      ' 0  0 * * 0 ',
      '@daily',
      '@every 1h30m',
    ),
  ],
  'nova-ca-needs-https': [
    values({ caBundleSecretRef: ref }, { caBundleSecretRef: ref, protocol: '' }),
    values({ caBundleSecretRef: ref, protocol: 'https', port: 0 }),
  ],
  'pre-stop-within-grace': [
    values(
      { preStopSleepSeconds: 30 },
      { preStopSleepSeconds: 10, terminationGracePeriodSeconds: 10 },
    ),
    values({ preStopSleepSeconds: 29, replicas: 0 }, { terminationGracePeriodSeconds: 10 }),
  ],
  'harakiri-within-grace': [
    values(25),
    [{ value: 24 }, { value: 29, also: { 'spec.deployment.preStopSleepSeconds': 0 } }],
  ],
  'keep-alive-timeout': [
    values({ httpKeepAlive: false, httpKeepAliveTimeout: 4 }),
    values({ httpKeepAliveTimeout: 4 }),
  ],
  'recreate-strategy': [
    values({ type: 'Recreate', rollingUpdate: {} }),
    values({ type: 'Recreate' }, { rollingUpdate: { maxSurge: '50%' } }),
  ],
  quantities: [
    values({ cpu: true }, { cpu: { a: 1 } }),
    values({ cpu: 0.5, memory: '1Gi' }, { cpu: 2, memory: '1e9' }),
  ],
  'request-within-limit': [
    values(
      { requests: { cpu: '1001m' }, limits: { cpu: 1 } },
      { requests: { memory: '1Gi' }, limits: { memory: '1G' } },
    ),
    values(
      { requests: { cpu: '700m', memory: '1024Mi' }, limits: { cpu: 0.7, memory: '1Gi' } },
      { requests: { cpu: 9 }, limits: { memory: 1 } },
    ),
  ],
  'vpa-resources': [values({ storage: '1Gi' }), values({ cpu: 1, memory: '1Gi' })],
  'vpa-mode-auto': [values('Auto'), values('InPlace', 'Recreate')],
  'vpa-bounds': [
    values({ updateMode: 'Off', minAllowed: { cpu: 2 }, maxAllowed: { cpu: '1500m' } }),
    values({ updateMode: 'Auto', minAllowed: { cpu: 2 }, maxAllowed: { cpu: '2000m' } }),
  ],
  'node-selector': [
    values(
      { 'a b': 'c' },
      { a: 'b/c' },
      { ['k'.repeat(64)]: '' },
      { [`${'p'.repeat(254)}/k`]: '' },
    ),
    values({ 'example.com/a_b': '', ['k'.repeat(63)]: 'v'.repeat(63) }),
  ],
  'toleration-key': [
    lists({}, { key: '-' }),
    lists({ operator: 'Exists' }, { key: 'example.com/a' }),
  ],
  'toleration-operator': [
    lists({ key: 'a', operator: 'In' }),
    lists({ key: 'a', operator: 'Equal', value: 'b' }),
  ],
  'toleration-value': [
    lists(
      { operator: 'Exists', value: 'b' },
      { key: 'a', operator: 'Gt', value: '1.5' },
      { key: 'a', operator: 'Lt' },
    ),
    lists({ key: 'a', operator: 'Lt', value: '-3' }),
  ],
  'toleration-effect': [
    lists({ key: 'a', effect: 'Never' }),
    lists({ key: 'a', effect: 'PreferNoSchedule' }),
  ],
  'toleration-seconds': [
    lists({ key: 'a', tolerationSeconds: 0 }),
    lists({ key: 'a', effect: 'NoExecute', tolerationSeconds: 0 }),
  ],
  'api-spread-selector': [
    lists(
      spread,
      { ...spread, labelSelector: { matchLabels: { ...matchLabels, a: 'b' } } },
      {
        ...spread,
        labelSelector: { matchLabels, matchExpressions: [{ key: 'a', operator: 'Exists' }] },
      },
    ),
    [...lists({ ...spread, labelSelector: { matchLabels } }), { value: [] }],
  ],
  'worker-spread': [lists(spread), values([])],
  'autoscaling-target': [
    values({ maxReplicas: 3 }),
    values(hpa, { maxReplicas: 3, targetMemoryUtilization: 1 }),
  ],
  'autoscaling-range': [values({ ...hpa, minReplicas: 4 }), values({ ...hpa, minReplicas: 3 })],
  'autoscaling-implied-minimum': [
    [pods(hpa, 4), pods({ ...hpa, maxReplicas: 2 }, 0)],
    [pods(hpa, 3), pods({ ...hpa, minReplicas: 1 }, 4)],
  ],
  'one-autoscaler': [
    [{ also: { 'spec.autoscaling': hpa, 'spec.deployment.verticalAutoscaling.minReplicas': 1 } }],
    [
      {
        also: {
          'spec.autoscaling': hpa,
          'spec.workers.deployment.verticalAutoscaling.minReplicas': 1,
        },
      },
    ],
  ],
  'cpu-target-request': [
    [sized(80, { requests: { cpu: 0 } }), sized(80, { limits: { cpu: '0' } })],
    [sized(80), sized(80, { limits: { cpu: 1 } })],
  ],
  'memory-target-request': [
    [sized(80, { requests: { memory: '0Mi' }, limits: { memory: 1 } })],
    [sized(80)],
  ],
  'cpu-target-reachable': [
    [
      sized(101, { limits: { cpu: 1 } }),
      sized(151, { requests: { cpu: '70m' }, limits: { cpu: '105m' } }),
    ],
    [sized(900), sized(150, { requests: { cpu: '70m' }, limits: { cpu: '105m' } })],
  ],
  'memory-target-reachable': [
    [sized(101), sized(201, { requests: { memory: '1Gi' }, limits: { memory: '2Gi' } })],
    [sized(100), sized(900, { requests: { memory: '1Gi' } })],
  ],
  'scaling-window': [values(-1, 3601), values(0, 3600)],
  'scaling-select-policy': [values('max'), values('Disabled')],
  'scaling-policies': [
    lists(
      { ...policy, type: 'Nodes' },
      { ...policy, value: 0 },
      { ...policy, periodSeconds: 0 },
      { ...policy, periodSeconds: 1801 },
    ),
    lists(policy),
  ],
  'scaling-tolerance': [values('-50m'), values(0, 0.05, '50m')],
  'budget-choice': [
    values({}, { minAvailable: 1, maxUnavailable: 1 }),
    values({ minAvailable: 0 }),
  ],
  'budget-value': [values(-1, '101%', '1', '05%'), values(1, '50%')],
  'budget-min-evictable': [
    [
      pods(3, 0),
      pods('67%', 3),
      pods(1, 1),
      { value: 2, also: { 'spec.autoscaling.minReplicas': 2 } },
    ],
    [pods(2, 0), pods('66%', 3), { value: 3, also: { 'spec.autoscaling.minReplicas': 4 } }],
  ],
  'budget-max-evictable': [values(0, '0%'), values('1%', 9)],
  ...addressCases,
  ...podExtraCases,
  ...optionCases,
  ...upgradePolicyCases,
};
