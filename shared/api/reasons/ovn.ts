import type { Reasons } from './reasons.ts';

/** The conditions about OVN's drift and its repair. */
export const ovnReasons = {
  OVNDBSyncReady: {
    OVNDBSyncNotRequired: ['True', '`spec.ovnDBSync` is unset.'],
    OVNDBSyncSuspended: ['True', 'The schedule is paused.'],
    OVNDBSyncStopped: ['True', 'The schedule is paused while the Neutron is stopped.'],
    OVNDBSyncAwaitsConfirmation: [
      'True',
      'A schedule in repair mode is paused until the database is confirmed.',
    ],
    OVNDBSyncJobFailed: ['False', 'The newest finished scheduled run failed.'],
    OVNDBSyncScheduled: ['True', 'The CronJob fires on its schedule.'],
  },
  OVNInSync: {
    InSync: ['True', 'The newest comparison ran to its end and found no drift.'],
    DriftDetected: ['False', 'It found drift.'],
    Inconclusive: ['Unknown', 'Its log proves neither drift nor its absence.'],
  },
  OVNAuditScheduled: {
    AuditsScheduled: ['True', 'The audit CronJob fires on its schedule.'],
    AuditsWait: ['Unknown', 'The schedule is held back for now. The message says for what.'],
    AuditsSuspended: ['Unknown', '`spec.ovnAudit.suspend` is set.'],
    AuditCannotStart: ['False', "A scheduled audit's pod does not run. The message says why."],
    AuditImageUnknown: ['False', 'Neither `OWN_IMAGE` nor `spec.ovnAudit.image` is set.'],
  },
  OVNAuditInSync: {
    AuditInSync: ['True', 'The newest audit has no security or connectivity finding.'],
    SecurityDrift: ['False', 'It found that OVN lets traffic through which Neutron forbids.'],
    ConnectivityDrift: ['False', 'It found only that OVN breaks traffic which Neutron allows.'],
    AuditInconclusive: ['Unknown', 'It proves nothing. The message says why.'],
    NotAudited: ['Unknown', 'No audit has finished yet.'],
    AuditImageUnknown: ['Unknown', 'Neither `OWN_IMAGE` nor `spec.ovnAudit.image` is set.'],
  },
  Repaired: {
    RepairInProgress: ['Unknown', 'OVNRepair: it waits or runs. `status.phase` has the step.'],
    RepairSucceeded: ['True', 'OVNRepair: it did all that it was asked to.'],
    RepairRefused: [
      'False',
      'OVNRepair: it ended before its repair Job started. `status.reason` says why.',
      'stalls',
    ],
    RepairFailed: [
      'False',
      'OVNRepair: it ended later, without proof that it did all that.',
      'stalls',
    ],
  },
} as const satisfies Record<string, Reasons>;
