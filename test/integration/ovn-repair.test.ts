// The usual ways of a repair. ovn-repair-mishaps.test.ts has the others.
import { describe, expect, test } from 'vitest';
import { labelKeys } from '#shared/api/names.ts';
import * as sim from '../cluster/index.ts';
import { allowRegistrationsIn } from '../harness/accounts.ts';
import { sharedCluster, startSite } from '../harness/index.ts';
import { BACKUP, CRON_JOB, DriftedSite, logs, rarely } from '../harness/drifted-site.ts';

const { fail, keepRunning, linger, succeed } = sim;
const everyPod = ['check', 'compare', 'backup', 'repair', 'verify'];
const containerOf = (cronJob) => cronJob.spec.jobTemplate.spec.template.spec.containers[0];

describe.concurrent('a repair', () => {
  test('waits for a sync and for the API pods, mends, and leaves nothing when deleted', async (context) => {
    const ovn = await DriftedSite.start(context, rarely);
    const { site } = ovn;
    const { drift } = await ovn.check('first');
    const approved = (await site.get('ConfigMap', drift.configMap)).data;
    ovn.play({ run: keepRunning(), api: linger() });
    await sim.scheduledRun(site.cluster, site.namespace, CRON_JOB);
    await ovn.repair();
    await ovn.reaches({ phase: 'Waiting', reason: 'SyncRunning' });
    ovn.play({ run: succeed(logs.mixed) });
    await ovn.reaches({ phase: 'StoppingAPI', message: expect.stringContaining('pod neutron-') });
    await ovn.matches('CronJob', CRON_JOB, { spec: { suspend: true } });
    await ovn.reaches({
      conditions: [{ reason: 'RepairInProgress' }, { type: 'Ready', status: 'False' }],
    });
    await site.until('DeploymentReady', 'StoppedForRepair');
    await site.until('WorkersReady', 'StoppedForRepair');
    await ovn.repair({ api: 'Live' }, 'second');
    await ovn.reaches({ phase: 'Waiting', reason: 'OtherRepair' }, 'second');
    expect(ovn.started).toEqual(['check', 'run']);
    await site.kubectl('delete', 'ovnrepair', 'second');

    ovn.play({ api: undefined });
    const status = await ovn.reaches({ phase: 'Succeeded', reason: 'Repaired' });
    expect(status).toMatchObject({
      mended: { total: 23 },
      remaining: { total: 0 },
      beyondApproval: { total: 0 },
    });
    expect(ovn.started.slice(2)).toEqual(everyPod.slice(1));
    await ovn.apiIsBack();
    await site.until('OVNInSync', 'InSync');
    // The repair's own run has the id of the approved report.
    expect((await site.get('ConfigMap', drift.configMap)).data).toEqual(approved);
    expect(
      containerOf(await ovn.matches('CronJob', CRON_JOB, { spec: { suspend: false } })).command.at(
        -1,
      ),
    ).toBe('log');
    expect(await site.reasons('fix', 'OVNRepair')).toEqual([
      'OVNRepairStarted',
      'OVNRepairSucceeded',
    ]);
    await site.kubectl('delete', 'ovnrepair', 'fix');
    for (const { job } of Object.values(status.steps)) {
      expect(await site.get('Job', job)).toBeUndefined();
    }
  });

  test('needs a waiver without a backup CronJob; live, it leaves the API alone', async (context) => {
    const ovn = await DriftedSite.start(context);
    const { generation } = (await ovn.site.get('Deployment')).metadata;
    await ovn.site.delete('CronJob', BACKUP);
    await ovn.repair({}, 'unwaived');
    await ovn.reaches(
      {
        phase: 'Refused',
        reason: 'BackupMissing',
        conditions: [{ reason: 'RepairRefused' }, { type: 'Ready' }, { type: 'Stalled' }],
      },
      'unwaived',
    );
    expect(await ovn.site.reasons('unwaived', 'OVNRepair')).toEqual(['OVNRepairRefused']);
    ovn.play({ repair: succeed(logs.foreign) });
    await ovn.repair({ api: 'Live', skipBackup: true });
    await ovn.reaches({ reason: 'RepairedBeyondApproval', beyondApproval: { total: 2 } });
    expect(await ovn.site.reasons('fix', 'OVNRepair')).toContain('OVNRepairBeyondApproval');
    expect(ovn.started).toEqual(['check', 'compare', 'repair', 'verify']);
    expect((await ovn.site.get('Deployment')).metadata.generation).toBe(generation);
  });

  test.for([
    { reason: 'RepairFailed', cast: { repair: fail(1, logs.unreachable) } },
    { reason: 'DriftRemains', cast: { verify: succeed(logs.mixed) } },
  ])(
    'fails with $reason, is not retried, and the API comes back',
    async ({ reason, cast }, context) => {
      const ovn = await DriftedSite.start(context);
      ovn.play(cast);
      await ovn.repair();
      await ovn.reaches({ phase: 'Failed', reason });
      expect(await ovn.site.reasons('fix', 'OVNRepair')).toEqual([
        'OVNRepairStarted',
        'OVNRepairFailed',
      ]);
      await ovn.apiIsBack();
      expect(ovn.started).toEqual(everyPod);
    },
  );

  test('works on a target cluster, with the central in another namespace', async ({
    onTestFinished,
  }) => {
    // The shared cluster, registered under a name, plays the target: ownership there is by label
    // all the same.
    const cluster = sharedCluster();
    const other = `ovn-${crypto.randomUUID().slice(0, 8)}`;
    const targetClusterRef = { name: 'edge' };
    const kubeconfig = await cluster.kubectl('config', 'view', '--raw', '--flatten');
    const labels = { [labelKeys.clusterRegistration]: 'true' };
    const central = sim.neighbours(other).find(({ kind }) => kind === 'OVNCentral');
    await cluster.createNamespace(other);
    await allowRegistrationsIn(cluster, other);
    await cluster.apply(
      { ...central, spec: { ...central.spec, targetClusterRef } },
      {
        kind: 'Secret',
        metadata: { name: 'edge', namespace: other, labels },
        stringData: { kubeconfig },
      },
    );
    const scope = { namespaces: [other] };
    const played = [await sim.startNode(cluster, scope), sim.startStandIns(cluster, scope)];
    onTestFinished(() => Promise.all(played.map((each) => each.stop())));
    const namespaces = [other];
    const site = await startSite({
      onTestFinished,
      stopped: true,
      namespaces,
      settings: { clustersNamespace: other },
    });
    namespaces.push(site.namespace);
    await site.operator.start();
    const ovn = new DriftedSite(site);
    await site.install({ targetClusterRef, ovn: { centralRef: { namespace: other } } });

    await ovn.repair();
    const steps = {
      backup: { cluster: 'edge', namespace: other },
      repair: { cluster: 'edge', namespace: site.namespace },
    };
    await ovn.reaches({ steps });
    const { job } = (await ovn.reaches({ reason: 'Repaired', steps })).steps.backup;
    await ovn.apiIsBack();
    await site.kubectl('delete', 'ovnrepair', 'fix');
    expect(await cluster.kube.get({ kind: 'Job', namespace: other, name: job })).toBeUndefined();
  });
});
