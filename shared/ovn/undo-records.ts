/** What a targeted repair keeps in ConfigMaps beside its OVNRepair. */
import { sha256 } from '../api/digest.ts';
import type { UndoRecordRef } from '../api/repair.ts';
import { type KubeObject, valueAt } from '../kube/object.ts';

/** The key of the undo record. Its value is a file that `ovn undo --undo-file` takes too. */
export const UNDO_KEY = 'undo.json';

/** The key of what became of each finding. */
export const OUTCOMES_KEY = 'outcomes.json';

/** The text of an undo record, unless it is gone or is not the one that the repair stored. */
export function undoTextIn(
  configMap: KubeObject | undefined,
  { digest }: UndoRecordRef,
): string | undefined {
  const text = valueAt(configMap, 'data', UNDO_KEY);
  const isGoing = configMap?.metadata.deletionTimestamp !== undefined;
  return typeof text === 'string' && !isGoing && sha256(text) === digest ? text : undefined;
}
