import { type Component, labelKeys, selectorLabels } from '#shared/api/names.ts';
import { type KubeObject, selectorOf, valueAt } from '#shared/kube/object.ts';
import type { OwnDeployment } from '#shared/pods/deployments.ts';
import type { Trouble } from '#shared/pods/grace.ts';
import { type PodTrouble, podTrouble } from '#shared/pods/trouble.ts';
import { refusedPod } from '#shared/pods/uncreated.ts';
import type { Reader } from '#shared/runtime/read/reader.ts';

/** What keeps each Deployment from rolling out. */
export type Troubles = Partial<Record<Component, Trouble[]>>;

/** A Deployment's controller counts it up on the ReplicaSet of the current template. */
const REVISION = 'deployment.kubernetes.io/revision';

/** Reads the pods of the Deployments that have not rolled out. Otherwise no pod is of interest. */
export async function observeTroubles(
  neutron: string,
  deployments: OwnDeployment[],
  reader: Reader,
): Promise<Troubles | undefined> {
  const unsettled = deployments.filter(({ rolledOut, behind }) => !rolledOut && !behind);
  if (unsettled.length === 0) {
    return undefined;
  }
  const labels = selectorLabels({ kind: 'Neutron', name: neutron });
  const pods = await reader.list('Pod', labels);
  const all = pods.flatMap((pod) => podTrouble(pod) ?? []);
  const selection = {
    kind: 'ReplicaSet',
    labelSelector: selectorOf(labels),
    metadataOnly: true,
  } as const;
  const troubled = unsettled.filter((each) => all.some((pod) => pod.component === each.component));
  const mixed = await Promise.all(troubled.map(({ name }) => hasEarlierPods(name, reader)));
  const replicaSets = mixed.includes(true) ? await reader.glance(selection) : undefined;
  const entries = unsettled.map(({ component, refusal }): [Component, Trouble[]] => {
    const refused = refusal ? [refusedPod(refusal.message, refusal.since)] : [];
    return [component, [...ofCurrentTemplate(all, component, replicaSets), ...refused]];
  });
  return Object.fromEntries(entries);
}

/** From the Deployment that has been read already. A first rollout and a scale-up have none. */
async function hasEarlierPods(name: string, reader: Reader): Promise<boolean> {
  const status = (await reader.child('Deployment', name))?.status;
  const updated = valueAt(status, 'updatedReplicas');
  return updated === undefined || updated !== valueAt(status, 'replicas');
}

/** A failing pod of an earlier template is being replaced, perhaps by the edit that mends it. */
function ofCurrentTemplate(
  troubles: PodTrouble[],
  component: Component,
  replicaSets: KubeObject[] = [],
): PodTrouble[] {
  const newest = replicaSets
    .filter(({ metadata }) => metadata.labels?.[labelKeys.component] === component)
    .toSorted((a, b) => revisionOf(a) - revisionOf(b))
    .at(-1);
  return troubles
    .filter((trouble) => trouble.component === component)
    .filter(({ controller }) => !newest || controller === newest.metadata.uid);
}

function revisionOf({ metadata }: KubeObject): number {
  return Number(metadata.annotations?.[REVISION] ?? 0);
}
