import * as z from 'zod';
import { annotationKeys, labelKeys } from '../api/names.ts';
import type { KubeObject, Metadata } from '../kube/object.ts';
import { perObject } from '../kube/per-object.ts';

const podSpec = z.object({
  containers: z.array(z.object({ name: z.string().default(''), image: z.string().default('') })),
  volumes: z
    .array(z.object({ name: z.string(), configMap: z.object({ name: z.string() }).optional() }))
    .default([]),
});
const strings = z.record(z.string(), z.string()).default({});
const template = z.object({
  metadata: z.object({ labels: strings, annotations: strings }).prefault({}),
  spec: podSpec,
});
type Template = z.output<typeof template>;
const conditions = z
  .array(
    z.object({
      type: z.string(),
      status: z.string(),
      reason: z.string().optional(),
      message: z.string().optional(),
      lastTransitionTime: z.string().nullish(),
    }),
  )
  .default([]);
const count = z.number().default(0);

/** What a pod spec runs. */
export interface Runs {
  /** The image that we asked for. */
  image: string;
  /** Set if the container has another, as after a webhook has pointed it at a mirror. */
  rewrittenTo?: string;
  configMap?: string;
}

/** The names of the containers that we asked for. A webhook may add others, in any place. */
export function ownContainers({ labels = {}, annotations = {} }: Labelled): string[] {
  const component = labels[labelKeys.component];
  const usual = component ? [component, `neutron-${component}`] : [];
  return annotations[annotationKeys.ownContainers]?.split(',') ?? usual;
}

type Labelled = Pick<Metadata, 'labels' | 'annotations'>;

function runsOf({ metadata, spec: { containers, volumes } }: Template): Runs {
  const own = containers.find(({ name }) => ownContainers(metadata).includes(name));
  const actual = (own ?? containers[0])?.image ?? '';
  // What the reference operator and our first release made has no such annotation.
  const image = metadata.annotations[annotationKeys.intendedImage] ?? actual;
  return {
    image,
    ...(actual !== image && { rewrittenTo: actual }),
    configMap: volumes.find(({ name }) => name === 'config')?.configMap?.name,
  };
}

const job = z.object({
  spec: z.object({
    suspend: z.boolean().default(false),
    ttlSecondsAfterFinished: z.number().optional(),
    template,
  }),
  status: z.object({ conditions }).prefault({}),
});

export interface JobFacts extends Runs {
  name: string;
  uid: string;
  createdAt: string;
  suspended: boolean;
  terminating: boolean;
  /** Unset until it has finished. */
  end?: { result: 'succeeded' | 'failed'; time: string; seconds: number; cause?: string };
  /** Its end is that of our container: a sidecar keeps the Job itself running. */
  lingers?: true;
  /** Kubernetes deletes it this long after its end. Only a policy of the cluster sets that. */
  ttlSeconds?: number;
}

/** What decisions need of a Job. */
export const jobFacts = perObject((object: KubeObject): JobFacts => {
  const { spec, status } = job.parse(object);
  const { name, uid, creationTimestamp: createdAt, deletionTimestamp } = object.metadata;
  return {
    name,
    uid,
    createdAt,
    ...runsOf(spec.template),
    ttlSeconds: spec.ttlSecondsAfterFinished,
    suspended: spec.suspend,
    terminating: deletionTimestamp !== undefined,
    end: endOf(status.conditions, createdAt),
  };
});

function endOf(stored: z.output<typeof conditions>, createdAt: string): JobFacts['end'] {
  const holding = stored.filter(({ status }) => status === 'True');
  const failed = holding.find(({ type }) => type === 'Failed');
  const final = failed ?? holding.find(({ type }) => type === 'Complete');
  if (!final) {
    return undefined;
  }
  const time = final.lastTransitionTime ?? createdAt;
  return {
    result: failed ? 'failed' : 'succeeded',
    time,
    seconds: Math.max(0, (Date.parse(time) - Date.parse(createdAt)) / 1000),
    cause: final.message ?? final.reason,
  };
}

const cronJob = z.object({
  spec: z.object({
    suspend: z.boolean().default(false),
    jobTemplate: z.object({ spec: z.object({ template }) }),
  }),
});

export interface CronJobFacts extends Runs {
  uid: string;
  suspended: boolean;
}

/** What decisions need of a CronJob. */
export function cronJobFacts(object: KubeObject): CronJobFacts {
  const { spec } = cronJob.parse(object);
  return {
    uid: object.metadata.uid,
    suspended: spec.suspend,
    ...runsOf(spec.jobTemplate.spec.template),
  };
}

const containerState = z.object({
  running: z.unknown().optional(),
  terminated: z
    .object({ exitCode: z.number().default(0), finishedAt: z.string().nullish() })
    .optional(),
});
const pod = template.extend({
  spec: podSpec.extend({ restartPolicy: z.string().optional() }),
  status: z
    .object({
      phase: z.string().default('Pending'),
      containerStatuses: z
        .array(z.object({ name: z.string().default(''), state: containerState.optional() }))
        .default([]),
    })
    .prefault({}),
});

export interface PodFacts extends Runs {
  name: string;
  component?: string;
  /** The uid of its Job or ReplicaSet. */
  controller?: string;
  /** Its container runs, or has run. */
  started: boolean;
  terminating: boolean;
  /** Our container can never run again. That of a terminating pod still can. */
  ended: boolean;
  /** How our container ended, while a sidecar keeps the pod running. */
  outlived?: { container: string; code: number; time?: string };
}

/** What decisions need of a pod. */
export const podFacts = perObject((object: KubeObject): PodFacts => {
  const parsed = pod.parse(object);
  const { status } = parsed;
  const outlived = outlivedExit(parsed);
  const { name, labels, ownerReferences } = object.metadata;
  const ran = status.containerStatuses.some(({ state }) => state?.running ?? state?.terminated);
  return {
    name,
    component: labels?.[labelKeys.component],
    controller: ownerReferences?.find((owner) => owner.controller)?.uid,
    ...runsOf(parsed),
    started: ran || status.phase !== 'Pending',
    terminating: object.metadata.deletionTimestamp !== undefined,
    ended: status.phase === 'Succeeded' || status.phase === 'Failed' || outlived !== undefined,
    outlived,
  };
});

function outlivedExit({ metadata, spec, status }: z.output<typeof pod>): PodFacts['outlived'] {
  const own = status.containerStatuses.filter(({ name }) => ownContainers(metadata).includes(name));
  const exits = own.flatMap(({ name, state }) =>
    state?.terminated
      ? [
          {
            container: name,
            code: state.terminated.exitCode,
            time: state.terminated.finishedAt ?? undefined,
          },
        ]
      : [],
  );
  const hasSidecar = own.length < status.containerStatuses.length;
  if (status.phase !== 'Running' || !hasSidecar || exits.length < own.length) {
    return undefined;
  }
  const failure = exits.find(({ code }) => code !== 0);
  // The kubelet starts a container again unless the policy says otherwise.
  const finalPolicies = failure ? ['Never'] : ['Never', 'OnFailure'];
  return finalPolicies.includes(spec.restartPolicy ?? '') ? (failure ?? exits[0]) : undefined;
}

const deployment = z.object({
  spec: z.object({ replicas: z.number().default(1), selector: z.unknown(), template }),
  status: z
    .object({
      observedGeneration: count,
      replicas: count,
      updatedReplicas: count,
      readyReplicas: count,
      conditions,
    })
    .prefault({}),
});

export interface DeploymentFacts extends Runs {
  replicas: number;
  readyReplicas: number;
  selector: unknown;
  terminating: boolean;
  /** Enough pods are ready, old ones included. */
  available: boolean;
  /** All pods are of the current template, and ready. Terminating ones do not show here. */
  rolledOut: boolean;
  /** Its controller has yet to act on the current spec. */
  behind?: boolean;
  /** Set while the API server refuses its pods. */
  refusal?: { message: string; since: string };
}

/** What decisions need of a Deployment. */
export const deploymentFacts = perObject((object: KubeObject): DeploymentFacts => {
  const { spec, status } = deployment.parse(object);
  const { replicas, selector } = spec;
  const terminating = object.metadata.deletionTimestamp !== undefined;
  const statusIsCurrent =
    !terminating && status.observedGeneration >= (object.metadata.generation ?? 0);
  const hasMinimum = status.conditions.some(
    (each) => each.type === 'Available' && each.status === 'True',
  );
  const podCounts = [status.replicas, status.updatedReplicas, status.readyReplicas];
  return {
    ...runsOf(spec.template),
    replicas,
    readyReplicas: status.readyReplicas,
    selector,
    terminating,
    available: statusIsCurrent && hasMinimum && status.readyReplicas >= replicas,
    rolledOut: statusIsCurrent && podCounts.every((pods) => pods === replicas),
    behind: statusIsCurrent ? undefined : true,
    refusal: refusalIn(status.conditions),
  };
});

function refusalIn(stored: z.output<typeof conditions>): DeploymentFacts['refusal'] {
  const failure = stored.find(({ type, status }) => type === 'ReplicaFailure' && status === 'True');
  return failure && { message: failure.message ?? '', since: failure.lastTransitionTime ?? '' };
}
