/** Every Kubernetes event that we raise. The text is for the reference page. */
export const eventReasons = {
  ExtraConfigOwnedKeyOverride: [
    'Warning',
    '`spec.extraConfig` begins to override owned keys, or the set changes.',
  ],
  DatabaseSynced: ['Normal', 'The db-sync Job succeeded.'],
  DBSyncFailed: ['Warning', 'The db-sync Job failed.'],
  DBSyncMetricEmissionDeferred: [
    'Warning',
    'A migration Job could not be counted yet. Best effort.',
  ],
  VersionParseError: ['Warning', 'The installed or the requested release is not `YYYY.N`.'],
  DowngradeNotSupported: ['Warning', 'The requested release is older than the installed one.'],
  UpgradePathInvalid: ['Warning', 'The requested release is more than one ahead.'],
  ImageReleaseMismatch: [
    'Warning',
    'The release changed and the image did not, or the schema guard found another release in the image. A tag that disagrees raises none.',
  ],
  SchemaNewerThanImage: [
    'Warning',
    'The schema guard found a revision that the image does not know.',
  ],
  SchemaOlderThanImage: ['Warning', 'The schema guard found the schema of too early a release.'],
  SchemaMissing: [
    'Warning',
    'The schema guard found the database empty, although the Neutron has served from it.',
  ],
  SchemaForeign: ['Warning', "The schema guard found tables, but none of Neutron's revisions."],
  OfflineMigrationsPending: [
    'Warning',
    'The schema guard found contract migrations that need all servers stopped.',
  ],
  MovedToEmptyDatabase: [
    'Warning',
    'A serving Neutron has moved to a database in which no network was found.',
  ],
  StatusRestored: ['Normal', 'A Neutron without a status has got it back from its restore record.'],
  UpgradeInitiated: ['Normal', 'An upgrade started.'],
  ExpandComplete: ['Normal', 'The expand Job succeeded.'],
  MigrateComplete: ['Normal', 'The migrate Job succeeded.'],
  DeploymentRolloutComplete: [
    'Normal',
    'All pods run the new image, and none of the old one is left.',
  ],
  UpgradeComplete: ['Normal', 'The contract Job succeeded.'],
  UpgradeAborted: ['Normal', '`spec.openStackRelease` went back to the installed release.'],
  UpgradePaused: [
    'Normal',
    'An upgrade is paused before a step. The message says how to promote it.',
  ],
  UpgradePromoted: ['Normal', 'An upgrade goes on past a step of `pauseBefore`.'],
  BackupStarted: ['Normal', 'A backup before expand is due.'],
  BackupComplete: ['Normal', 'That backup succeeded.'],
  BackupFailed: ['Warning', 'That backup failed.'],
  UpgradeCheckWarning: ['Warning', '`neutron-status upgrade check` passed with warnings.'],
  UpgradeCheckFailed: ['Warning', '`neutron-status upgrade check` failed.'],
  StoppingForUpgrade: [
    'Normal',
    'The old pods are stopped before the expand of a skip-level upgrade.',
  ],
  VerifyStarted: ['Normal', "An upgrade's smoke test is due."],
  VerifyComplete: ['Normal', 'The smoke test succeeded.'],
  VerifyFailed: ['Warning', 'The smoke test failed.'],
  UpgradeRolledBack: [
    'Warning',
    '`onFailure: Abort` has sent the pods back to the installed image.',
  ],
  AbortedAfterContractStarted: ['Warning', 'The aborted upgrade had begun to contract the schema.'],
  UpgradeTargetChanged: [
    'Warning',
    '`spec.openStackRelease` changed to a third value during an upgrade.',
  ],
  ExpandFailed: ['Warning', 'The expand Job failed.'],
  MigrateFailed: ['Warning', 'The migrate Job failed.'],
  ContractFailed: ['Warning', 'The contract Job failed.'],
  OVNDBSyncJobFailed: ['Warning', 'A scheduled run of the sync utility failed.'],
  OVNDBSyncMetricEmissionDeferred: [
    'Warning',
    'A scheduled sync run could not be counted yet. Best effort.',
  ],
  OVNDriftDetected: ['Warning', 'A comparison found drift, or other drift than the one before.'],
  OVNDriftResolved: ['Normal', 'A comparison found none, after one that did.'],
  OVNAuditDriftDetected: [
    'Warning',
    'An audit has security or connectivity findings, and they differ from those of the audit before.',
  ],
  OVNAuditDriftResolved: ['Normal', 'An audit has no such finding, after one that had.'],
  OVNAuditInconclusive: [
    'Warning',
    'An audit proved nothing, and the one before it was conclusive.',
  ],
  OVNRepairStarted: ['Normal', 'An OVNRepair has stopped waiting, and begins.'],
  OVNRepairSucceeded: ['Normal', 'An OVNRepair did all that it was asked to.'],
  OVNRepairRefused: ['Warning', 'An OVNRepair ended before it changed anything.'],
  OVNRepairFailed: [
    'Warning',
    'An OVNRepair ended after its repair Job had started, without proof that it did all that it was asked to.',
  ],
  OVNRepairBeyondApproval: ['Warning', 'The utility did more than the approved report announced.'],
  CredentialsRotated: ['Normal', 'The last API or worker pod with an earlier credential is gone.'],
  ReconciliationSuspended: ['Normal', '`spec.suspend` was set.'],
  ReconciliationResumed: ['Normal', '`spec.suspend` was unset.'],
  FinalizingDatabase: [
    'Normal',
    'The deletion of a Neutron with a Database, a User or a Grant began.',
  ],
  DatabaseFinalized: [
    'Normal',
    'The deletion is done. The message says what became of the schema.',
  ],
  RemoteChildrenAbandoned: [
    'Warning',
    'A deleted resource left its objects behind on the target cluster.',
  ],
  MetadataSharedSecretMirrorReaped: [
    'Normal',
    'The deletion of an agent removed a copy of the shared secret that no other agent uses.',
  ],
} as const satisfies Record<string, readonly [type: 'Normal' | 'Warning', when: string]>;

export type EventReason = keyof typeof eventReasons;

/** An event as a function decides it. */
export interface Announcement {
  reason: EventReason;
  message: string;
}

/** The `reportingComponent` of events about a kind. */
export function reportingComponent(kind: string): string {
  return kind === 'NeutronMetadataAgent' ? 'neutronmetadataagent-controller' : 'neutron-controller';
}
