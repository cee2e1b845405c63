import * as z from 'zod';
import type { NetworkPolicySpec } from '#shared/api/spec/access.ts';
import { egressRule } from '#shared/api/spec/kubernetes.ts';
import { valueAt } from '#shared/kube/object.ts';
import type { Reader } from '#shared/runtime/read/reader.ts';
import type { Neutron } from '#shared/runtime/shapes.ts';

export interface Observed {
  neutron: Neutron;
  /**
   * What the NetworkPolicy lets out now, while the pods are held on an older config than the
   * newest.
   */
  formerPorts?: number[];
  /** Where the health probe comes from, if it comes from a pod. */
  operatorNamespace?: string;
}

/** Reads the NetworkPolicy, and the ports that it has to keep open. */
export async function observePolicy(neutron: Neutron, reader: Reader): Promise<Observed> {
  const unwanted = !neutron.spec.networkPolicy;
  await reader.readAhead('NetworkPolicy', neutron.name);
  const formerPorts = unwanted ? undefined : await observeFormerPorts(neutron, reader);
  return { neutron, formerPorts, operatorNamespace: reader.settings.operatorNamespace };
}

/**
 * A refusal or a failed migration can keep pods on their config for days, and they still dial its
 * ports.
 */
async function observeFormerPorts(
  { name, status }: Neutron,
  reader: Reader,
): Promise<number[] | undefined> {
  const servesNewestConfig = status.serving?.configMap === status.config?.configMap;
  if (servesNewestConfig) {
    return undefined;
  }
  // A refusal is left for the write to meet, which reports it.
  const { value: policy } = await reader.unlessRefused(reader.child('NetworkPolicy', name));
  const egress = z.array(egressRule).safeParse(valueAt(policy, 'spec', 'egress'));
  return openPorts(egress.data);
}

/** The TCP ports that these egress rules open to every destination. */
export function openPorts(rules: NetworkPolicySpec['additionalEgress'] = []): number[] {
  const toAnywhere = rules.filter((rule) => !rule.to?.length);
  const ports = toAnywhere
    .flatMap((rule) => rule.ports ?? [])
    .filter(({ protocol = 'TCP' }) => protocol === 'TCP')
    .map(({ port }) => port)
    .filter((port) => typeof port === 'number');
  return [...new Set(ports)];
}
