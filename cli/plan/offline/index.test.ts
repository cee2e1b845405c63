import { expect, test } from 'vitest';
import { stringify } from 'yaml';
import { annotationKeys } from '#shared/api/names.ts';
import { kinds } from '#shared/kube/kinds.ts';
import { neutronSteps } from '../../../test/harness/fields/cases.ts';
import { specOf } from '../../../test/harness/fields/walk.ts';
import { merged, neutronManifest, release } from '../../../test/harness/manifest.ts';
import { exitCodeOf } from '../file-plan.ts';
import { parseManifests } from '../manifests.ts';
import { renderPlan } from '../render.ts';
import { planChange } from './index.ts';

const { apiVersion } = kinds.Neutron;
const neutron = (spec = {}, rest = {}) =>
  merged({ apiVersion, ...neutronManifest('openstack', 'neutron', spec) }, rest);
const secret = (name, stringData) => ({
  apiVersion: 'v1',
  kind: 'Secret',
  metadata: { name, namespace: 'openstack' },
  stringData,
});
const file = (objects) =>
  parseManifests(
    [objects]
      .flat()
      .map((each) => stringify(each, { version: '1.1' }))
      .join('---\n'),
    'f',
  );
const change = (before, after) => planChange({ before: file(before), after: file(after) }, {}, {});
const first = async (before, after) => (await change(before, after)).neutrons[0];
const exitOf = (plan) => exitCodeOf(plan, { detailedExitcode: true });
const textOf = (plan) => renderPlan(plan, (_style, text) => text).join('\n');
const jobsOf = ({ jobs }) => jobs.map(({ name }) => name);
const UPGRADE = ['neutron-db-expand', 'neutron-db-migrate', 'neutron-db-contract'];
const protect = { metadata: { annotations: { [annotationKeys.protect]: 'true' } } };

test('an upgrade lists its Jobs, and says what was assumed and not checked', async () => {
  const plan = await change(neutron(), neutron(release('2026.2')));
  expect(jobsOf(plan.neutrons[0])).toEqual(UPGRADE);
  expect(plan.neutrons[0].restarts).toHaveLength(3);
  expect([exitCodeOf(plan, {}), exitOf(plan)]).toEqual([0, 2]);
  expect(textOf(plan)).toMatch(/Assumed:.*neighbours exist and are ready.*Not checked/s);
});

test('a schedule of audits shows its CronJob, although no operator is there to name the image', async () => {
  const plan = await change([neutron()], [neutron({ ovnAudit: {} })]);
  expect(textOf(plan)).toMatch(/CronJob.neutron-ovn-audit/);
});

test('a release that skips one is refused', async () => {
  const plan = await change(neutron(), neutron(release('2027.1')));
  expect(plan.neutrons).toMatchObject([
    { outcome: 'refused', gate: { reason: 'UpgradePathInvalid' } },
  ]);
  expect(exitOf(plan)).toBe(1);
});

const base = neutron().spec;
const everyField = neutronSteps('centrals').flatMap((step) =>
  [1, 2].map((n) => [`${step.name} (${n})`, { spec: specOf(step, n, base) }]),
);
const others = Object.entries({
  'a target cluster': { targetClusterRef: { name: 'edge' } },
  'a SecretStore': { secretStoreRef: { kind: 'SecretStore', name: 'vault' } },
  'a RabbitmqCluster': { messaging: { secretRef: null, clusterRef: { name: 'rabbit' } } },
  'one Secret for all': {
    serviceUser: { secretRef: { name: 'neutron-db', key: 'keystone' } },
    messaging: { secretRef: { name: 'neutron-db' } },
  },
}).map(([name, spec]) => [name, neutron(spec)]);

test.each([...everyField, ...others])('%s installs, and then rests', async (_name, { spec }) => {
  const manifest = { ...neutron(), spec };
  const install = await change([], manifest);
  expect(install.neutrons).toMatchObject([{ exists: false, waitingFor: [], failures: [] }]);
  expect(exitOf(install)).toBe(2);
  const same = await change(manifest, manifest);
  expect(same.neutrons).toMatchObject([
    { exists: true, jobs: [], restarts: [], children: [], admission: { warnings: [] } },
  ]);
  expect(exitOf(same)).toBe(0);
  expect(textOf(same)).toContain('No change.');
});

test('an upgrade on a target cluster runs its Jobs too', async () => {
  const placed = { targetClusterRef: { name: 'edge' } };
  const preview = await first(neutron(placed), neutron({ ...placed, ...release('2026.2') }));
  expect(jobsOf(preview)).toEqual(UPGRADE);
  expect(preview.restarts).toHaveLength(3);
});

test.each([
  ['an unknown field', neutron({ deployment: { replica: 2 } }), 'field "spec.deployment.replica"'],
  ['one in a list', neutron({ deployment: { tolerations: [{ kee: 'a' }] } }), 'tolerations[0].kee'],
  ['one in the metadata', neutron({}, { metadata: { label: {} } }), 'field "metadata.label"'],
  ['one that objects inherit', neutron({ constructor: 'a' }), 'field "spec.constructor"'],
  ['a wrong type', neutron({ deployment: { replicas: 'two' } }), 'spec.deployment.replicas: '],
  ['a label that is a number', neutron({}, { metadata: { labels: { a: 1 } } }), 'labels.a: '],
  ['a missing field', neutron({ cache: null }), 'spec.cache: '],
  ['no spec', neutron({}, { spec: null }), 'spec: '],
  ['two databases', neutron({ database: { host: 'db' } }), 'spec.database: '],
  [
    'a refused option',
    neutron({ extraConfig: { database: { connection: 'x' } } }),
    'only the operator',
  ],
  [
    'a misspelt option',
    neutron({ extraConfig: { DEFAULT: { max_rutes: '1' } } }),
    'no such option',
  ],
  ['a release that is too old', neutron(release('2025.2')), 'use 2026.1 or later'],
  ['a move to another cluster', neutron({ targetClusterRef: { name: 'edge' } }), 'immutable'],
  ['a long name', neutron({}, { metadata: { name: 'n'.repeat(41) } }), 'at most 40 characters'],
  ['a name in capitals', neutron({}, { metadata: { name: 'N' } }), 'metadata.name: '],
  ['a wrong version', neutron({}, { apiVersion: apiVersion.replace('alpha1', '') }), 'has no kind'],
])('a Neutron with %s is rejected', async (_name, after, message) => {
  const plan = await change(neutron(), after);
  expect(plan.neutrons).toMatchObject([
    { outcome: 'rejected', admission: { message: expect.stringContaining(message) } },
  ]);
  expect(exitOf(plan)).toBe(1);
});

test('an old file that is not valid does not fail the edit that mends it', async () => {
  expect(await first(neutron({ cache: null }), neutron())).toMatchObject({
    outcome: 'ready',
    admission: { warnings: [expect.stringContaining('previewed as an install: spec.cache')] },
  });
});

test.each([
  { kind: 'NEUTRON' },
  { kind: 'Neutron.' },
  { apiVersion: apiVersion.replace('alpha1', '') },
])('an old file with %j is named as the cause of a preview as an install', async (typo) => {
  expect(await first(neutron({}, typo), neutron())).toMatchObject({
    outcome: 'ready',
    admission: { warnings: [expect.stringMatching(/previewed as an install: f:1: .*has no kind/)] },
  });
});

test("the files' Secrets are used, and never shown", async () => {
  const withPassword = (password) => [neutron(), secret('keystone-admin', { password })];
  expect(exitOf(await change(withPassword('hunter1'), withPassword('hunter1')))).toBe(0);
  const rotation = await change(withPassword('hunter1'), withPassword('hunter2'));
  expect(rotation.neutrons[0].restarts[0].reasons).toEqual(["the service user's password changes"]);
  expect(JSON.stringify(rotation)).not.toMatch(/hunter|aHVudGVy/);

  const unrelated = await change(neutron(), [neutron(), secret('other', {})]);
  expect(unrelated.neutrons[0].restarts).toEqual([]);
  const lacking = [neutron(), secret('keystone-admin', { pasword: 'a' })];
  expect((await first([], lacking)).waitingFor).toContainEqual(
    expect.objectContaining({ message: expect.stringContaining('has no key "password"') }),
  );
});

test('a Secret that only the new files hold takes the place of its stand-in', async () => {
  const added = await change(neutron(), [neutron(), secret('keystone-admin', { password: 'a' })]);
  expect(added.neutrons[0].restarts).not.toEqual([]);
  expect(added.assumptions.at(-1)).toContain('keystone-admin, which the old files lack');
  const lacking = await first(neutron(), [neutron(), secret('keystone-admin', { pasword: 'a' })]);
  expect(lacking.outcome).toBe('blocked');
});

test.each([
  [neutron(), 'deleting the Neutron drops its schema'],
  [neutron({ database: { deletionPolicy: 'Retain' } }), 'the schema is kept'],
  [neutron({}, protect), 'it is protected'],
])('a Neutron that only the old files have is a warning (%#)', async (before, fate) => {
  const plan = await change(before, []);
  expect(textOf(plan)).toMatch(new RegExp(`openstack/neutron \\(removed\\).*${fate}`, 's'));
  const codes = [exitCodeOf(plan, {}), exitOf(plan), exitCodeOf(plan, { failOn: 'warning' })];
  expect(codes).toEqual([0, 2, 1]);
});

test('a copy on the same schema is held', async () => {
  const copy = neutron({}, { metadata: { name: 'copy' } });
  const { neutrons } = await change(neutron(), [copy, neutron()]);
  expect(neutrons.map(({ outcome }) => outcome)).toEqual(['blocked', 'ready']);
});

test('removing the only annotation ends the protection', async () => {
  const { warnings } = await first(neutron({}, protect), neutron());
  expect(warnings).toMatchObject([{ reason: 'RetentionRemoved' }]);
});

test('a suspended Neutron shows what happens on resume', async () => {
  const suspended = (spec) => neutron({ suspend: true, ...spec });
  const good = await change(suspended(), suspended(release('2026.2')));
  expect(good.neutrons).toMatchObject([{ outcome: 'suspended', jobs: [] }]);
  expect(jobsOf(good.neutrons[0].onResume)).toEqual(UPGRADE);
  const bad = await change(suspended(), suspended(release('2027.2')));
  expect(textOf(bad)).toMatch(/On resume:\n +Gate: +refuses \(UpgradePathInvalid\)/);
  expect([exitCodeOf(good, {}), exitCodeOf(bad, {})]).toEqual([0, 1]);
});

test('a preview shows no password of extraConfig, and every other option', async () => {
  const extraConfig = {
    database: { slave_connection: 'mysql://db/n?password=hunter6' },
    designate: { password: 'two words', username: 'dns-user' },
    oslo_messaging_notifications: { transport_url: 'rabbit://u:hunter7@a:5672,u:hunter8@b:5672/' },
  };
  const plan = await first(neutron(), neutron({ extraConfig }));
  expect(plan.config.files[0].diff).toContain('+username = dns-user');
  expect(JSON.stringify(plan)).not.toMatch(/hunter\d|two words/);
});

test('the Secrets of extraConfigSecretRefs and of a CA are made up too, unless the files have them', async () => {
  const spec = {
    extraConfigSecretRefs: [{ name: 'dns' }, { name: 'more', key: 'a.conf' }],
    caBundleSecretRef: { name: 'ca' },
  };
  expect((await first(neutron(), neutron(spec))).outcome).toBe('ready');

  const more = secret('more', { 'a.conf': '[designate]\npassword = hunter2' });
  const { restarts } = await first(neutron(spec), [neutron(spec), more]);
  expect(restarts[0].reasons).toContain('a Secret of extraConfigSecretRefs changes');
});

test.each([
  [{ gateway: { hostname: 'A.test', parentRef: { name: 'edge' } } }, /spec.gateway.hostname: /],
  [
    { extraConfigLists: { fwaas: { driver: ['a'] } } },
    /\[fwaas\]\[driver\].*extraConfigPluginSections/,
  ],
  [{ extraConfigLists: { database: { connection: ['a'] } } }, /only the operator may set/],
])('without a cluster, the edit %j is rejected', async (spec, message) => {
  expect((await first(neutron(), neutron(spec))).admission.message).toMatch(message);
});

test("a plugin's section and a stored host name pass without a cluster", async () => {
  const gateway = { hostname: 'A.test', parentRef: { name: 'edge' } };
  const plugin = { extraConfig: { fwaas: { driver: 'a' } }, extraConfigPluginSections: ['fwaas'] };
  const { admission } = await first(neutron({ gateway }), neutron({ gateway, ...plugin }));
  expect(admission.allowed).toBe(true);
});

test('an OVNCentral in another namespace passes, and the right to name it is left unchecked', async () => {
  const borrowing = (more) => neutron({ ovn: { centralRef: { namespace: 'ovn' } }, ...more });
  const right = expect.stringContaining('may get Secrets in ovn');
  const added = await change([], borrowing());
  expect(added.neutrons).toMatchObject([{ admission: { allowed: true } }]);
  expect(added.unchecked).toContainEqual(right);
  const kept = await change(borrowing(), borrowing({ region: 'Two' }));
  expect(kept.unchecked).not.toContainEqual(right);
});
