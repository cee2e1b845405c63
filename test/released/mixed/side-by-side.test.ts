// While the operator itself is upgraded, its bridge and its functions are of different versions.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { installProduct, startCluster, waitFor } from '../../cluster/index.ts';
import { DIST, startProcesses } from '../../demo/processes.ts';
import { installAccounts, release } from '../../harness/index.ts';
import { Site } from '../../harness/site.ts';
import { releasedBuild } from '../released-build.ts';
import { releases } from '../releases.ts';

let cluster;
beforeAll(async () => {
  cluster = await startCluster();
  await installProduct(cluster);
  await installAccounts(cluster);
});
afterAll(() => cluster?.stop());

describe.each(releases())('beside release $version', (released) => {
  let build;
  beforeAll(async () => {
    build = await releasedBuild(released);
  });

  test.for([
    ["its functions work under today's bridge", 'functions/'],
    ["today's functions work under its bridge", 'bridge'],
  ])('%s', async ([, olderBundles]) => {
    await using parts = new AsyncDisposableStack();
    const metrics = await startProcesses(cluster, parts, (bundle) => {
      const older = join(build, 'dist', bundle);
      return bundle.startsWith(olderBundles) && existsSync(older) ? older : join(DIST, bundle);
    });
    const site = parts.adopt(await Site.start(cluster, { stopped: true }), (each) => each.stop());
    await site.install();
    await site.edit(release('2026.2'));
    await site.ready();
    expect(await site.status()).toMatchObject({ installedRelease: '2026.2' });

    const { digests } = await site.status();
    await site.setSecret('neutron-db', { username: '', password: 'rotated' });
    await waitFor('the pods to get the new password', async () => {
      const { database } = (await site.status()).digests;
      const { annotations } = (await site.get('Deployment')).spec.template.metadata;
      return database !== digests.database && Object.values(annotations).includes(database);
    });

    // Only the reads of the last reply can tell the bridge whom this concerns.
    await site.delete('Service');
    await site.exists('Service');
    expect(await (await fetch(metrics)).text()).not.toMatch(/unreadable_replies_total\{.*\} [1-9]/);
  });
});
