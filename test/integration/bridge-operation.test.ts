import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { pino } from 'pino';
import { beforeEach, expect, onTestFinished, test } from 'vitest';
import { Kube } from '#shared/kube/client.ts';
import { loadKubeConfig } from '#shared/kube/connection.ts';
import { kinds } from '#shared/kube/kinds.ts';
import { functionNames } from '../../functions/index.ts';
import { startBridge } from '../../triggers/bridge.ts';
import { bridgePermissions, ownName } from '../../triggers/permissions.ts';
import { freePort, waitFor } from '../cluster/index.ts';
import { startRelay, Stub } from '../harness/bridge.ts';
import { neutronManifest, sharedCluster } from '../harness/index.ts';

/** How many functions a new Neutron wakes. Those here use neither `ovn-audit` nor `ovn-repair`. */
const FUNCTIONS = functionNames.filter(
  (name) => !['metadata-agent', 'ovn-audit', 'ovn-repair'].includes(name),
).length;
/** Long enough for a leader to renew in time while the other tests keep the API server busy. */
const LEASE_SECONDS = 15;
const log = pino({ level: 'silent' });

const cluster = sharedCluster();
let functions, namespace;

beforeEach(async () => {
  namespace = `bridge-${crypto.randomUUID().slice(0, 8)}`;
  await cluster.apply({ kind: 'Namespace', metadata: { name: namespace } });
  functions = await new Stub().start();
  return () => functions.stop();
});

async function bridge(options = {}) {
  const common = {
    kube: cluster.kube,
    functionUrl: functions.url,
    namespaces: [namespace],
    metricsPort: 0,
    log,
  };
  const started = await startBridge({ ...common, ...options });
  onTestFinished(() => started.stop());
  return started;
}

const neutron = (name, where = namespace) =>
  cluster.kube.create({ kind: 'Neutron', namespace: where }, neutronManifest(where, name));
const setStatus = (name, status) =>
  cluster.kube.patch({ kind: 'Neutron', namespace, name, subresource: 'status' }, { status });
const get = ({ metricsPort }, path) => fetch(`http://127.0.0.1:${metricsPort}${path}`);
const metrics = async (running) => (await get(running, '/metrics')).text();
const ready = (running) => waitFor('readiness', async () => (await get(running, '/readyz')).ok);
const lease = (identity, durationSeconds) => ({
  namespace,
  name: 'neutron-bridge',
  identity,
  durationSeconds,
});
const holder = async () =>
  (await cluster.kube.get({ kind: 'Lease', namespace, name: 'neutron-bridge' }))?.spec;
const woken = (times) =>
  waitFor(`${times} deliveries`, () => expect(functions.received).toHaveLength(times));

/** A client whose role holds the bridge's namespaced permissions and no others. */
async function limitedClient(server) {
  const rules = [...bridgePermissions.served, ...bridgePermissions.lease].map(
    ({ kind, verbs, named }) => ({
      apiGroups: [kinds[kind].apiVersion.replace(/\/?v\d\w*$/, '')],
      resources: [kinds[kind].plural],
      verbs,
      resourceNames: named ? [ownName(kind, 'neutron-bridge')] : undefined,
    }),
  );
  const rbac = (kind) => ({
    kind: { apiVersion: 'rbac.authorization.k8s.io/v1', kind, plural: `${kind.toLowerCase()}s` },
    namespace,
  });
  const metadata = { name: 'bridge' };
  await cluster.kube.create(rbac('Role'), { metadata, rules });
  const subjects = [{ kind: 'ServiceAccount', name: 'bridge', namespace }];
  await cluster.kube.create(rbac('RoleBinding'), {
    metadata,
    roleRef: { kind: 'Role', name: 'bridge' },
    subjects,
  });
  const kube = Kube.connect(
    loadKubeConfig(await cluster.kubeconfigFor(namespace, 'bridge', server)),
    'bridge',
  );
  onTestFinished(() => kube.close());
  await waitFor('the role to be in force', () => kube.list({ kind: 'Neutron', namespace }));
  return kube;
}

test('with only a namespaced role it serves its namespace, and is blind to nothing that it needs', async () => {
  await Promise.all([neutron('inside'), neutron('outside', 'default')]);
  const running = await bridge({
    kube: await limitedClient(),
    lease: lease('a'),
    clustersNamespace: 'c5c3-clusters',
  });
  await woken(FUNCTIONS);
  expect(new Set(functions.received.map(({ data }) => data.resource.name))).toEqual(
    new Set(['inside']),
  );
  const refused = (await metrics(running)).match(/kind="\w+",state="refused".*/g).sort();
  expect(refused).toEqual(
    ['ClusterSecretStore', 'CustomResourceDefinition', 'PriorityClass', 'Secret'].map(
      (kind) => `kind="${kind}",state="refused",required="false"} 1`,
    ),
  );
});

test('a standby is ready and silent, and takes over from a leader that is cut off', async () => {
  const relay = await startRelay(cluster.handle.server);
  onTestFinished(() => relay.stop());
  await neutron('a');
  const first = await bridge({
    kube: await limitedClient(relay.server),
    lease: lease('first', LEASE_SECONDS),
  });
  await woken(FUNCTIONS);
  const second = await bridge({ lease: lease('second', LEASE_SECONDS) });
  await ready(second);
  expect(await metrics(first)).toContain('neutron="a"');
  expect(await metrics(second)).toContain('neutron_operator_leader 0');
  expect(await metrics(second)).not.toContain('neutron="a"');

  relay.cut(true);
  await waitFor('the takeover', () => second.leading);
  expect(first.leading).toBe(false);
  expect(await holder()).toMatchObject({ holderIdentity: 'second', leaseTransitions: 1 });
  await woken(2 * FUNCTIONS);

  relay.cut(false);
  await second.stop();
  await waitFor('the first to lead again', () => first.leading);
  await woken(3 * FUNCTIONS);
});

test('the process frees the Lease on SIGTERM, and exits cleanly', async () => {
  const env = {
    KUBECONFIG: cluster.kubeconfig,
    FUNCTION_URL: functions.url('{function}'),
    WATCH_NAMESPACES: namespace,
    LEASE_NAMESPACE: namespace,
    METRICS_HOST: '127.0.0.1',
    METRICS_PORT: '0',
  };
  await neutron('a');
  const child = spawn(process.execPath, [join(import.meta.dirname, '../../triggers/main.ts')], {
    env,
    stdio: 'ignore',
  });
  onTestFinished(() => void child.kill('SIGKILL'));
  await woken(FUNCTIONS);
  child.kill('SIGTERM');
  expect(await once(child, 'exit')).toEqual([0, null]);
  expect(await holder()).toMatchObject({ holderIdentity: '' });
});

test('it is alive but not ready while the API server does not answer', async () => {
  const relay = await startRelay(cluster.handle.server);
  onTestFinished(() => relay.stop());
  const kube = await limitedClient(relay.server);
  relay.cut(true);
  const running = await bridge({ kube });
  await waitFor('a failing watch', async () =>
    (await metrics(running)).includes('kind="Neutron",state="failing"'),
  );
  expect([(await get(running, '/healthz')).status, (await get(running, '/readyz')).status]).toEqual(
    [200, 503],
  );
  relay.cut(false);
  await ready(running);
});

test('a function that refuses connections, and one that answers 429, hold up no other', async () => {
  const closed = await freePort();
  let broken = true;
  functions.answer = ({ name }) =>
    broken && name === 'gate' ? { status: 429, headers: { 'retry-after': '1' } } : undefined;
  const functionUrl = (name) =>
    broken && name === 'config' ? `http://127.0.0.1:${closed}` : functions.url(name);
  const running = await bridge({ functionUrl });
  await neutron('a');
  await waitFor('the last function', () =>
    functions.received.some(({ name }) => name === 'ovn-sync'),
  );
  expect((await metrics(running)).match(/(?<=function_down\{function=")\w+(?="\} 1)/g)).toEqual([
    'config',
    'gate',
  ]);
  broken = false;
  await waitFor('the rest', () => running.idle());
  expect(functions.received.filter(({ name }) => name === 'config')).toHaveLength(1);
  const ids = functions.received
    .filter(({ name }) => name === 'gate')
    .map(({ headers }) => headers['ce-id']);
  expect([ids.length > 1, new Set(ids).size]).toEqual([true, 1]);
});

test('a sink that hangs delays no delivery, and gets each event once it answers', async () => {
  const sink = await new Stub().start();
  onTestFinished(() => sink.stop());
  const hang = Promise.withResolvers();
  sink.answer = () => hang.promise;
  const { metadata } = await neutron('a');
  await bridge({ sink: { url: sink.url('events'), extensions: { region: 'one' } } });
  await woken(FUNCTIONS);

  const event = { type: 'Normal', reason: 'UpgradeComplete', message: 'Upgraded' };
  const stored = (name) => ({ ...event, name, time: '2026-01-01T00:00:00Z' });
  await setStatus('a', { pendingEvents: [stored('a.1')] });
  await setStatus('a', {
    pendingEvents: [stored('a.1'), stored('a.2')],
    installedRelease: '2026.2',
  });
  await woken(FUNCTIONS + 2);
  hang.resolve();
  await waitFor('both events', () =>
    expect(sink.received.map(({ headers }) => headers['ce-id'])).toEqual(['a.1', 'a.2']),
  );
  expect(sink.received[0]).toMatchObject({
    headers: {
      'ce-type': 'io.c5c3.openstack.neutron.lifecycle.UpgradeComplete.v1',
      'ce-region': 'one',
    },
    data: { ...event, resource: { kind: 'Neutron', namespace, name: 'a', uid: metadata.uid } },
  });
});

test("a resource's series go with it, and its abandonment stays", async () => {
  const running = await bridge();
  await neutron('a');
  await woken(FUNCTIONS);
  await setStatus('a', { eventTotals: { RemoteChildrenAbandoned: 1 } });
  await cluster.kube.delete({ kind: 'Neutron', namespace, name: 'a' });
  await waitFor('only that series to be left', async () =>
    expect((await metrics(running)).match(/^\w+(?=\{.*="a")/gm)).toEqual([
      'neutron_operator_children_abandoned_timestamp_seconds',
    ]),
  );
});
