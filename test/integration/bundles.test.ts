import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { connect } from 'node:net';
import { join } from 'node:path';
import { CloudEvent, HTTP } from 'cloudevents';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { isReady } from '#shared/kube/object.ts';
import { HINT_TYPE } from '#shared/protocol/hint.ts';
import { functionNames } from '../../functions/index.ts';
import { buildBundles } from '../../scripts/build/bundles.ts';
import { freePort, waitFor } from '../cluster/index.ts';
import { scratchFolder } from '../cluster/programs.ts';
import { allowRegistrationsIn, kubeconfigOf } from '../harness/accounts.ts';
import { neutronManifest, secretManifest, sharedCluster, startSite } from '../harness/index.ts';
import { assembleImage } from '../harness/image.ts';
import { eventAbout, outlivesRudeClients } from '../harness/rude-clients.ts';

const root = join(import.meta.dirname, '../..');
const cluster = sharedCluster();
const namespace = `bundles-${crypto.randomUUID().slice(0, 8)}`;
// Far from any node_modules, so that a bundle which is not self-contained fails.
const dist = scratchFolder();
const IMAGE_PARTS = ['launcher', 'all-functions', 'snapshot-builder', 'prepare-image'];
let image;

beforeAll(async () => {
  await Promise.all([
    buildBundles([...functionNames, 'bridge', ...IMAGE_PARTS], dist.path),
    cluster.createNamespace(namespace),
  ]);
  await allowRegistrationsIn(cluster, namespace);
  image = await assembleImage(dist.path, join(dist.path, 'app'));
});
afterAll(() => dist.remove());

/**
 * Starts Node, or an image's entry point, under a component's account, and waits until its port is
 * open.
 */
async function start(component, argsFor, more = {}) {
  const port = await freePort();
  const env = {
    KUBECONFIG: await kubeconfigOf(cluster, component),
    CLUSTERS_NAMESPACE: namespace,
    HOST: '127.0.0.1',
    METRICS_HOST: '127.0.0.1',
    PORT: String(port),
    METRICS_PORT: String(port),
    ...more,
  };
  const [program, ...args] = argsFor[0].endsWith('/start')
    ? argsFor
    : [process.execPath, ...argsFor];
  const child = spawn(program, args, {
    env: { PATH: image.env.PATH, ...env },
    cwd: dist.path,
    stdio: ['ignore', 'pipe', 'pipe'],
  });
  let output = '';
  for (const stream of [child.stdout, child.stderr]) {
    stream.on('data', (chunk) => (output += chunk));
  }
  const ended = new AbortController();
  const exit = once(child, 'close').finally(() =>
    ended.abort(new Error(`${component} ended: ${output}`)),
  );
  onTestFinished(() => void child.kill('SIGKILL'));
  const url = `http://127.0.0.1:${port}`;
  await waitFor(`${component} to listen`, () => fetch(url), { signal: ended.signal });
  const command = () =>
    execFileSync('ps', ['-ww', '-o', 'args=', '-p', String(child.pid)]).toString();
  return {
    url,
    command,
    output: () => output,
    stop: async () => (child.kill('SIGTERM'), (await exit)[0]),
  };
}

const bundle = (name) => [join(dist.path, 'functions', `${name}.cjs`)];

const inImage = (name) => [image.entryPoint, name];

/** The framework's CLI has no flag for the address, and would listen on all. */
const onLoopback = `data:text/javascript,import { Server } from 'node:net';
  const { listen } = Server.prototype;
  Server.prototype.listen = function (port, ...rest) { return listen.call(this, port, '127.0.0.1', ...rest); };`;

const underFramework = (name, source = join(root, 'functions', name, 'index.ts')) => [
  `--import=${onLoopback}`,
  join(root, 'node_modules/.bin/functions-framework'),
  `--source=${source}`,
  `--target=${name}`,
];

/** A new resource that this function is called for. */
async function resourceFor(fn, changes = {}) {
  const name = `r-${crypto.randomUUID().slice(0, 8)}`;
  const neutron = neutronManifest(namespace, name, changes);
  const { openStackRelease, image } = neutron.spec;
  const agent = {
    ...neutron,
    kind: 'NeutronMetadataAgent',
    spec: { openStackRelease, image, chassisRef: { name } },
  };
  const manifest = fn === 'metadata-agent' ? agent : neutron;
  const [{ metadata }] = await cluster.apply(manifest);
  return { kind: manifest.kind, namespace, name, uid: metadata.uid };
}

async function send(url, resource, mode = 'binary', event = { type: HINT_TYPE, source: '/test' }) {
  const { headers, body } = HTTP[mode](
    new CloudEvent({ ...event, data: { ...event.data, resource } }),
  );
  const response = await fetch(url, { method: 'POST', headers, body });
  return { status: response.status, ...(await response.json()) };
}

describe.for([
  ['its bundle', bundle],
  ['the image', inImage],
  ["the Functions Framework's CLI, from source", underFramework],
])('under %s', ([, argsOf]) => {
  test.for(functionNames)(
    '%s answers a binary and a structured CloudEvent from the live resource',
    async (name) => {
      const running = await start(name, argsOf(name));
      for (const mode of ['binary', 'structured']) {
        const resource = await resourceFor(name);
        const reply = await send(running.url, resource, mode);
        const { resourceVersion } = (await cluster.kube.get(resource)).metadata;
        expect(reply.error).toBeUndefined();
        expect(reply.status).toBe(200);
        expect(reply.reads[0]).toEqual({
          kind: resource.kind,
          namespace,
          name: resource.name,
          resourceVersion,
          settled: true,
        });
      }
      if (argsOf !== underFramework) {
        expect(await running.stop()).toBe(0);
      }
    },
  );
});

/** The events of a run with real Neutron, as the bridge sent them. */
const recordedEvents = readFileSync(join(root, 'test/recordings/real-neutron.jsonl'), 'utf8')
  .trim()
  .split('\n')
  .map((line) => JSON.parse(line).neutronRecord)
  .filter(({ type }) => type === 'event');

/** An event about this kind: one that was sent to this function, if there is one. */
function recordedEvent(name, kind) {
  const aboutKind = recordedEvents.filter(({ event }) => event.data.resource.kind === kind);
  return (aboutKind.find((record) => record.function === name) ?? aboutKind[0]).event;
}

/**
 * One resource of each kind that functions are called for. The repair approves a report that does
 * not exist.
 */
async function createResources(site) {
  const { namespace, name } = site;
  const metadata = { namespace, name };
  const neutron = neutronManifest(namespace, name, {
    ovnDBSync: { schedule: '0 0 29 2 *' },
    ovnAudit: {},
  });
  const { openStackRelease, image } = neutron.spec;
  const chassis = {
    centralRef: { name: 'neutron-dbsync-ovn' },
    nodeSelector: { 'kubernetes.io/os': 'linux' },
  };
  const repair = { neutronRef: { name }, approvedReport: '0123456789ab', api: 'Stop' };
  await cluster.apply({ kind: 'OVNChassis', metadata, spec: chassis });
  const created = await cluster.apply(
    neutron,
    {
      kind: 'NeutronMetadataAgent',
      metadata,
      spec: { openStackRelease, image, chassisRef: { name } },
    },
    { kind: 'OVNRepair', metadata, spec: repair },
  );
  return created.map(({ kind, metadata: { uid } }) => ({ kind, namespace, name, uid }));
}

test.for([
  ["under the Functions Framework's CLI", (name) => underFramework(name, ...bundle(name))],
  ['in the image', inImage],
])('%s, the bundles bring resources to Ready on recorded events', async ([, argsOf]) => {
  const site = await startSite({ stopped: true });
  const resources = await createResources(site);
  const urls = new Map();
  for (const name of functionNames) {
    urls.set(name, (await start(name, argsOf(name))).url);
  }

  // Nothing else writes to these resources, so a new version is the work of the function that was
  // called.
  const versionOf = async (resource) => (await cluster.kube.get(resource)).metadata.resourceVersion;
  const haveWritten = new Set();
  const replies = [];
  async function callAll() {
    for (const [name, url] of urls) {
      for (const resource of resources) {
        const before = await versionOf(resource);
        const reply = await send(url, resource, 'binary', recordedEvent(name, resource.kind));
        const after = await versionOf(resource);
        if (after !== before) {
          haveWritten.add(name);
          replies.push({ name, reply, read: { kind: resource.kind, resourceVersion: after } });
        }
      }
    }
  }
  await waitFor(
    'the Neutron and the agent to be Ready',
    async () => {
      await callAll();
      return isReady(await site.get('Neutron')) && isReady(await site.get('NeutronMetadataAgent'));
    },
    { timeout: 150_000 },
  );

  expect(haveWritten).toEqual(new Set(functionNames));
  for (const { name, reply, read } of replies) {
    expect(reply, name).toMatchObject({
      status: 200,
      reads: expect.arrayContaining([expect.objectContaining(read)]),
    });
  }
  expect((await site.get('OVNRepair')).status.phase).toBeDefined();
});

test("the bridge's bundle wakes a function's bundle, and both log JSON", async () => {
  const fn = await start('finalizer', bundle('finalizer'));
  const env = { FUNCTION_URL: `${fn.url}/{function}`, WATCH_NAMESPACES: namespace };
  const bridge = await start('bridge', inImage('bridge'), env);
  const resource = await resourceFor('finalizer');
  await waitFor(
    'the finalizer',
    async () => (await cluster.kube.get(resource)).metadata.finalizers,
  );
  expect([await bridge.stop(), await fn.stop()]).toEqual([0, 0]);
  const lines = (bridge.output() + fn.output()).trim().split('\n');
  expect(new Set(lines.map((line) => JSON.parse(line).component))).toEqual(
    new Set(['bridge', 'finalizer']),
  );
});

test("the bridge's flags leave it the heap that Node allows", async () => {
  const tellLimits = `data:text/javascript,import { getHeapStatistics } from 'node:v8';
    const tell = () => console.log('limit', getHeapStatistics().heap_size_limit);
    tell();
    process.on('exit', tell);`;
  const env = {
    FUNCTION_URL: `http://127.0.0.1:${await freePort()}/{function}`,
    WATCH_NAMESPACES: namespace,
  };
  const args = [`--import=${tellLimits}`, join(dist.path, 'bridge.cjs')];
  const bridge = await start('bridge', args, env);
  expect(await bridge.stop()).toBe(0);
  const [before, after] = bridge.output().match(/^limit \d+$/gm);
  expect(after).toBe(before);
});

describe('a function that starts from the snapshot', () => {
  test.for(['', 'functions/gate'])(
    'has the settings and the time of its start (BUNDLE=%s)',
    async (only) => {
      const { entryPoint } = only
        ? await assembleImage(dist.path, join(dist.path, 'one'), only)
        : image;
      const began = Date.now();
      const running = await start('gate', [entryPoint, 'gate'], { K_REVISION: 'gate-00007' });
      expect(running.command()).toContain('--snapshot-blob');
      const reply = await send(running.url, await resourceFor('gate'));
      expect(reply).toMatchObject({ status: 200, revision: expect.stringMatching(/ gate-00007$/) });
      const listening = JSON.parse(running.output().split('\n')[0]);
      expect(listening).toMatchObject({ level: 'info', component: 'gate', msg: 'listening' });
      expect(Date.parse(listening.time)).toBeGreaterThanOrEqual(began);
    },
  );

  test('outlives rude clients', async () => {
    const running = await start('gate', inImage('gate'));
    await outlivesRudeClients(running.url, eventAbout(await resourceFor('gate')));
    expect(await running.stop()).toBe(0);
  });
});

describe('no client ends', () => {
  test.for([
    ["a function's own server", bundle('gate')],
    ["a function under the Functions Framework's CLI", underFramework('gate', ...bundle('gate'))],
  ])('%s', async ([, args]) => {
    const running = await start('gate', args);
    await outlivesRudeClients(running.url, eventAbout(await resourceFor('gate')));
    expect(await running.stop()).toBe(0);
  });

  test("the bridge's metrics server", async () => {
    const env = {
      FUNCTION_URL: `http://127.0.0.1:${await freePort()}/{function}`,
      WATCH_NAMESPACES: namespace,
    };
    const bridge = await start('bridge', [join(dist.path, 'bridge.cjs')], env);
    await outlivesRudeClients(`${bridge.url}/metrics`);
    expect(await bridge.stop()).toBe(0);
  });
});

describe("a target cluster's proxy-url", () => {
  /** Has `config` look at a Neutron on a cluster that is registered with this proxy. */
  async function through(proxy) {
    const kubeconfig = JSON.parse(readFileSync(await kubeconfigOf(cluster, 'target'), 'utf8'));
    kubeconfig.clusters[0].cluster['proxy-url'] = proxy;
    const secret = secretManifest(namespace, 'edge', { kubeconfig: JSON.stringify(kubeconfig) });
    secret.metadata.labels = { 'sigs.k8s.io/multicluster-runtime-kubeconfig': 'true' };
    await cluster.apply(secret);
    const resource = await resourceFor('config', { targetClusterRef: { name: 'edge' } });
    await send((await start('finalizer', bundle('finalizer'))).url, resource);
    return send((await start('config', inImage('config'))).url, resource);
  }

  test('is used if it is HTTP', async () => {
    const asked = new Set();
    const apiServer = new URL(cluster.handle.server);
    const proxy = createServer().on('connect', (request, client) => {
      asked.add(request.url);
      const upstream = connect(Number(apiServer.port), '127.0.0.1', () =>
        client.write('HTTP/1.1 200 OK\r\n\r\n'),
      );
      for (const socket of [client, upstream]) {
        socket.on('error', () => {});
      }
      client.pipe(upstream).pipe(client);
    });
    await once(proxy.listen(0, '127.0.0.1'), 'listening');
    onTestFinished(() => void proxy.close());
    const reply = await through(`http://127.0.0.1:${proxy.address().port}`);
    expect(reply.error).toBeUndefined();
    expect(reply.reads).toContainEqual(
      expect.objectContaining({ cluster: 'edge', kind: 'Secret', absent: true }),
    );
    expect([...asked]).toEqual([apiServer.host]);
  });

  test('is refused by name if it is SOCKS', async () => {
    const reply = await through(`socks5://127.0.0.1:${await freePort()}`);
    expect(reply.error).toContain(
      'needs a SOCKS proxy-url (an HTTP one works), which this program is built without',
    );
  });
});

test('an unknown name is refused with the known ones', async () => {
  await expect(buildBundles(['gateway'], dist.path)).rejects.toThrow(
    /no bundle "gateway"; choose from finalizer, /,
  );
});
