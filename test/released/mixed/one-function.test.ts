// One function of a release beside today's others. Each mix has to work or to hold, and to name the
// older function. Once today's is back, the work has to go on as if nothing had happened.
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { findCondition } from '#shared/api/conditions.ts';
import { installProduct, startCluster, waitFor } from '../../cluster/index.ts';
import { Agent, chassisManifest } from '../../harness/agent.ts';
import { DriftedSite, rarely } from '../../harness/drifted-site.ts';
import { installAccounts, release } from '../../harness/index.ts';
import { Migrations, runRelease } from '../hand-over-rig.ts';
import { releasedBuild } from '../released-build.ts';
import { releases } from '../releases.ts';
import { MixedSite, startReleasedFunction } from './rig.ts';

/** What 0.1.0 does not know: a password in a Secret with INI text, and a volume. */
const newerWiring = {
  ...rarely,
  extraConfigSecretRefs: [{ name: 'dns' }],
  extraVolumes: [{ name: 'cache', emptyDir: {} }],
  extraVolumeMounts: [{ name: 'cache', mountPath: '/var/cache/neutron' }],
};

const dnsPassword = (password) => ({ 'dns.conf': `[designate]\npassword = ${password}\n` });

let cluster;
beforeAll(async () => {
  cluster = await startCluster();
  await installProduct(cluster);
  await installAccounts(cluster);
});
afterAll(() => cluster?.stop());

const templateOf = async (site) => (await site.get('Deployment')).spec.template;
const volumesOf = ({ spec }) => spec.volumes.map(({ name }) => name);

async function rotateAndUpgrade(site) {
  await site.setSecret('dns', dnsPassword('second'));
  await site.setSecret('neutron-db', { username: '', password: 'rotated' });
  await site.edit(release('2026.2'));
}

async function expectNamed(site, name) {
  await site.until('FunctionsCurrent', 'FunctionOutdated', new RegExp(`Upgrade ${name}$`));
  expect((await site.status()).outdatedFunctions).toEqual([name]);
}

async function expectHeld(site, name, condition) {
  await site.until(condition, 'FunctionOutdated', new RegExp(`Upgrade ${name};`));
  await expectNamed(site, name);
  await site.operator.idle();
  await site.until('Ready', 'NotAllReady');
}

/** The pods run the new release, with all of the wiring and with both new passwords. */
async function expectUpgradedAndRotated(site, before) {
  await waitFor('the upgrade and the rotation', async () => {
    await site.ready();
    const template = await templateOf(site);
    const { digests, installedRelease } = await site.status();
    expect(installedRelease).toBe('2026.2');
    expect(template.spec.containers[0].image).toMatch(/:2026\.2$/);
    expect(volumesOf(template)).toEqual(expect.arrayContaining(['cache', 'config-secrets']));
    for (const credential of ['database', 'configSecrets']) {
      expect(digests[credential]).not.toBe(before.digests[credential]);
      expect(Object.values(template.metadata.annotations)).toContain(digests[credential]);
    }
    return true;
  });
  const cronJob = await site.get('CronJob', 'neutron-ovn-db-sync');
  expect(volumesOf(cronJob.spec.jobTemplate.spec.template)).toContain('config-secrets');
}

async function expectNoneOutdated(resource) {
  await waitFor('the warning to go', async () => {
    const status = await resource.status();
    return !status.outdatedFunctions && !findCondition(status, 'FunctionsCurrent');
  });
}

describe.each(releases())("one function of release $version beside today's others", (released) => {
  let build;
  beforeAll(async () => {
    build = await releasedBuild(released);
  });

  async function scene(name, parts) {
    const [mixed, older] = await Promise.all([
      MixedSite.start(cluster, parts),
      startReleasedFunction(cluster, build, name, parts),
    ]);
    await mixed.site.setSecret('dns', dnsPassword('first'));
    return {
      site: mixed.site,
      rollBack: () => mixed.deploy(name, older),
      upgrade: () => mixed.deploy(name),
    };
  }

  // It comes first, because the release's bridge serves every namespace.
  test('the whole operator can be rolled back, and upgraded again', async () => {
    await using parts = new AsyncDisposableStack();
    const { site } = await MixedSite.start(cluster, parts);
    await site.install();
    await site.operator.stopBridge();
    const older = parts.adopt(runRelease(cluster, build), (program) => program.stop());
    await site.edit(release('2026.2'));
    await waitFor('the upgrade', async () => (await site.status()).installedRelease === '2026.2');
    await site.ready();
    await older.stop();

    await site.operator.start();
    await site.edit({ podDisruptionBudget: { maxUnavailable: '50%' } });
    await site.ready();
    await expectNoneOutdated(site);
  });

  test.for([
    ['config', 'DatabaseReady'],
    ['gate', 'DatabaseReady'],
    ['upgrade', 'DeploymentReady'],
    ['workloads', 'DatabaseReady'],
    ['ovn-sync', 'DatabaseReady'],
  ])('a rollback of %s holds %s through a rotation and an upgrade', async ([name, condition]) => {
    await using parts = new AsyncDisposableStack();
    const { site, rollBack, upgrade } = await scene(name, parts);
    const migrations = new Migrations(site);
    await site.install(newerWiring);
    const before = await site.status();
    const { spec: podBefore } = await templateOf(site);

    rollBack();
    // These two are wrong without any edit, since they rewrite children without the newer wiring.
    if (['workloads', 'ovn-sync'].includes(name)) {
      await expectHeld(site, name, condition);
    }
    await rotateAndUpgrade(site);
    await expectHeld(site, name, condition);
    expect((await site.status()).installedRelease).toBe('2026.1');
    expect(migrations.started).not.toContain('db-contract');
    if (name !== 'workloads') {
      expect((await templateOf(site)).spec).toEqual(podBefore);
    }

    upgrade();
    await expectUpgradedAndRotated(site, before);
    await expectNoneOutdated(site);
  });

  test('an older upgrade never gives the pods a config without its wiring', async () => {
    await using parts = new AsyncDisposableStack();
    const { site, rollBack, upgrade } = await scene('upgrade', parts);
    await site.install();

    rollBack();
    await site.edit(newerWiring);
    await waitFor('the older function to serve the edit', async () => {
      return (await site.status()).serving.generation === 2;
    });
    await expectHeld(site, 'upgrade', 'DeploymentReady');
    expect((await site.status()).serving.configSecrets).toBeUndefined();

    upgrade();
    await site.ready();
    const { spec } = await site.get('Deployment');
    expect(volumesOf(spec.template)).toEqual(expect.arrayContaining(['cache', 'config-secrets']));
    expect(await site.list('ReplicaSet', 'app.kubernetes.io/component=api')).toHaveLength(2);
  });

  test.for(['finalizer', 'config', 'gate'])('a new Neutron waits for an older %s', async (name) => {
    await using parts = new AsyncDisposableStack();
    const { site, rollBack, upgrade } = await scene(name, parts);
    const migrations = new Migrations(site);
    rollBack();
    await site.create(newerWiring);
    await expectHeld(site, name, 'DatabaseReady');
    expect(migrations.started).toEqual([]);

    upgrade();
    await site.ready();
    await expectNoneOutdated(site);
  });

  test('a rollback of finalizer works, and keeps a schema that is to be retained', async () => {
    await using parts = new AsyncDisposableStack();
    const { site, rollBack } = await scene('finalizer', parts);
    await site.install({ ...newerWiring, database: { deletionPolicy: 'Retain' } });
    const before = await site.status();
    rollBack();
    await rotateAndUpgrade(site);
    await expectUpgradedAndRotated(site, before);

    // The test's own finalizer shows the Database as the MariaDB operator would find it.
    await site.patch('Database', 'neutron', { metadata: { finalizers: ['example.com/test'] } });
    await site.delete('Neutron');
    const database = await waitFor('the Database to be deleted', async () => {
      const found = await site.get('Database');
      return found.metadata.deletionTimestamp && found;
    });
    expect(database.spec.cleanupPolicy).toBe('Skip');
  });

  test('a rollback of access works, and is named', async () => {
    await using parts = new AsyncDisposableStack();
    const { site, rollBack, upgrade } = await scene('access', parts);
    await site.install(newerWiring);
    const before = await site.status();
    rollBack();
    await expectNamed(site, 'access');
    await rotateAndUpgrade(site);
    await expectUpgradedAndRotated(site, before);
    await expectNamed(site, 'access');

    upgrade();
    await expectNoneOutdated(site);
  });

  test('a rollback of metadata-agent works, and is named', async () => {
    await using parts = new AsyncDisposableStack();
    const { site, rollBack, upgrade } = await scene('metadata-agent', parts);
    const agent = new Agent(site);
    await cluster.apply(chassisManifest(site.namespace));
    await agent.create();
    await agent.ready();
    rollBack();
    await agent.until('FunctionsCurrent', 'FunctionOutdated', /Upgrade metadata-agent$/);
    await agent.create(release('2026.2'));
    await agent.ready();
    expect((await agent.status()).outdatedFunctions).toEqual(['metadata-agent']);

    upgrade();
    await expectNoneOutdated(agent);
  });

  test('an older ovn-sync, which did repairs itself, starts none beside ovn-repair', async () => {
    await using parts = new AsyncDisposableStack();
    const { site, rollBack, upgrade } = await scene('ovn-sync', parts);
    const ovn = new DriftedSite(site);
    await site.install(newerWiring);
    await ovn.check('first');
    rollBack();
    await expectNamed(site, 'ovn-sync');
    await ovn.repair();
    await ovn.reaches({ phase: 'Refused', message: expect.stringContaining('Upgrade ovn-sync') });
    await ovn.apiIsBack();
    expect(ovn.started).toEqual(['check']);

    upgrade();
    await expectNoneOutdated(site);
    await ovn.repair({}, 'again');
    await ovn.reaches({ phase: 'Succeeded' }, 'again');
    await ovn.apiIsBack();
    expect(ovn.started).toEqual(['check', 'compare', 'backup', 'repair', 'verify']);
  });
});
