import { TOKEN_AUDIENCE } from '#shared/protocol/token.ts';
import { type Installation, type Manifest, metadataOf, selectorOf } from './installation.ts';
import { deployed } from './pods.ts';
import { PORT, TOKEN_FOLDER } from './settings.ts';

/** The bridge always sends its token, so functions may start to demand it in any order. */
const token = {
  volumes: [
    {
      name: 'token',
      projected: {
        sources: [
          {
            serviceAccountToken: {
              audience: TOKEN_AUDIENCE,
              expirationSeconds: 600,
              path: 'token',
            },
          },
        ],
      },
    },
  ],
  volumeMounts: [{ name: 'token', mountPath: TOKEN_FOLDER, readOnly: true }],
};

/**
 * A leader and a standby, on different nodes where there are several, and never drained together.
 */
export function bridgeWorkload(installation: Installation): Manifest[] {
  const { replicas, budget } = installation.bridge;
  const selector = { matchLabels: selectorOf('bridge') };
  const apart = {
    maxSkew: 1,
    topologyKey: 'kubernetes.io/hostname',
    whenUnsatisfiable: 'ScheduleAnyway',
    labelSelector: selector,
  };
  const objects = deployed('bridge', installation, {
    replicas,
    portName: 'metrics',
    servicePort: PORT,
    readyPath: '/readyz',
    own: { ...token, topologySpreadConstraints: [apart] },
  });
  if (budget) {
    objects.push({
      apiVersion: 'policy/v1',
      kind: 'PodDisruptionBudget',
      metadata: metadataOf('bridge', installation),
      spec: { ...budget, unhealthyPodEvictionPolicy: 'AlwaysAllow', selector },
    });
  }
  return objects;
}
