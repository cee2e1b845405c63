import { findCondition } from '#shared/api/conditions.ts';
import { usableStatus } from '#shared/api/database-use.ts';
import { annotationKeys, migrationSteps } from '#shared/api/names.ts';
import { valueAt } from '#shared/kube/object.ts';
import { isDegraded } from '#shared/mariadb/objects.ts';
import { isTlsEverywhere } from '#shared/mariadb/tls.ts';
import { define, type OwnedStatus } from '#shared/protocol/definition.ts';
import * as may from '#shared/protocol/permissions.ts';
import * as on from '#shared/protocol/wake.ts';

/** What matters in another Neutron on the same schema. */
const sharer = [on.schemasUsed, on.schemaOccupied];

const degraded: on.Aspect = {
  label: 'whether it serves without being Ready',
  paths: ['status'],
  read: isDegraded,
};

const allPodsUseTls: on.Aspect = {
  label: 'whether all pods reach the database with TLS',
  paths: ['status.serving', 'status.digests', 'status.credentialsInUse'],
  read: ({ status }) => isTlsEverywhere(usableStatus(status)),
};

const addressesWait: on.Aspect = {
  label: 'new addresses of OVN that wait to be served',
  paths: ['status.conditions.OVNEndpointsReady.reason'],
  read: ({ status }) =>
    findCondition(usableStatus(status), 'OVNEndpointsReady')?.reason === 'OVNEndpointsNotServed',
};

/** After an upgrade the gate turns its verdict into `sync`, which the machine has assumed already. */
const admission: on.Aspect = {
  label: '`status.admission`, except for the end of an upgrade',
  paths: ['status.admission'],
  read({ status }) {
    const stored = usableStatus(status);
    const { admission: verdict, installedRelease, upgradePhase } = stored;
    const isInstalled = !upgradePhase && verdict?.release === installedRelease;
    const isReady = findCondition(stored, 'DatabaseReady')?.status === 'True';
    return verdict?.action === 'upgrade' && isInstalled && isReady
      ? { ...verdict, action: 'sync', from: undefined }
      : verdict;
  },
};

const ROLLOUTS = ['DeploymentReady', 'WorkersReady'] as const;

const failedRollouts: on.Aspect = {
  label: 'a failed rollout, with `onFailure: Abort`',
  paths: on.conditions(...ROLLOUTS).paths,
  read({ spec, status }) {
    const mayAbort = valueAt(spec, 'upgradePolicy', 'onFailure') === 'Abort';
    const stored = mayAbort ? usableStatus(status) : {};
    return ROLLOUTS.map((type) => findCondition(stored, type)).filter(
      (each) => each?.reason === 'RolloutFailed',
    );
  },
};

const definition = define({
  name: 'upgrade',
  purpose:
    'Provisions the database, runs the migrations that the gate admits, and says what pods may run.',
  objects: [
    'the Database, User and Grant',
    'the migration Jobs',
    "an upgrade's backups and smoke test",
  ],
  handlers: [
    {
      name: 'Retention',
      kind: 'Neutron',
      owns: {},
      borrows: ['DatabaseReady'],
      wakesOn: [
        on.generation,
        on.annotations(
          annotationKeys.retainDatabase,
          annotationKeys.protect,
          annotationKeys.databaseObjects,
        ),
      ],
      watches: {
        Database: [on.generation],
        User: [on.generation],
        Grant: [on.generation],
        Neutron: [on.schemasUsed],
      },
    },
    {
      name: 'MariaDB',
      kind: 'Neutron',
      owns: {},
      borrows: ['DatabaseReady'],
      wakesOn: [
        on.generation,
        on.annotations(
          annotationKeys.retainDatabase,
          annotationKeys.protect,
          annotationKeys.confirmDatabase,
          annotationKeys.databaseObjects,
        ),
        on.status('digests.migration', 'config.rpc', 'serving.rpc'),
        allPodsUseTls,
        on.restoring,
        on.schemaOccupied,
      ],
      watches: {
        MariaDB: [on.ready, degraded],
        Database: [on.generation, on.ready],
        User: [on.generation, on.ready],
        Grant: [on.generation, on.ready],
        Neutron: sharer,
      },
    },
    {
      name: 'Database',
      kind: 'Neutron',
      owns: {
        status: [
          'upgradePhase',
          'targetRelease',
          'installedRelease',
          'installedImage',
          'serving',
          'migration',
          'synced',
          'upgrade',
          'expanded',
          'upgradeHistory',
          'rolledBack',
          'stopped',
          'unchecked',
          'usedConfirmation',
          'unconfirmedDatabase',
          'digestSalt',
        ],
        conditions: ['DatabaseReady', 'SchemaMatchesRelease', 'DatabaseConfirmed'],
      },
      wakesOn: [
        on.generation,
        admission,
        on.status('config', 'digests.address', 'digests.migration', 'hold'),
        on.outcomes('SecretsReady', 'OVNEndpointsReady'),
        addressesWait,
        failedRollouts,
        on.annotations(
          annotationKeys.protect,
          annotationKeys.confirmDatabase,
          annotationKeys.restoreRecord,
          annotationKeys.databaseObjects,
          annotationKeys.rerunJob,
          annotationKeys.promote,
        ),
      ],
      runsWith: 'MariaDB',
      worksWith: ['finalizer', 'config', 'gate', 'workloads', 'ovn-sync'],
      notWokenBy: on.ownJobCounts(...migrationSteps),
      watches: {
        MariaDB: [on.ready, degraded],
        Database: [on.generation, on.ready],
        User: [on.ready],
        Grant: [on.ready],
        Neutron: sharer,
        Job: [on.jobProgress],
        Pod: [on.podProgress, on.podCause],
        CronJob: [on.generation],
        Deployment: [on.generation, on.rolledOut],
        PriorityClass: [on.everyChange],
        Backup: [on.status('conditions')],
        OVNCentral: [on.generation],
      },
      glancesAt: ['Event'],
    },
  ],
  permissions: {
    resources: {
      ...may.writeNeutronStatus,
      ...may.raiseEvents,
      Neutron: 'get list patch',
      OVNCentral: 'get',
    },
    children: {
      MariaDB: 'get',
      Database: may.apply,
      User: may.apply,
      Grant: may.apply,
      Backup: may.apply,
      Job: 'get list create patch delete',
      CronJob: 'get',
      Deployment: 'list',
      ...may.explainJobs,
      PriorityClass: 'get',
    },
    registrations: may.reachTargetClusters,
  },
});

export default definition;
export type Owned = OwnedStatus<typeof definition>;
