// `kubectl neutron check`, from an empty cluster to an installation that is broken in many ways.
// The tests build on each other.
import { afterAll, beforeAll, expect, test } from 'vitest';
import { GROUP } from '#shared/kube/kinds.ts';
import { VERSION, VERSION_LABEL } from '#shared/version.ts';
import { functionNames } from '../../functions/index.ts';
import { installProduct, neverStart, startCluster, startNode, waitFor } from '../cluster/index.ts';
import { BINDING, POLICY } from '../cluster/product.ts';
import {
  deployKnative,
  deployOperator,
  OPERATOR_NAMESPACE,
  runPlugin,
  tenantOf,
} from '../harness/deployed-operator.ts';
import { installAccounts, neutronManifest } from '../harness/index.ts';

let cluster, node, tenant;
beforeAll(async () => {
  cluster = await startCluster({
    withoutCrds: ['Service', 'HTTPRoute', 'RabbitmqCluster', 'OVNChassis'],
  });
  await Promise.all(['knative-serving', 'openstack'].map((name) => cluster.createNamespace(name)));
  node = await startNode(cluster, { namespaces: [OPERATOR_NAMESPACE, 'knative-serving'] });
  tenant = await tenantOf(cluster, 'openstack');
});
afterAll(async () => {
  await node?.stop();
  await cluster?.stop();
});

/** The exit code, and the findings by name. */
async function check(args = [], kubeconfig = cluster.kubeconfig) {
  const { code, stdout, stderr } = await runPlugin(kubeconfig, 'check', '-o', 'json', ...args);
  expect(stderr).toBe('');
  const { verdict, sections } = JSON.parse(stdout);
  const findings = sections.flatMap((section) => section.findings);
  const named = (wanted) =>
    findings.filter(({ result }) => result === wanted).map(({ name }) => name);
  const lines = Object.fromEntries(
    findings.map(({ name, result, message }) => [name, `${result}: ${message}`]),
  );
  return { code, verdict, failed: named('failed'), warned: named('warning'), lines };
}

const rolledOut = (namespace) =>
  cluster.kubectl('rollout', 'status', 'deployment', '-n', namespace, '--timeout=120s');

function renewLease(time = new Date()) {
  const spec = {
    holderIdentity: 'neutron-bridge-1_id',
    renewTime: time.toISOString().replace('Z', '000Z'),
  };
  return cluster.apply({
    kind: 'Lease',
    metadata: { namespace: OPERATOR_NAMESPACE, name: 'neutron-bridge' },
    spec,
  });
}

test('--pre asks for Knative unless told not to, and for the right to install', async () => {
  expect(await check(['--pre'])).toMatchObject({ code: 1, failed: ['Knative Serving'] });
  const plain = await check(['--pre', '--no-knative']);
  expect(plain).toMatchObject({ code: 0, verdict: 'passed' });
  expect(plain.lines["OVN operator's chassis"]).toMatch(
    /^absent: .* only spec.chassisRef needs it/,
  );
  expect(plain.lines['Gateway API']).toMatch(/^absent: HTTPRoute of .* only spec.gateway needs it/);
  const { code, lines } = await check(['--pre', '--no-knative'], tenant);
  expect([code, lines['Your rights']]).toEqual([
    1,
    expect.stringMatching(/^failed: you may not create customresourcedefinitions/),
  ]);
});

test('a cluster without the operator fails, and a wrong call is an error', async () => {
  const { code, failed, lines } = await check();
  expect(code).toBe(1);
  expect(failed).toEqual(expect.arrayContaining([`neutrons.${GROUP}`, `neutrons-status.${GROUP}`]));
  expect(lines.Components).toBe('failed: none is deployed in the namespace neutron-system');
  expect(await runPlugin(cluster.kubeconfig, 'check', '--no-knative')).toMatchObject({
    code: 3,
    stderr: expect.stringContaining('--no-knative goes with --pre'),
  });
});

test('a sound installation passes, and is left open for a user who may not read it', async () => {
  await installProduct(cluster);
  await installAccounts(cluster);
  await deployOperator(cluster, { knative: false });
  await rolledOut(OPERATOR_NAMESPACE);
  // Ahead of the clock, so that it stays fresh however slow the machine is.
  await renewLease(new Date(Date.now() + 3_600_000));
  const { code, stdout } = await runPlugin(cluster.kubeconfig, 'check');
  expect([code, stdout.trimEnd().split('\n').at(-1)], stdout).toEqual([
    0,
    expect.stringMatching(/^All checks passed/),
  ]);
  for (const name of ['bridge', ...functionNames]) {
    expect(stdout).toContain(`✓ ${name}: Deployment, ${VERSION}, dev.local/`);
  }
  expect(stdout).toContain(`✓ neutrons-status.${GROUP}: is bound`);
  expect(await check(['-n', 'openstack'], tenant)).toMatchObject({
    code: 2,
    verdict: 'incomplete',
    lines: { Components: 'unknown: you may not read the namespace neutron-system' },
  });
  expect((await check(['--pre', '--no-knative'])).warned).toContain('Earlier operator');
});

test('each fault of an installation has its own line', async () => {
  const { kube } = cluster;
  const at = (name) => ({
    kind: 'Deployment',
    namespace: OPERATOR_NAMESPACE,
    name: `neutron-${name}`,
  });
  const gateway = { parentRef: { name: 'public' }, hostname: 'neutron.example.com' };
  await cluster.apply(neutronManifest('openstack', 'neutron', { gateway }));
  await kube.patch(
    { kind: 'Neutron', namespace: 'openstack', name: 'neutron', subresource: 'status' },
    { status: { outdatedFunctions: ['upgrade'] } },
  );
  await kube.delete({ kind: BINDING, name: `neutrons-status.${GROUP}` });
  await kube.patch(
    { kind: POLICY, name: `neutrons-warnings.${GROUP}` },
    { spec: { validations: [{ expression: 'true' }] } },
  );
  const removal = [
    {
      op: 'remove',
      path: '/spec/versions/0/schema/openAPIV3Schema/properties/status/properties/contracts',
    },
  ];
  await cluster.kubectl(
    'patch',
    'crd',
    `neutronmetadataagents.${GROUP}`,
    '--type=json',
    '-p',
    JSON.stringify(removal),
  );
  await renewLease(new Date(0));
  await kube.delete(at('access'));
  await kube.patch(at('config'), { spec: { replicas: 0 } });
  await kube.patch(at('upgrade'), { metadata: { labels: { [VERSION_LABEL]: null } } });
  node.script(OPERATOR_NAMESPACE, ({ image }) =>
    image === 'typo' ? neverStart('ImagePullBackOff', 'not found') : undefined,
  );
  await cluster.kubectl(
    'set',
    'image',
    '-n',
    OPERATOR_NAMESPACE,
    'deployment/neutron-gate',
    'gate=typo',
  );

  const { code, lines } = await waitFor('the pod to fail', async () => {
    const result = await check();
    return result.failed.includes('gate') && result;
  });
  expect(code).toBe(1);
  const expected = {
    [`neutrons-status.${GROUP}`]:
      'failed: has no effect, because no binding gives it the action Deny',
    [`neutrons-warnings.${GROUP}`]: `warning: has other rules than in ${VERSION}`,
    leader: expect.stringMatching(/^failed: no replica renews the Lease/),
    access: 'failed: There is no Knative Service or Deployment neutron-access',
    config: 'failed: Deployment neutron-config has 0 replicas',
    gate: expect.stringMatching(
      /^failed: still answers, but: pod neutron-gate-.* cannot pull the image/,
    ),
    components: expect.stringMatching(/^warning: differ: .*; 0\.1\.0 \(upgrade\)$/),
    'work of upgrade': 'failed: an older version has worked on openstack/neutron',
    'Gateway API': expect.stringMatching(/^failed: .* openstack\/neutron needs it$/),
    'RabbitMQ Cluster Operator': expect.stringMatching(/^absent: /),
  };
  expect(lines).toMatchObject(expected);
  expect((await runPlugin(cluster.kubeconfig, 'check')).stdout).toMatch(
    /✗ neutronmetadataagents\.\S+ is older than .* it lacks status\.contracts and 2 more/,
  );
});

test("--pre examines Knative's own Deployments", async () => {
  await cluster.installCrds('Service');
  await deployKnative(cluster);
  await rolledOut('knative-serving');
  await waitFor(
    'Knative to pass',
    async () => (await check(['--pre'])).lines['Knative Serving'] === 'passed: 1.22.1',
  );
  await cluster.kubectl('scale', '-n', 'knative-serving', 'deployment/activator', '--replicas=0');
  await waitFor('the activator to fail', async () => {
    expect(await check(['--pre'])).toMatchObject({ code: 1, failed: ["Knative's activator"] });
    return true;
  });
});
