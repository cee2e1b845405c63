// The image's last build step, on small bundles. test/integration/bundles.test.ts has the real ones.
import { execFile } from 'node:child_process';
import * as fs from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { afterAll, beforeAll, expect, test, vi } from 'vitest';
import { functionNames } from '../../../functions/index.ts';
import { buildBundles } from '../bundles.ts';

vi.setConfig({ testTimeout: 60_000, hookTimeout: 60_000 });

const run = promisify(execFile);
const scratch = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), 'snapshot-')));
const tools = join(scratch, 'tools');
const PATH = `${dirname(process.execPath)}:/usr/bin:/bin`;

beforeAll(() => buildBundles(['prepare-image', 'snapshot-builder'], tools));
afterAll(() => fs.rmSync(scratch, { recursive: true }));

const TELLS = `module.exports.start = (name) => console.log(JSON.stringify({
  from: 'the snapshot', name, setting: process.env.SETTING, now: Date.now(), random: Math.random(),
  uuid: crypto.randomUUID(), status: http.STATUS_CODES[200],
}));`;
const MAIN = `console.log(JSON.stringify({ from: 'main.cjs', args: process.argv.slice(2), isMain: require.main === module }))`;

/** Prepares an image whose functions run `atLoad` while they load. */
async function image({ atLoad = '', node = process.execPath, BUNDLE = '' } = {}) {
  const app = fs.mkdtempSync(join(scratch, 'app-'));
  fs.cpSync(tools, app, { recursive: true });
  const bundle = `#!/usr/bin/env node\nconst http = require('node:http'); ${atLoad}; ${TELLS}`;
  fs.writeFileSync(join(app, 'all-functions.cjs'), bundle);
  fs.writeFileSync(join(app, 'main.cjs'), MAIN);
  fs.mkdirSync(join(app, 'functions'));
  for (const name of functionNames) {
    fs.writeFileSync(join(app, `functions/${name}.cjs`), '');
  }
  const env = { BUNDLE, SETTING: 'of the build' };
  const { stderr } = await run(node, [join(app, 'prepare-image.cjs'), app], { env });
  const start = async (args, more = {}) =>
    JSON.parse((await run(join(app, 'start'), args, { env: { PATH, ...more } })).stdout);
  return { app, stderr, start };
}

test('each start has its own environment, clock and random numbers', async () => {
  const { app, stderr, start } = await image();
  const before = Date.now();
  const [first, second] = [await start(['gate'], { SETTING: 'a' }), await start(['config'])];
  expect(stderr).toBe('');
  expect(first).toMatchObject({ from: 'the snapshot', name: 'gate', setting: 'a', status: 'OK' });
  expect([second.name, second.setting]).toEqual(['config', undefined]);
  expect(first.now).toBeGreaterThanOrEqual(before);
  expect(second.random).not.toBe(first.random);
  expect(second.uuid).not.toBe(first.uuid);
  expect(fs.readFileSync(join(app, 'start.snapshot')).includes('of the build')).toBe(false);
});

test('main.cjs starts whatever the snapshot does not fit', async () => {
  const { app, start } = await image();
  const fromMain = (...args) => ({ from: 'main.cjs', args, isMain: true });
  expect(await start(['bridge', 'a b'])).toEqual(fromMain('bridge', 'a b'));
  expect(await start([])).toEqual(fromMain());
  expect(await start(['gate'], { NODE_OPTIONS: '--no-warnings' })).toEqual(fromMain('gate'));

  const [bundle, snapshot] = [join(app, 'functions/gate.cjs'), join(app, 'start.snapshot')];
  fs.writeFileSync(bundle, 'replaced');
  expect(await start(['gate'])).toEqual(fromMain('gate'));
  fs.writeFileSync(bundle, '');
  expect((await start(['gate'])).from).toBe('the snapshot');
  fs.truncateSync(snapshot, 1000);
  expect(await start(['gate'])).toEqual(fromMain('gate'));
  fs.rmSync(snapshot);
  expect(await start(['gate'])).toEqual(fromMain('gate'));
});

test('another Node does not get the snapshot', async () => {
  const node = join(scratch, 'base/bin/node');
  fs.cpSync(process.execPath, node);
  // A Node that is linked dynamically finds its libraries there.
  fs.symlinkSync(join(process.execPath, '../../lib'), join(scratch, 'base/lib'));
  const { start } = await image({ node });
  expect((await start(['gate'])).from).toBe('the snapshot');
  fs.utimesSync(node, 1000, 1000);
  expect((await start(['gate'])).from).toBe('main.cjs');
});

test.each([
  ['process.env.K_REVISION', 'reads process.env.K_REVISION while'],
  ['Date.now(); new Date(); new Date(0); Math.random()', 'reads now(), new Date(), random() while'],
  ["require('node:crypto').randomBytes(1)", 'reads randomBytes() while'],
  ['const { request } = http', 'http.request is read while'],
])('a bundle that runs `%s` as it loads starts without a snapshot', async (atLoad, cause) => {
  const { stderr, start } = await image({ atLoad });
  expect(stderr).toContain(cause);
  expect(await start(['gate'])).toEqual({ from: 'main.cjs', args: ['gate'], isMain: true });
});

test("the bridge's own image has no snapshot", async () => {
  const { app, start } = await image({ BUNDLE: 'bridge' });
  expect(fs.existsSync(join(app, 'start.snapshot'))).toBe(false);
  expect((await start(['bridge'])).from).toBe('main.cjs');
});
