import { components, SYNC_COMPONENT } from '#shared/api/names.ts';
import type { OwnDeployment } from '#shared/pods/deployments.ts';
import type { PodFacts } from '#shared/pods/facts.ts';
import type { Observed } from './observe.ts';

/** Why expand may not start: a sync run could read, or repair from, a schema that is changing. */
export function expandObstacle({ sync, pods }: Observed): string | undefined {
  if (!sync || !pods) return 'Checking for OVN sync runs';
  if (sync.cronJob?.suspended === false) return 'Waiting for the OVN sync CronJob to be suspended';
  const run = sync.runs[0] ?? pods.find(({ component }) => component === SYNC_COMPONENT);
  return run && `Waiting for the OVN sync run ${run.name} to end`;
}

/** Why contract may not start: a pod of another image can still run, and would lose columns that it uses. */
export function contractObstacle({ deployments, sync, pods }: Observed, image: string): string | undefined {
  if (deployments?.length !== components.length) return 'Waiting for the Deployments to roll out';
  const moving = deployments.filter((each) => each.image !== image || !each.rolledOut).map(({ name }) => name);
  if (moving.length > 0) return `Waiting for the rollout of ${moving.join(', ')}`;
  if (!sync || !pods) return 'Checking for pods of the old image';
  if (sync.cronJob?.suspended === false && sync.cronJob.image !== image) {
    return 'Waiting for the OVN sync CronJob to be suspended';
  }
  const run = sync.runs.find((each) => each.image !== image);
  if (run) return `Waiting for the OVN sync run ${run.name}, of the old image, to end`;
  const renewed = deployments.filter((each) => isRenewed(each, pods)).map(({ component }): string => component);
  const old = pods
    .filter((pod) => pod.image !== image && !renewed.includes(pod.component ?? ''))
    .map(({ name }) => name);
  return old.length > 0 ? `Waiting for pods of the old image to end: ${old.slice(0, 5).join(', ')}` : undefined;
}

/**
 * A webhook may rewrite a pod's image, to a mirror or a digest. A Deployment that has rolled out has ready pods of its
 * template, so if its component's pods are of one ReplicaSet, they are all of that template.
 */
function isRenewed({ component, readyReplicas }: OwnDeployment, pods: PodFacts[]): boolean {
  const own = pods.filter((pod) => pod.component === component);
  const current = own.find(({ terminating }) => !terminating)?.controller;
  return readyReplicas > 0 && current !== undefined && own.every(({ controller }) => controller === current);
}
