import { type RepairStatus, repairStatus } from '#shared/api/repair.ts';
import { neutronStatus } from '#shared/api/status.ts';
import { hasCode } from '#shared/kube/errors.ts';
import { type KubeObject, valueAt } from '#shared/kube/object.ts';
import type { Cluster } from '../cluster.ts';
import { repairsOf } from '../ovn/repairs.ts';
import { statusOf } from '../resource.ts';

/** A repair that has not succeeded, and that nothing has made up for since. */
export interface LastRepair extends Pick<
  RepairStatus,
  'phase' | 'reason' | 'message' | 'finishedAt'
> {
  name: string;
  /** The Job that took the Northbound snapshot before the repair, as `NAMESPACE/NAME`. */
  snapshot?: string;
  /** Set if it has planned to mend an audit's findings, or undoes such a repair. */
  targeted?: true;
}

/** The OVNRepairs of a namespace, or of all. A user who may not list them still gets the rest. */
export async function listRepairs({ kube }: Cluster, namespace?: string): Promise<KubeObject[]> {
  try {
    return (await kube.list({ kind: 'OVNRepair', namespace })).items;
  } catch (error) {
    if (hasCode(error, 403, 404)) {
      return [];
    }
    throw error;
  }
}

/**
 * A failure counts until the sync utility has repaired all, or a comparison or an audit is in sync.
 * A refusal counts until any of them ends.
 */
export function lastRepairOf(neutron: KubeObject, repairs: KubeObject[]): LastRepair | undefined {
  const { drift, ovnAudit } = statusOf(neutron, neutronStatus);
  const all = repairsOf(neutron, repairs).map(summaryOf);
  const sinceSuccess = all.slice(
    all.findLastIndex(({ phase, targeted }) => phase === 'Succeeded' && !targeted) + 1,
  );
  const runsAfter = ({ finishedAt = '' }: LastRepair): { verdict: string }[] =>
    [drift, ovnAudit].flatMap((run) => (run && run.time > finishedAt ? [run] : []));
  const failed = sinceSuccess.findLast(({ phase }) => phase === 'Failed');
  if (failed && !runsAfter(failed).some(({ verdict }) => verdict === 'in-sync')) {
    return failed;
  }
  const newest = sinceSuccess.at(-1);
  return newest?.phase === 'Refused' && runsAfter(newest).length === 0 ? newest : undefined;
}

function summaryOf(repair: KubeObject): LastRepair {
  const { phase, reason, message, finishedAt, steps, undoRecord } = statusOf(repair, repairStatus);
  const backup = steps?.backup?.result === 'succeeded' ? steps.backup : undefined;
  const snapshot = backup && `${backup.namespace}/${backup.job}`;
  const targeted = undoRecord || valueAt(repair.spec, 'undoes') ? true : undefined;
  return { name: repair.metadata.name, phase, reason, message, finishedAt, snapshot, targeted };
}
