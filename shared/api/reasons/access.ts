import type { Reasons } from './reasons.ts';

/** The conditions about the ways to the API. */
export const accessReasons = {
  NeutronAPIReady: {
    APIHealthy: [
      'True',
      'The API answered `GET /` with 2xx. That request needs neither the database nor Keystone.',
    ],
    APIUnhealthy: ['False', 'It answered with another status.'],
    EndpointNotReady: [
      'False',
      'There is no endpoint or no ready pod yet, or the name does not resolve.',
    ],
    HealthCheckTimeout: ['False', 'It did not answer in 10 s.'],
    ConnectionFailed: ['False', 'The connection was refused.'],
    HealthCheckFailed: ['False', 'The probe failed in another way.'],
  },
  HTTPRouteReady: {
    HTTPRouteNotRequired: ['True', '`spec.gateway` is unset.'],
    HTTPRouteAccepted: ['True', 'A parent accepted the route.'],
    HTTPRouteNotAccepted: ['False', 'No Gateway has accepted the route.'],
    GatewayAPINotInstalled: ['False', 'The cluster does not serve HTTPRoute.', 'stalls'],
    CapabilityProbeFailed: [
      'False',
      'The operator cannot read the HTTPRoute, so it does not know whether the cluster has the Gateway API.',
      'failed read',
    ],
  },
  NetworkPolicyReady: {
    NetworkPolicyReady: ['True', 'The NetworkPolicy is applied.'],
    NetworkPolicyNotRequired: ['True', '`spec.networkPolicy` is unset.'],
  },
} as const satisfies Record<string, Reasons>;
