import type { Reader } from '#shared/runtime/read/reader.ts';
import type { Neutron } from '#shared/runtime/shapes.ts';

export interface Observed {
  neutron: Neutron;
}

/** The spec alone decides. */
export async function observeHpa(neutron: Neutron, reader: Reader): Promise<Observed> {
  await reader.readAhead('HorizontalPodAutoscaler', neutron.name);
  return { neutron };
}
