import { readFileSync } from 'node:fs';
import { pino } from 'pino';
import { afterAll, beforeAll, beforeEach, expect, onTestFinished, test } from 'vitest';
import { appLabels, labelKeys } from '#shared/api/names.ts';
import { Kube } from '#shared/kube/client.ts';
import { loadKubeConfig } from '#shared/kube/connection.ts';
import { HINT_TYPE } from '#shared/protocol/hint.ts';
import { startBridge } from '../../triggers/bridge.ts';
import { established } from '../cluster/crds.ts';
import { startCluster, waitFor } from '../cluster/index.ts';
import { laxCrd, startRelay, Stub } from '../harness/bridge.ts';

const ALL = ['finalizer', 'config', 'gate', 'upgrade', 'workloads', 'access', 'ovn-sync'];
const log = pino({ level: 'silent' });

let cluster;
let functions;
let namespace;
let count = 0;

beforeAll(async () => {
  cluster = await startCluster({ withoutCrds: ['HTTPRoute'] });
  await installCrd('Neutron');
}, 200_000);
afterAll(() => cluster?.stop());

beforeEach(async () => {
  namespace = `bridge-${++count}`;
  await cluster.apply({ kind: 'Namespace', metadata: { name: namespace } });
  functions = await new Stub().start();
  return () => functions.stop();
});

async function installCrd(kind) {
  const crd = await cluster.kube.create({ kind: 'CustomResourceDefinition' }, laxCrd(kind));
  await established(cluster.kube, crd.metadata.name);
}

async function bridge(options = {}) {
  const started = await startBridge({
    kube: cluster.kube,
    functionUrl: functions.url,
    namespaces: [namespace],
    log,
    ...options,
  });
  onTestFinished(() => started.stop());
  await waitFor('the bridge to be idle', () => started.idle());
  return started;
}

const create = (kind, name, body = {}) =>
  cluster.kube.create({ kind, namespace }, { metadata: { name }, ...body });
const patch = (kind, name, body, subresource) =>
  cluster.kube.patch({ kind, namespace, name, subresource }, body);
const calls = () => functions.received.map(({ name }) => name);
const causes = () => functions.received.map(({ name, data }) => `${name}: ${data.changed?.name}`);

/** Has one function report these reads. */
function reading(reader, ...reads) {
  functions.answer = ({ name }) => (name === reader ? { body: { reads, steps: [] } } : undefined);
}

/** Waits for exactly these deliveries, and forgets them. */
async function delivered(running, expected, seen = calls) {
  await waitFor('the deliveries', () => expect(seen()).toEqual(expected) && running.idle());
  functions.received.length = 0;
}

test('a new resource wakes its functions in order, and a status field only those who read it', async () => {
  const running = await bridge();
  const { metadata } = await create('Neutron', 'a', { spec: {} });
  const first = await waitFor('a hint', () => functions.received[0]);
  expect(first.headers).toMatchObject({
    'ce-specversion': '1.0',
    'ce-type': HINT_TYPE,
    'ce-subject': 'a',
  });
  expect(first.data).toEqual({
    resource: { kind: 'Neutron', namespace, name: 'a', uid: metadata.uid },
    changed: {
      kind: 'Neutron',
      name: 'a',
      uid: metadata.uid,
      resourceVersion: metadata.resourceVersion,
    },
  });
  await delivered(running, ALL);

  await patch('Neutron', 'a', { status: { observedGeneration: 1 } }, 'status');
  await patch('Neutron', 'a', { status: { installedRelease: '2026.1' } }, 'status');
  await delivered(running, ['gate', 'upgrade']);
  await patch('Neutron', 'a', { spec: { openStackRelease: '2026.2' } });
  await delivered(running, ALL.slice(1));
  running.wakeAll();
  await delivered(running, ALL);
});

test("a function's own write wakes those it hands work to, and not itself", async () => {
  await create('Neutron', 'a', { spec: {} });
  const running = await bridge();
  await delivered(running, ALL);
  functions.answer = async ({ name }) => {
    if (name !== 'gate') {
      return undefined;
    }
    const { metadata } = await patch(
      'Neutron',
      'a',
      { status: { admission: { action: 'sync' } } },
      'status',
    );
    const reads = [
      { kind: 'Neutron', namespace, name: 'a', resourceVersion: metadata.resourceVersion },
    ];
    return { body: { reads, steps: [] } };
  };
  await patch('Neutron', 'a', { status: { expanded: { images: ['x'] } } }, 'status');
  await waitFor('upgrade to hear of the admission', () => calls().includes('upgrade'));
  await patch('Neutron', 'a', { status: { drift: {} } }, 'status');
  await waitFor(
    'a later change to be through',
    () => calls().includes('ovn-sync') && running.idle(),
  );
  expect(calls().filter((name) => name === 'gate')).toEqual(['gate']);
});

test('an absent Secret wakes its reader when it comes, and other Secrets wake nobody', async () => {
  reading('config', { kind: 'Secret', namespace, name: 'wanted', absent: true });
  await create('Neutron', 'a', { spec: {} });
  const running = await bridge();
  await delivered(running, ALL);
  await create('Secret', 'unrelated');
  await create('Secret', 'wanted');
  await delivered(running, ['config: wanted'], causes);
});

test("a child's noise wakes nobody, and its leaving a selection does", async () => {
  const labels = appLabels({ kind: 'Neutron', name: 'a' });
  const service = (name) =>
    create('Service', name, { metadata: { name, labels }, spec: { clusterIP: 'None' } });
  await Promise.all([service('noisy'), service('leaving'), create('Neutron', 'a', { spec: {} })]);
  reading('workloads', { kind: 'Service', namespace, labels: { [labelKeys.instance]: 'a' } });
  const running = await bridge();
  await delivered(running, ALL);
  const hold = Promise.withResolvers();
  functions.answer = () => hold.promise;
  await patch('Service', 'noisy', { metadata: { annotations: { note: 'x' } } });
  await patch('Service', 'leaving', { metadata: { labels: { [labelKeys.instance]: 'b' } } });
  await waitFor('a delivery', () => functions.received[0]);
  hold.resolve();
  await delivered(running, ['workloads: leaving'], causes);
});

test('kinds that are installed later are watched without a restart', async () => {
  reading('access', { kind: 'HTTPRoute', namespace, name: 'a', absent: true });
  await create('Neutron', 'a', { spec: {} });
  const running = await bridge();
  await delivered(running, ALL);
  await cluster.installCrds('HTTPRoute');
  await delivered(running, ['access']);
  await installCrd('OVNRepair');
  await create('OVNRepair', 'r', { spec: {} });
  await waitFor('the repair to be delivered', () =>
    functions.received.some(({ data }) => data.resource.name === 'r'),
  );
});

test('a list of several pages wakes every resource once', async () => {
  const names = Array.from({ length: 510 }, (_, index) => `agent-${index}`);
  await installCrd('NeutronMetadataAgent');
  for (let at = 0; at < names.length; at += 30) {
    await Promise.all(
      names.slice(at, at + 30).map((name) => create('NeutronMetadataAgent', name, { spec: {} })),
    );
  }
  await bridge();
  const woken = functions.received.filter(({ name }) => name === 'metadata-agent');
  expect(woken.map(({ data }) => data.resource.name).sort()).toEqual(names.sort());
});

async function relayed() {
  const relay = await startRelay(cluster.handle.server);
  const config = loadKubeConfig(cluster.kubeconfig);
  config.clusters = config.clusters.map((each) => ({ ...each, server: relay.server }));
  const kube = Kube.connect(config, 'relayed');
  onTestFinished(() => {
    kube.close();
    relay.stop();
  });
  return { relay, kube };
}

test('a connection that falls silent is replaced', async () => {
  const { relay, kube } = await relayed();
  const running = await bridge({ kube, streamSeconds: 2 });
  relay.silence();
  await create('Neutron', 'a', { spec: {} });
  await delivered(running, ALL);
});

test('a target cluster is watched as its Secret says, and again after an edit', async () => {
  const register = (namespaces) =>
    cluster.apply({
      kind: 'Secret',
      metadata: {
        name: 'edge',
        namespace: 'default',
        labels: { [labelKeys.clusterRegistration]: 'true' },
      },
      data: {
        kubeconfig: readFileSync(cluster.kubeconfig, 'base64'),
        namespaces: btoa(namespaces),
      },
    });
  reading('config', { kind: 'Secret', cluster: 'edge', namespace, name: 'far', absent: true });
  await register('kube-public');
  await create('Neutron', 'a', { spec: { targetClusterRef: { name: 'edge' } } });
  const running = await bridge({ clustersNamespace: 'default' });
  await delivered(running, ALL);

  await register(`kube-public, ${namespace}`);
  await delivered(running, ['config: undefined'], causes);
  await create('Secret', 'far');
  await delivered(running, ['config: far'], causes);

  reading('config', { kind: 'Secret', namespace: 'default', name: 'edge' });
  running.wakeAll();
  await delivered(running, ALL);
  await cluster.kube.delete({ kind: 'Secret', namespace: 'default', name: 'edge' });
  await delivered(running, ['config: edge'], causes);
});

test('after an API restart, an expired watch lists again and misses nothing', async () => {
  const { relay, kube } = await relayed();
  reading('config', { kind: 'Secret', namespace, name: 'wanted', absent: true });
  await Promise.all([
    create('Neutron', 'kept', { spec: {} }),
    create('Neutron', 'replaced', { spec: {} }),
  ]);
  const running = await bridge({ kube });
  relay.cut(true);
  await cluster.kube.delete({ kind: 'Neutron', namespace, name: 'replaced' });
  const { metadata } = await create('Neutron', 'replaced', { spec: {} });
  // The new process's watch cache begins after these changes, so it answers the old resourceVersion
  // with 410.
  await cluster.stopApiServer();
  await cluster.startApiServer();
  functions.received.length = 0;
  relay.cut(false);

  const woken = (name) => functions.received.filter(({ data }) => data.resource.name === name);
  await waitFor('both to be woken', () =>
    ['kept', 'replaced'].every((name) => woken(name).length >= ALL.length),
  );
  await waitFor('the bridge to be idle', () => running.idle());
  functions.received.length = 0;
  running.wakeAll();
  await waitFor('the bridge to be idle', () => running.idle());
  expect(new Set(woken('replaced').map(({ data }) => data.resource.uid))).toEqual(
    new Set([metadata.uid]),
  );

  functions.received.length = 0;
  await create('Secret', 'wanted');
  await waitFor('the Secret to wake its reader', () =>
    woken('kept').some(({ name }) => name === 'config'),
  );
});
