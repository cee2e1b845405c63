import type { RepairSpec, RepairStep } from '#shared/api/repair.ts';
import { withPodEnd } from '#shared/jobs/sidecars.ts';
import type { KubeObject } from '#shared/kube/object.ts';
import { runLabels, type SyncJob, syncJobFacts } from '#shared/ovn/runs.ts';
import { podFacts } from '#shared/pods/facts.ts';
import type { Place } from '#shared/runtime/plan.ts';
import type { Failure, Reader } from '#shared/runtime/read/reader.ts';

/** A Job or pod that Velero restores starts at once, so one that repairs is not backed up. */
export const NOT_BACKED_UP = { 'velero.io/exclude-from-backup': 'true' };

/** A Job of a repair. The snapshot's may be on another cluster than the others. */
export type PlacedJob = SyncJob & { place: Place };

/** What a repair has started, on whichever cluster. */
export interface OwnJobs {
  jobs: PlacedJob[];
  /** Its pods that can still run. */
  livePods: string[];
  /** Reads that failed. What they would have shown must not be taken for absent. */
  failures: Failure[];
}

/** The name of a step's Job, and of the ConfigMap with its report or with the undo record. */
export function stepName(
  { neutronRef }: RepairSpec,
  step: RepairStep | 'undo',
  repairUid: string,
): string {
  return `${neutronRef.name}-ovn-${step}-${repairUid.slice(0, 8)}`;
}

/** Lists a repair's Jobs and pods in each of these places. */
export async function observeOwnJobs(
  repairUid: string,
  places: Place[],
  reader: Reader,
): Promise<OwnJobs> {
  const labels = { [runLabels.repairUid]: repairUid };
  const own: OwnJobs = { jobs: [], livePods: [], failures: [] };
  for (const place of distinct(places)) {
    // In this order, no pod of a listed Job is missed.
    const list = async (): Promise<[KubeObject[], KubeObject[]]> => [
      await reader.list('Job', labels, place),
      await reader.list('Pod', labels, place),
    ];
    const { value, failure } = await reader.attempt(list());
    if (failure) {
      own.failures.push(failure);
      continue;
    }
    const [jobs, pods] = value;
    const facts = pods.map(podFacts);
    const live = facts.filter(({ ended }) => !ended);
    own.jobs.push(...jobs.map((job) => ({ ...withPodEnd(syncJobFacts(job), facts), place })));
    own.livePods.push(...live.map(({ name }) => name));
  }
  return own;
}

/** Each place once. */
export function distinct(places: Place[]): Iterable<Place> {
  return new Map(places.map((place) => [`${place.cluster}/${place.namespace}`, place])).values();
}
