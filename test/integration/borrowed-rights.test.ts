// A Neutron gets a copy of its OVNCentral's client certificate, so its author must be someone who
// could read that certificate anyway.
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { GROUP, kinds, pathOf } from '#shared/kube/kinds.ts';
import { judge } from '../../cli/plan/judged.ts';
import { neighbours, startStandIns, waitFor } from '../cluster/index.ts';
import { actingAs, grant, rejectionOf } from '../harness/acting-as.ts';
import { neutronManifest, release, sharedCluster, startSite } from '../harness/index.ts';

const cluster = sharedCluster();
const suffix = crypto.randomUUID().slice(0, 8);
const [namespace, shared, other] = ['tenant', 'ovn', 'other'].map((name) => `${name}-${suffix}`);
const editNeutrons = { group: GROUP, resource: 'neutrons', verbs: ['create', 'get', 'patch'] };
const readSecrets = { group: '', resource: 'secrets', verbs: ['get'] };
const users = {
  tenant: actingAs(cluster, 'tenant', { dryRun: true }),
  trusted: actingAs(cluster, 'trusted', { dryRun: true }),
};

const central = (centralRef) => ({ ovn: { centralRef } });
const manifest = (name, where) => ({
  apiVersion: kinds.Neutron.apiVersion,
  ...neutronManifest(namespace, name, central({ namespace: where })),
});
const path = pathOf({ kind: 'Neutron', namespace });
const create = (user, where) =>
  rejectionOf(users[user].json({ method: 'POST', path, body: manifest('new', where) }));
const edit = (user, name, spec) =>
  rejectionOf(users[user].patch({ kind: 'Neutron', namespace, name }, { spec }));
const lacks = (user, where) => `${user} may not get Secrets in ${where}`;

beforeAll(async () => {
  await Promise.all([namespace, shared].map((name) => cluster.createNamespace(name)));
  await Promise.all([
    grant(cluster, 'tenant', namespace, editNeutrons),
    grant(cluster, 'trusted', namespace, editNeutrons),
    grant(cluster, 'trusted', shared, readSecrets),
    cluster.apply(manifest('local', null), manifest('borrowing', shared)),
  ]);
});
afterAll(async () => {
  for (const name of ['local', 'borrowing']) {
    await cluster.kube.delete({ kind: 'Neutron', namespace, name });
  }
  for (const kube of Object.values(users)) {
    kube.close();
  }
});

test("an OVNCentral in the Neutron's own namespace needs no further right", async () => {
  for (const where of [null, '', namespace]) {
    expect(await create('tenant', where)).toBe('');
  }
});

test('one in another namespace needs the right to get Secrets there', async () => {
  expect(await create('tenant', shared)).toMatch(
    new RegExp(`spec.ovn.centralRef: .*client certificate.*${lacks('tenant', shared)}`),
  );
  expect(await create('trusted', shared)).toBe('');
  expect(await create('trusted', other)).toContain(lacks('trusted', other));
});

test.for([
  ['sets the namespace', 'local', { namespace: shared }],
  ['names another OVNCentral in it', 'borrowing', { name: 'another' }],
])('so does an edit that %s', async ([, name, centralRef]) => {
  expect(await edit('tenant', name, central(centralRef))).toContain(lacks('tenant', shared));
  expect(await edit('trusted', name, central(centralRef))).toBe('');
});

test('so does an edit that changes the namespace', async () => {
  const moved = central({ namespace: other });
  expect(await edit('trusted', 'borrowing', moved)).toContain(lacks('trusted', other));
});

test.for([
  ['upgrade it', release('2026.2')],
  ['repeat the reference', central({ namespace: shared })],
  ['give the reference up', central({ namespace: null })],
])('anyone who may edit a stored Neutron may %s', async ([, spec]) => {
  expect(await edit('tenant', 'borrowing', spec)).toBe('');
});

test('references that borrow nothing need no further right', async () => {
  const gateway = { hostname: 'neutron.example.test', parentRef: { name: 'a', namespace: other } };
  const secretStoreRef = { kind: 'ClusterSecretStore', name: 'vault' };
  expect(await edit('tenant', 'local', { gateway, secretStoreRef })).toBe('');
});

test('a preview gives the verdict for the user who runs it', async () => {
  const placed = { kind: 'Neutron', namespace, name: 'new', body: manifest('new', shared) };
  expect((await judge(users.tenant, placed, {}, [])).admission).toMatchObject({
    allowed: false,
    message: expect.stringContaining(lacks('tenant', shared)),
  });
  expect((await judge(users.trusted, placed, {}, [])).admission.allowed).toBe(true);
});

test('the functions, which mostly may get no Secret, install and delete such a Neutron', async () => {
  const site = await startSite();
  await cluster.apply(...neighbours(shared));
  const standIns = startStandIns(cluster, { namespaces: [shared] });
  onTestFinished(() => standIns.stop());
  await waitFor('the OVNCentral to be published', async () => {
    const { items } = await cluster.kube.list({ kind: 'OVNCentral', namespace: shared });
    const name = items[0].status?.clientSecretName;
    return name && cluster.kube.get({ kind: 'Secret', namespace: shared, name });
  });
  await site.install(central({ namespace: shared }));
  expect((await site.status()).serving.central.namespace).toBe(shared);
  await site.delete('Neutron');
  await site.gone('Neutron');
});
