import { definitionOf } from '../../functions/index.ts';
import {
  type Component,
  imageOf,
  type Installation,
  labelsOf,
  type Manifest,
  metadataOf,
  nameOf,
  pullPolicyOf,
  selectorOf,
} from './installation.ts';
import { plainPod, withoutEmpty } from './pod-options.ts';
import { environmentOf, PORT } from './settings.ts';

/** The bridge needs more than a function, because it remembers every resource. */
function memoryOf(component: Component): { request: string; limit: string } {
  if (component === 'bridge') {
    return { request: '160Mi', limit: '512Mi' };
  }
  return definitionOf(component).memory ?? { request: '96Mi', limit: '256Mi' };
}

/**
 * Pod Security `restricted`, all on the container: Knative refuses any security context on a pod.
 */
const securityContext = {
  runAsNonRoot: true,
  runAsUser: 65_532,
  runAsGroup: 65_532,
  readOnlyRootFilesystem: true,
  allowPrivilegeEscalation: false,
  capabilities: { drop: ['ALL'] },
  seccompProfile: { type: 'RuntimeDefault' },
};

/** What a kind of workload adds to the pod, before the user's options. */
export interface OwnParts {
  /** More fields of the container and of the pod. */
  container?: object;
  pod?: object;
  annotations?: Record<string, string>;
  volumes?: object[];
  volumeMounts?: object[];
  topologySpreadConstraints?: object[];
}

/** The template of a pod of one container. */
export function podTemplate(
  component: Component,
  installation: Installation,
  own: OwnParts,
): object {
  const options = installation.pods[component] ?? plainPod;
  const { volumes = [], volumeMounts = [], topologySpreadConstraints: spread = [] } = own;
  const { request, limit } = memoryOf(component);
  const container = {
    name: component,
    image: imageOf(component, installation),
    imagePullPolicy: pullPolicyOf(component, installation),
    // The image that holds every bundle starts this one.
    args: [component],
    env: [...environmentOf(component, installation), ...options.env],
    ...own.container,
    resources: {
      requests: { cpu: '50m', memory: request, ...options.requests },
      // CPU has no limit, which would slow the cold start.
      limits: { memory: limit, ...options.limits },
    },
    securityContext,
    ...withoutEmpty({ volumeMounts: [...volumeMounts, ...options.volumeMounts] }),
  };
  const metadata = withoutEmpty({
    labels: { ...options.labels, ...labelsOf(component) },
    annotations: { ...own.annotations, ...options.annotations },
  });
  const spec = {
    ...own.pod,
    serviceAccountName: nameOf(component),
    enableServiceLinks: false,
    containers: [container],
    ...withoutEmpty({
      volumes: [...volumes, ...options.volumes],
      nodeSelector: options.nodeSelector,
      tolerations: options.tolerations,
      affinity: options.affinity,
      topologySpreadConstraints: [...spread, ...options.topologySpreadConstraints],
      priorityClassName: options.priorityClassName,
    }),
  };
  return { metadata, spec };
}

/** Leaves a process a minute to start, or to get through a burst. */
export function livenessProbe(port?: string): object {
  return {
    httpGet: { path: '/healthz', port },
    periodSeconds: 10,
    timeoutSeconds: 5,
    failureThreshold: 6,
  };
}

/** How a Deployment's pods differ. */
export interface Workload {
  replicas: number;
  portName: string;
  servicePort: number;
  readyPath: string;
  own: OwnParts;
}

/** A Deployment and its Service. */
export function deployed(
  component: Component,
  installation: Installation,
  workload: Workload,
): Manifest[] {
  const { replicas, portName: port, servicePort, readyPath, own } = workload;
  const metadata = metadataOf(component, installation);
  const container = {
    ports: [{ name: port, containerPort: PORT }],
    readinessProbe: { httpGet: { path: readyPath, port }, periodSeconds: 2, timeoutSeconds: 5 },
    livenessProbe: livenessProbe(port),
  };
  const selector = selectorOf(component);
  const template = podTemplate(component, installation, { ...own, container });
  const ports = [{ name: port, port: servicePort, targetPort: port }];
  return [
    {
      apiVersion: 'apps/v1',
      kind: 'Deployment',
      metadata,
      spec: { replicas, selector: { matchLabels: selector }, template },
    },
    { apiVersion: 'v1', kind: 'Service', metadata, spec: { selector, ports } },
  ];
}
