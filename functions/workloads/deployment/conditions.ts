// `DeploymentReady` and `WorkersReady`. Neither is True before the pods of the spec run.
import { type ReasonOf, verdict, type Verdict } from '#shared/api/conditions.ts';
import { childNames, type Component, componentsOf } from '#shared/api/names.ts';
import { isSkipLevel } from '#shared/api/release.ts';
import { judgeTroubles } from '#shared/pods/grace.ts';
import type { Observed } from './observe.ts';

/** The Deployments of a config, but for the API's. */
export function workersOf(config: { rpc?: boolean } | undefined): Component[] {
  return componentsOf(config).filter((component) => component !== 'api');
}

function whyStopped({ spec, status }: Observed['neutron']): string {
  return !spec.stopped && isSkipLevel(status.upgrade?.from, status.targetRelease)
    ? 'No pod runs until the skip-level upgrade serves its image'
    : 'No pod runs until spec.stopped is unset and the schema has been checked';
}

/** The condition `DeploymentReady`. */
export function apiCondition(observed: Observed, now: Date): Verdict {
  const { name, status } = observed.neutron;
  const say = (reason: ReasonOf<'DeploymentReady'>, message: string): Verdict =>
    verdict('DeploymentReady', reason, message);
  if (status.stopped) {
    return say('Stopped', whyStopped(observed.neutron));
  }
  if (status.hold?.stopApi) {
    return say('StoppedForRepair', `OVNRepair ${status.hold.repair} has stopped the API`);
  }
  const wait = waitOf(observed, 'api', now);
  if (wait) {
    return say(wait.failed ? 'RolloutFailed' : 'WaitingForDeployment', wait.message);
  }
  return say('DeploymentReady', `Deployment ${name} is available and rolled out`);
}

/** The condition `WorkersReady`. */
export function workersCondition(observed: Observed, now: Date): Verdict {
  const { name, status } = observed.neutron;
  const say = (reason: ReasonOf<'WorkersReady'>, message: string): Verdict =>
    verdict('WorkersReady', reason, message);
  if (status.stopped) {
    return say('Stopped', whyStopped(observed.neutron));
  }
  if (status.hold?.stopApi) {
    const message = `OVNRepair ${status.hold.repair} has stopped the maintenance worker`;
    return say('StoppedForRepair', message);
  }
  const workers = workersOf(status.serving);
  const waits = workers.flatMap((component) => waitOf(observed, component, now) ?? []);
  if (waits.length === 0) {
    return say(
      'WorkersReady',
      `${status.serving?.rpc ? 'All' : 'Both'} worker Deployments are available`,
    );
  }
  const reason = waits.some(({ failed }) => failed) ? 'RolloutFailed' : 'WaitingForWorkers';
  const causes = waits.filter(({ explained }) => explained).map(({ message }) => message);
  const names = workers.map((component) => childNames.deployment(name, component));
  return say(reason, causes.join('. ') || `Waiting for Deployments ${names.join(' and ')}`);
}

interface Wait {
  failed: boolean;
  /** Whether the message has a cause. */
  explained: boolean;
  message: string;
}

/** Why a Deployment is not ready, if it is not. */
function waitOf(observed: Observed, component: Component, now: Date): Wait | undefined {
  const deployment = observed.deployments[component];
  if (deployment?.available && deployment.rolledOut) {
    return undefined;
  }
  const title = `Deployment ${childNames.deployment(observed.neutron.name, component)}`;
  const { failed, message: cause } = judgeTroubles(observed.troubles?.[component] ?? [], now);
  if (cause) {
    const state = failed ? 'has failed to roll out' : 'waits';
    return { failed, explained: true, message: `${title} ${state}: ${cause}` };
  }
  // One wording for the whole rollout, because each change of it would be a write.
  const state = observed.neutron.status.endpoint
    ? 'is rolling out, or lacks a ready pod'
    : 'is not available';
  return { failed, explained: false, message: `${title} ${state}` };
}
