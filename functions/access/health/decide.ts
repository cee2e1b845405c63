import { type Condition, findCondition, type Verdict, verdict } from '#shared/api/conditions.ts';
import type { Plan } from '#shared/runtime/plan.ts';
import type { Owned } from '../definition.ts';
import type { Observed } from './observe.ts';
import type { ProbeResult } from './probe.ts';

const RETRY_SECONDS = 10;

/**
 * Only a failing probe asks for a timer. A healthy API is probed again when its Deployment changes.
 */
export function decideHealth({ neutron, probe }: Observed, now: Date): Plan<Owned> {
  const deploymentReady = findCondition(neutron.status, 'DeploymentReady');
  // An answer speaks for the generation that the pods are of.
  const health = { ...healthOf(probe), observedGeneration: deploymentReady?.observedGeneration };
  const steps = [{ name: 'HealthCheck', conditions: [health] }];
  const probeFailed = probe !== undefined && health.status === 'False';
  if (!probeFailed) {
    return { steps };
  }
  return { steps, wakeAfterSeconds: retrySeconds(deploymentReady, now) };
}

/**
 * A Service learns of a ready pod a moment after its Deployment does, so early retries come sooner.
 */
function retrySeconds(deploymentReady: Condition | undefined, now: Date): number {
  const since = Date.parse(deploymentReady?.lastTransitionTime ?? '');
  const ageSeconds = (now.getTime() - since) / 1000 || RETRY_SECONDS;
  return Math.min(RETRY_SECONDS, Math.max(1, Math.floor(ageSeconds)));
}

function healthOf(probe: ProbeResult | undefined): Verdict {
  switch (probe?.outcome) {
    case undefined:
      return verdict('NeutronAPIReady', 'EndpointNotReady', 'The API has no ready pod');
    case 'unresolved':
      return verdict(
        'NeutronAPIReady',
        'EndpointNotReady',
        "The API's Service does not resolve to a pod",
      );
    case 'timeout':
      return verdict('NeutronAPIReady', 'HealthCheckTimeout', 'The API did not answer in 10 s');
    case 'refused':
      return verdict('NeutronAPIReady', 'ConnectionFailed', 'The API refused the connection');
    case 'failed':
      return verdict(
        'NeutronAPIReady',
        'HealthCheckFailed',
        `The API could not be probed: ${probe.cause}`,
      );
    case 'answered':
      return probe.status >= 200 && probe.status < 300
        ? verdict('NeutronAPIReady', 'APIHealthy', 'The API answers GET /')
        : verdict('NeutronAPIReady', 'APIUnhealthy', `The API answered with HTTP ${probe.status}`);
  }
}
