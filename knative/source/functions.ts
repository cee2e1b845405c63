import { DELIVERY_TIMEOUT_SECONDS } from '#shared/protocol/hint.ts';
import type { FunctionName } from '../../functions/index.ts';
import { type Installation, labelsOf, type Manifest, metadataOf } from './installation.ts';
import { deployed, livenessProbe, podTemplate } from './pods.ts';
import { PORT } from './settings.ts';

const scaling = {
  'autoscaling.knative.dev/min-scale': '0',
  'autoscaling.knative.dev/max-scale': '3',
  // Keeps the activator between the ingress and the pods, so that the NetworkPolicy holds with any
  // ingress.
  'autoscaling.knative.dev/target-burst-capacity': '-1',
};

function knativeService(name: FunctionName, installation: Installation): Manifest {
  const container = {
    ports: [{ name: 'http1', containerPort: PORT }],
    // Without a period, Knative probes a starting pod as fast as it can.
    readinessProbe: { httpGet: { path: '/healthz' } },
    livenessProbe: livenessProbe(),
  };
  const pod = { timeoutSeconds: DELIVERY_TIMEOUT_SECONDS };
  const labels = labelsOf(name);
  return {
    apiVersion: 'serving.knative.dev/v1',
    kind: 'Service',
    metadata: {
      ...metadataOf(name, installation),
      labels: { ...labels, 'networking.knative.dev/visibility': 'cluster-local' },
    },
    spec: { template: podTemplate(name, installation, { container, pod, annotations: scaling }) },
  };
}

/** A function as a Knative Service or, under the same address, as a Deployment. */
export function functionWorkload(name: FunctionName, installation: Installation): Manifest[] {
  if (installation.knative) {
    return [knativeService(name, installation)];
  }
  const pod = { terminationGracePeriodSeconds: DELIVERY_TIMEOUT_SECONDS };
  return deployed(name, installation, {
    replicas: 1,
    portName: 'http',
    servicePort: 80,
    readyPath: '/healthz',
    own: { pod },
  });
}
