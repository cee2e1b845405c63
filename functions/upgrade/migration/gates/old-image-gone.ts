import { AUDIT_COMPONENT } from '#shared/api/names.ts';
import type { OwnDeployment } from '#shared/pods/deployments.ts';
import type { PodFacts } from '#shared/pods/facts.ts';
import { sameImage } from '#shared/pods/image.ts';
import type { Facts, Knowing } from '../observed.ts';
import { gate, go, wait } from './gate.ts';

const MAX_NAMED_PODS = 5;

/** No pod of another image can still run: contract drops columns that such a pod uses. */
export const oldImageGone = gate(['deployments', 'sync', 'pods'], (facts, { image }) => {
  const obstacle = oldSyncRun(facts.sync, image) ?? oldPods(facts, image) ?? podSetBack(facts);
  return obstacle ? wait(obstacle) : go;
});

/** `kubectl set image` changes a container's image, and leaves the note of what we asked for. */
function podSetBack({ neutron, pods }: Knowing<'pods'>): string | undefined {
  const pod = pods.find(
    ({ rewrittenTo }) => rewrittenTo && sameImage(rewrittenTo, neutron.status.installedImage),
  );
  return pod && `Waiting for pods of the old image to end: ${pod.name}`;
}

function oldSyncRun({ cronJob, runs }: Facts['sync'], image: string): string | undefined {
  if (cronJob?.suspended === false && cronJob.image !== image) {
    return 'Waiting for the OVN sync CronJob to be suspended';
  }
  const run = runs.find((each) => each.image !== image);
  if (!run) {
    return undefined;
  }
  const waiting = `Waiting for the OVN sync run ${run.name}, of the old image, to end`;
  // It could be resumed after contract, and it is not ours to delete.
  return run.suspended && !run.purpose
    ? `${waiting}; it is suspended, so resume or delete it`
    : waiting;
}

function oldPods(
  { deployments, pods }: Pick<Facts, 'deployments' | 'pods'>,
  image: string,
): string | undefined {
  const renewed = deployments.filter((each) => isRenewed(each, pods));
  const isOld = (pod: PodFacts): boolean =>
    pod.image !== image && !renewed.some(({ component }) => component === pod.component);
  // An audit runs an image of ours, and gives way to a migration by itself.
  const ofNeutron = pods.filter(({ component }) => component !== AUDIT_COMPONENT);
  const old = ofNeutron.filter(isOld).map(({ name }) => name);
  const named = old.slice(0, MAX_NAMED_PODS).join(', ');
  return old.length > 0 ? `Waiting for pods of the old image to end: ${named}` : undefined;
}

/**
 * A webhook may rewrite a pod's image, to a mirror or a digest. A Deployment that has rolled out
 * has ready pods of its template. So if all pods of its component are of one ReplicaSet, they are
 * all of that template.
 */
function isRenewed({ component, readyReplicas }: OwnDeployment, pods: PodFacts[]): boolean {
  const own = pods.filter((pod) => pod.component === component);
  const current = own.find(({ terminating }) => !terminating)?.controller;
  if (readyReplicas === 0 || current === undefined) {
    return false;
  }
  return own.every(({ controller }) => controller === current);
}
