import type { KeptStatus } from '#shared/api/restore-record.ts';
import { type Move, read, transition } from './move.ts';
import type { Observed } from './observed.ts';
import { withoutEarlyBackups } from './policy/tasks.ts';
import { withinReach } from './within-reach.ts';

/**
 * Gives a restored Neutron back what its record holds, so that it carries on where it was. No Job's
 * result is in the record, so the next Job runs again, and its guard checks the schema.
 */
export function restoreStatus({ neutron, anyDeployments }: Observed, record: KeptStatus): Move {
  if (!anyDeployments) {
    return read('anyDeployments');
  }
  const kept = withinReach(neutron, record);
  const serving = kept.serving && { ...kept.serving, generation: 0 };
  // Pods that have come back with it stay. If none has, none starts before the schema is checked.
  const hasPods = anyDeployments.some(({ adoptable }) => adoptable);
  const stopped = hasPods ? kept.stopped : true;
  const upgrade = kept.upgradePhase ? ` in the upgrade to ${kept.targetRelease}` : '';
  return transition(
    {
      ...kept,
      upgrade: withoutEarlyBackups({ upgrade: kept.upgrade }),
      serving,
      stopped,
      unchecked: true,
    },
    {
      reason: 'StatusRestored',
      message: `The status was lost; carrying on at ${kept.installedRelease}${upgrade}`,
    },
  );
}
