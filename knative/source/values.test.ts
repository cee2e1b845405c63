import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { parseAllDocuments } from 'yaml';
import { VERSION } from '#shared/version.ts';
import { functionNames } from '../../functions/index.ts';
import { installationFrom } from './from-values.ts';
import { filesOf } from './index.ts';
import { components, defaultInstallation } from './installation.ts';
import { knativeFeatures } from './pod-values.ts';
import { valuesSchema } from './values.ts';

const installed = (values) => installationFrom(valuesSchema.parse(values), 'neutron-system');
const objectsOf = (component, values) =>
  Object.values(filesOf(component, installed(values))).flat();
const podOf = (component, values) =>
  objectsOf(component, values).find(({ spec }) => spec?.template).spec.template;
const page = (name) => readFileSync(new URL(`../../docs/${name}`, import.meta.url), 'utf8');

test("a component's own value replaces the general one, and a quantity only its default", () => {
  const values = {
    tolerations: [{ key: 'a' }],
    resources: { limits: { cpu: 1 } },
    components: { gate: { tolerations: [] } },
  };
  expect(podOf('bridge', values).spec.tolerations).toEqual([{ key: 'a' }]);
  expect(podOf('gate', values).spec).not.toHaveProperty('tolerations');
  expect(podOf('gate', values).spec.containers[0].resources).toEqual({
    requests: { cpu: '50m', memory: '96Mi' },
    limits: { cpu: 1, memory: '256Mi' },
  });
});

test('with no values, a function has only fields that Knative takes without a feature', () => {
  for (const name of functionNames) {
    expect(Object.keys(podOf(name, {}).spec).toSorted()).toEqual([
      'containers',
      'enableServiceLinks',
      'serviceAccountName',
      'timeoutSeconds',
    ]);
  }
});

test.each([
  [{}, { maxUnavailable: 1 }],
  [{ podDisruptionBudget: { minAvailable: '50%' } }, { minAvailable: '50%' }],
  [{ podDisruptionBudget: { enabled: false } }, undefined],
  [{ replicas: 1 }, undefined],
])("with %j the bridge's budget is %j", (values, budget) => {
  expect(installed(values).bridge.budget).toEqual(budget);
});

test.each([true, false])(
  'with Knative %s, the egress policies allow only what is needed',
  (enabled) => {
    const values = {
      knative: { enabled },
      networkPolicy: {
        enabled: true,
        kubeApiServer: { cidrs: ['192.0.2.1/32'], ports: [6443] },
        ingressNamespaces: ['gateway'],
      },
    };
    const policies = (component) =>
      objectsOf(component, values).filter(({ kind }) => kind === 'NetworkPolicy');
    const egress = (component) => policies(component).flatMap(({ spec }) => spec.egress ?? []);
    const tcp = (port) => [{ protocol: 'TCP', port }];

    for (const component of components) {
      const [apiServer, dns, ...more] = egress(component);
      expect(apiServer).toEqual({ to: [{ ipBlock: { cidr: '192.0.2.1/32' } }], ports: tcp(6443) });
      expect(dns.to).toMatchObject([{ podSelector: { matchLabels: { 'k8s-app': 'kube-dns' } } }]);
      expect(more).toHaveLength(component === 'bridge' || component === 'access' ? 1 : 0);
    }
    expect(egress('access')[2].ports).toEqual(tcp(9696));
    const [{ namespaceSelector, podSelector }] = egress('bridge')[2].to;
    if (enabled) {
      expect(namespaceSelector.matchLabels).toEqual({ 'kubernetes.io/metadata.name': 'gateway' });
    } else {
      expect(podOf('gate', values).metadata.labels).toMatchObject(podSelector.matchLabels);
    }
    // With no peer, the rule would let everyone in.
    expect(policies('bridge')[0].spec.ingress).toEqual([
      { from: [{ ipBlock: { cidr: '192.0.2.1/32' } }], ports: tcp(8080) },
    ]);
  },
);

test('the values in the manual are valid, and its commands name this version', () => {
  const documentsOf = (name) =>
    [...page(name).matchAll(/^```yaml\n(.*?)^```/gms)].flatMap(([, text]) =>
      parseAllDocuments(text).map((document) => document.toJS()),
    );
  const inGitOps = documentsOf('gitops.md').flatMap(
    ({ spec }) => spec?.values ?? spec?.source?.helm.valuesObject ?? [],
  );
  const examples = [...documentsOf('install.md'), ...inGitOps];
  expect(examples.length).toBeGreaterThanOrEqual(4);
  for (const values of examples) {
    expect(() => installed(values)).not.toThrow();
  }
  // The quick start gives no tag, so it has to build the chart's default one.
  expect(installed({}).image).toBe(defaultInstallation.image);
  expect(page('install.md')).toContain(
    `make image REGISTRY=registry.example/cloud TAG=${VERSION}\n`,
  );
});

test('the manual names the Knative feature of each value that needs one', () => {
  for (const [value, feature] of Object.entries(knativeFeatures)) {
    expect(page('install.md')).toContain(`| \`${value}\` | \`${feature}\` |`);
  }
});
