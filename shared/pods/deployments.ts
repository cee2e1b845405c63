import { annotationKeys, childNames, type Component, components, selectorLabels } from '../api/names.ts';
import type { Reader } from '../runtime/reader.ts';
import { type DeploymentFacts, deploymentFacts } from './facts.ts';

/** One of a Neutron's three Deployments. It is `stopped` if a repair has scaled it to zero. */
export type OwnDeployment = DeploymentFacts & { name: string; component: Component; stopped: boolean };

/** Reads them with one list. One that is not in it is asked for by name, since it may have lost its labels. */
export async function observeDeployments(neutron: string, reader: Reader): Promise<OwnDeployment[]> {
  await reader.list('Deployment', selectorLabels({ kind: 'Neutron', name: neutron }));
  const found = components.map(async (component) => {
    const object = await reader.child('Deployment', childNames.deployment(neutron, component));
    if (!object) return [];
    const { name, annotations = {} } = object.metadata;
    return [{ ...deploymentFacts(object), name, component, stopped: annotationKeys.stopped in annotations }];
  });
  return (await Promise.all(found)).flat();
}
