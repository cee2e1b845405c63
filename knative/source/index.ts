// The installation: every Kubernetes object that runs the operator. `kubectl neutron manifests`
// prints these objects for the user's flags, and `make generate` writes them with the defaults into
// the folders beside this one, and as templates into the chart.
//
//   installation.ts   what may differ between installations, and the names that follow from it
//   values.ts         the chart's values, with pod-values.ts and setting-values.ts
//   from-values.ts    makes an installation of those values
//   settings.ts       which environment variables each component gets
//   bridge.ts         the bridge's Deployment; functions.ts has each function's Service
//   pods.ts           the pod that both of them run; pod-options.ts has what users add to it
//   network.ts        the NetworkPolicies of those pods
//   permissions.ts    what each component may do; roles.ts spells that as accounts and RBAC rules
//   plan-role.ts      the account for previews, which may write only as a dry run
//   fixed.ts          the CRDs, admission policies and monitoring, which stored.ts reads from YAML
import { bridgeWorkload } from './bridge.ts';
import { apiObjects, monitoringObjects } from './fixed.ts';
import { functionWorkload } from './functions.ts';
import {
  type Component,
  defaultInstallation,
  type Installation,
  type Manifest,
} from './installation.ts';
import { networkPolicies } from './network.ts';
import { planObjects } from './plan-role.ts';
import { accountOf, targetAccount } from './roles.ts';
import { effectiveSettings } from './settings.ts';

/** Which parts of an installation are wanted. */
export interface Parts {
  namespaces: boolean;
  /** The CRDs and their admission policies. */
  crds: boolean;
  components: Component[];
  monitoring: boolean;
  /** The account for previews, beside the others. */
  planRole?: boolean;
}

/** The objects of the management cluster, in an order in which they can be applied. */
export function installationObjects(installation: Installation, parts: Parts): Manifest[] {
  const objects: Manifest[] = [];
  if (parts.namespaces) {
    objects.push(...namespacesOf(installation));
  }
  if (parts.crds) {
    objects.push(...apiObjects());
  }
  for (const component of parts.components) {
    objects.push(...Object.values(filesOf(component, installation)).flat());
  }
  if (parts.monitoring) {
    objects.push(...monitoringObjects(installation));
  }
  if (parts.planRole) {
    objects.push(...planObjects(installation));
  }
  return objects;
}

/** The objects of a target cluster: the account whose credentials the operator uses there. */
export function targetObjects(
  installation: Installation,
  parts: Pick<Parts, 'namespaces'>,
): Manifest[] {
  const account = targetAccount(installation);
  return parts.namespaces ? [ownNamespace(installation), ...account] : account;
}

/**
 * A component's objects, by the file that holds them in knative/. The account comes first, because
 * Knative wants it before the Service.
 */
export function filesOf(
  component: Component,
  installation: Installation,
): Record<string, Manifest[]> {
  const account = accountOf(component, installation);
  const policies = networkPolicies(component, installation);
  if (component === 'bridge') {
    return { account, deployment: [...policies, ...bridgeWorkload(installation)] };
  }
  return {
    account,
    'network-policy': policies,
    service: functionWorkload(component, installation),
  };
}

/** The operator's namespace, and that of the registrations, which has to exist to hold roles. */
export function namespacesOf(installation: Installation): Manifest[] {
  const { clustersNamespace } = effectiveSettings(installation);
  const isAnother = clustersNamespace !== '' && clustersNamespace !== installation.namespace;
  const own = ownNamespace(installation);
  return isAnother ? [own, registrationsNamespace(clustersNamespace)] : [own];
}

function ownNamespace({ namespace: name }: Installation): Manifest {
  const metadata: Manifest['metadata'] = { name };
  // A namespace that the user chose may hold other pods, such as the privileged agents.
  if (name === defaultInstallation.namespace) {
    metadata.labels = { 'pod-security.kubernetes.io/enforce': 'restricted' };
  }
  return { apiVersion: 'v1', kind: 'Namespace', metadata };
}

/** It holds the users' registrations, so Flux and Argo CD must leave it when the operator goes. */
export function registrationsNamespace(name: string): Manifest {
  const annotations = {
    'kustomize.toolkit.fluxcd.io/prune': 'disabled',
    'argocd.argoproj.io/sync-options': 'Prune=false,Delete=false',
  };
  return { apiVersion: 'v1', kind: 'Namespace', metadata: { name, annotations } };
}
