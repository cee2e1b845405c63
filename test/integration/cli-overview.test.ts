import { expect, test } from 'vitest';
import { CliProcess } from '../harness/cli-process.ts';
import { neutronManifest, startSite } from '../harness/index.ts';

test('a resource whose status cannot be read is named, and hides no other', async () => {
  const site = await startSite({ stopped: true });
  const { cluster, namespace } = site;
  await cluster.apply(neutronManifest(namespace, 'plain'), neutronManifest(namespace, 'newer'));
  await site.patch('Neutron', 'newer', { status: { upgradePhase: 'Later' } });
  const env = { KUBECONFIG: cluster.kubeconfig };
  expect(await new CliProcess(['status', '-n', namespace], { env }).ended()).toEqual({
    code: 3,
    stdout: expect.stringContaining('neutron/plain'),
    stderr: expect.stringContaining('cannot read the status of "newer"'),
  });
});
