// A wait says what it waits for, and a failure gives the pod's or the Job's own error.
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, test } from 'vitest';
import {
  fail,
  findNoRoom,
  neverStart,
  runOutOfMemory,
  scheduledRun,
  stayUnready,
  waitFor,
} from '../cluster/index.ts';
import { Agent, chassisManifest } from '../harness/agent.ts';
import { CRON_JOB, DriftedSite, logs, rarely } from '../harness/drifted-site.ts';
import { release, startSite } from '../harness/index.ts';
import { forbidPods } from '../harness/refusing.ts';

const on = (container, behaviour) => (pod) => (pod.container === container ? behaviour : undefined);

/** A site whose operator's clock can be put forward, past every grace period. */
async function withClock(onTestFinished) {
  let skew = 0;
  const site = await startSite({
    onTestFinished,
    runtime: { now: () => new Date(Date.now() + skew) },
  });
  const later = () => {
    skew += 601_000;
    site.operator.bridge.wakeAll();
  };
  return { site, later };
}

/** Has Pod Security refuse the agent's pods. */
const restrict = (site, level) =>
  site.cluster.kubectl(
    'label',
    'namespace',
    site.namespace,
    '--overwrite',
    `pod-security.kubernetes.io/enforce=${level}`,
  );

describe.concurrent('pods', () => {
  test('that crash in an upgrade are named, while the old ones serve', async ({
    onTestFinished,
  }) => {
    const site = await startSite({ onTestFinished });
    await site.install();
    const cast = { 'neutron-api': fail(), 'periodic-workers': runOutOfMemory() };
    site.script((pod) => (pod.image.endsWith('2026.2') ? cast[pod.container] : undefined));
    await site.edit(release('2026.2'));
    await site.until(
      'DeploymentReady',
      'RolloutFailed',
      /CrashLoopBackOff: container neutron-api exits with code 1/,
    );
    await site.until('WorkersReady', 'RolloutFailed', /neutron-periodic-workers .*OOMKilled/);
    await site.until('NeutronAPIReady', 'APIHealthy');
    site.script();
    await site.ready();
    expect(await site.operator.metrics()).not.toContain('UNKNOWN');
  });

  test.for([
    ['pulled', (site) => site.script(on('neutron-api', neverStart())), /ImagePullBackOff/],
    [
      'scheduled',
      (site) => site.script(on('neutron-api', findNoRoom())),
      /Unschedulable: .*Insufficient memory/,
    ],
    ['created', forbidPods, /cannot be created: FailedCreate: .*quota/],
  ])(
    'that cannot be %s show the cause at once, and fail after the grace',
    async ([, obstruct, cause], { onTestFinished }) => {
      const { site, later } = await withClock(onTestFinished);
      await site.install();
      await obstruct(site);
      await site.edit({ deployment: { replicas: 2 } });
      await site.until('DeploymentReady', 'WaitingForDeployment', cause);
      later();
      await site.until('DeploymentReady', 'RolloutFailed', cause);
    },
  );

  test('that have long been unready do not fail the edit that replaces them', async ({
    onTestFinished,
  }) => {
    const { site, later } = await withClock(onTestFinished);
    await site.install();
    const old = (await site.pods()).find(({ component }) => component === 'api').name;
    site.script((pod) => {
      const behaviour = pod.name === old ? stayUnready() : neverStart('ContainerCreating');
      return pod.container === 'neutron-api' ? behaviour : undefined;
    });
    await site.until('DeploymentReady', 'WaitingForDeployment');
    later();
    await site.until('DeploymentReady', 'RolloutFailed', new RegExp(`${old} .*is not ready`));
    await site.edit({ deployment: { terminationGracePeriodSeconds: 40 } });
    // By the operator's clock the new pod is overdue too, and it alone is named.
    await site.until('DeploymentReady', 'RolloutFailed', /has not started[^(]*$/);
  });

  test('of an agent are named with their node, and so is a refusal to create them', async ({
    onTestFinished,
  }) => {
    const site = await startSite({ onTestFinished });
    const agent = new Agent(site);
    await site.cluster.apply(chassisManifest(site.namespace));
    await restrict(site, 'baseline');
    await agent.create();
    await agent.until('DaemonSetReady', 'DaemonSetProgressing', /cannot be created: .*PodSecurity/);
    site.script(() => fail());
    await restrict(site, 'privileged');
    await agent.create({ metadataWorkers: 2 });
    await agent.until(
      'DaemonSetReady',
      'RolloutFailed',
      /^0 of 1 pods are ready: pod agent-\S+ on node \S+ is in CrashLoopBackOff/,
    );
    await agent.until('Stalled', 'RolloutFailed');
    site.script();
    await agent.ready();
  });
});

describe.concurrent('a Job', () => {
  test('that fails gives its last error, without the password, also once its pods are gone', async ({
    onTestFinished,
  }) => {
    const site = await startSite({ onTestFinished });
    const log =
      'Traceback (most recent call last):\nOperationalError: (1045) for mysql://n:hunter2@db/n\n';
    site.script(on('db-sync', fail(1, log)));
    await site.create();
    const error = /Its last error: OperationalError: \(1045\) for mysql:\/\/n:\*\*\*@db\/n\./;
    await site.until('DatabaseReady', 'DBSyncFailed', error);
    await site.kubectl('delete', 'pods', '--all');
    await site.operator.resync();
    await site.until('DatabaseReady', 'DBSyncFailed', error);
    expect(JSON.stringify([await site.get('Neutron'), site.operator.logs])).not.toContain(
      'hunter2',
    );
    const logged = site.operator.logs.map((line) => JSON.parse(line));
    expect(logged).toContainEqual(expect.objectContaining({ reason: 'DBSyncFailed', level: 40 }));
  });

  test('that fails gives its last error also when the kubelet is slow with the log', async ({
    onTestFinished,
  }) => {
    const site = await startSite({ onTestFinished });
    async function* slowLog() {
      await sleep(5500);
      yield 'OperationalError: too many connections\n';
    }
    site.script(on('db-sync', fail(1, slowLog)));
    await site.create();
    await site.until('DatabaseReady', 'DBSyncFailed', /Its last error: .*too many connections/);
  });

  test('whose pod is refused says so, and is stalled after the grace', async ({
    onTestFinished,
  }) => {
    const { site, later } = await withClock(onTestFinished);
    await forbidPods(site);
    await site.create();
    await site.until(
      'DatabaseReady',
      'DBSyncInProgress',
      /waits: a pod cannot be created: .*quota/,
    );
    later();
    await site.until('Stalled', 'MigrationCannotStart', /neutron-db-sync cannot start: .*quota/);
  });

  test.for([
    ['tag', { tag: '28.0.3' }],
    ['digest', { tag: null, digest: `sha256:${'a'.repeat(64)}` }],
  ])(
    'that was never pulled leaves no hold on a patch image by %s',
    async ([, image], { onTestFinished }) => {
      const site = await startSite({ onTestFinished });
      await site.install();
      site.script((pod) => (pod.image.includes('mistyped') ? neverStart() : undefined));
      for (const tag of ['2026.2-mistyped', '2026.2-mistyped-again']) {
        await site.edit({ openStackRelease: '2026.2', image: { tag } });
        await site.until(
          'DatabaseReady',
          'ExpandInProgress',
          /neutron-db-expand waits: .*ImagePullBackOff/,
        );
      }
      await site.edit(release('2026.1'));
      await site.ready();
      await site.edit({ image });
      await site.ready();
      const { installedImage, conditions } = await site.status();
      expect(installedImage).toContain(image.tag ?? image.digest);
      expect(conditions.map(({ type }) => type)).not.toContain('SchemaMatchesRelease');
    },
  );

  test('whose pod was refused leaves no such hold either', async ({ onTestFinished }) => {
    const site = await startSite({ onTestFinished });
    await site.install();
    await forbidPods(site);
    await site.edit(release('2026.2'));
    await site.until('DatabaseReady', 'ExpandInProgress', /cannot be created/);
    await site.edit(release('2026.1'));
    await site.until('DatabaseReady', 'DBSyncInProgress');
    expect((await site.status()).expanded.database).toBeUndefined();
  });

  test('of a schedule, a check or a repair does the same', async (context) => {
    const ovn = await DriftedSite.start(context, rarely);
    const { site } = ovn;
    ovn.play({ check: neverStart() });
    const checked = ovn.check('first');
    await ovn.matches('Neutron', site.name, {
      status: { ovnCheck: { message: expect.stringMatching(/waits: .*ImagePullBackOff/) } },
    });
    ovn.play({ check: fail(0, logs.mixed), backup: findNoRoom() });
    await checked;
    await ovn.repair({ api: 'Live' });
    await ovn.reaches({ message: expect.stringMatching(/waits: .*Unschedulable/) });
    ovn.play({ backup: fail(1, 'No space left on device\n'), run: fail(1, logs.unreachable) });
    await ovn.reaches({
      reason: 'BackupFailed',
      message: expect.stringMatching(/last error: No space left/),
    });
    await waitFor('the hold to go', async () => !(await site.status()).hold);
    await scheduledRun(site.cluster, site.namespace, CRON_JOB);
    await site.until('OVNDBSyncReady', 'OVNDBSyncJobFailed', /Its last error: .*\w+/);
  });
});
