import type { V1NetworkPolicyPeer, V1NetworkPolicySpec } from '@kubernetes/client-node';
import { verdict } from '#shared/api/conditions.ts';
import { API_PORT, appLabels, selectorLabels } from '#shared/api/names.ts';
import type { Wire } from '#shared/kube/object.ts';
import type { Step } from '#shared/runtime/plan.ts';
import type { Observed } from './observe.ts';

/** Applies the NetworkPolicy, once `config` has said which ports this generation dials, or deletes it. */
export function policyStep({ neutron, operatorNamespace }: Observed): Step {
  const { name, namespace, spec, status, generation } = neutron;
  const child = { kind: 'NetworkPolicy', name } as const;
  const step = {
    name: 'NetworkPolicy',
    onError: verdict('NetworkPolicyReady', 'ApplyError', 'Cannot write the NetworkPolicy'),
  };
  if (!spec.networkPolicy) {
    const conditions = [verdict('NetworkPolicyReady', 'NetworkPolicyNotRequired', 'spec.networkPolicy is unset')];
    return { ...step, writes: [{ op: 'delete', ...child }], conditions };
  }
  if (status.config?.generation !== generation) return step;

  const app = { kind: 'Neutron', name } as const;
  const namespaces = [spec.gateway && (spec.gateway.parentRef.namespace ?? namespace), operatorNamespace];
  const from = [...spec.networkPolicy.ingress, ...namespaces.flatMap((each) => (each ? [peerIn(each)] : []))];
  const dns = { ports: ['UDP', 'TCP'].map((protocol) => ({ protocol, port: 53 })) };
  const services = status.config.egressPorts.map((ports) => ({
    ports: ports.map((port) => ({ protocol: 'TCP', port })),
  }));
  const policy: Wire<V1NetworkPolicySpec> = {
    podSelector: { matchLabels: selectorLabels(app) },
    policyTypes: ['Ingress', 'Egress'],
    ingress: [{ from, ports: [{ protocol: 'TCP', port: API_PORT }] }],
    egress: [dns, ...services, ...(spec.networkPolicy.additionalEgress ?? [])],
  };
  return {
    ...step,
    writes: [{ op: 'apply', ...child, body: { metadata: { labels: appLabels(app) }, spec: policy } }],
    conditions: [verdict('NetworkPolicyReady', 'NetworkPolicyReady', 'The NetworkPolicy is applied')],
  };
}

function peerIn(namespace: string): V1NetworkPolicyPeer {
  return { namespaceSelector: { matchLabels: { 'kubernetes.io/metadata.name': namespace } } };
}
