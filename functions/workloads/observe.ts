import type { Component } from '#shared/api/names.ts';
import { observeDeployments } from '#shared/pods/deployments.ts';
import type { DeploymentFacts } from '#shared/pods/facts.ts';
import { priorityClassProblem } from '#shared/pods/priority.ts';
import { observeVpas, type VpaFacts } from '#shared/pods/vpa.ts';
import type { Reader } from '#shared/runtime/reader.ts';
import type { Neutron } from '#shared/runtime/shapes.ts';
import { scalables } from './scaling.ts';

export interface Observed {
  neutron: Neutron;
  deployments: Partial<Record<Component, DeploymentFacts>>;
  priorityClassProblems: { api?: string; workers?: string };
  vpas: VpaFacts;
}

/** Reads the Deployments once there is something to serve. No decision hangs on the other children. */
export async function observe(neutron: Neutron, reader: Reader): Promise<Observed> {
  const { name, spec, status } = neutron;
  const [found, api, workers, vpas] = await Promise.all([
    status.serving ? observeDeployments(name, reader) : [],
    priorityClassProblem(reader, spec.deployment.priorityClassName),
    priorityClassProblem(reader, spec.workers.deployment.priorityClassName),
    observeVpas(reader, { kind: 'Neutron', name }, scalables(neutron)),
    status.serving && reader.readAhead('Service', name),
    status.serving && reader.readAhead('PodDisruptionBudget', name),
    reader.readAhead('HorizontalPodAutoscaler', name, !spec.autoscaling),
  ]);
  const deployments = Object.fromEntries(found.map((each) => [each.component, each]));
  return { neutron, deployments, priorityClassProblems: { api, workers }, vpas };
}
