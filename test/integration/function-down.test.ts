// A function that does not run: what `status` says, and what a redeploy sets off. The functions run
// in this process. The objects in the operator's namespace only say how they are deployed.
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { neverStart, startCluster, startNode, waitFor } from '../cluster/index.ts';
import { Stub } from '../harness/bridge.ts';
import {
  deployKnative,
  deployOperator,
  OPERATOR_NAMESPACE,
  reportRevision,
  runPlugin,
  tenantOf,
} from '../harness/deployed-operator.ts';
import { installAccounts } from '../harness/index.ts';
import { Site } from '../harness/site.ts';

const parts = new AsyncDisposableStack();
const stop = (part) => part.stop();
/** The functions whose calls the stub answers. */
const broken = new Set();
const calls = [];
let cluster, node, site, stub, tenant;

beforeAll(async () => {
  cluster = parts.adopt(await startCluster({ product: true }), stop);
  await Promise.all([installAccounts(cluster), cluster.createNamespace('knative-serving')]);
  node = parts.adopt(
    await startNode(cluster, { namespaces: [OPERATOR_NAMESPACE, 'knative-serving'] }),
    stop,
  );
  stub = parts.adopt(await new Stub().start(), stop);
  const functionUrl = (name) => {
    calls.push(name);
    return broken.has(name) ? stub.url(name) : site.operator.url(name);
  };
  const bridge = { functionUrl, operatorNamespace: OPERATOR_NAMESPACE, noticeAfterSeconds: 1 };
  site = parts.adopt(await Site.start(cluster, { bridge }), stop);
  tenant = await tenantOf(cluster, site.namespace);
  await site.install();
});
afterAll(() => parts.disposeAsync());

let edits = 0;
/** An edit that wakes every function, and restarts no pod. */
const edit = () => site.edit({ podDisruptionBudget: { maxUnavailable: `${++edits}%` } });

function breakFunction(name, answer) {
  stub.answer = () => answer;
  broken.add(name);
  return edit();
}

/** Waits until `status` has this one thing to advise, and returns it. */
function advised(text, kubeconfig = cluster.kubeconfig) {
  return waitFor(`status to say ${text}`, async () => {
    const { stdout } = await runPlugin(
      kubeconfig,
      'status',
      'neutron',
      '-n',
      site.namespace,
      '-o',
      'json',
    );
    const { next } = JSON.parse(stdout);
    expect(next.map((step) => step.text)).toEqual([expect.stringMatching(text)]);
    return next[0];
  });
}

async function mended(name) {
  broken.delete(name);
  await site.ready();
  await waitFor('the notice to be taken back', async () => {
    const { stdout } = await runPlugin(
      tenant,
      'status',
      'neutron',
      '-n',
      site.namespace,
      '-o',
      'json',
    );
    return JSON.parse(stdout).next.length === 0;
  });
}

/** The bridge would wait for an hour, so only a redeploy can end this. */
const FOR_AN_HOUR = { status: 503, headers: { 'retry-after': '3600' } };

describe('with nothing deployed, as under `run`', () => {
  test('a function that refuses the bridge is named, with its own words', async () => {
    await breakFunction('gate', { status: 401, body: { error: 'the request has no token' } });
    const step = await advised(
      /^The function gate does not work: HTTP 401: the request has no token\. .*`kubectl neutron run`/,
    );
    expect(step).toMatchObject({ reason: 'FunctionUnavailable', commands: [] });
    const { stdout } = await runPlugin(cluster.kubeconfig, 'status', '-A');
    expect(stdout).toContain('FunctionUnavailable (gate)');
    site.operator.bridge.redeployed('gate');
    await mended('gate');
  });

  test('the next bridge takes back what the one before has reported', async () => {
    await breakFunction('gate', { status: 401, body: { error: 'the token has expired' } });
    await advised(/^The function gate does not work: HTTP 401: the token has expired/);
    await site.operator.stopBridge();
    broken.delete('gate');
    await site.operator.start();
    await mended('gate');
  });
});

describe('with plain Deployments', () => {
  const setImage = (image) =>
    cluster.kubectl(
      'set',
      'image',
      '-n',
      OPERATOR_NAMESPACE,
      'deployment/neutron-upgrade',
      `upgrade=${image}`,
    );

  beforeAll(async () => {
    node.script(OPERATOR_NAMESPACE, ({ image }) =>
      image === 'typo' ? neverStart('ImagePullBackOff', 'no such image') : undefined,
    );
    await deployOperator(cluster, { knative: false, images: { upgrade: 'typo' } });
  });
  afterAll(async () => {
    await cluster.kubectl(
      'delete',
      'deployments',
      '--all',
      '-n',
      OPERATOR_NAMESPACE,
      '--cascade=foreground',
    );
  });

  test('an image that cannot be pulled is named, also to a tenant, and a redeploy ends the back-off', async () => {
    await breakFunction('upgrade', FOR_AN_HOUR);
    const cause =
      /^The function upgrade does not work: pod neutron-upgrade-.* cannot pull the image .*no such image\. /;
    expect((await advised(cause)).commands).toEqual([
      `kubectl describe deployment neutron-upgrade -n ${OPERATOR_NAMESPACE}`,
    ]);
    expect(await advised(cause, tenant)).toMatchObject({
      text: expect.stringContaining('Pass this on to whoever runs the operator: Correct the image'),
      commands: [],
    });

    broken.delete('upgrade');
    await setImage('mended');
    await mended('upgrade');
  });
});

describe('with Knative', () => {
  beforeAll(async () => {
    await deployKnative(cluster);
    await deployOperator(cluster, { knative: true });
  });

  test('a bad new revision is named, although the one before still answers', async () => {
    const failed = { number: 2, message: 'Container failed with: bad setting: LOG_LEVEL' };
    await reportRevision(cluster, 'config', { serving: 1, failed });
    const step = await advised(
      /^The function config still answers, but its rollout has failed: .*"neutron-config-00002" .*bad setting: LOG_LEVEL\. Correct/,
    );
    expect(step.commands).toEqual([
      `kubectl describe ksvc neutron-config -n ${OPERATOR_NAMESPACE}`,
      `kubectl get events --field-selector type=Warning -n ${OPERATOR_NAMESPACE}`,
    ]);
    await reportRevision(cluster, 'config', { serving: 3 });
  });

  test('a new revision is called although nothing has changed', async () => {
    await site.operator.idle();
    const before = calls.length;
    await reportRevision(cluster, 'access', { serving: 2 });
    await waitFor('access to be called', () => calls.slice(before).includes('access'));
  });

  test('an activator that is down is named, and a tenant learns where the calls end', async () => {
    const scale = (replicas) =>
      cluster.kubectl(
        'scale',
        '-n',
        'knative-serving',
        'deployment/activator',
        `--replicas=${replicas}`,
      );
    await scale(0);
    await breakFunction('workloads', FOR_AN_HOUR);
    const { commands } = await advised(
      /^The functions finalizer, config, .* do not work: Knative's activator in knative-serving has no ready pod\./,
    );
    // With no replicas, the list of pods shows nothing of it.
    expect(commands).toContain('kubectl describe deployment activator -n knative-serving');
    await advised(
      /^The function workloads does not work: Its Knative Service is ready, but a call fails with: HTTP 503.* the activator\./,
      tenant,
    );

    await scale(1);
    broken.delete('workloads');
    await reportRevision(cluster, 'workloads', { serving: 2 });
    await mended('workloads');
  });
});
