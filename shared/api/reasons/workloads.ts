import type { Reasons } from './reasons.ts';

/** The conditions about the pods. */
export const workloadsReasons = {
  DeploymentReady: {
    DeploymentReady: ['True', 'The API Deployment is available, and rolled out.'],
    WaitingForDeployment: [
      'False',
      'The API Deployment is not available, or its rollout has not ended. Old pods may be serving.',
    ],
    RolloutFailed: [
      'False',
      "A pod crashes or cannot start. The message has the pod's own reason.",
      'stalls',
    ],
    StoppedForRepair: ['False', 'An OVNRepair has stopped the API.'],
    Stopped: ['False', '`spec.stopped` is set, or the schema has not been checked since.'],
    PriorityClassNotFound: ['False', "The API pods' PriorityClass does not exist."],
  },
  WorkersReady: {
    WorkersReady: ['True', 'Every worker Deployment is available, and rolled out.'],
    WaitingForWorkers: [
      'False',
      'A worker Deployment is not available, or its rollout has not ended.',
    ],
    RolloutFailed: [
      'False',
      "A pod crashes or cannot start. The message has the pod's own reason.",
      'stalls',
    ],
    StoppedForRepair: ['False', 'An OVNRepair has stopped the maintenance worker.'],
    Stopped: ['False', '`spec.stopped` is set, or the schema has not been checked since.'],
    PriorityClassNotFound: ['False', "The workers' PriorityClass does not exist."],
  },
  CredentialsCurrent: {
    CredentialsCurrent: ['True', 'No API or worker pod has an earlier credential.'],
    RotationInProgress: ['False', 'A credential has changed, and a pod may still use the old one.'],
  },
  APICheckPassing: {
    APICheckPassed: ['True', 'A request with a new Keystone token was answered from the database.'],
    APICheckFailed: [
      'False',
      'That request has failed three times in a row. The message has the error.',
    ],
    APICheckPending: ['Unknown', 'The check has no result yet, or the API is stopped on purpose.'],
  },
  HPAReady: {
    HPAReady: ['True', 'The HorizontalPodAutoscaler is applied.'],
    HPANotRequired: ['True', '`spec.autoscaling` is unset.'],
  },
  VPAReady: {
    VPAReady: ['True', 'The VerticalPodAutoscalers are applied.'],
    VPANotRequired: ['True', 'No `verticalAutoscaling` is set.'],
    VPANotInstalled: ['False', 'The cluster does not serve VerticalPodAutoscaler.', 'stalls'],
    CapabilityProbeFailed: [
      'False',
      'The operator cannot read VerticalPodAutoscalers, so it does not know whether the cluster has them.',
      'failed read',
    ],
    VPAError: ['False', 'A VerticalPodAutoscaler cannot be applied or deleted.'],
  },
} as const satisfies Record<string, Reasons>;
