// A release of the chart through its life, on a real API server. The tests build on each other.
import { cpSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { messageOf } from '#shared/kube/errors.ts';
import { manifests, toYaml } from '../../cli/manifests/print.ts';
import { functionNames } from '../../functions/index.ts';
import { established } from '../cluster/crds.ts';
import { startCluster, waitFor } from '../cluster/index.ts';
import { scratchFolder } from '../cluster/programs.ts';
import { valueExamples, valuesWith } from '../harness/chart-values.ts';
import { CHART, helm } from '../harness/helm.ts';
import { neutronManifest, secretManifest } from '../harness/index.ts';

const CRD = { kind: 'CustomResourceDefinition', name: 'neutrons.neutron.openstack.c5c3.io' };
const OURS = 'app.kubernetes.io/part-of=neutron-functions';
const FUNCTIONS: string[] = functionNames.map((name) => `neutron-${name}`).toSorted();
const folder = scratchFolder();
const stored = [
  neutronManifest('neutron-system', 'neutron'),
  secretManifest('c5c3-clusters', 'edge', {}),
];

let cluster;
beforeAll(async () => {
  cluster = await startCluster({ withoutCrds: ['Service', 'ServiceMonitor', 'PrometheusRule'] });
});
afterAll(() => Promise.all([cluster?.stop(), folder.remove()]));

let runs = 0;
/**
 * Each run has a new home, so that none relies on what an earlier one has learnt of the cluster.
 */
const run = (args, values, namespace = 'neutron-system') =>
  helm([...args, '--namespace', namespace], {
    home: join(folder.path, `home-${runs++}`),
    kubeconfig: cluster.kubeconfig,
    values,
  });

async function names(kinds, namespace = 'neutron-system') {
  const listed = await cluster.kubectl('get', kinds, '-n', namespace, '-l', OURS, '-o', 'name');
  return listed.match(/(?<=\/).+/g) ?? [];
}

/** The API server lists a new kind a moment after it has established it. */
async function serve(group, ...kinds) {
  await cluster.installCrds(...kinds);
  await waitFor(`${group} to be listed`, async () => {
    const listed = await cluster.kubectl('api-resources', `--api-group=${group}`, '--no-headers');
    return listed.trim().split('\n').filter(Boolean).length === kinds.length;
  });
}

async function expectUntouched() {
  for (const { kind, metadata } of stored) {
    const found = await cluster.kube.get({ kind, ...metadata });
    expect(found.metadata.deletionTimestamp).toBeUndefined();
    const home = await cluster.kube.get({ kind: 'Namespace', name: metadata.namespace });
    expect(home.metadata.deletionTimestamp).toBeUndefined();
  }
  expect((await cluster.kube.get(CRD)).metadata.deletionTimestamp).toBeUndefined();
}

const specFields = async () =>
  Object.keys(
    (await cluster.kube.get(CRD)).spec.versions[0].schema.openAPIV3Schema.properties.spec
      .properties,
  );

test('on a cluster that lacks what the values need, it says what to do and installs nothing', async () => {
  const values = { knative: { enabled: true } };
  await expect(run(['install', 'neutron', CHART, '--create-namespace'], values)).rejects.toThrow(
    'this cluster has no Knative Serving: install it, or set knative.enabled to false or auto',
  );
  await expect(
    run(['install', 'neutron', CHART], {
      knative: { enabled: false },
      monitoring: { enabled: true },
    }),
  ).rejects.toThrow("needs the Prometheus Operator's CRDs");
  expect(await cluster.kube.get(CRD)).toBeUndefined();
});

test('with no values and no Knative it installs Deployments, and keeps them when Knative comes', async () => {
  const deployments = new Set([...FUNCTIONS, 'neutron-bridge']);
  const notes = await run(['install', 'neutron', CHART, '--create-namespace']);
  expect(notes).toContain('The functions run as plain Deployments');
  expect(new Set(await names('deployments'))).toEqual(deployments);

  await serve('serving.knative.dev', 'Service');
  await run(['upgrade', 'neutron', CHART]);
  expect(new Set(await names('deployments'))).toEqual(deployments);
  expect(await names('services.serving.knative.dev')).toEqual([]);

  await run(['uninstall', 'neutron']);
  await waitFor('the Deployments to go', async () => (await names('deployments')).length === 0);
});

test('it installs with no values, and its notes say how to build the image', async () => {
  const notes = await run(['install', 'neutron', CHART, '--create-namespace']);
  expect(notes).toContain('make image REGISTRY=');
  expect(await names('services.serving.knative.dev')).toEqual(FUNCTIONS);
  expect(await names('deployments')).toEqual(['neutron-bridge']);
  await established(cluster.kube, CRD.name);
  await waitFor('a Neutron to be admitted', () => cluster.apply(...stored));

  // Helm keeps the chart and the objects in one Secret, which may hold 1 MiB.
  const release = {
    kind: 'Secret',
    namespace: 'neutron-system',
    name: 'sh.helm.release.v1.neutron.v1',
  };
  const { data } = await cluster.kube.get(release);
  expect(Buffer.from(data.release, 'base64').length).toBeLessThan(2 ** 20 * 0.75);
});

test('an upgrade changes the CRDs, and a rollback changes them back', async () => {
  const next = join(folder.path, 'next');
  cpSync(CHART, next, { recursive: true });
  const file = join(next, 'templates/crds.yaml');
  const field = /^( +)openStackRelease:$/gm;
  writeFileSync(file, readFileSync(file, 'utf8').replace(field, '$1later: { type: string }\n$&'));

  const notes = await run(['upgrade', 'neutron', next], { image: { repository: 'r.test/all' } });
  expect(notes).not.toContain('make image');
  expect(await specFields()).toContain('later');
  await run(['rollback', 'neutron']);
  expect(await specFields()).not.toContain('later');
  await expectUntouched();
});

test('the API server takes the objects of every value, and an upgrade removes what has gone', async () => {
  await serve('monitoring.coreos.com', 'ServiceMonitor', 'PrometheusRule');
  await cluster.createNamespace('openstack');
  const apart = /^(only|targetRole|podDisruptionBudget\.(enabled|maxUnavailable))$/;
  const values = valuesWith(Object.keys(valueExamples).filter((path) => !apart.test(path)));
  await run(['upgrade', 'neutron', CHART], values);
  expect(await names('services.serving.knative.dev,clusterroles,clusterrolebindings')).toEqual([]);
  expect(new Set(await names('deployments'))).toEqual(new Set([...FUNCTIONS, 'neutron-bridge']));
  expect(await names('roles', 'openstack')).toContain('neutron-system:neutron-plan');
  // These values say `crds: false` and `namespaces: false`, which deletes neither.
  await expectUntouched();
  await run(['upgrade', 'neutron', CHART, '--reset-values'], { knative: { enabled: true } });
  expect(await names('services.serving.knative.dev')).toEqual(FUNCTIONS);
});

test('a second release leaves the registrations and the CRDs to the first', async () => {
  const values = { crds: false, watch: ['openstack'] };
  await run(['install', 'second', CHART, '--create-namespace'], values, 'tenant');
  expect(await names('roles', 'c5c3-clusters')).toContain('tenant:neutron-config');
  await run(['uninstall', 'second'], undefined, 'tenant');
  await expectUntouched();
});

test('uninstalling leaves the CRDs, their policies, a Neutron and the registrations', async () => {
  await run(['uninstall', 'neutron']);
  const kinds =
    'services.serving.knative.dev,deployments,serviceaccounts,roles,clusterroles,networkpolicies';
  expect(await names(kinds)).toEqual([]);
  await expectUntouched();
  const tooLong = neutronManifest('neutron-system', 'a'.repeat(63));
  const refusal = () => cluster.apply(tooLong).then(() => 'admitted', messageOf);
  expect(await refusal()).toContain('ValidatingAdmissionPolicy');
});

test('it takes over from manifests that kubectl has applied, and keeps their objects', async () => {
  const flags = { knative: true, crds: true, namespaces: true, image: ['r.test/neutron-{name}:1'] };
  await cluster.kubectlWithInput(
    toYaml(manifests(flags)),
    'apply',
    '--server-side',
    '--force-conflicts',
    '-f',
    '-',
  );
  const bridge = { kind: 'Deployment', namespace: 'neutron-system', name: 'neutron-bridge' };
  const before = await cluster.kube.get(bridge);
  await expect(run(['install', 'neutron', CHART])).rejects.toThrow('invalid ownership metadata');

  // Helm 3 applies on the client's side, and has no conflicts to force.
  const isHelm3 = (await run(['version', '--short'])).startsWith('v3');
  await run([
    'install',
    'neutron',
    CHART,
    '--take-ownership',
    ...(isHelm3 ? [] : ['--force-conflicts']),
  ]);
  const after = await cluster.kube.get(bridge);
  expect(after.metadata.uid).toBe(before.metadata.uid);
  expect(after.spec.template.spec.containers[0].image).toMatch(/^dev.local\/neutron-functions:/);
  await expectUntouched();
});
