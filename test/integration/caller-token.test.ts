// Functions that demand a token, with the tokens and the keys of a real API server.
import { renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { TOKEN_AUDIENCE } from '#shared/protocol/token.ts';
import { listen } from '#shared/runtime/serve/server.ts';
import { buildBundles } from '../../scripts/build/bundles.ts';
import { freePort, waitFor } from '../cluster/index.ts';
import { scratchFolder, startProgram } from '../cluster/programs.ts';
import { kubeconfigOf } from '../harness/accounts.ts';
import { CliProcess } from '../harness/cli-process.ts';
import { assembleImage } from '../harness/image.ts';
import { sharedCluster, startSite } from '../harness/index.ts';
import { eventAbout } from '../harness/rude-clients.ts';

const root = join(import.meta.dirname, '../..');
const cluster = sharedCluster();
const scratch = scratchFolder();
const BRIDGE = 'system:serviceaccount:neutron-system:neutron-bridge';

beforeAll(async () => {
  await buildBundles(['gate', 'snapshot-builder', 'prepare-image'], scratch.path);
  await assembleImage(scratch.path, join(scratch.path, 'app'), 'functions/gate');
});
afterAll(() => scratch.remove());

/** What the kubelet asks for when it fills a projected volume. */
async function tokenOf(component, audiences = [TOKEN_AUDIENCE]) {
  const path = `/api/v1/namespaces/neutron-system/serviceaccounts/neutron-${component}/token`;
  const body = { spec: { audiences } };
  return (await cluster.kube.json({ method: 'POST', path, body })).status.token;
}

/** Replaces a file at once, as the kubelet does. */
function store(name, text) {
  const file = join(scratch.path, name);
  writeFileSync(`${file}.new`, text);
  renameSync(`${file}.new`, file);
  return file;
}

/** The framework's command has no flag for the address, and would listen on all. */
const onLoopback = `data:text/javascript,import { Server } from 'node:net';
  const { listen } = Server.prototype;
  Server.prototype.listen = function (port, ...rest) { return listen.call(this, port, '127.0.0.1', ...rest); };`;
const bundle = join(scratch.path, 'functions/gate.cjs');
const framework = join(root, 'node_modules/.bin/functions-framework');

describe.for([
  ['its bundle', [bundle]],
  ['its image', ['gate'], join(scratch.path, 'app/start')],
  [
    'functions-framework',
    [`--import=${onLoopback}`, framework, `--source=${bundle}`, '--target=gate'],
  ],
])('a function under %s', ([, args, path = process.execPath]) => {
  let url, program;
  beforeAll(async () => {
    const PORT = String(await freePort());
    const KUBECONFIG = await kubeconfigOf(cluster, 'gate');
    const env = { KUBECONFIG, PORT, HOST: '127.0.0.1', ALLOWED_CALLERS: BRIDGE };
    program = startProgram(`gate-${PORT}`, args, scratch.path, { path, env });
    url = `http://127.0.0.1:${PORT}`;
    await waitFor('gate to listen', () => fetch(url));
  });
  afterAll(() => program?.stop());

  async function call(token) {
    const response = await fetch(url, {
      method: 'POST',
      headers: {
        'content-type': 'application/cloudevents+json',
        ...(token && { authorization: `Bearer ${token}` }),
      },
      body: eventAbout({ kind: 'Neutron', namespace: 'default', name: 'absent', uid: '1' }),
    });
    const challenge = response.headers.get('www-authenticate');
    return { status: response.status, challenge, ...(await response.json()) };
  }

  async function mismatched() {
    const [own, bridges] = await Promise.all([tokenOf('gate'), tokenOf('bridge')]);
    return [...bridges.split('.').slice(0, 2), own.split('.')[2]].join('.');
  }

  test("answers the bridge's token", async () => {
    expect(await call(await tokenOf('bridge'))).toMatchObject({
      status: 200,
      reads: [{ name: 'absent' }],
    });
  });

  test.each([
    ['no token', () => '', 'the request has none'],
    ["the bridge's token for the API server", () => tokenOf('bridge', []), 'its audience is not'],
    ["a token with another's signature", mismatched, 'no key of this cluster has signed it'],
  ])('answers %s with 401', async (_name, token, cause) => {
    expect(await call(await token())).toEqual({
      status: 401,
      challenge: 'Bearer',
      error: expect.stringContaining(cause),
    });
  });

  test("answers another account's token with 403", async () => {
    expect(await call(await tokenOf('config'))).toMatchObject({
      status: 403,
      error: expect.stringContaining('neutron-config, which ALLOWED_CALLERS does not list'),
    });
  });
});

test("the API server does not accept the functions' token", async () => {
  const body = { spec: { token: await tokenOf('bridge') } };
  const path = '/apis/authentication.k8s.io/v1/tokenreviews';
  const { status } = await cluster.kube.json({ method: 'POST', path, body });
  expect(status.error).toMatch(/audience/);
});

test('the bridge follows its token file, and gives the token to the functions alone', async () => {
  const published = [];
  const sink = await listen(
    ({ headers }, response) => (published.push(headers), response.end()),
    0,
    '127.0.0.1',
  );
  const tokenFile = store('bridge-token', await tokenOf('config'));
  const site = await startSite({
    settings: { allowedCallers: [BRIDGE] },
    bridge: { tokenFile, sink: { url: sink.url } },
  });
  onTestFinished(() => sink.stop());
  const { logs, requests } = site.operator;
  const logged = (text) => waitFor(text, () => logs.some((line) => line.includes(text)));

  await site.create();
  await logged(
    'HTTP 403: the token is that of system:serviceaccount:neutron-system:neutron-config',
  );
  rmSync(tokenFile);
  await logged('cannot read TOKEN_FILE: ENOENT');
  expect((await site.get('Neutron')).metadata.finalizers).toBeUndefined();

  const token = await tokenOf('bridge');
  store('bridge-token', token);
  await site.ready();
  await waitFor('a lifecycle event', () => published.length > 0);
  expect(published.filter(({ authorization }) => authorization)).toEqual([]);
  expect(logs.join('')).not.toContain(token.split('.')[2]);
  const keyReaders = requests
    .filter(({ path }) => path.endsWith('/jwks'))
    .map(({ actor }) => actor);
  expect(keyReaders).toEqual([...new Set(keyReaders)]);
  expect((await fetch(`${site.operator.url('gate')}/healthz`)).status).toBe(200);
});

test('a function that cannot read the keys answers 503', async () => {
  const site = await startSite({
    stopped: true,
    settings: { allowedCallers: [BRIDGE] },
    intercept: () => Promise.reject(new Error('the API server is down')),
  });
  await site.operator.startFunctions();
  const headers = { authorization: `Bearer ${await tokenOf('bridge')}` };
  const response = await fetch(site.operator.url('gate'), { method: 'POST', headers });
  expect([response.status, await response.json()]).toEqual([
    503,
    { error: "cannot verify the token without the cluster's public keys: the API server is down" },
  ]);
});

test('replay sends the token of --token-file', async () => {
  const site = await startSite({ stopped: true, settings: { allowedCallers: [BRIDGE] } });
  await site.operator.startFunctions();
  const recording = join(root, 'test/released/0.1.0/recordings/refusal.jsonl');
  const replay = (...flags) => new CliProcess(['replay', recording, ...flags]).ended();
  const to = ['--to', site.operator.url('gate')];
  const good = store('good', `${await tokenOf('bridge')}\n`);

  const [withToken, without, broken, misplaced] = await Promise.all([
    replay(...to, '--token-file', good),
    replay(...to),
    replay(...to, '--token-file', store('broken', 'hidden\r\nx-other: header')),
    replay('--token-file', good),
  ]);
  expect(withToken).toMatchObject({ code: 0, stdout: expect.stringContaining(', 0 failed') });
  expect(without).toMatchObject({ code: 1, stdout: expect.stringMatching(/401.*--token-file/) });
  expect(broken.stderr).toMatch(/cannot read --token-file: .* must hold one token/);
  expect(broken.stderr).not.toContain('hidden');
  expect(misplaced.stderr).toContain('--token-file needs --to');
});

test('run refuses to demand a token that its own bridge lacks', async () => {
  const { stderr } = await new CliProcess(['run'], { env: { ALLOWED_CALLERS: BRIDGE } }).ended();
  expect(stderr).toContain('ALLOWED_CALLERS needs TOKEN_FILE');
});
