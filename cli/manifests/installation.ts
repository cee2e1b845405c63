import { bridgeWorkload } from './bridge.ts';
import { functionPolicy, functionWorkload } from './functions.ts';
import { type Component, defaultInstallation, type Installation, type Manifest } from './options.ts';
import { accountOf } from './roles.ts';
import { effectiveSettings } from './settings.ts';

/** A component's objects, by the file that holds them in knative/. Knative wants the account before the Service. */
export function filesOf(component: Component, installation: Installation): Record<string, Manifest[]> {
  const account = accountOf(component, installation);
  if (component === 'bridge') return { account, deployment: bridgeWorkload(installation) };
  return {
    account,
    'network-policy': [functionPolicy(component, installation)],
    service: functionWorkload(component, installation),
  };
}

/** A namespace. One that the user chose may hold other pods, such as the privileged agents, so it gets no labels. */
export function namespaceManifest(name: string): Manifest {
  const labels = { 'pod-security.kubernetes.io/enforce': 'restricted' };
  const metadata = { name, ...(name === defaultInstallation.namespace && { labels }) };
  return { apiVersion: 'v1', kind: 'Namespace', metadata };
}

/** The operator's namespace, and that of the registrations, which has to exist to hold roles. */
export function namespacesOf(installation: Installation): Manifest[] {
  const names = new Set([installation.namespace, effectiveSettings(installation).clustersNamespace]);
  return [...names].filter(Boolean).map(namespaceManifest);
}
