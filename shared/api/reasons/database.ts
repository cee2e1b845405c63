import type { Reasons } from './reasons.ts';

/** The conditions about the database and its migrations. */
export const databaseReasons = {
  DatabaseReady: {
    DatabaseSynced: ['True', 'The schema fits the requested image.'],
    ClusterNotReady: [
      'False',
      'The MariaDB is absent or down. Or it is not Ready, and the operator has to create something in it or run a Job.',
    ],
    WaitingForDatabase: ['False', 'The Database, User or Grant is not Ready.'],
    SchemaInUse: ['False', 'Another Neutron uses the schema that `spec.database` names.', 'stalls'],
    WaitingForConfig: ['False', 'The config or a credential is not there yet.'],
    WaitingForRepair: ['False', 'A migration Job waits for an OVNRepair to end.'],
    PriorityClassNotFound: ['False', "The Jobs' PriorityClass does not exist."],
    DBSyncInProgress: ['False', 'The db-sync Job is due or running.'],
    DBSyncFailed: ['False', 'The db-sync Job failed.', 'stalls'],
    VersionParseError: [
      'False',
      'The installed or the requested release is not `YYYY.N`.',
      'stalls',
    ],
    DowngradeNotSupported: [
      'False',
      'The requested release is older than the installed one.',
      'stalls',
    ],
    UpgradePathInvalid: ['False', 'The requested release is more than one ahead.', 'stalls'],
    ImageReleaseMismatch: ['False', 'The image does not go with the requested release.', 'stalls'],
    UpgradeTargetChanged: [
      'False',
      'The requested release changed to a third value during an upgrade.',
      'stalls',
    ],
    InstalledReleaseEdited: [
      'False',
      '`status.installedRelease` was edited during an upgrade.',
      'stalls',
    ],
    AbortUnconfirmed: [
      'False',
      'The Neutron is protected, and its abort comes after contract has started.',
      'stalls',
    ],
    DatabaseMoveUnconfirmed: [
      'False',
      'The Neutron is protected, and `spec.database` names another database.',
      'stalls',
    ],
    OtherReleaseRunning: [
      'False',
      'db-sync is due, and pods of another or an unknown release are running.',
      'stalls',
    ],
    SchemaNewerThanImage: [
      'False',
      'The schema has a revision that the image does not know.',
      'stalls',
    ],
    SchemaOlderThanImage: [
      'False',
      'The schema is of an earlier release than this step may migrate.',
      'stalls',
    ],
    SchemaMissing: ['False', 'The database that the Neutron has served from is empty.', 'stalls'],
    SchemaForeign: ['False', "The database has tables, but none of Neutron's revisions.", 'stalls'],
    OfflineMigrationsPending: [
      'False',
      'The new release has contract migrations that need all servers stopped.',
      'stalls',
    ],
    Stopping: ['False', '`spec.stopped` is set, and something can still use the database.'],
    Stopped: ['False', '`spec.stopped` is set, and nothing uses the database.'],
    UpgradePaused: [
      'False',
      'The upgrade is paused before a step of `pauseBefore`, until you promote it.',
    ],
    BackupInProgress: ['False', 'A backup before expand is due or running.'],
    BackupFailed: ['False', 'A backup before expand failed, or cannot be taken.', 'stalls'],
    UpgradeCheckFailed: [
      'False',
      '`neutron-status upgrade check` failed, so expand has not run.',
      'stalls',
    ],
    VerifyInProgress: ['False', "The upgrade's smoke test is due or running."],
    VerifyFailed: ['False', 'The smoke test failed, or cannot be run.', 'stalls'],
    UpgradeRolledBack: [
      'False',
      'The upgrade failed, and the pods went back to the installed image.',
      'stalls',
    ],
    ExpandInProgress: ['False', 'The expand Job is due or running.'],
    ExpandFailed: ['False', 'The expand Job failed.', 'stalls'],
    MigrateInProgress: ['False', 'The migrate Job is due or running.'],
    MigrateFailed: ['False', 'The migrate Job failed.', 'stalls'],
    UpgradeRollingUpdate: [
      'False',
      'Pods are moving to the new image, or one of the old image can still run.',
    ],
    ContractInProgress: ['False', 'The contract Job is due or running.'],
    ContractFailed: ['False', 'The contract Job failed.', 'stalls'],
    MigrationCannotStart: [
      'False',
      "A migration Job's pod cannot be created, scheduled or pulled.",
      'stalls',
    ],
  },
  SchemaMatchesRelease: {
    SchemaExpanded: [
      'False',
      'An aborted upgrade has left the schema expanded. The condition goes when an upgrade completes.',
    ],
    AbortedAfterContractStarted: [
      'False',
      'An upgrade was aborted after contract had started, so the old release may miss columns.',
    ],
  },
  DatabaseConfirmed: {
    MovedToEmptyDatabase: [
      'False',
      'The Neutron has moved to a database without networks. No repair runs.',
    ],
  },
} as const satisfies Record<string, Reasons>;
