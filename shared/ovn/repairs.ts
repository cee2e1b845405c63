import * as z from 'zod';
import { recordAhead } from '../api/repair-record.ts';
import {
  isTargeted,
  REPAIR_FINALIZER,
  repairFinished,
  repairSpec,
  type RepairStatus,
  repairStatus,
  type UndoRecordRef,
} from '../api/repair.ts';
import type { Metadata } from '../kube/object.ts';
import type { Reader } from '../runtime/read/reader.ts';
import { oldestFirst } from './age.ts';

const storedRepair = z.object({
  spec: repairSpec,
  status: repairStatus
    .pick({
      phase: true,
      reason: true,
      neutronUid: true,
      startedAt: true,
      finishedAt: true,
      steps: true,
      undoRecord: true,
    })
    .prefault({}),
});

/** What a Neutron's handlers need of an OVNRepair. */
export interface RepairFacts {
  name: string;
  uid: string;
  approvedReport: string;
  stopApi: boolean;
  /** It has passed its own guards for this very Neutron, and waits for the hold. */
  queued: boolean;
  /** It has stored that it has its turn, and raised its event. */
  started?: boolean;
  finished: boolean;
  /** When it finished, if its last comparison found no drift. */
  inSyncAt?: string;
  /** When it finished, if it may have changed OVN. */
  changedAt?: string;
  /** It runs our own program, and not the sync utility. */
  targeted?: boolean;
  /** The repair that it takes back. */
  undoes?: string;
  undoRecord?: UndoRecordRef;
}

/** The OVNRepairs that name a Neutron, oldest first. */
export async function observeRepairs(
  neutron: { name: string; uid: string },
  reader: Reader,
): Promise<RepairFacts[]> {
  const objects = await reader.list('OVNRepair', {}, reader.beside);
  return oldestFirst(objects).flatMap((object) => {
    const repair = storedRepair.safeParse(object).data;
    if (repair?.spec.neutronRef.name !== neutron.name) {
      return [];
    }
    return [repairFacts(object.metadata, repair, neutron.uid)];
  });
}

function repairFacts(
  metadata: Metadata,
  { spec, status }: z.output<typeof storedRepair>,
  neutronUid: string,
): RepairFacts {
  const { namespace = '', name, uid, annotations = {} } = metadata;
  // After a restore, the status may be lost or older. Such a repair is about to be ended.
  const record = recordAhead({ namespace, name, uid, annotations, status });
  const passedGuards = !record && status.phase === 'Waiting' && status.reason !== 'ReadError';
  return {
    name,
    uid,
    approvedReport: spec.approvedReport,
    stopApi: spec.api === 'Stop',
    queued: hasFinalizer(metadata) && passedGuards && status.neutronUid === neutronUid,
    started: status.startedAt !== undefined,
    finished: repairFinished(status),
    inSyncAt: inSyncAt(record?.status ?? status),
    changedAt: changedAt(status),
    targeted: isTargeted(spec),
    undoes: spec.undoes,
    undoRecord: status.undoRecord,
  };
}

function hasFinalizer({ finalizers = [], deletionTimestamp }: Metadata): boolean {
  return !deletionTimestamp && finalizers.includes(REPAIR_FINALIZER);
}

function changedAt({ phase, steps, finishedAt }: RepairStatus): string | undefined {
  return steps?.repair && phase !== 'Refused' ? finishedAt : undefined;
}

function inSyncAt({ steps = {}, finishedAt }: RepairStatus): string | undefined {
  const last = steps.verify ?? steps.compare;
  return last?.verdict === 'in-sync' ? finishedAt : undefined;
}
