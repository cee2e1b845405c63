import { verdict } from '../api/conditions.ts';
import { type App, appLabels } from '../api/names.ts';
import type { Vpa } from '../api/spec/common.ts';
import type { Step, Write } from '../runtime/plan.ts';
import type { Reader } from '../runtime/read/reader.ts';

/** A workload that may have a VerticalPodAutoscaler of its name. */
export interface Scalable {
  kind: 'Deployment' | 'DaemonSet';
  name: string;
  vpa: Vpa | undefined;
}

/** The VerticalPodAutoscalers that an app has. */
export interface VpaFacts {
  names: string[];
  notServed?: boolean;
  failure?: string;
}

/** Reads an app's VerticalPodAutoscalers, and whether the kind is served if one is wanted. */
export async function observeVpas(
  reader: Reader,
  app: App,
  workloads: Scalable[],
): Promise<VpaFacts> {
  const { value: listed, failure } = await reader.unlessRefused(
    reader.list('VerticalPodAutoscaler', appLabels(app)),
  );
  if (failure) {
    return { names: [], failure: failure.message };
  }
  const names = listed.map(({ metadata }) => metadata.name);
  const wanted = workloads.find(({ vpa }) => vpa);
  if (!wanted) {
    return { names };
  }
  // A list cannot tell an empty collection from a kind that is not served.
  const { notServed } = await reader.lookup('VerticalPodAutoscaler', wanted.name);
  return { names, notServed };
}

/** Applies the wanted VerticalPodAutoscalers, and deletes the others. */
export function vpaStep(name: string, app: App, workloads: Scalable[], live: VpaFacts): Step {
  const wanted = workloads.flatMap((workload) =>
    workload.vpa ? [vpaOf(app, workload, workload.vpa)] : [],
  );
  if (live.failure && wanted.length > 0) {
    return { name, conditions: [verdict('VPAReady', 'CapabilityProbeFailed', live.failure)] };
  }
  if (live.notServed) {
    const message =
      'verticalAutoscaling is set, but the cluster does not serve VerticalPodAutoscaler; install it';
    return { name, conditions: [verdict('VPAReady', 'VPANotInstalled', message)] };
  }
  const stale = live.names.filter((each) => !wanted.some((write) => write.name === each));
  const deletions = stale.map((each): Write => ({
    op: 'delete',
    kind: 'VerticalPodAutoscaler',
    name: each,
  }));
  return {
    name,
    writes: [...wanted, ...deletions],
    onError: verdict('VPAReady', 'VPAError', 'Cannot write a VerticalPodAutoscaler'),
    conditions: [
      wanted.length > 0
        ? verdict('VPAReady', 'VPAReady', 'The VerticalPodAutoscalers are applied')
        : verdict('VPAReady', 'VPANotRequired', 'No verticalAutoscaling is set'),
    ],
  };
}

function vpaOf(
  app: App,
  { kind, name }: Scalable,
  { updateMode, minReplicas, minAllowed, maxAllowed }: Vpa,
): Write {
  const controlled = { controlledValues: 'RequestsOnly', controlledResources: ['cpu', 'memory'] };
  return {
    op: 'apply',
    kind: 'VerticalPodAutoscaler',
    name,
    body: {
      metadata: { labels: appLabels(app) },
      spec: {
        targetRef: { apiVersion: 'apps/v1', kind, name },
        updatePolicy: { updateMode, minReplicas },
        resourcePolicy: {
          containerPolicies: [{ containerName: '*', ...controlled, minAllowed, maxAllowed }],
        },
      },
    },
  };
}
