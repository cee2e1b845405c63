// Reads a Knative Service's status, as Knative Serving 1.22 writes it. `ConfigurationsReady` is
// about the newest revision. `RoutesReady` stays True while an earlier revision gets the traffic.
import * as z from 'zod';
import type { KubeObject } from '../kube/object.ts';
import { inWords } from '../pods/trouble.ts';
import type { Problem } from './problem.ts';

const optionalText = z.string().optional();
const condition = z.object({
  type: z.string(),
  status: z.string(),
  reason: optionalText,
  message: optionalText,
});
const serviceStatus = z
  .object({
    observedGeneration: z.number().optional(),
    conditions: z.array(condition).default([]),
    latestCreatedRevisionName: optionalText,
    traffic: z
      .array(z.object({ revisionName: optionalText, percent: z.number().default(0) }))
      .default([]),
  })
  .catch({ conditions: [], traffic: [] });

/** Knative's words for a tag that it cannot resolve, and the kubelet's for a failed pull. */
const PULL_FAILURE = /Unable to fetch image|pulling image|pull image|ErrImage/i;

/** All that Knative keeps of a failed pull once its progress deadline has passed. */
const NEVER_READY = 'Initial scale was never achieved';

/** The revisions that get calls. */
export function routedRevisions({ status }: KubeObject): string[] {
  const { traffic } = serviceStatus.parse(status);
  return traffic
    .filter(({ percent }) => percent > 0)
    .flatMap(({ revisionName }) => revisionName ?? []);
}

/** The revisions whose pods matter: those that get calls, and the newest. */
export function currentRevisions(service: KubeObject): (string | undefined)[] {
  return [
    ...routedRevisions(service),
    serviceStatus.parse(service.status).latestCreatedRevisionName,
  ];
}

/** Whether the ingress sends calls to `routedRevisions`. */
export function isRouted({ status }: KubeObject): boolean {
  const { conditions } = serviceStatus.parse(status);
  return conditions.some((each) => each.type === 'RoutesReady' && each.status === 'True');
}

/** What Knative itself reports as wrong. */
export function knativeProblem(service: KubeObject): Problem | undefined {
  const { observedGeneration, conditions, latestCreatedRevisionName } = serviceStatus.parse(
    service.status,
  );
  const routed = routedRevisions(service);
  if (observedGeneration !== service.metadata.generation) {
    const message = "Knative's controller has not acted on the Service yet";
    return { cause: 'Starting', message, stillServes: routed.length > 0 };
  }
  const unmet = ['ConfigurationsReady', 'RoutesReady', 'Ready']
    .flatMap((type) => conditions.find((each) => each.type === type) ?? [])
    .find(({ status }) => status !== 'True');
  if (!unmet) {
    return undefined;
  }
  return {
    cause: causeOf(unmet),
    message: wordsOn(unmet, latestCreatedRevisionName),
    stillServes: routed.some((revision) => revision !== latestCreatedRevisionName),
  };
}

function wordsOn({ reason, message = '' }: z.output<typeof condition>, revision?: string): string {
  const title = revision ? `Revision ${revision}` : 'Its first revision';
  if (message.includes(NEVER_READY)) {
    return `${title} did not become ready in time, and Knative has removed its pod ("${NEVER_READY}"). Most often, the node could not pull the image`;
  }
  // `OutOfDate` is only how Knative says that it is at work, and has nothing to do with versions.
  if (reason === 'OutOfDate' || !(reason || message)) {
    return `${title} is not ready yet`;
  }
  // Knative puts a full stop behind the cause, even if that ends with one or with a line break.
  return inWords({ reason, message: message.replace(/[\s.]+$/, '') });
}

function causeOf({
  type,
  status,
  reason,
  message = '',
}: z.output<typeof condition>): Problem['cause'] {
  if (PULL_FAILURE.test(message)) {
    return 'ImageNotPulled';
  }
  if (type === 'ConfigurationsReady') {
    return status === 'False' ? 'RevisionFailed' : 'Starting';
  }
  // Without an ingress controller, the route stays Unknown for good.
  const isPassing = status !== 'False' && reason !== 'IngressNotConfigured';
  return isPassing ? 'Starting' : 'RouteNotReady';
}
