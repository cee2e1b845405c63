import { isReady, type KubeObject } from '#shared/kube/object.ts';
import { deploymentFacts, jobFacts } from '#shared/pods/facts.ts';
import { isPatched } from '#shared/runtime/fields.ts';
import type { Overlay, Slot } from './overlay.ts';

const holds = (type: string): { conditions: object[] } => ({ conditions: [{ type, status: 'True' }] });

/** Lets the rest of the cluster do its part, and succeed. Tells whether anything was left to do. */
export function assumeSuccess(overlay: Overlay): boolean {
  let moved = false;
  for (const slot of overlay.slots.values()) {
    const next = slot.current && outcome(slot, slot.current);
    if (next === slot.current) continue;
    overlay.set(slot, next);
    moved = true;
  }
  return moved;
}

/** What an object comes to; the same one if it is there already. */
function outcome({ kind }: Slot, object: KubeObject): KubeObject | undefined {
  // Functions only ever wait for pods to end. Whether new ones are ready, they learn from the Deployment.
  if (kind === 'Pod') return undefined;
  if (object.metadata.deletionTimestamp && (kind === 'Job' || kind === 'Deployment')) return undefined;
  const status = statusAfter(kind, object);
  return status ? { ...object, status } : object;
}

function statusAfter(kind: string, object: KubeObject): object | undefined {
  switch (kind) {
    case 'Job': {
      const { suspended, end } = jobFacts(object);
      return suspended || end ? undefined : holds('Complete');
    }
    case 'Deployment': {
      const { available, rolledOut, replicas } = deploymentFacts(object);
      const counts = { replicas, updatedReplicas: replicas, readyReplicas: replicas };
      const observedGeneration = object.metadata.generation;
      return available && rolledOut ? undefined : { ...holds('Available'), ...counts, observedGeneration };
    }
    case 'Database':
    case 'User':
    case 'Grant':
      return isReady(object) ? undefined : holds('Ready');
    case 'HTTPRoute': {
      const accepted = { parents: [holds('Accepted')] };
      return isPatched(object.status, accepted) ? undefined : accepted;
    }
    default:
      return undefined;
  }
}
