/** How a repair can end, with the reference page's text. Refused: the repair Job never started. */
export const repairOutcomes = {
  Repaired: [
    'Succeeded',
    'Every approved finding of an audit is mended or handed over. With `api`: a comparison after the repair found no drift.',
  ],
  RepairedBeyondApproval: [
    'Succeeded',
    'The same, but the utility did more than the approved report announced.',
  ],
  HandedOver: [
    'Succeeded',
    'Nothing was changed, because only the sync utility can mend the approved findings.',
  ],
  Undone: ['Succeeded', 'Every row is as it was before the repair that `undoes` names.'],
  NothingToRepair: [
    'Succeeded',
    'The fresh comparison, or the newest report, shows no drift. Nothing was changed.',
  ],
  NeutronNotFound: ['Refused', 'The Neutron is absent, is being deleted, or was replaced.'],
  NeutronUnusable: ['Refused', 'The Neutron was suspended, or its spec cannot be used.'],
  FunctionOutdated: ['Refused', 'It was given its turn while a function was of an older version.'],
  NeutronStopped: [
    'Refused',
    'The Neutron is stopped, or its schema has not been checked since it was.',
  ],
  ReportNotFound: ['Refused', 'The approved report is no longer stored.'],
  ReportInconclusive: ['Refused', 'The approved report is inconclusive.'],
  ComparisonInconclusive: ['Refused', 'The fresh comparison is inconclusive.'],
  DriftNotApproved: [
    'Refused',
    'The fresh comparison shows drift that the approved report does not.',
  ],
  TooManyDeletions: ['Refused', 'The repair would delete more than `maxDeletions` objects.'],
  FindingNotFound: ['Refused', 'An entry of `only` names no finding of the report.'],
  NothingMendable: ['Refused', 'Each approved finding has moved on, or cannot be mended this way.'],
  RepairTooLarge: ['Refused', 'The undo record would not fit into a ConfigMap.'],
  UndoRecordMissing: ['Refused', 'The undo record was deleted or changed.'],
  CannotUndo: [
    'Refused',
    'The OVNRepair that `undoes` names is absent, unfinished, or has changed nothing.',
  ],
  ImageUnknown: [
    'Refused',
    'Neither `OWN_IMAGE` nor `spec.ovnAudit.image` names the image for its Jobs.',
  ],
  BackupMissing: ['Refused', 'The OVNCentral has no backup CronJob.'],
  BackupFailed: ['Refused', 'The snapshot Job failed, or was deleted.'],
  JobRefused: ['Refused', 'The API server refused one of its Jobs.'],
  TimedOut: ['Refused', 'The deadline passed before the repair Job started.'],
  Cancelled: [
    'Refused',
    'The OVNRepair was deleted or restored, or lost its hold, before the repair Job started.',
  ],
  RepairFailed: [
    'Failed',
    'The repair Job failed, or was deleted. It may have done part of its work.',
  ],
  Interrupted: [
    'Failed',
    'The OVNRepair, its hold or its Neutron went away, or was restored, after the repair Job started.',
  ],
  DeadlineExceeded: ['Failed', 'The deadline passed after the repair Job started.'],
  DriftRemains: ['Failed', 'A comparison after the repair still shows drift.'],
  NotAllMended: ['Failed', 'An approved finding was overtaken or refused, or its change failed.'],
  NotAllUndone: ['Failed', 'A row has changed since the repair, or its change failed.'],
  NotVerified: ['Failed', 'The repair Job succeeded, but the comparison after it is inconclusive.'],
} as const satisfies Record<
  string,
  readonly [phase: 'Succeeded' | 'Refused' | 'Failed', meaning: string]
>;
