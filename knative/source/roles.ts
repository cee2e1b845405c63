import { kinds } from '#shared/kube/kinds.ts';
import { ownName } from '../../triggers/permissions.ts';
import {
  components,
  type Component,
  type Installation,
  labelsOf,
  type Manifest,
  metadataOf,
  nameOf,
} from './installation.ts';
import { type Permission, permissionsOf } from './permissions.ts';
import { effectiveSettings } from './settings.ts';

const RBAC = 'rbac.authorization.k8s.io';
const VERB_ORDER = ['get', 'list', 'watch', 'create', 'update', 'patch', 'delete'];
/** Stands for every namespace. */
export const ALL = '';

/** Why an account has a role in a namespace. One namespace may serve several of these. */
export const purposes = ['served', 'registrations', 'own'] as const;
export type Purpose = (typeof purposes)[number];

/** A permission as RBAC spells it, in one namespace or in all. */
export interface Grant {
  purpose: Purpose;
  namespace: string;
  group: string;
  resource: string;
  verb: string;
  name?: string;
}

function grantsIn(namespaces: string[], permission: Permission, name?: string): Grant[] {
  const { apiVersion, plural } = kinds[permission.kind];
  // The core group has no name: its apiVersion is only `v1`.
  const group = apiVersion.split('/').at(-2) ?? '';
  const resource = permission.subresource ? `${plural}/${permission.subresource}` : plural;
  const { where } = permission;
  return namespaces.map((namespace) => ({
    purpose: where === 'registrations' || where === 'own' ? where : 'served',
    namespace,
    group,
    resource,
    verb: permission.verb,
    name,
  }));
}

/** An installation that is limited to namespaces does without the cluster-scoped kinds. */
function served({ watched }: Installation, { kind }: Permission): string[] {
  if (watched.length === 0) {
    return [ALL];
  }
  return kinds[kind].clusterScoped ? [] : watched;
}

/** Drops a grant that is given twice, or that holds in every namespace anyway. */
function withoutRepeats(grants: Grant[]): Grant[] {
  const keyOf = (grant: Grant): string => JSON.stringify(grant);
  const unique = new Map(grants.map((grant) => [keyOf(grant), grant]));
  const holdsEverywhere = (grant: Grant): boolean =>
    unique.has(keyOf({ ...grant, purpose: 'served', namespace: ALL }));
  return [...unique.values()].filter((grant) => grant.namespace === ALL || !holdsEverywhere(grant));
}

/** What a component's account is granted on the management cluster. */
export function grantsOf(component: Component, installation: Installation): Grant[] {
  return grantsFor(permissionsOf(component, installation.settings), installation);
}

/** The grants that give these permissions on the management cluster. */
export function grantsFor(permissions: Permission[], installation: Installation): Grant[] {
  const { clustersNamespace, leaseName } = effectiveSettings(installation);
  const grants = permissions.flatMap((permission) => {
    const everywhere = served(installation, permission);
    const namespaces = {
      resources: everywhere,
      children: everywhere,
      target: [],
      registrations: clustersNamespace ? [clustersNamespace] : [],
      own: [installation.namespace],
    }[permission.where];
    const name = permission.named ? ownName(permission.kind, leaseName) : undefined;
    return grantsIn(namespaces, permission, name);
  });
  return withoutRepeats(grants);
}

/** A rule of a Role or a ClusterRole. */
interface Rule {
  apiGroups: string[];
  resources: string[];
  resourceNames?: string[];
  verbs: string[];
}

/** One rule for all resources of a group that have the same verbs. */
export function rulesOf(grants: Grant[]): Rule[] {
  const alike = new Map<string, Rule>();
  for (const rule of rulePerResource(grants)) {
    const shape = JSON.stringify([rule.apiGroups, rule.resourceNames, rule.verbs]);
    const earlier = alike.get(shape);
    if (earlier) {
      earlier.resources.push(...rule.resources);
    } else {
      alike.set(shape, rule);
    }
  }
  return [...alike.values()];
}

/** Sorted by group and resource. */
function rulePerResource(grants: Grant[]): Rule[] {
  const byResource = Map.groupBy(grants, ({ group, resource, name }) =>
    [group, resource, name].join(' '),
  );
  return [...byResource.keys()].toSorted().map((key) => {
    const [group = '', resource = '', name] = key.split(' ');
    const granted = new Set(byResource.get(key)?.map(({ verb }) => verb));
    return {
      apiGroups: [group],
      resources: [resource],
      resourceNames: name ? [name] : undefined,
      verbs: VERB_ORDER.filter((verb) => granted.has(verb)),
    };
  });
}

/** An account, with a role and a binding for each namespace of its grants. */
export function account(owner: string, grants: Grant[], installation: Installation): Manifest[] {
  const serviceAccount: Manifest = {
    apiVersion: 'v1',
    kind: 'ServiceAccount',
    metadata: metadataOf(owner, installation),
  };
  if (installation.pullSecrets.length > 0) {
    serviceAccount.imagePullSecrets = installation.pullSecrets.map((name) => ({ name }));
  }
  const byNamespace = Map.groupBy(grants, ({ namespace }) => namespace);
  const roles = [...byNamespace].flatMap(([namespace, granted]) =>
    boundRole(owner, namespace, granted, installation),
  );
  return [serviceAccount, ...roles];
}

/** A role in one namespace or in all, and its binding to the owner's account. */
export function boundRole(
  owner: string,
  namespace: string,
  grants: Grant[],
  installation: Installation,
): Manifest[] {
  const apiVersion = `${RBAC}/v1`;
  const kind = namespace === ALL ? 'ClusterRole' : 'Role';
  // Several installations may have roles in one namespace, that of the registrations.
  const name = `${installation.namespace}:${nameOf(owner)}`;
  const labels = labelsOf(owner);
  const metadata = namespace === ALL ? { name, labels } : { name, namespace, labels };
  const roleRef = { apiGroup: RBAC, kind, name };
  const subjects = [
    { kind: 'ServiceAccount', name: nameOf(owner), namespace: installation.namespace },
  ];
  // Each purpose keeps its own rules, so that the chart can put the same ones together.
  const rules = purposes.flatMap((each) =>
    rulesOf(grants.filter(({ purpose }) => purpose === each)),
  );
  return [
    { apiVersion, kind, metadata, rules },
    { apiVersion, kind: `${kind}Binding`, metadata, roleRef, subjects },
  ];
}

/** A component's ServiceAccount and roles. */
export function accountOf(component: Component, installation: Installation): Manifest[] {
  return account(component, grantsOf(component, installation), installation);
}

/**
 * The account for a target cluster. All components share its credentials, so it gets what any of
 * them needs there.
 */
export function targetAccount(installation: Installation): Manifest[] {
  return account('target', targetGrants(installation), { ...installation, pullSecrets: [] });
}

/** What that account is granted. */
export function targetGrants(installation: Installation): Grant[] {
  const grants = components
    .flatMap((component) => permissionsOf(component, {}))
    .filter(({ where }) => where === 'children' || where === 'target')
    .flatMap((permission) => grantsIn(served(installation, permission), permission));
  return withoutRepeats(grants);
}
