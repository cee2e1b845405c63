import { type CommandFor, onFailedRun, plugin, pods } from '../commands.ts';
import type { Advice } from './common.ts';

const describeRepair: CommandFor = (it) =>
  it.repair && it.here(['describe', 'ovnrepair', it.repair]);

export const ovnAdvice: Record<string, Advice> = {
  OVNDBSyncJobFailed: [
    "Read the failed run's log. Ready stays False until the next scheduled run succeeds, whatever a check finds. To clear it sooner, once a check is good, delete the failed Job.",
    onFailedRun('logs', '--tail=50'),
    plugin('ovn check'),
    onFailedRun('delete'),
  ],
  DriftDetected: [
    'Read the findings, then repair them. The repair asks first.',
    plugin('ovn report'),
    plugin('ovn repair', '--stop-api'),
  ],
  Inconclusive: ['Remove the cause, then compare again.', plugin('ovn check')],
  SecurityDrift: [
    'OVN lets traffic through that Neutron forbids. Read the findings, then mend them. The repair asks first, and stops nothing.',
    plugin('ovn audit'),
    plugin('ovn repair'),
  ],
  ConnectivityDrift: [
    'Read the findings, then mend them. The repair asks first, and stops nothing.',
    plugin('ovn audit'),
    plugin('ovn repair'),
  ],
  AuditInconclusive: ['Remove the cause, then audit again.', plugin('ovn audit')],
  AuditCannotStart: [
    "Remove the cause that the message gives. If the operator's image cannot be pulled here, set spec.imagePullSecrets, or name a copy of it in spec.ovnAudit.image.",
    ...pods(['describe', 'pods'], 'ovn-audit'),
  ],
  AuditImageUnknown: [
    "Set spec.ovnAudit.image to the operator's image, or give the functions the setting OWN_IMAGE, as `kubectl neutron manifests` does.",
    plugin('ovn audit'),
  ],
  RepairRefused: [
    'Nothing in OVN was changed. Remove the cause, then compare and repair again.',
    plugin('ovn check'),
  ],
  RepairFailed: [
    "The repair may be half applied, and is not run again. See what it did, then compare to see what is left. To go back, restore its snapshot as the manual's page on backups says.",
    describeRepair,
    plugin('ovn check'),
  ],
};

/** In place of the last two, for a repair of an audit's findings and for an undo. */
export const targetedRepairAdvice: Record<string, Advice> = {
  RepairRefused: [
    'Nothing in OVN was changed. Remove the cause, then audit and repair again.',
    plugin('ovn audit'),
  ],
  RepairFailed: [
    'Only a part of the findings may be done, and the OVNRepair is not run again. See what it did, then audit to see what is left. `kubectl neutron ovn undo` takes a repair back.',
    describeRepair,
    plugin('ovn audit'),
  ],
};
