// Joins the three sources on a component: what runs it, Knative's activator, and the bridge's
// notices.
import { type Health, healthOf } from '#shared/health/component.ts';
import type { StandingNotice } from '#shared/health/notice.ts';
import type { Problem } from '#shared/health/problem.ts';
import type { Kube } from '#shared/kube/client.ts';
import type { KubeObject } from '#shared/kube/object.ts';
import { findInstallation, hasReadyPod, type Installation, readKnative } from './installation.ts';

/** What could be read of the operator. */
export interface Evidence {
  installation: Installation;
  /** Knative's own Deployments, if the operator needs them and the user may read them. */
  knative?: KubeObject[];
}

/** Reads the installation that serves a namespace. */
export async function gatherEvidence(
  kube: Kube,
  served: string,
  operatorNamespace?: string,
): Promise<Evidence> {
  const installation = await findInstallation(kube, served, operatorNamespace);
  return { installation, knative: usesKnative(installation) ? await readKnative(kube) : undefined };
}

/** Whether a function is a Knative Service. */
export function usesKnative(installation: Installation): boolean {
  return installation.state === 'found' && installation.workloads.knativeServices.length > 0;
}

/** How a component stands. What keeps it from answering comes before a fault that does not. */
export function diagnose(
  name: string,
  { installation, knative }: Evidence,
  notices: StandingNotice[],
): Health {
  const health = installation.state === 'found' ? healthOf(name, installation.workloads) : { name };
  const { problem, runsAs }: Health = health;
  const problems = [
    problem?.cause === 'Starting' ? undefined : problem,
    runsAs === 'Knative Service' ? activatorProblem(knative) : undefined,
    notices.find((notice) => notice.function === name)?.problem,
    problem,
  ].filter((each) => each !== undefined);
  return { ...health, problem: problems.find(({ stillServes }) => !stillServes) ?? problems[0] };
}

/** A Knative Service stays Ready while the activator is down. */
function activatorProblem(knative: KubeObject[] = []): Problem | undefined {
  const activator = knative.find(({ metadata }) => metadata.name === 'activator');
  if (!activator || hasReadyPod(activator)) {
    return undefined;
  }
  const message = `Knative's activator in ${activator.metadata.namespace} has no ready pod`;
  return { cause: 'ActivatorDown', message };
}
