/** A finished repair with `ttlSecondsAfterFinished` deletes itself, as a Job does. */
import { observeRepairs } from '#shared/ovn/repairs.ts';
import type { Plan } from '#shared/runtime/plan.ts';
import type { Reader } from '#shared/runtime/read/reader.ts';
import type { OwnedOfRepair } from '../definition.ts';
import type { Repair } from './observed.ts';

/** Whether a repair that may expire has an unfinished undo, which still needs its record. */
export async function observeAwaitsUndo({ name, spec }: Repair, reader: Reader): Promise<boolean> {
  if (spec.ttlSecondsAfterFinished === undefined) {
    return false;
  }
  const repairs = await observeRepairs({ name: spec.neutronRef.name, uid: '' }, reader);
  return repairs.some(({ undoes, finished }) => undoes === name && !finished);
}

/** Deletes the repair if its time has come, and otherwise asks for a call then. */
export function expire(repair: Repair, awaitsUndo: boolean, now: Date): Plan<OwnedOfRepair> {
  const { name, namespace, spec, status } = repair;
  if (spec.ttlSecondsAfterFinished === undefined || !status.finishedAt || awaitsUndo) {
    return { steps: [] };
  }
  const age = (now.getTime() - Date.parse(status.finishedAt)) / 1000;
  const secondsLeft = Math.ceil(spec.ttlSecondsAfterFinished - age);
  if (secondsLeft > 0) {
    return { steps: [], wakeAfterSeconds: secondsLeft };
  }
  const itself = { kind: 'OVNRepair', name, place: { namespace } } as const;
  return {
    steps: [{ name: 'OVNRepairExpiry', writes: [{ ...itself, op: 'delete', anyOwner: true }] }],
  };
}
