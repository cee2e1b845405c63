// The NetworkPolicies of the operator's own pods. Each function always has one that limits who
// reaches it. The others are an option, because only the user knows the API server's addresses.
import { API_PORT, labelKeys } from '#shared/api/names.ts';
import {
  type Component,
  type Installation,
  type Isolation,
  type Manifest,
  metadataOf,
  PRODUCT,
  selectorOf,
} from './installation.ts';
import { permissionsOf } from './permissions.ts';
import { PORT } from './settings.ts';

const DNS_PORTS = [
  { protocol: 'UDP', port: 53 },
  { protocol: 'TCP', port: 53 },
];

const tcp = (port: number): object => ({ protocol: 'TCP', port });
const block = (cidr: string): object => ({ ipBlock: { cidr } });
const inNamespace = (namespace: string): object => ({
  namespaceSelector: { matchLabels: { 'kubernetes.io/metadata.name': namespace } },
});

/** A component's NetworkPolicies. */
export function networkPolicies(component: Component, installation: Installation): Manifest[] {
  const { isolation } = installation;
  const policy = (name: string, rules: object): Manifest => ({
    apiVersion: 'networking.k8s.io/v1',
    kind: 'NetworkPolicy',
    metadata: { ...metadataOf(component, installation), name },
    spec: { podSelector: { matchLabels: selectorOf(component) }, ...rules },
  });
  const { name } = metadataOf(component, installation);
  const ingress = component === 'bridge' ? isolation && scrapes(isolation) : calls(installation);
  const policies: Manifest[] = [];
  if (ingress) {
    policies.push(policy(name, { policyTypes: ['Ingress'], ingress: [ingress] }));
  }
  if (isolation) {
    const egress = egressOf(component, installation, isolation);
    policies.push(policy(`${name}-egress`, { policyTypes: ['Egress'], egress }));
  }
  return policies;
}

/** A function is called by Knative's activator and autoscaler or, without Knative, the bridge. */
function calls({ knative, knativeNamespaces }: Installation): object {
  const bridge = { podSelector: { matchLabels: selectorOf('bridge') } };
  return { from: knative ? knativeNamespaces.map(inNamespace) : [bridge] };
}

/** The API server is let in for the sake of its proxy, through which a person reads the metrics. */
function scrapes({ apiServerCidrs, metricsFrom }: Isolation): object {
  return { from: [...apiServerCidrs.map(block), ...metricsFrom], ports: [tcp(PORT)] };
}

function egressOf(
  component: Component,
  installation: Installation,
  isolation: Isolation,
): object[] {
  const { apiServerCidrs, apiServerPorts, dns } = isolation;
  const rules: object[] = [{ to: apiServerCidrs.map(block), ports: apiServerPorts.map(tcp) }];
  if (dns) {
    const namespaceSelector = { matchLabels: dns.namespaceLabels };
    const podSelector = { matchLabels: dns.podLabels };
    rules.push({ to: [{ namespaceSelector, podSelector }], ports: DNS_PORTS });
  }
  if (component === 'bridge') {
    rules.push(toFunctions(installation, isolation));
  }
  if (probesNeutron(component)) {
    const podSelector = { matchLabels: { [labelKeys.name]: 'neutron' } };
    rules.push({ to: [{ namespaceSelector: {}, podSelector }], ports: [tcp(API_PORT)] });
  }
  return [...rules, ...isolation.extraEgress];
}

/** Under Knative, a call goes to the ingress first. */
function toFunctions({ knative }: Installation, { ingressNamespaces }: Isolation): object {
  if (knative) {
    return { to: ingressNamespaces.map(inNamespace) };
  }
  const podSelector = { matchLabels: { 'app.kubernetes.io/part-of': PRODUCT } };
  return { to: [{ podSelector }], ports: [tcp(PORT)] };
}

/** Whoever reaches a remote Neutron through the service proxy reaches a local one directly. */
function probesNeutron(component: Component): boolean {
  return permissionsOf(component, {}).some(({ subresource }) => subresource === 'proxy');
}
