import { deepStrictEqual, strictEqual } from 'node:assert';
import { relative } from 'node:path';
import { MANAGED_SELECTOR } from '#shared/api/names.ts';
import { PAUSED_EXIT } from '../../cli/exit-codes.ts';
import { type Cluster, fail, scheduledRun, waitFor } from '../cluster/index.ts';
import { capturedLog } from '../fixtures/ovn-sync-logs/logs.ts';
import { release } from '../harness/manifest.ts';
import { auditAndRepair } from './audit.ts';
import { Narrator } from './narrator.ts';
import { EXAMPLE, NAMESPACE, onStage } from './stage.ts';
import { driftedCloud } from './sync-logs.ts';

const EXPECTED_EVENTS = [
  ['DatabaseSynced'],
  ['UpgradePathInvalid'],
  [
    'UpgradeInitiated',
    'BackupStarted',
    'BackupComplete',
    'ExpandComplete',
    'MigrateComplete',
    'UpgradePaused',
    'UpgradePromoted',
    'DeploymentRolloutComplete',
    'UpgradeComplete',
  ],
  ['OVNDriftDetected', 'OVNDriftResolved'],
  ['OVNDBSyncJobFailed'],
  ['FinalizingDatabase', 'DatabaseFinalized'],
].flat();

const persistentVolumeClaim = { resources: { requests: { storage: '1Gi' } } };
const backup = { mariadb: { storage: { persistentVolumeClaim } } };

async function childrenGone(cluster: Cluster): Promise<void> {
  const children = [
    'deployments',
    'services',
    'cronjobs',
    'configmaps',
    'databases',
    'users',
    'grants',
  ].join();
  const left = (): Promise<string> =>
    cluster.kubectl('get', children, '-n', NAMESPACE, '-l', MANAGED_SELECTOR, '-o', 'name');
  await waitFor('its children to go', async () => (strictEqual(await left(), ''), true));
}

await onStage(async ({ cluster, node }) => {
  await using show = new Narrator(cluster);
  const edit = (spec: object): Promise<void> =>
    show.kubectl('patch', 'neutron', 'neutron', '--type', 'merge', '-p', JSON.stringify({ spec }));
  const ready = async (): Promise<void> => {
    await cluster.kubectl(
      'wait',
      '-n',
      NAMESPACE,
      'neutron/neutron',
      '--for=condition=Ready',
      '--timeout=60s',
    );
    await show.kubectl('get', 'neutrons');
  };
  // The real schedule would add a run of its own if the hour turned during the demo.
  const neverFires = { ovnDBSync: { schedule: '0 0 29 2 *' } };

  show.heading('1. Install a Neutron');
  await show.kubectl('apply', '-f', relative('.', EXAMPLE));
  await cluster.kube.patch(
    { kind: 'Neutron', namespace: NAMESPACE, name: 'neutron' },
    { spec: neverFires },
  );
  await ready();

  show.heading('2. Skip a release: the gate refuses, and the pods keep their image');
  await edit(release('2027.1'));
  await show.event('UpgradePathInvalid');

  show.heading('3. Upgrade from 2026.1 to 2026.2, with a backup first and a pause before contract');
  await edit({ upgradePolicy: { backup, pauseBefore: ['Contract'] } });
  await show.plugin(PAUSED_EXIT, 'upgrade', 'start', 'neutron', '--to', '2026.2', '--yes');
  await show.event('UpgradePaused');
  await show.plugin(0, 'status', 'neutron');

  show.heading('4. Promote it');
  await show.plugin(0, 'upgrade', 'promote', 'neutron', '--follow');
  await show.event('UpgradeComplete');
  await show.plugin(0, 'upgrade', 'history', 'neutron');
  await ready();

  show.heading('5. Find drift between Neutron and OVN (the pods print logs of the real utility)');
  node.script(NAMESPACE, driftedCloud());
  await show.plugin(1, 'ovn', 'check', 'neutron');

  show.heading('6. Repair it');
  await show.plugin(0, 'ovn', 'repair', 'neutron', '--stop-api', '--yes');
  await show.event('OVNDriftResolved');
  await ready();

  show.heading('7. A scheduled sync run fails, because the Northbound database is down');
  node.script(NAMESPACE, ({ job }) => (job ? fail(1, capturedLog('09')) : undefined));
  await scheduledRun(cluster, NAMESPACE, 'neutron-ovn-db-sync');
  await show.event('OVNDBSyncJobFailed');
  await show.plugin(0, 'status', 'neutron');

  show.heading('8. Delete it');
  await show.kubectl('delete', 'neutron', 'neutron', '--timeout=60s');
  await show.event('DatabaseFinalized');
  // A repair and its reports outlive the Neutron, as the audit trail.
  await show.kubectl('delete', 'ovnrepairs', '--all', '--timeout=60s');
  await childrenGone(cluster);

  show.heading('9. Audit a real cloud field by field, and mend one finding. This needs no cluster');
  await auditAndRepair(show);

  deepStrictEqual(show.reasons, EXPECTED_EVENTS);
  show.heading(
    `Done: each of the ${EXPECTED_EVENTS.length} expected events was raised exactly once. Cleaning up.`,
  );
});
