import * as z from 'zod';
import { type KubeObject, valueAt } from '../kube/object.ts';
import { deploymentFacts } from '../pods/facts.ts';
import { podTrouble } from '../pods/trouble.ts';
import { VERSION_LABEL } from '../version.ts';
import { currentRevisions, knativeProblem, routedRevisions } from './knative.ts';
import type { Problem } from './problem.ts';
import { componentOf, isOfRevision, REVISION_LABEL, type Workloads } from './workloads.ts';

/** How one function, or the bridge, stands. */
export interface Health {
  name: string;
  /** Unset if it is not deployed. */
  runsAs?: 'Knative Service' | 'Deployment';
  /** By its label. 0.1.0 had none. */
  version?: string;
  image?: string;
  problem?: Problem;
}

const containers = z.array(z.object({ image: z.string() })).catch([]);

/** Judges a component by what runs it. */
export function healthOf(name: string, { knativeServices, deployments, pods }: Workloads): Health {
  const isOwn = (object: KubeObject): boolean => componentOf(object) === name;
  const service = knativeServices.find(isOwn);
  if (service) {
    const problem = ofService(service, pods.filter(isOwn));
    return { name, runsAs: 'Knative Service', ...buildOf(service), problem };
  }
  const deployment = deployments.find(isOwn);
  if (deployment) {
    const ownPods = pods.filter((pod) => isOwn(pod) && !isOfRevision(pod));
    return {
      name,
      runsAs: 'Deployment',
      ...buildOf(deployment),
      problem: ofDeployment(deployment, ownPods),
    };
  }
  const message = `There is no Knative Service or Deployment neutron-${name}`;
  return { name, problem: { cause: 'NotDeployed', message } };
}

function buildOf({ metadata, spec }: KubeObject): Pick<Health, 'version' | 'image'> {
  const [container] = containers.parse(valueAt(spec, 'template', 'spec', 'containers'));
  return { version: metadata.labels?.[VERSION_LABEL] ?? '0.1.0', image: container?.image };
}

/** Knative says nothing of a pod's failed pull, so the pods are asked first. */
function ofService(service: KubeObject, pods: KubeObject[]): Problem | undefined {
  const revisionOf = (pod: KubeObject): string | undefined => pod.metadata.labels?.[REVISION_LABEL];
  const current = pods.filter((pod) => currentRevisions(service).includes(revisionOf(pod)));
  const troubled = current.filter((pod) => podProblem(pod));
  const problem = troubled[0] && podProblem(troubled[0]);
  if (!problem) {
    return knativeProblem(service);
  }
  const stillServes = routedRevisions(service).some(
    (revision) => !troubled.some((pod) => revisionOf(pod) === revision),
  );
  return { ...problem, stillServes };
}

function ofDeployment(deployment: KubeObject, pods: KubeObject[]): Problem | undefined {
  const { name } = deployment.metadata;
  const { replicas, available, rolledOut, refusal } = deploymentFacts(deployment);
  if (replicas === 0) {
    return { cause: 'ScaledToZero', message: `Deployment ${name} has 0 replicas` };
  }
  const stillServes = Number(valueAt(deployment.status, 'availableReplicas')) > 0;
  const ofPod = pods.map(podProblem).find((problem) => problem !== undefined);
  if (ofPod) {
    return { ...ofPod, stillServes };
  }
  if (refusal) {
    return { cause: 'PodFails', message: refusal.message, stillServes };
  }
  if (available && rolledOut) {
    return undefined;
  }
  const slowPod = pods.map(podTrouble).find((trouble) => trouble !== undefined);
  const message = slowPod?.message ?? `Deployment ${name} is rolling out`;
  return { cause: 'Starting', message, stillServes };
}

/** A pod that gives no reason may only be starting. */
function podProblem(pod: KubeObject): Problem | undefined {
  const trouble = podTrouble(pod);
  if (!trouble || trouble.kind === 'unexplained') {
    return undefined;
  }
  const isPull = /ErrImage|InvalidImageName/.test(trouble.message);
  return { cause: isPull ? 'ImageNotPulled' : 'PodFails', message: trouble.message };
}
