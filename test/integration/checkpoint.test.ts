// What a bridge calls after a restart, a takeover or a relist, with the real functions.
import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { valueAt } from '#shared/kube/object.ts';
import { unpack } from '../../triggers/checkpoint/format.ts';
import { keepRunning, succeed, waitFor } from '../cluster/index.ts';
import { installation } from '../harness/accounts.ts';
import { Agent, chassisManifest } from '../harness/agent.ts';
import { auditedRarely, AuditedSite, withImage } from '../harness/audited-site.ts';
import { MemoryStore, restart, stopAtRest } from '../harness/checkpoints.ts';
import { CliProcess } from '../harness/cli-process.ts';
import { DriftedSite, rarely } from '../harness/drifted-site.ts';
import { neutronManifest, release, sharedCluster, startSite } from '../harness/index.ts';
import { acceptRoute } from '../harness/options.ts';

const cluster = sharedCluster();
const EVERY_FUNCTION = [
  'access',
  'config',
  'finalizer',
  'gate',
  'ovn-sync',
  'upgrade',
  'workloads',
];
const everything = {
  ...rarely,
  ...auditedRarely,
  autoscaling: { maxReplicas: 2, targetCPUUtilization: 80 },
  workers: { deployment: { verticalAutoscaling: { updateMode: 'Off' } } },
  gateway: { hostname: 'neutron.test', parentRef: { name: 'gateway' } },
  networkPolicy: { ingress: [{ namespaceSelector: {} }] },
};

async function startWithStore({ onTestFinished }, options = {}) {
  const store = new MemoryStore();
  const bridge = { ...options.bridge, checkpoint: store };
  const site = await startSite({ onTestFinished, ...options, bridge });
  return { site, store };
}

describe.concurrent('a restart with nothing changed calls no function', () => {
  test('for a Neutron with every option, an agent, reports and a finished repair', async (context) => {
    const { site } = await startWithStore(context, withImage);
    const [drifted, agent] = [new DriftedSite(site), new Agent(site)];
    await cluster.apply(chassisManifest(site.namespace));
    await Promise.all([site.create(everything), agent.create()]);
    await acceptRoute(site);
    await Promise.all([site.ready(), agent.ready()]);
    await drifted.repair();
    await drifted.reaches({ reason: 'Repaired' });
    await new AuditedSite(site).audit();
    await site.ready();
    await stopAtRest(site);
    expect(await restart(site)).toEqual([]);
    // Nor does the next one, which has only what the checkpoint gave.
    await site.operator.stopBridge();
    expect(await restart(site)).toEqual([]);
  });

  test('for a Neutron that waits for its migration Job, which it then still follows', async (context) => {
    const { site } = await startWithStore(context);
    await site.install();
    site.script(({ name }) => (name.includes('expand') ? keepRunning() : undefined));
    await site.edit(release('2026.2'));
    await waitFor('expand to run', async () =>
      (await site.pods()).some(({ name, started }) => name.includes('expand') && started),
    );
    await stopAtRest(site);
    expect(await restart(site)).toEqual([]);
    site.script(({ name }) => (name.includes('expand') ? succeed() : undefined));
    await waitFor('the upgrade', async () => (await site.status()).installedRelease === '2026.2');
  });
});

describe.concurrent('a change while no bridge runs', () => {
  test('wakes only those who depend on it', async (context) => {
    const { site } = await startWithStore(context);
    await site.install();
    await stopAtRest(site);
    await site.delete('PodDisruptionBudget');
    expect(await restart(site)).toEqual(['workloads']);
    await site.exists('PodDisruptionBudget');

    await stopAtRest(site);
    const { selector } = (await site.get('Service')).spec;
    const edited = { 'app.kubernetes.io/instance': 'other' };
    await site.patch('Service', site.name, { spec: { selector: edited } });
    expect(await restart(site)).toEqual(['workloads']);
    expect((await site.get('Service')).spec.selector).toEqual(selector);

    await stopAtRest(site);
    await site.patch('Service', site.name, { metadata: { annotations: { note: 'noise' } } });
    await site.setSecret('unrelated', { key: 'value' });
    await site.patch('Neutron', site.name, { metadata: { annotations: { note: 'noise' } } });
    expect(await restart(site)).toEqual([]);
  });

  test.for(['its checkpoint', 'no checkpoint'])(
    'goes first if it is an edit, with %s',
    async (kept, context) => {
      const { site, store } = await startWithStore(context, { bridge: { concurrency: 1 } });
      const names = ['a', 'b', 'c', 'z'];
      for (const name of names) {
        await cluster.apply(neutronManifest(site.namespace, name, { suspend: true }));
      }
      await waitFor('all to be seen', async () =>
        (await site.list('Neutron')).every(({ status }) => status?.observedGeneration === 1),
      );
      await stopAtRest(site);
      await site.patch('Neutron', 'z', { spec: { deployment: { replicas: 5 } } });
      store.bytes = kept === 'no checkpoint' ? undefined : store.bytes;
      site.operator.requests.length = 0;
      await restart(site);
      const called = site.operator.requests
        .filter(({ actor }) => actor !== 'bridge')
        .flatMap(({ path }) => /neutrons\/(\w+)$/.exec(path)?.[1] ?? []);
      expect(called[0]).toBe('z');
      expect([...new Set(called)].toSorted()).toEqual(kept === 'no checkpoint' ? names : ['z']);
    },
  );

  test('is found with an old checkpoint too, although the resource is as it was then', async (context) => {
    const { site, store } = await startWithStore(context);
    await site.install();
    await stopAtRest(site);
    const old = store.bytes;
    await site.operator.start();
    await site.delete('Service');
    await site.exists('Service');
    await stopAtRest(site);
    await site.delete('Service');
    store.bytes = old;
    expect(await restart(site)).toEqual(['workloads']);
    await site.exists('Service');
  });
});

test.concurrent('a missing, damaged or foreign checkpoint wakes everything', async (context) => {
  const { site, store } = await startWithStore(context);
  await site.install();
  await stopAtRest(site);
  const sound = Buffer.from(store.bytes);
  const flipped = sound.map((byte, at) => (at === sound.length >> 1 ? byte ^ 1 : byte));
  for (const bytes of [undefined, Buffer.alloc(0), sound.subarray(0, -1), flipped]) {
    store.bytes = bytes;
    expect(await restart(site)).toEqual(EVERY_FUNCTION);
    await site.operator.stopBridge();
  }
  Object.assign(store, { bytes: sound, scope: 'other settings' });
  expect(await restart(site)).toEqual(EVERY_FUNCTION);
});

test.concurrent('under its shipped role, a leader leaves the checkpoint beside its Lease', async ({
  onTestFinished,
}) => {
  // The role allows only the default name, which the test of permissions uses too.
  const namespace = `own-${crypto.randomUUID().slice(0, 8)}`;
  await cluster.createNamespace(namespace);
  const copy = (kind) =>
    cluster.kubectl(
      'get',
      kind,
      'neutron-system:neutron-bridge',
      '-n',
      installation.namespace,
      '-o',
      'json',
    );
  for (const kind of ['role', 'rolebinding']) {
    const object = JSON.parse(await copy(kind));
    await cluster.kubectlWithInput(
      JSON.stringify({ ...object, metadata: { name: object.metadata.name, namespace } }),
      ...'apply -f -'.split(' '),
    );
  }
  const lease = { namespace, name: 'neutron-bridge', identity: 'leader', durationSeconds: 300 };
  const site = await startSite({ onTestFinished, bridge: { lease } });
  await site.install();
  const at = { kind: 'ConfigMap', namespace, name: 'neutron-bridge-checkpoint' };
  const stored = await waitFor('the checkpoint', () => cluster.kube.get(at));
  const bytes = Buffer.from(valueAt(stored, 'binaryData', 'checkpoint.jsonl.gz'), 'base64');
  expect([...unpack(bytes).resources]).toMatchObject([{ resource: { name: site.name } }]);

  await stopAtRest(site);
  expect(await restart(site)).toEqual([]);
});

test.concurrent('`run` keeps a checkpoint with no setting, and goes on from it after a kill', async ({
  onTestFinished,
}) => {
  const site = await startSite({ onTestFinished, stopped: true });
  const home = mkdtempSync(join(tmpdir(), 'home-'));
  onTestFinished(() => rmSync(home, { recursive: true }));
  const folder = join(home, '.cache/kubectl-neutron');
  const file = () => join(folder, readdirSync(folder)[0]);
  const start = async () => {
    const args = ['run', '--kubeconfig', cluster.kubeconfig, '-n', site.namespace];
    const env = { HOME: home, XDG_CACHE_HOME: '', LOG_LEVEL: 'debug' };
    const run = new CliProcess(args, { env });
    onTestFinished(() => void run.child.kill('SIGKILL'));
    await run.shows('the watches have listed');
    return run;
  };
  const end = (run, signal) => run.child.kill(signal) && run.ended();
  const output = ({ stdout, stderr }) => stdout + stderr;

  const first = await start();
  await site.create({ suspend: true });
  await site.until('Suspended', 'ReconciliationSuspended');
  await waitFor('every function to be in the checkpoint', () =>
    expect([...unpack(readFileSync(file())).resources][0].functions).toHaveLength(
      EVERY_FUNCTION.length,
    ),
  );
  await end(first, 'SIGKILL');

  const second = output(await end(await start(), 'SIGTERM'));
  expect(second).toContain('going on from the checkpoint');
  expect(second).not.toContain('"delivered"');

  writeFileSync(file(), 'damaged');
  const third = await start();
  await third.shows('cannot read the checkpoint');
  await third.shows('"delivered"');
});
