import type { KeptStatus } from '#shared/api/restore-record.ts';
import { namedCentral } from '#shared/config/ovn-central.ts';
import type { Neutron } from '#shared/runtime/shapes.ts';
import { isSettled } from './policy/tasks.ts';

/**
 * A restore record without what would start a Job in a namespace that admission has not checked.
 * Whoever creates a Neutron can write its record by hand, and admission sees only the spec.
 */
export function withinReach({ spec, namespace }: Neutron, kept: KeptStatus): KeptStatus {
  const admitted = new Set([namespace, namedCentral(spec, namespace).namespace]);
  const { serving, upgrade } = kept;
  const central = serving?.central;
  const tasks = upgrade?.tasks?.filter((task) => isSettled(task) || admitted.has(task.namespace));
  return {
    ...kept,
    serving:
      central && !admitted.has(central.namespace) ? { ...serving, central: undefined } : serving,
    upgrade: upgrade && { ...upgrade, tasks },
  };
}
