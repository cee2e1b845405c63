import { describeOutdated } from '#shared/protocol/contract.ts';
import { end, type Ending } from './move.ts';
import type { OpenRepair } from './observed.ts';

/**
 * The `ovn-sync` of 0.1.0 gives out the hold too, and knows nothing of a database in doubt. A hold
 * that is given while a function is outdated is therefore not used. Waiting with it would keep the
 * API stopped, so the repair is refused.
 */
export function holdIsRightlyGiven({ repair, neutron }: OpenRepair): Ending | undefined {
  const { hold, outdatedFunctions = [] } = neutron.status;
  if (repair.status.startedAt || hold?.uid !== repair.uid || outdatedFunctions.length === 0) {
    return undefined;
  }
  return end(
    'FunctionOutdated',
    `${describeOutdated(outdatedFunctions)}, then create a new OVNRepair`,
  );
}
