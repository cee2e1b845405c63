import * as z from 'zod';
import { vpa } from './common.ts';
import { count, countOr, intOrString, optionalText, textMap, unstored } from './fields.ts';
import { deploymentStrategy, hpaBehavior, resourceRequirements } from './kubernetes.ts';
import { affinity, tolerations, topologySpreadConstraints } from './placement.ts';

/** How many pods a Deployment has, unless the spec says otherwise. */
export const DEFAULT_REPLICAS = 3;

/** The size, shutdown and placement of a Deployment's pods. */
export const deployment = z.object({
  replicas: countOr(DEFAULT_REPLICAS).describe(
    'The number of pods. 0 means the default; to stop Neutron, set spec.stopped.',
  ),
  resources: resourceRequirements
    .optional()
    .describe(
      'CPU and memory of the container. Each gets a default if named in neither requests nor limits: a request of ' +
        '70m CPU, and a memory request and limit of 368Mi for a worker, or sized to apiServer.uwsgi for the API.',
    ),
  terminationGracePeriodSeconds: unstored(
    z.int().min(10).default(30),
    'How long a pod may take to stop.',
  ),
  preStopSleepSeconds: unstored(
    z.int().min(0).default(5),
    'How long a stopping pod keeps serving, while it is taken out of the Service. Less than the grace period.',
  ),
  strategy: deploymentStrategy
    .optional()
    .describe('How pods are replaced. Absent: RollingUpdate with maxSurge 1 and maxUnavailable 0.'),
  topologySpreadConstraints: topologySpreadConstraints
    .optional()
    .describe(
      'How pods are spread. Absent: over zones and nodes where possible. An empty list turns spreading off, and is ' +
        'the only list that the workers take.',
    ),
  priorityClassName: optionalText.describe("The pods' PriorityClass, which must exist."),
  nodeSelector: textMap.optional().describe('Labels that a node must have to run the pods.'),
  tolerations: tolerations.optional().describe('Node taints that the pods accept.'),
  affinity: affinity.optional().describe('Nodes and pods to run near, or away from.'),
  verticalAutoscaling: vpa.optional().describe('Creates a VerticalPodAutoscaler for the pods.'),
});
export type DeploymentSpec = z.output<typeof deployment>;

/**
 * The size and placement of Job pods. An empty value stops inheritance, so it is kept apart from an
 * absent one.
 */
export const jobs = z.lazy(() =>
  z.object({
    resources: resourceRequirements
      .optional()
      .describe(
        'CPU and memory of the container, never inherited. Defaults: a request of 70m CPU; a memory request and ' +
          'limit of 368Mi for a migration, and a request of 256Mi with no limit for a sync run.',
      ),
    priorityClassName: z
      .string()
      .optional()
      .describe('Absent: that of spec.deployment. Empty: none.'),
    nodeSelector: textMap.optional().describe('Absent: that of spec.deployment. Empty: any node.'),
    tolerations: tolerations.optional().describe('Absent: those of spec.deployment. Empty: none.'),
    affinity: affinity
      .optional()
      .describe("Absent: only spec.deployment's nodeAffinity. Empty: none."),
  }),
);
export type JobsSpec = z.output<typeof jobs>;

/** The uWSGI server in each API pod. */
export const uwsgi = z.object({
  processes: countOr(2).describe('Worker processes per pod. 0 means the default.'),
  threads: countOr(1).describe('Threads per process. 0 means the default.'),
  httpKeepAlive: z
    .boolean()
    .default(true)
    .describe('Keeps client connections open between requests.'),
  harakiri: count
    .optional()
    .describe(
      "Seconds after which a request's worker is killed. Less than the grace period minus the preStop sleep.",
    ),
  httpKeepAliveTimeout: count
    .optional()
    .describe('Seconds that an idle connection stays open. Needs httpKeepAlive.'),
});
export type Uwsgi = z.output<typeof uwsgi>;

/** A HorizontalPodAutoscaler's settings. */
export const autoscaling = z.lazy(() =>
  z.object({
    minReplicas: count
      .optional()
      .describe('The fewest API pods. Absent: spec.deployment.replicas.'),
    maxReplicas: count.describe('The most API pods.'),
    targetCPUUtilization: count
      .optional()
      .describe('The average CPU use to aim for, in percent of the request.'),
    targetMemoryUtilization: count
      .optional()
      .describe('The average memory use to aim for, in percent of the request.'),
    behavior: hpaBehavior.optional().describe('How fast to scale in each direction.'),
  }),
);
export type Autoscaling = z.output<typeof autoscaling>;

/** The fewest API pods that a spec allows. */
export function replicaFloor(spec: {
  autoscaling?: Pick<Autoscaling, 'minReplicas'>;
  deployment: Pick<DeploymentSpec, 'replicas'>;
}): number {
  return spec.autoscaling?.minReplicas ?? spec.deployment.replicas;
}

/** A PodDisruptionBudget's settings. */
export const budget = z.lazy(() =>
  z.object({
    minAvailable: intOrString
      .optional()
      .describe('Pods that must stay: a count or a percentage. Set this or maxUnavailable.'),
    maxUnavailable: intOrString
      .optional()
      .describe('Pods that may be evicted: a count or a percentage. Set this or minAvailable.'),
  }),
);
export type Budget = z.output<typeof budget>;
