import { isKindName, type KindName } from '#shared/kube/kinds.ts';
import { subjectKinds } from '#shared/protocol/identity.ts';
import type { Permissions, Verbs } from '#shared/protocol/permissions.ts';
import { definitionOf } from '../../functions/index.ts';
import { bridgePermissions } from '../../triggers/permissions.ts';
import type { Component } from './installation.ts';

/** Where a permission is needed. */
export type Where =
  | keyof Permissions
  /** In the operator's own namespace. */
  | 'own';

/** One verb on one kind or subresource. */
export interface Permission {
  where: Where;
  kind: KindName;
  subresource?: string;
  verb: string;
  /** Only on the bridge's own Lease or checkpoint. */
  named?: boolean;
}

function expand(where: Where, row: Verbs = {}): Permission[] {
  return Object.entries(row).flatMap(([key, verbs]) => {
    const [kind = '', subresource] = key.split('/');
    return isKindName(kind)
      ? verbs.split(' ').map((verb) => ({ where, kind, subresource, verb }))
      : [];
  });
}

/**
 * The bridge's follow from its routes. It watches the same kinds on every cluster, our own aside.
 */
function ofBridge(): Permission[] {
  const {
    served,
    cluster,
    registrations: registered,
    lease,
    functions,
    notices,
  } = bridgePermissions;
  const ours = new Set<string>(subjectKinds);
  const placed = (where: Where, rows: typeof served): Permission[] =>
    rows.flatMap(({ kind, verbs, named }) =>
      verbs.map((verb) => ({ where: ours.has(kind) ? 'resources' : where, kind, verb, named })),
    );
  return [
    ...placed('children', [...served, ...cluster]),
    ...placed('registrations', registered),
    ...placed('resources', notices),
    ...placed('own', [...lease, ...functions]),
  ];
}

/**
 * What a component may do. With `HEALTH_PROBE=proxy`, it treats a local API as it does a remote
 * one.
 */
export function permissionsOf(
  component: Component,
  settings: Record<string, string>,
): Permission[] {
  if (component === 'bridge') {
    return ofBridge();
  }
  const wheres: (keyof Permissions)[] = ['resources', 'children', 'target', 'registrations'];
  const all = wheres.flatMap((where) => expand(where, definitionOf(component).permissions[where]));
  if (settings.HEALTH_PROBE !== 'proxy') {
    return all;
  }
  return all.map((each) => (each.subresource === 'proxy' ? { ...each, where: 'children' } : each));
}
