/**
 * Why a pod does not run, in Kubernetes' own words. Nothing here varies while the cause stands,
 * such as a count of restarts, so a lasting trouble causes no write.
 */
import * as z from 'zod';
import { labelKeys } from '../api/names.ts';
import type { KubeObject } from '../kube/object.ts';
import { perObject } from '../kube/per-object.ts';
import { maskPasswords } from '../text/mask.ts';
import type { Trouble } from './grace.ts';

/** After running for this long, the kubelet too takes a container's next crash for its first. */
const STABLE_SECONDS = 600;

/** The kubelet may report a crash only after it has started the container again. */
const REPORT_DELAY_SECONDS = 5;

const MAX_DETAIL = 300;

/** The reasons for which every container waits a moment. */
const ORDINARY_WAITS = ['ContainerCreating', 'PodInitializing'];
const LASTING_WAITS = ['InvalidImageName', 'ErrImageNeverPull', 'RunContainerError'];

/** The kubelet goes back and forth between these two, with the same error behind this prefix. */
const PULL_WAITS = ['ErrImagePull', 'ImagePullBackOff'];
const BACK_OFF_PREFIX = /^Back-off pulling image "[^"]*": ErrImagePull: /;

/** The trouble of one pod. */
export interface PodTrouble extends Trouble {
  component?: string;
  /** The uid of its Job, ReplicaSet or DaemonSet. */
  controller?: string;
}

const optionalText = z.string().nullish();
const termination = z.object({
  exitCode: z.number(),
  reason: optionalText,
  message: optionalText,
  startedAt: optionalText,
  finishedAt: optionalText,
});
const containerStatus = z.object({
  name: z.string(),
  ready: z.boolean().default(false),
  restartCount: z.number().default(0),
  state: z
    .object({
      waiting: z.object({ reason: optionalText, message: optionalText }).optional(),
      running: z.object({ startedAt: optionalText }).optional(),
      terminated: termination.optional(),
    })
    .prefault({}),
  lastState: z.object({ terminated: termination.optional() }).prefault({}),
});
const podCondition = z.object({
  type: z.string(),
  status: z.string(),
  reason: optionalText,
  message: optionalText,
  lastTransitionTime: optionalText,
});

/** What the kubelet and the scheduler report of a pod. */
export const podReport = z.object({
  spec: z.object({ nodeName: optionalText, restartPolicy: optionalText }),
  status: z
    .object({
      phase: z.string().default('Pending'),
      reason: optionalText,
      message: optionalText,
      conditions: z.array(podCondition).default([]),
      initContainerStatuses: z.array(containerStatus).default([]),
      containerStatuses: z.array(containerStatus).default([]),
    })
    .prefault({}),
});

type PodReport = z.output<typeof podReport>;
export type ContainerStatus = z.output<typeof containerStatus>;
type Cause = Omit<Trouble, 'since'>;

/** What keeps a pod from running. Undefined also for one that has ended or is on its way out. */
export const podTrouble = perObject((object: KubeObject): PodTrouble | undefined => {
  const pod = podReport.parse(object);
  const { name, labels, ownerReferences, creationTimestamp, deletionTimestamp } = object.metadata;
  const { phase } = pod.status;
  const cause = causeOf(pod);
  if (!cause || deletionTimestamp || ['Succeeded', 'Failed'].includes(phase)) {
    return undefined;
  }
  return {
    kind: cause.kind,
    message: `${titleOf(name, pod)} ${cause.message}`,
    since: unreadySince(pod) ?? creationTimestamp,
    component: labels?.[labelKeys.component],
    controller: ownerReferences?.find((owner) => owner.controller)?.uid,
  };
});

function unreadySince({ status }: PodReport): string | undefined {
  const readiness = status.conditions.find(({ type }) => type === 'Ready');
  return readiness?.status === 'False' ? (readiness.lastTransitionTime ?? undefined) : undefined;
}

function titleOf(name: string, { spec: { nodeName } }: PodReport): string {
  return nodeName ? `pod ${name} on node ${nodeName}` : `pod ${name}`;
}

function causeOf(pod: PodReport): Cause | undefined {
  const { conditions, initContainerStatuses, containerStatuses } = pod.status;
  const unscheduled = conditions.find(
    ({ type, status }) => type === 'PodScheduled' && status === 'False',
  );
  if (unscheduled) {
    return { kind: 'passing', message: `cannot be scheduled: ${inWords(unscheduled)}` };
  }
  const unready = [...initContainerStatuses, ...containerStatuses].filter(({ ready }) => !ready);
  if (unready.length === 0 && containerStatuses.length > 0 && unreadySince(pod)) {
    // Only a kubelet reports on containers, while the control plane can mark the pod too.
    return { kind: 'passing', message: 'is not ready, and its node may have stopped answering' };
  }
  const causes = unready.map((each) =>
    wasReady(each, pod) ? undefined : (crashOf(each) ?? waitOf(each)),
  );
  return causes.find((cause) => cause !== undefined) ?? slownessOf(pod);
}

/** A container that has been ready in its present run has got over its earlier crashes. */
function wasReady({ state }: ContainerStatus, pod: PodReport): boolean {
  const readyMs = Date.parse(unreadySince(pod) ?? '') - Date.parse(state.running?.startedAt ?? '');
  return readyMs > REPORT_DELAY_SECONDS * 1000;
}

function crashOf(container: ContainerStatus): Cause | undefined {
  const { name, state, lastState } = container;
  const last = state.terminated ?? lastState.terminated;
  if (last?.reason === 'OOMKilled') {
    const looping = isCrashLooping(container) ? ', CrashLoopBackOff' : '';
    return {
      kind: 'lasting',
      message: `runs out of memory (OOMKilled${looping}): raise the limit of container ${name}`,
    };
  }
  if (!isCrashLooping(container)) {
    return undefined;
  }
  const end = last ? `exits with code ${last.exitCode}` : 'keeps ending';
  return { kind: 'lasting', message: `is in CrashLoopBackOff: container ${name} ${end}` };
}

/** Between two back-offs the container runs for a moment, and that must not read as a recovery. */
function isCrashLooping({ state, lastState, restartCount }: ContainerStatus): boolean {
  if (state.waiting) {
    return state.waiting.reason === 'CrashLoopBackOff';
  }
  const last = state.terminated ?? lastState.terminated;
  if (!last || last.exitCode === 0 || restartCount < 2) {
    return false;
  }
  const ranMs = Date.parse(last.finishedAt ?? '') - Date.parse(last.startedAt ?? '');
  return Number.isNaN(ranMs) || ranMs < STABLE_SECONDS * 1000;
}

function waitOf({ name, state: { waiting } }: ContainerStatus): Cause | undefined {
  if (!waiting?.reason || ORDINARY_WAITS.includes(waiting.reason)) {
    return undefined;
  }
  if (PULL_WAITS.includes(waiting.reason)) {
    const message = waiting.message?.replace(BACK_OFF_PREFIX, '');
    const cause = inWords({ reason: PULL_WAITS.join(', '), message });
    return { kind: 'passing', message: `cannot pull the image of container ${name}: ${cause}` };
  }
  return {
    kind: LASTING_WAITS.includes(waiting.reason) ? 'lasting' : 'passing',
    message: `cannot start container ${name}: ${inWords(waiting)}`,
  };
}

/** A pod that is not up, and gives no reason. A Job's pod may run for as long as it needs. */
function slownessOf({ spec, status }: PodReport): Cause | undefined {
  const initializing = status.initContainerStatuses.find(({ state }) => state.running);
  const isOfJob = spec.restartPolicy === 'Never';
  const isWorking = isOfJob
    ? initializing !== undefined || status.phase !== 'Pending'
    : status.phase === 'Running' && status.containerStatuses.every(({ ready }) => ready);
  if (isWorking) {
    return undefined;
  }
  if (initializing) {
    return { kind: 'unexplained', message: `is still in its init container ${initializing.name}` };
  }
  const message =
    status.phase === 'Pending'
      ? 'has not started; its events say why, such as a volume that cannot be mounted'
      : 'runs, but is not ready';
  return { kind: 'unexplained', message };
}

/** A reason of Kubernetes with its message, fit for a condition. */
export function inWords(said: { reason?: string | null; message?: string | null }): string {
  const detail = maskPasswords(said.message ?? '').slice(0, MAX_DETAIL);
  return [said.reason, detail].filter(Boolean).join(': ');
}
