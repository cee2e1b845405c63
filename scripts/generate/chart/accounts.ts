import type { Installation } from '../../../knative/source/installation.ts';
import {
  account,
  ALL,
  boundRole,
  type Grant,
  type Purpose,
  purposes,
  rulesOf,
} from '../../../knative/source/roles.ts';
import { textHole } from './holes.ts';
import { block, documents, sequence, type Template } from './template.ts';
import { across, withHoles } from './variants.ts';

/** When the namespace `$namespace` serves each purpose. */
const conditions: Record<Purpose, string> = {
  served: 'has $namespace $all.watch',
  registrations: 'eq $namespace $all.clustersNamespace',
  own: 'eq $namespace $.Release.Namespace',
};

const roleSettings = {
  CLUSTERS_NAMESPACE: textHole('$all.clustersNamespace'),
  LEASE_NAME: textHole('$all.leaseName'),
};

/** An account with its roles. Only one that runs pods has the pull Secrets. */
export function accountTemplate(
  owner: string,
  grantsOf: (installation: Installation) => Grant[],
  { runsPods }: { runsPods: boolean },
): Template {
  const pullSecrets = runsPods ? withHoles.pullSecrets : [];
  const roles = (installation: Installation): Template => {
    const grants = grantsOf(installation);
    const everywhere = grants.filter(({ namespace }) => namespace === ALL);
    const local = grants.filter(({ namespace }) => namespace !== ALL);
    return [
      ...(everywhere.length > 0 ? documents(boundRole(owner, ALL, everywhere, installation)) : []),
      ...(local.length > 0 ? [localRoles(owner, local)] : []),
    ];
  };
  return [
    ...documents(account(owner, [], { ...withHoles, pullSecrets })),
    ...across(['watch', 'probeByProxy'], roles, { ...withHoles, settings: roleSettings }),
  ];
}

/** A Role for each namespace, with the rules of each purpose that the namespace serves. */
function localRoles(owner: string, grants: Grant[]): string {
  const needed = purposes.filter((each) => grants.some(({ purpose }) => purpose === each));
  const rules = needed.map((each) => {
    const granted = grants.filter(({ purpose }) => purpose === each);
    return block(`if ${conditions[each]}`, sequence(rulesOf(granted), '  '));
  });
  const objects = boundRole(owner, textHole('$namespace'), [], withHoles).flatMap((object) =>
    object.kind === 'Role'
      ? [...documents([{ ...object, rules: undefined }]), 'rules:', ...rules]
      : documents([object]),
  );
  const isNeeded = `or ${needed.map((each) => `(${conditions[each]})`).join(' ')}`;
  return block('range $namespace := $all.roleNamespaces', [block(`if ${isNeeded}`, objects)]);
}
