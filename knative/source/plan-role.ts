// The account for `kubectl neutron plan`. A preview reads what the functions read, and tries their
// server-side applies as dry runs. RBAC cannot tell a dry run from a write, so a policy does.
import { GROUP, type KindName } from '#shared/kube/kinds.ts';
import { definitionOf, type FunctionName, functionNames } from '../../functions/index.ts';
import { type Installation, labelsOf, type Manifest, nameOf } from './installation.ts';
import { type Permission, permissionsOf } from './permissions.ts';
import { account, type Grant, grantsFor } from './roles.ts';

const OWNER = 'plan';
const READS = ['get', 'list'];
const APPLY = ['create', 'patch'];

/** What a preview does besides running the functions. */
const ofTheCommand: Permission[] = [
  // It tries the objects of the file.
  ...onEach(['Neutron', 'PriorityClass'], ['get', ...APPLY]),
  // It takes the settings from the Deployment of `gate`.
  { where: 'own', kind: 'Deployment', verb: 'list' },
];

function onEach(kinds: KindName[], verbs: string[]): Permission[] {
  return kinds.flatMap((kind) => verbs.map((verb) => ({ where: 'resources', kind, verb })));
}

function isPreviewed(name: FunctionName): boolean {
  const { handlers } = definitionOf(name);
  return handlers.some(({ kind, leftOutOfPreviews }) => kind === 'Neutron' && !leftOutOfPreviews);
}

/** A function's reads, and its applies. All its other writes stay in the preview's memory. */
function previewedPart(name: FunctionName): Permission[] {
  const all = permissionsOf(name, {}).filter(({ subresource }) => subresource === undefined);
  const may = (kind: KindName, verb: string): boolean =>
    all.some((each) => each.kind === kind && each.verb === verb);
  // A Job is created and then patched, but never applied.
  const isApplied = (kind: KindName): boolean =>
    kind !== 'Job' && APPLY.every((verb) => may(kind, verb));
  return all.filter(
    ({ kind, verb }) => READS.includes(verb) || (APPLY.includes(verb) && isApplied(kind)),
  );
}

/** The account and its roles. The policy comes first, so that no role is ever bound without it. */
export function planObjects(installation: Installation): Manifest[] {
  return [
    ...dryRunPolicy(installation),
    ...account(OWNER, planGrants(installation), { ...installation, pullSecrets: [] }),
  ];
}

/** What the account is granted. */
export function planGrants(installation: Installation): Grant[] {
  const ofFunctions = functionNames.filter(isPreviewed).flatMap(previewedPart);
  return grantsFor([...ofFunctions, ...ofTheCommand], installation);
}

/** Refuses each write that the account is granted, unless it is a dry run. */
export function dryRunPolicy(installation: Installation): Manifest[] {
  const { namespace } = installation;
  const writes = planGrants(installation).filter(({ verb }) => !READS.includes(verb));
  const apiVersion = 'admissionregistration.k8s.io/v1';
  const metadata = { name: `${OWNER}.${namespace}.${GROUP}`, labels: labelsOf(OWNER) };
  const user = `system:serviceaccount:${namespace}:${nameOf(OWNER)}`;
  const resourceRules = [...Map.groupBy(writes, ({ group }) => group)].map(([group, granted]) => ({
    apiGroups: [group],
    apiVersions: ['*'],
    operations: ['CREATE', 'UPDATE'],
    resources: [...new Set(granted.map(({ resource }) => resource))].toSorted(),
  }));
  const spec = {
    failurePolicy: 'Fail',
    matchConstraints: { resourceRules },
    matchConditions: [{ name: 'is-plan', expression: `request.userInfo.username == '${user}'` }],
    validations: [
      {
        expression: 'has(request.dryRun) && request.dryRun',
        reason: 'Forbidden',
        message: 'this account is for previews, and may write only as a dry run',
      },
    ],
  };
  const binding = { policyName: metadata.name, validationActions: ['Deny'] };
  return [
    { apiVersion, kind: 'ValidatingAdmissionPolicy', metadata, spec },
    { apiVersion, kind: 'ValidatingAdmissionPolicyBinding', metadata, spec: binding },
  ];
}
