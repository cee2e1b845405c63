// What the API server lets a function's account write to our resources. That the functions' real
// writes pass is shown by every other test, because all of them run under these policies.
import { readFileSync } from 'node:fs';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { parse } from 'yaml';
import { conditionReasons } from '#shared/api/conditions.ts';
import { annotationKeys } from '#shared/api/names.ts';
import { GROUP, kinds } from '#shared/kube/kinds.ts';
import { subjectKinds } from '#shared/protocol/identity.ts';
import { definitions } from '../../functions/index.ts';
import { accountOf } from '../../knative/source/roles.ts';
import { applyAll, installation } from '../harness/accounts.ts';
import { actingAs, grant, rejectionOf, untilAllowed } from '../harness/acting-as.ts';
import { neutronManifest, sharedCluster } from '../harness/index.ts';

const cluster = sharedCluster();
const namespace = `writes-${crypto.randomUUID().slice(0, 8)}`;
const name = 'sample';
const clients = [];

const account = (fn, home = 'neutron-system') => `system:serviceaccount:${home}:neutron-${fn}`;
const right = (resource, ...verbs) => ({ group: GROUP, resource, verbs });
const condition = (type, more) => ({
  type,
  status: 'True',
  reason: 'Stored',
  message: 'stored',
  observedGeneration: 1,
  lastTransitionTime: '2026-01-01T00:00:00Z',
  ...more,
});

const conditions = [
  condition('DatabaseReady', { severity: 'of another version' }),
  condition('SecretsReady'),
];
const stored = {
  installedRelease: '2026.1',
  serving: { image: 'neutron:good', volumes: [{ name: 'a', emptyDir: {} }] },
  conditions,
};

/** Tries a merge patch as a dry run, so that each test meets the same resources. */
function tryPatch(user, body, where = {}) {
  const kube = actingAs(cluster, user, { dryRun: true });
  clients.push(kube);
  return kube.patch({ kind: 'Neutron', namespace, name, ...where }, body);
}
const patch = (...args) => rejectionOf(tryPatch(...args));
const patchStatus = (user, status, kind = 'Neutron') =>
  patch(user, { status }, { kind, subresource: 'status' });

beforeAll(async () => {
  await cluster.createNamespace(namespace);
  const neutron = neutronManifest(namespace, name);
  const { openStackRelease, image } = neutron.spec;
  const annotations = { [annotationKeys.protect]: 'false' };
  await cluster.apply(
    { ...neutron, metadata: { ...neutron.metadata, annotations } },
    {
      ...neutron,
      kind: 'NeutronMetadataAgent',
      spec: { openStackRelease, image, chassisRef: { name } },
    },
    {
      ...neutron,
      kind: 'OVNRepair',
      spec: { neutronRef: { name }, approvedReport: '0123456789ab', api: 'Stop' },
    },
  );
  const address = { kind: 'Neutron', namespace, name, subresource: 'status' };
  await cluster.kube.patch(address, { status: stored });
});
afterAll(async () => {
  for (const client of clients) {
    client.close();
  }
  await Promise.all(subjectKinds.map((kind) => cluster.kube.delete({ kind, namespace, name })));
});

/** A new value for each of these fields of a kind's status, and each of these conditions. */
function changeOf(kind, fields, types) {
  const file = new URL(`../../knative/crds/${kinds[kind].plural}.yaml`, import.meta.url);
  const [{ schema }] = parse(readFileSync(file, 'utf8')).spec.versions;
  const { properties } = schema.openAPIV3Schema.properties.status;
  const samples = { string: 'new', integer: 7, boolean: true, array: [], object: {} };
  const valueOf = (field) =>
    field === 'serving' ? { image: 'neutron:new' } : samples[properties[field].type];
  const kept = kind === 'Neutron' ? conditions.filter(({ type }) => !types.includes(type)) : [];
  return {
    ...Object.fromEntries(fields.map((field) => [field, valueOf(field)])),
    conditions: [...kept, ...types.map((type) => condition(type, { message: 'new' }))],
  };
}

function partsOf(handlers) {
  return {
    fields: handlers.flatMap(({ owns }) => owns.status ?? []),
    types: handlers.flatMap(({ owns, borrows = [] }) => [...(owns.conditions ?? []), ...borrows]),
  };
}

const writers = subjectKinds.flatMap((kind) =>
  definitions
    .filter(({ permissions }) => permissions.resources[`${kind}/status`])
    .map(({ name: fn, handlers }) => ({ kind, fn, handlers })),
);

describe.for(writers)('in the status of a $kind, $fn', ({ kind, fn, handlers }) => {
  const ofKind = (handler) => handler.kind === kind;
  const own = partsOf(handlers.filter(ofKind));
  const all = partsOf(definitions.flatMap((each) => each.handlers).filter(ofKind));

  test('may write what it owns or borrows, and what all share', async () => {
    const shared = ['observedGeneration', 'blockingReason', 'pendingEvents', 'eventTotals'];
    const types = [...new Set([...own.types, 'Ready', 'Stalled', 'Reconciling'])];
    const change = changeOf(kind, [...own.fields, ...shared, 'specDigest'], types);
    expect(await patchStatus(account(fn), change, kind)).toBe('');
  });

  test('is told each of the other fields and conditions', async () => {
    const change = changeOf(kind, all.fields, Object.keys(conditionReasons));
    const rejection = await patchStatus(account(fn), change, kind);
    const named = rejection.match(/(?<=status\.|the condition )\w+(?=, which)/g) ?? [];
    // The released ovn-sync ran the repairs.
    const former = fn === 'ovn-sync' ? ['hold'] : [];
    const allowed = new Set([...own.fields, ...own.types, ...former]);
    expect(new Set(named)).toEqual(new Set([...all.fields, ...all.types]).difference(allowed));
  });
});

test.each([
  ['changes deep within', { serving: { image: 'neutron:other' } }, 'status.serving'],
  ['changes an item of', { serving: { volumes: [{ name: 'a', csi: {} }] } }, 'status.serving'],
  ['removes', { installedRelease: null }, 'status.installedRelease'],
  ['drops', { conditions: conditions.slice(1) }, 'the condition DatabaseReady'],
  [
    'restamps',
    { conditions: [condition('DatabaseReady', { observedGeneration: 2 }), conditions[1]] },
    'the condition DatabaseReady',
  ],
])('a function that %s what another owns is rejected', async (_name, status, part) => {
  const tried = tryPatch(account('gate'), { status }, { subresource: 'status' });
  await expect(tried).rejects.toMatchObject({
    code: 403,
    message: expect.stringMatching(`the function gate may not change ${part}, which upgrade owns$`),
  });
});

test('a write from an outdated reading gets a conflict, on which a function reads again', async () => {
  const outdated = { metadata: { resourceVersion: '1' }, status: { conditions: [] } };
  const tried = tryPatch(account('gate'), outdated, { subresource: 'status' });
  await expect(tried).rejects.toMatchObject({ code: 409 });
});

test('a function may not remove the whole status', async () => {
  expect(await patchStatus(account('gate'), null)).toContain('status.serving');
});

test.each([
  ["repeats another's values", stored],
  ['reorders the conditions', { conditions: conditions.toReversed() }],
  [
    "leaves out a condition's unknown key",
    { conditions: [condition('DatabaseReady'), conditions[1]] },
  ],
  ['writes a field of a later version', { later: 1 }],
])('a function that %s passes', async (_name, status) => {
  expect(await patchStatus(account('gate'), status)).toBe('');
});

test("a status far larger than any real one stays within CEL's cost limits", async () => {
  const message = 'm'.repeat(4096);
  const long = (type) => condition(type, { message });
  const others = Array.from({ length: 100 }, (_, index) => long(`Other${index}`));
  const volumes = others.map(({ type }) => ({ name: type, csi: { driver: message } }));
  const large = { serving: { volumes }, conditions: [...conditions, ...others] };
  await cluster.apply(neutronManifest(namespace, 'large'));
  const address = { kind: 'Neutron', namespace, name: 'large' };
  onTestFinished(() => cluster.kube.delete(address));
  await cluster.kube.patch({ ...address, subresource: 'status' }, { status: large });

  const change = (status) =>
    patch(account('gate'), { status }, { name: 'large', subresource: 'status' });
  expect(await change({ admission: {}, conditions: large.conditions.toReversed() })).toBe('');
  const everyCondition = [...Object.keys(conditionReasons).map(long), ...others];
  expect(await change({ conditions: everyCondition })).toContain('the function gate may not');
});

test('a write to the status carries no spec or annotation, and one to the object no status', async () => {
  const metadata = { annotations: { [annotationKeys.restoreRecord]: '{}' } };
  const body = { metadata, spec: { image: { tag: 'other' } } };
  const written = await tryPatch(account('gate'), body, { subresource: 'status' });
  expect(written.spec.image.tag).toBe('2026.1');
  expect(written.metadata.annotations).not.toHaveProperty([annotationKeys.restoreRecord]);
  const status = { serving: { image: 'neutron:other' } };
  expect((await tryPatch(account('finalizer'), { status })).status).toMatchObject(stored);
});

const annotated = (key, value) => ({ metadata: { annotations: { [key]: value } } });
const { restoreRecord, promote, protect, jobTotals } = annotationKeys;
const owner = { apiVersion: 'v1', kind: 'ConfigMap', name, uid: crypto.randomUUID() };

test.each([
  ['finalizer', { spec: { image: { tag: 'other' } } }, 'spec'],
  ['upgrade', { spec: { image: { tag: 'other' } } }, 'spec'],
  ['ovn-sync', annotated(restoreRecord, '{}'), `the annotation ${restoreRecord}`],
  ['upgrade', annotated(promote, '2026.2/Contract'), `the annotation ${promote}`],
  ['finalizer', annotated(protect, null), `the annotation ${protect}`],
])('%s may not patch a Neutron with %j', async (fn, body, part) => {
  expect(await patch(account(fn), body)).toContain(`the function ${fn} may not change ${part}`);
});

test.each([
  ['upgrade', 'Neutron', annotated(restoreRecord, '{}')],
  ['ovn-repair', 'OVNRepair', annotated(restoreRecord, '{}')],
  ['ovn-sync', 'Neutron', annotated(jobTotals, '{}')],
  ['finalizer', 'NeutronMetadataAgent', { metadata: { finalizers: [`${GROUP}/finalizer`] } }],
])('%s may patch a %s with %j', async (fn, kind, body) => {
  expect(await patch(account(fn), body, { kind })).toBe('');
});

test('a function may not hand a Neutron to the garbage collector', async () => {
  // This cluster's admission asks for `delete` before an owner is set. Most clusters' does not.
  const user = account('finalizer', 'lenient');
  await grant(cluster, user, namespace, right('neutrons', 'patch', 'delete'));
  await grant(cluster, user, namespace, right('neutrons/status', 'patch'));
  expect(await patch(user, { metadata: { ownerReferences: [owner] } })).toContain(
    'may not change metadata.ownerReferences',
  );
});

test('the released ovn-sync may run a repair, under its own role', async () => {
  const user = account('ovn-sync', 'released');
  await grant(cluster, user, namespace, right('ovnrepairs/status', 'patch'));
  const change = changeOf('OVNRepair', ['phase', 'steps'], ['Repaired']);
  expect(await patchStatus(user, change, 'OVNRepair')).toBe('');
});

test('an installation in another namespace is held to the same', async () => {
  const settings = { CLUSTERS_NAMESPACE: '' };
  const other = { ...installation, namespace, watched: [namespace], settings };
  await applyAll(cluster, accountOf('gate', other));
  const user = account('gate', namespace);
  await untilAllowed(cluster, user, namespace, right('neutrons/status', 'patch'));
  expect(await patchStatus(user, { admission: {} })).toBe('');
  expect(await patchStatus(user, { installedRelease: '2026.2' })).toContain('which upgrade owns');
});

test.each(['someone', 'neutron-gate', account('gateway')])(
  '%s is no function, and may patch any field of the status',
  async (user) => {
    await grant(cluster, user, namespace, right('neutrons/status', 'patch'));
    expect(await patchStatus(user, { installedRelease: '2026.2', conditions: [] })).toBe('');
  },
);

test.each([
  ['only edits Neutrons', 'editor', [right('neutrons', 'patch')]],
  [
    'also creates them',
    'deployer',
    [right('neutrons', 'patch', 'create'), right('neutrons/status', 'patch')],
  ],
])("a pipeline's own neutron-upgrade that %s may start an upgrade", async (_name, home, rights) => {
  const user = account('upgrade', home);
  for (const each of rights) {
    await grant(cluster, user, namespace, each);
  }
  expect(await patch(user, { spec: { openStackRelease: '2026.2' } })).toBe('');
});
