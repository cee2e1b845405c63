import { describe, expect, test } from 'vitest';
import { annotationKeys } from '#shared/api/names.ts';
import { isReady } from '#shared/kube/object.ts';
import { jobFacts } from '#shared/pods/facts.ts';
import { HINT_TYPE } from '#shared/protocol/hint.ts';
import { fail, keepRunning, linger } from '../cluster/index.ts';
import { release, startSite } from '../harness/index.ts';
import { eventually, writesAtRest } from '../harness/options.ts';
import { restoreNeutron } from '../harness/restore.ts';

const specsOf = async (site, kind) => (await site.list(kind)).map(({ spec }) => spec);
const markOf = async (site) =>
  (await site.get('User')).metadata.annotations[annotationKeys.credentialsDigest];

/** Each Database as `SERVER/SCHEMA`, and whether a deletion keeps it. */
async function schemasOf(site) {
  const specs = await specsOf(site, 'Database');
  return Object.fromEntries(
    specs.map((spec) => [`${spec.mariaDbRef.name}/${spec.name}`, spec.cleanupPolicy ?? 'Delete']),
  );
}
const hasSchemas = (site, expected) =>
  eventually(async () => expect(await schemasOf(site)).toEqual(expected));

describe.concurrent('a managed database', { timeout: 400_000 }, () => {
  test('can be renamed, moved and moved back, and every schema that it leaves is kept', async ({
    onTestFinished,
  }) => {
    const site = await startSite({ onTestFinished });
    await site.install();
    await expect(site.patch('Database', site.name, { spec: { name: 'x' } })).rejects.toThrow(
      /spec.name is immutable/,
    );

    site.standIns.hold(site.namespace, 'Grant');
    await site.edit({ database: { database: 'renamed' } });
    await site.until('DatabaseReady', 'WaitingForDatabase', /Grant "neutron-[0-9a-f]{8}"/);
    expect((await site.status()).migration.revision.database.name).toBe('neutron');
    site.standIns.release(site.namespace);
    await site.ready();
    await hasSchemas(site, { 'openstack-db/neutron': 'Skip', 'openstack-db/renamed': 'Delete' });
    expect(await specsOf(site, 'User')).toHaveLength(1);

    const metadata = { name: 'second', namespace: site.namespace };
    await site.cluster.apply({ kind: 'MariaDB', metadata, spec: { storage: { size: '1Gi' } } });
    await site.edit({ database: { clusterRef: { name: 'second' } } });
    await site.ready();
    expect(await specsOf(site, 'User')).toMatchObject([
      { mariaDbRef: { name: 'openstack-db' } },
      { mariaDbRef: { name: 'second' }, name: 'neutron' },
    ]);

    await restoreNeutron(site);
    await site.edit({ database: { clusterRef: { name: 'openstack-db' } } });
    await site.ready();
    const kept = { 'openstack-db/neutron': 'Skip', 'second/renamed': 'Skip' };
    await hasSchemas(site, { ...kept, 'openstack-db/renamed': 'Delete' });
    expect(await writesAtRest(site)).toEqual([]);

    site.standIns.hold(site.namespace, 'Database');
    await site.edit({ database: { deletionPolicy: 'Retain' } });
    await site.delete('Neutron');
    await site.gone('Neutron');
    expect(await schemasOf(site)).toEqual({ ...kept, 'openstack-db/renamed': 'Skip' });
    expect((await site.events()).at(-1).message).toMatch(/Schema "renamed" is retained/);
  });

  test('gets a new password at once, also during a refusal and while its server is down', async ({
    onTestFinished,
  }) => {
    const site = await startSite({ onTestFinished });
    await site.install();
    const rotates = async (password) => {
      const before = await markOf(site);
      await site.setSecret('neutron-db', { username: 'neutron', password });
      await eventually(async () => expect(await markOf(site)).not.toBe(before));
    };
    await rotates('second');
    site.standIns.hold(site.namespace, 'MariaDB');
    await site.until('DatabaseReady', 'ClusterNotReady');
    await rotates('third');
    site.standIns.release(site.namespace);
    await site.edit(release('2027.2'));
    await site.until('DatabaseReady', 'UpgradePathInvalid');
    await rotates('fourth');
  });

  test('stays Ready while its server lacks a replica, but starts no Job', async ({
    onTestFinished,
  }) => {
    const site = await startSite({ onTestFinished });
    await site.install();
    site.standIns.hold(site.namespace, 'MariaDB');
    await site.until('DatabaseReady', 'ClusterNotReady');
    await site.patch('MariaDB', 'openstack-db', { status: { replicas: 2 } });
    await site.ready();

    await site.edit(release('2026.2'));
    await site.until('DatabaseReady', 'ClusterNotReady');
    await site.operator.idle();
    expect(await site.get('Job', 'neutron-db-expand')).toBeUndefined();
    site.standIns.release(site.namespace);
    await site.ready();
  });

  test('is missed in mid-migration, and before the next Job also if that event is lost', async ({
    onTestFinished,
  }) => {
    const site = await startSite({ onTestFinished });
    await site.install();
    site.script((pod) => (pod.container === 'db-expand' ? keepRunning() : undefined));
    await site.edit(release('2026.2'));
    await site.until('DatabaseReady', 'ExpandInProgress', /is running/);
    site.standIns.hold(site.namespace, 'MariaDB');
    await site.until('DatabaseReady', 'ClusterNotReady');
    site.standIns.release(site.namespace);
    await site.until('DatabaseReady', 'ExpandInProgress', /is running/);

    await site.operator.idle();
    await site.operator.stopBridge();
    site.standIns.hold(site.namespace, 'MariaDB');
    site.script();
    await eventually(async () => {
      expect(isReady(await site.get('MariaDB', 'openstack-db'))).toBe(false);
      expect(jobFacts(await site.get('Job', 'neutron-db-expand')).end).toBeDefined();
    });
    const { namespace, name, uid } = (await site.get('Neutron')).metadata;
    const data = { resource: { kind: 'Neutron', namespace, name, uid }, handlers: ['Database'] };
    await fetch(site.operator.url('upgrade'), {
      method: 'POST',
      headers: { 'content-type': 'application/cloudevents+json' },
      body: JSON.stringify({ specversion: '1.0', id: '1', source: '/test', type: HINT_TYPE, data }),
    });
    await site.until('DatabaseReady', 'ClusterNotReady');
    expect(await site.get('Job', 'neutron-db-migrate')).toBeUndefined();
  });

  test('insists on TLS once no pod is left that connects without', async ({ onTestFinished }) => {
    const site = await startSite({ onTestFinished });
    await site.setSecret('db-tls', { 'ca.crt': 'ca', 'tls.crt': 'crt', 'tls.key': 'key' });
    await site.install();
    const old = (await site.pods()).map(({ name }) => name);
    site.script((pod) => (old.includes(pod.name) ? linger() : undefined));
    const ref = { name: 'db-tls' };
    const tls = { mode: 'require', caBundleSecretRef: ref, clientCertSecretRef: ref };
    await site.edit({ database: { tls } });
    await site.until('CredentialsCurrent', 'RotationInProgress');
    await site.operator.idle();
    expect((await site.get('User')).spec.require).toBeUndefined();
    site.script();
    await eventually(async () =>
      expect((await site.get('User')).spec.require).toEqual({ ssl: true }),
    );
  });
});

test.concurrent('a migration that is still being retried gives its last error', async ({
  onTestFinished,
}) => {
  const site = await startSite({ onTestFinished });
  let first;
  const refused = fail(1, 'OperationalError: insecure transport');
  site.script((pod) => ((first ??= pod.name) === pod.name ? refused : keepRunning()));
  await site.create();
  const { message } = await site.until('DatabaseReady', 'DBSyncInProgress', /last error/);
  expect(message).toMatch(/is running.*insecure transport/);
});
