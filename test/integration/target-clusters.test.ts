import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { CHECK_ANNOTATION } from '#shared/api/ovn-status.ts';
import {
  conditionOf,
  keepRunning,
  type OwnedCluster,
  startCluster,
  succeed,
  waitFor,
} from '../cluster/index.ts';
import { MemoryStore, restart, stopAtRest } from '../harness/checkpoints.ts';
import { outcomes } from '../fixtures/audits.ts';
import { capturedLog } from '../fixtures/ovn-sync-logs/logs.ts';
import { installAccounts, neutronManifest, release } from '../harness/index.ts';
import { adoptAgent, adoptNeutron, atRest, upgrading } from '../harness/adoption/scenes.ts';
import { CENTRAL } from '../harness/agent.ts';
import { answer, auditedRarely, AuditedSite, withImage } from '../harness/audited-site.ts';
import { at } from '../harness/fields/walk.ts';
import { acceptRoute, eventually, writesAtRest } from '../harness/options.ts';
import { owned, placeAgent, type Placed, placed, startPlaced } from '../harness/target-clusters.ts';

const ABANDON = 'neutron.openstack.c5c3.io/abandon-remote-children';
const UNREGISTERED = 'Target cluster is no longer registered';
const DATABASE =
  'releasing the finalizer without deleting the MariaDB Database, User, and Grant on it';
const CHILDREN =
  'releasing the remote-children finalizer without deleting the objects on it labelled as owned by this';

const warning = (message: string, reportingComponent = 'neutron-controller') => ({
  type: 'Warning',
  reason: 'RemoteChildrenAbandoned',
  message,
  reportingComponent,
});

let target: OwnedCluster;
beforeAll(async () => {
  target = await startCluster();
  await installAccounts(target);
});
afterAll(() => target?.stop());

describe.concurrent('on a target cluster', () => {
  test('a Neutron is installed, watched, upgraded and swept', async (context) => {
    const { site, home, register } = await startPlaced(target, context);
    await home.setSecret('neutron-db', { username: 'neutron', password: 'remote' });
    await home.setSecret('neutron-db-connection', { unlabelled: 'but overwritten' });
    await home.setSecret('neutron-transport-url', { unlabelled: 'and refused' });
    await site.create({
      ...placed,
      gateway: { hostname: 'a.example.test', parentRef: { name: 'edge' } },
      networkPolicy: { ingress: [{ namespaceSelector: {} }] },
      autoscaling: { maxReplicas: 2, targetCPUUtilization: 80 },
      workers: { deployment: { verticalAutoscaling: { updateMode: 'Off' } } },
      ovnDBSync: { schedule: '0 0 29 2 *' },
    });
    await site.until('SecretsReady', 'TargetClusterUnavailable', /there is no Secret/);
    expect((await site.exists('Neutron')).metadata.finalizers).toBeUndefined();
    await register();
    await site.until(
      'SecretsReady',
      'ApplyError',
      /neutron-transport-url exists and does not belong/,
    );
    await home.delete('Secret', 'neutron-transport-url');
    await acceptRoute(home);
    await site.ready();

    const finalizers = ['neutron.openstack.c5c3.io/finalizer', 'openstack.c5c3.io/remote-children'];
    expect((await site.exists('Neutron')).metadata.finalizers).toEqual(finalizers);
    expect(await home.secret('neutron-db-connection', 'connection')).toContain(':remote@');
    const labels = {
      'openstack.c5c3.io/owner-name': 'neutron',
      'openstack.c5c3.io/owner-kind': 'Neutron',
      'openstack.c5c3.io/owner-namespace': site.namespace,
    };
    for (const objects of await owned(home)) {
      expect(objects).not.toEqual([]);
      for (const { metadata } of objects) {
        expect([metadata.labels, metadata.ownerReferences]).toMatchObject([labels, undefined]);
      }
    }
    expect(JSON.stringify(await home.list('ConfigMap'))).toContain(
      `ssl:${CENTRAL}-nb.example.test:6641`,
    );
    expect(await site.list('Deployment')).toEqual([]);
    expect(await writesAtRest(site, home)).toEqual([]);

    await home.delete('Service');
    await home.exists('Service');
    await home.setSecret('keystone-admin', { password: 'rotated' });
    await waitFor(
      'the copy',
      async () => (await home.secret('neutron-oslo-secrets', 'password')) === 'rotated',
    );
    await site.edit(release('2026.2'));
    await site.ready();
    expect(await site.status()).toMatchObject({ installedRelease: '2026.2' });

    await site.delete('Neutron');
    await site.gone('Neutron');
    await eventually(async () => expect((await owned(home)).flat()).toEqual([]));
    expect(await home.get('Secret', 'neutron-db')).toBeDefined();
    expect((await site.reasons()).slice(-3)).toEqual([
      'UpgradeComplete',
      'FinalizingDatabase',
      'DatabaseFinalized',
    ]);
  });

  test('a restarted bridge calls no function, unless a child has changed meanwhile', async (context) => {
    const options = { bridge: { checkpoint: new MemoryStore() } };
    const { site, home, register } = await startPlaced(target, context, options);
    await register();
    await site.install(placed);
    await stopAtRest(site, home);
    await restart(site);
    await waitFor("the target's watches", async () =>
      /cluster="edge",kind="Service",state="watching"/.test(await site.operator.metrics()),
    );
    expect(site.operator.deliveries).toEqual([]);

    await site.operator.stopBridge();
    await home.delete('Service');
    await site.operator.start();
    await home.exists('Service');
  });

  test('a registration that cannot be used is a condition that says why', async (context) => {
    const { site, home, register, kubeconfig } = await startPlaced(target, context);
    const absent = `${target.handle.folder}/absent`;
    const user = (changes: object) => ({ kubeconfig: kubeconfig({ user: changes }) });
    const cluster = (changes: object) => ({ kubeconfig: kubeconfig({ cluster: changes }) });
    const garbage = btoa('not a key');
    const cases: [Record<string, string>, RegExp][] = [
      [
        user({ exec: { apiVersion: 'client.authentication.k8s.io/v1', command: absent } }),
        /uses exec/,
      ],
      [user({ 'auth-provider': { name: 'oidc' } }), /uses auth-provider/],
      [user({ tokenFile: absent }), /uses tokenFile/],
      [user({ 'client-certificate': absent }), /uses client-certificate/],
      [user({ 'client-key': absent }), /uses client-key/],
      [cluster({ 'certificate-authority': absent }), /uses certificate-authority/],
      [{ kubeconfig: '' }, /no key "kubeconfig"/],
      [{ kubeconfig: '{' }, /cannot be parsed/],
      [cluster({ server: 'no URL' }), /names no server/],
      [{ namespaces: ' ' }, /"namespaces" is not/],
      [{ namespaces: 'other, another' }, /limited to namespaces other than/],
    ];
    await site.create(placed);
    for (const [values, message] of cases) {
      await register(values);
      await site.until('SecretsReady', 'TargetClusterUnavailable', message);
    }
    expect((await site.exists('Neutron')).metadata.finalizers).toBeUndefined();
    await register(user({ 'client-certificate-data': garbage, 'client-key-data': garbage }));
    await site.until('SecretsReady', 'TargetClusterUnavailable', /no answer from .*PEM/);
    await register(user({ token: 'expired' }));
    await site.until('SecretsReady', 'ReadError', /Unauthorized/);
    expect((await owned(home)).flat()).toEqual([]);
    await register();
    await site.ready();
  });

  test("an OVNCentral's client Secret is read, for a Neutron elsewhere", async (context) => {
    const { site, home, register } = await startPlaced(target, context);
    await site.patch('OVNCentral', CENTRAL, { spec: placed });
    await home.exists('Secret', `${CENTRAL}-client`);
    await home.patch('Secret', `${CENTRAL}-client`, { stringData: { 'tls.crt': 'remote' } });
    await site.create();
    await site.until('OVNEndpointsReady', 'TargetClusterUnavailable');
    await register();
    await site.until('OVNEndpointsReady', 'OVNEndpointsResolved');
    expect(await site.secret('neutron-ovn-client', 'tls.crt')).toBe('remote');
  });

  test('a cluster that dies or hangs is reported, and delays no other resource', async (context) => {
    const { site, home, link, register } = await startPlaced(target, context);
    await register();
    await site.install(placed);
    await writesAtRest(site, home);
    link.set('dead');
    await site.until('SecretsReady', 'TargetClusterUnavailable', /no answer from/);
    await site.until('Ready', 'NotAllReady');

    link.set('hanging');
    await site.edit({ region: 'meanwhile' });
    await site.cluster.apply(neutronManifest(site.namespace, 'local'));
    await waitFor(
      'the local Neutron',
      async () => conditionOf(await site.get('Neutron', 'local'), 'Ready')?.status === 'True',
    );
    await site.until('SecretsReady', 'TargetClusterUnavailable', /timed out/);
    link.set('up');
    await site.ready();
    expect(JSON.stringify(await home.list('ConfigMap'))).toContain('region_name = meanwhile');
  });

  test('the abandon window outlasts a restart, and ends with a warning for each finalizer', async (context) => {
    let skew = 0;
    const rig = await startPlaced(target, context, {
      runtime: { now: () => new Date(Date.now() + skew * 1000) },
    });
    const { site, home } = rig;
    await rig.register();
    const [agent] = await Promise.all([placeAgent(rig, 'agent'), site.install(placed)]);
    await rig.deregister();
    await site.until('SecretsReady', 'TargetClusterUnavailable');
    await Promise.all([site.delete('Neutron'), site.delete(agent.kind, agent.name)]);
    await site.until(
      'SecretsReady',
      'TargetClusterUnavailable',
      /^Deletion is waiting.*abandoned at/,
    );
    await agent.until(
      'ChassisReady',
      'TargetClusterUnavailable',
      /^Deletion is waiting.*abandoned at/,
    );
    const { teardown } = await site.status();
    const restartAt = async (seconds: number) => {
      await site.operator.stop();
      skew = (Date.parse(teardown?.clusterMissingSince ?? '') - Date.now()) / 1000 + seconds;
      await site.operator.start();
    };

    await restartAt(200);
    await site.operator.resync();
    expect((await site.status()).teardown).toEqual(teardown);
    // No watch event is left to come: only the timer that the function asks for can end the wait.
    await restartAt(297);
    await Promise.all([site.gone('Neutron'), site.gone(agent.kind, agent.name)]);
    expect((await site.events()).slice(1)).toMatchObject([
      warning(`${UNREGISTERED}; ${DATABASE}`),
      warning(`${UNREGISTERED}; ${CHILDREN} Neutron`),
    ]);
    expect(await agent.events()).toMatchObject([
      warning(
        `${UNREGISTERED}; ${CHILDREN} NeutronMetadataAgent`,
        'neutronmetadataagent-controller',
      ),
    ]);
    expect(await home.list('Deployment')).toHaveLength(3);
    expect((await home.exists('Database')).metadata.deletionTimestamp).toBeUndefined();
  });

  test('a registered cluster that is down is given up only by the annotation', async (context) => {
    const { site, home, link, register, deregister } = await startPlaced(target, context);
    await register();
    await site.install(placed);
    await deregister();
    await site.delete('Neutron');
    await site.until('SecretsReady', 'TargetClusterUnavailable', /abandoned at/);
    link.set('dead');
    await register();
    await site.until(
      'SecretsReady',
      'TargetClusterUnavailable',
      new RegExp(`no answer from.*${ABANDON}=true`),
    );
    expect((await site.status()).teardown?.clusterMissingSince).toBeUndefined();
    await site.patch('Neutron', site.name, { metadata: { annotations: { [ABANDON]: 'True' } } });
    await site.gone('Neutron');
    const why = `Given up by the annotation ${ABANDON}`;
    expect((await site.events()).slice(1)).toMatchObject([
      warning(`${why}; ${DATABASE}`),
      warning(`${why}; ${CHILDREN} Neutron`),
    ]);

    // A new Neutron of that name takes over what was left.
    const { metadata } = await home.exists('Deployment');
    link.set('up');
    await site.install(placed);
    expect((await home.exists('Deployment')).metadata.uid).toBe(metadata.uid);
  });

  test('an audit and a targeted repair run there, and keep their records here', async (context) => {
    const { site, home, register } = await startPlaced(target, context, withImage);
    const ovn = new AuditedSite(site, home);
    await register();
    await site.install({ ...placed, ...auditedRarely });
    await ovn.audit();
    ovn.play({ repair: keepRunning() });
    await ovn.repair();
    await ovn.running('repair');
    const { undoRecord, steps } = await ovn.reaches({ phase: 'Repairing' });
    const kept = await site.exists('ConfigMap', undoRecord?.configMap);
    const input = await home.exists('ConfigMap', `${steps?.repair?.job}-input`);
    expect(Object.values(input.data ?? {})).toEqual(Object.values(kept.data ?? {}));

    ovn.play({ repair: answer(outcomes('mended', 'mended')) });
    await ovn.reaches({ reason: 'Repaired' });
    await ovn.followedUp();
    await site.delete('OVNRepair', 'fix');
    await site.gone('OVNRepair', 'fix');
    await site.delete('Neutron');
    await site.gone('Neutron');
    await eventually(async () => expect((await owned(home)).flat()).toEqual([]));
  });

  test('a repair runs there, and retain-database then keeps the schema', async (context) => {
    const { site, home, register } = await startPlaced(target, context);
    const logs: Record<string, string | undefined> = { repair: '04', verify: '01' };
    home.script(({ container, labels }) =>
      container === 'ovn-db-sync'
        ? succeed(capturedLog(logs[labels['neutron.openstack.c5c3.io/sync-purpose'] ?? ''] ?? '03'))
        : undefined,
    );
    await register();
    await site.install(placed);
    await site.patch('Neutron', site.name, {
      metadata: { annotations: { [CHECK_ANNOTATION]: 'now' } },
    });
    await site.until('OVNInSync', 'DriftDetected');
    const spec = {
      neutronRef: { name: site.name },
      approvedReport: (await site.status()).drift?.report,
      api: 'Stop',
    };
    await site.cluster.apply({
      kind: 'OVNRepair',
      metadata: { name: 'fix', namespace: site.namespace },
      spec,
    });
    // One wait for each of the Jobs, which run in turn.
    const steps = ['compare', 'backup', 'repair', 'verify'].map((step) => ({
      steps: { [step]: expect.anything() },
    }));
    for (const status of [...steps, { phase: 'Succeeded' }]) {
      await eventually(async () =>
        expect((await site.get('OVNRepair', 'fix'))?.status).toMatchObject(status),
      );
    }
    await site.until('OVNInSync', 'InSync');
    await site.ready();
    await site.delete('OVNRepair', 'fix');
    await site.gone('OVNRepair', 'fix');
    await eventually(async () =>
      expect(await home.list('Job', 'openstack.c5c3.io/owner-kind=OVNRepair')).toEqual([]),
    );

    // Annotated too late for `upgrade` to pass it on, so the finalizer has to.
    await site.operator.stopBridge();
    await site.patch('Neutron', site.name, {
      metadata: { annotations: { 'neutron.openstack.c5c3.io/retain-database': 'true' } },
    });
    await site.delete('Neutron');
    home.standIns.hold(home.namespace, 'Database');
    await site.operator.start();
    await site.gone('Neutron');
    const database = await home.exists('Database');
    expect([at(database, 'spec cleanupPolicy'), database.metadata.deletionTimestamp]).toEqual([
      'Skip',
      expect.any(String),
    ]);
  });

  test('a deleted agent is swept, and reaps the mirrors that no other agent names', async (context) => {
    const rig = await startPlaced(target, context);
    const { home } = rig;
    const labels = { 'neutron.openstack.c5c3.io/metadata-shared-secret-mirror': 'true' };
    await rig.register();
    for (const name of ['shared', 'stray', 'no-mirror']) {
      await home.setSecret(name, { shared_secret: 'key' });
    }
    for (const name of ['shared', 'stray']) {
      await home.patch('Secret', name, { metadata: { labels } });
    }
    const spec = {
      novaMetadata: { sharedSecretRef: { name: 'shared' } },
      verticalAutoscaling: { updateMode: 'Off' },
    };
    const agents = await Promise.all([
      placeAgent(rig, 'first', spec),
      placeAgent(rig, 'second', spec),
    ]);

    for (const [agent, reaped] of [
      [agents[0], 'stray'],
      [agents[1], 'shared'],
    ] as const) {
      expect(await home.get('Secret', reaped)).toBeDefined();
      await agent.remove();
      expect(await home.get('Secret', reaped)).toBeUndefined();
      expect(await agent.events()).toMatchObject([
        {
          type: 'Normal',
          reason: 'MetadataSharedSecretMirrorReaped',
          reportingComponent: 'neutronmetadataagent-controller',
          message: `Deleted the metadata shared-secret mirror ${reaped}: no other NeutronMetadataAgent on this cluster names it`,
        },
      ]);
    }
    expect([...(await owned(home)).flat(), ...(await home.list('DaemonSet'))]).toEqual([]);
    expect(await home.get('Secret', 'no-mirror')).toBeDefined();
  });

  test.for([
    ['a Neutron at rest', (rig: Placed) => adoptNeutron(rig, atRest)],
    ['a running expand', (rig: Placed) => adoptNeutron(rig, upgrading('Expanding', 'running'))],
    [
      'a finished contract',
      (rig: Placed) => adoptNeutron(rig, upgrading('Contracting', 'succeeded')),
    ],
    ['an agent', adoptAgent],
  ] as const)('what the reference left is adopted: %s', async ([, adopt], context) => {
    const rig = await startPlaced(target, context, { stopped: true });
    await rig.register();
    await adopt(rig);
  });
});
