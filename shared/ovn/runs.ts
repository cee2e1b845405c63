/**
 * A run is one Job of the sync utility, `neutron-ovn-db-sync-util`, whoever started it: the
 * schedule, a check, a repair or a user. This file lists a Neutron's runs.
 *
 * Beside it, sync-job.ts builds such a Job and snapshot-job.ts finds the backup that precedes a
 * repair. run-log.ts fetches the log of a run, sync-log/ turns that into a report, and reports/
 * stores, compares and describes reports. repairs.ts lists the OVNRepairs of a Neutron. job/ has
 * the Jobs that run our own program instead, to audit and to mend single findings.
 */
import { selectorLabels, SYNC_COMPONENT } from '../api/names.ts';
import { type ClaimableJob, claimableJob, type Ended } from '../jobs/claimed-job.ts';
import { withPodEnd } from '../jobs/sidecars.ts';
import { GROUP } from '../kube/kinds.ts';
import type { KubeObject } from '../kube/object.ts';
import { type PodFacts, podFacts } from '../pods/facts.ts';
import type { Reader } from '../runtime/read/reader.ts';
import { oldestFirst } from './age.ts';

/** The labels of the Jobs that we start ourselves, and of their pods. */
export const runLabels = {
  /** `check`, `audit`, `follow-up`, or a step of a repair. */
  purpose: `${GROUP}/sync-purpose`,
  repairUid: `${GROUP}/repair-uid`,
} as const;

/** The values of those labels. */
interface Purpose {
  purpose?: string;
  repairUid?: string;
}

export interface SyncJob extends ClaimableJob, Purpose {
  /** The uid of the CronJob that started it on its schedule. */
  scheduledBy?: string;
}

export type SyncPod = PodFacts & Purpose;
export type EndedRun = Ended<SyncJob>;

/** A Neutron's runs. Jobs are oldest first. */
export interface Runs {
  jobs: SyncJob[];
  pods: SyncPod[];
}

/** Lists a Neutron's runs, or with another component the Jobs of our own program. */
export async function observeRuns(
  neutron: string,
  reader: Reader,
  place = reader.home,
  component = SYNC_COMPONENT,
): Promise<Runs> {
  const labels = selectorLabels({ kind: 'Neutron', name: neutron }, component);
  // Pods that are listed first may lack that of a Job which has ended since, and its log would
  // count as gone.
  const jobs = await reader.list('Job', labels, place);
  const pods = await reader.list('Pod', labels, place);
  const facts = pods.map(syncPodFacts);
  return {
    jobs: oldestFirst(jobs).map((job) => withPodEnd(syncJobFacts(job), facts)),
    pods: facts,
  };
}

/** The same, for a reader to whom a pod without a Job does not matter. That spares a list. */
export async function observeRunsWithJobs(neutron: string, reader: Reader): Promise<Runs> {
  const labels = selectorLabels({ kind: 'Neutron', name: neutron }, SYNC_COMPONENT);
  const jobs = await reader.list('Job', labels);
  return jobs.length > 0 ? observeRuns(neutron, reader) : { jobs: [], pods: [] };
}

/** What decisions need of a Job that runs the utility or takes a snapshot. */
export function syncJobFacts(job: KubeObject): SyncJob {
  return { ...claimableJob(job), ...purposeOf(job), scheduledBy: schedulerOf(job) };
}

/** What decisions need of a pod that may be a run's. */
export function syncPodFacts(pod: KubeObject): SyncPod {
  return { ...podFacts(pod), ...purposeOf(pod) };
}

/**
 * Names a Job or pod that runs the utility, or is about to. A suspended Job counts only while it
 * still has a pod, because nothing says that anyone will ever resume it.
 *
 * The pods of the caller's `claimed` Job do not count: another call may have started it between
 * the two lists.
 */
export function activeRun({ jobs, pods }: Runs, claimed?: string): string | undefined {
  const job = jobs.find(({ end, suspended }) => !end && !suspended);
  if (job) {
    return `Job ${job.name}`;
  }
  const pod = pods.find(({ ended, controller }) => !ended && (!claimed || controller !== claimed));
  return pod && `pod ${pod.name}`;
}

function purposeOf({ metadata: { labels } }: KubeObject): Purpose {
  return { purpose: labels?.[runLabels.purpose], repairUid: labels?.[runLabels.repairUid] };
}

function schedulerOf({
  metadata: { annotations, ownerReferences },
}: KubeObject): string | undefined {
  // `kubectl create job --from` makes the CronJob the owner too, and adds this annotation.
  if (annotations?.['cronjob.kubernetes.io/instantiate'] === 'manual') {
    return undefined;
  }
  return ownerReferences?.find(({ controller, kind }) => controller && kind === 'CronJob')?.uid;
}
