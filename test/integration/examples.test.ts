// The files of examples/ that the tutorial does not use.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { parseAllDocuments } from 'yaml';
import { startSite } from '../harness/index.ts';

const read = (name: string): string =>
  readFileSync(join(import.meta.dirname, '../../examples', name), 'utf8');

test('the example Neutron becomes Ready beside the example neighbours', async ({
  onTestFinished,
}) => {
  const { cluster, namespace } = await startSite({ onTestFinished });
  // The site's own neighbours must not make up for one that the example lacks.
  await cluster.kubectl('-n', namespace, 'delete', 'secrets,mariadbs,ovncentrals', '--all');
  for (const name of ['neighbours.yaml', 'neutron.yaml']) {
    const manifests = read(name).replaceAll('namespace: openstack', `namespace: ${namespace}`);
    await cluster.kubectlWithInput(manifests, 'apply', '-f', '-');
  }
  const untilReady = ['wait', 'neutron/neutron', '--for=condition=Ready', '--timeout=150s'];
  expect(await cluster.kubectl('-n', namespace, ...untilReady)).toContain('condition met');
});

test("the Eventing example's pod passes Pod Security restricted", async ({ onTestFinished }) => {
  const { cluster, namespace } = await startSite({ onTestFinished, stopped: true });
  const enforce = 'pod-security.kubernetes.io/enforce=restricted';
  await cluster.kubectl('label', '--overwrite', 'namespace', namespace, enforce);
  const objects = parseAllDocuments(read('eventing.yaml')).map((document) => document.toJS());
  const [container] = objects.find(({ kind }) => kind === 'Service').spec.template.spec.containers;
  const tryPod = (fields: object): Promise<string> => {
    const spec = { containers: [{ name: 'user-container', ...fields }] };
    const pod = { apiVersion: 'v1', kind: 'Pod', metadata: { name: 'ticket', namespace }, spec };
    return cluster.kubectlWithInput(JSON.stringify(pod), 'create', '--dry-run=server', '-f', '-');
  };
  await expect
    .poll(() => tryPod({ image: container.image }).catch(String), { timeout: 60_000 })
    .toContain('violates PodSecurity');
  expect(await tryPod(container)).toContain('created');
});
