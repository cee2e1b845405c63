// Compares the cluster's CRDs and admission policies with those that this plugin would install.
import { sameValue } from '#shared/api/digest.ts';
import type { Kube } from '#shared/kube/client.ts';
import { hasCode } from '#shared/kube/errors.ts';
import { GROUP, type Kind, kinds } from '#shared/kube/kinds.ts';
import { isRecord, type KubeObject, valueAt } from '#shared/kube/object.ts';
import { VERSION } from '#shared/version.ts';
import { apiObjects } from '../../knative/source/fixed.ts';
import type { Manifest } from '../../knative/source/installation.ts';
import { failed, type Finding, forbidden, passed, type Section, warning } from './finding.ts';
import { isServed } from './platform.ts';

const APPLY = `Apply the CRDs and admission policies of ${VERSION}, or check with the plugin of the installed version.`;

const POLICY: Kind = {
  apiVersion: 'admissionregistration.k8s.io/v1',
  kind: 'ValidatingAdmissionPolicy',
  plural: 'validatingadmissionpolicies',
  clusterScoped: true,
};
const BINDING: Kind = {
  ...POLICY,
  kind: `${POLICY.kind}Binding`,
  plural: 'validatingadmissionpolicybindings',
};

const itemsOf = (value: unknown): unknown[] => (Array.isArray(value) ? value : []);

/** The sections on CRDs and on admission policies. */
export async function checkApi(kube: Kube): Promise<Section[]> {
  const objects = apiObjects();
  const checkEach = (kind: string, check: typeof checkPolicy): Promise<Finding[]> =>
    Promise.all(
      objects
        .filter((wanted) => wanted.kind === kind)
        .map((wanted) => check(kube, wanted, objects).catch(asFinding(wanted))),
    );
  const [crds, policies] = await Promise.all([
    checkEach('CustomResourceDefinition', checkCrd),
    checkEach(POLICY.kind, checkPolicy),
  ]);
  return [
    { name: 'CRDs', findings: crds },
    { name: 'Admission policies', findings: policies },
  ];
}

function asFinding({ metadata: { name } }: Manifest): (error: unknown) => Finding {
  return (error) => {
    if (hasCode(error, 403)) {
      return forbidden(name, 'it');
    }
    if (hasCode(error, 404)) {
      return failed(name, 'is missing, since this cluster does not serve its kind');
    }
    throw error;
  };
}

/** Before an install: an existing CRD means another operator, or an earlier install of this one. */
export async function checkUnused(kube: Kube): Promise<Finding> {
  if (!(await isServed(kube, kinds.Neutron))) {
    return passed('Earlier operator', `the cluster has no CRD of ${GROUP}`);
  }
  const advice =
    "If CobaltCore's operator for Neutron runs here, stop it first. Two operators would undo each other's work.";
  return warning('Earlier operator', `the cluster already has the CRD neutrons.${GROUP}`, advice);
}

/** The dotted path of each field of a schema. */
function fieldsOf(schema: unknown, parent = ''): string[] {
  if (!isRecord(schema)) {
    return [];
  }
  const properties = isRecord(schema.properties) ? Object.entries(schema.properties) : [];
  return [
    ...properties.flatMap(([key, child]) => [parent + key, ...fieldsOf(child, `${parent}${key}.`)]),
    ...fieldsOf(schema.items ?? schema.additionalProperties, parent),
  ];
}

function fieldsOfCrd(spec: unknown): Set<string> {
  const versions = itemsOf(valueAt(spec, 'versions'));
  return new Set(versions.flatMap((each) => fieldsOf(valueAt(each, 'schema', 'openAPIV3Schema'))));
}

function some(fields: Set<string>): string {
  const [first] = fields;
  return fields.size > 1 ? `${first} and ${fields.size - 1} more` : `${first}`;
}

async function checkCrd(kube: Kube, wanted: Manifest): Promise<Finding> {
  const { name } = wanted.metadata;
  const live = await kube.get({ kind: 'CustomResourceDefinition', name });
  if (!live) {
    return failed(name, 'is missing', APPLY);
  }
  if (live.metadata.deletionTimestamp) {
    return failed(name, 'is being deleted, and so is every resource of its kind');
  }
  const [ours, theirs] = [fieldsOfCrd(wanted.spec), fieldsOfCrd(live.spec)];
  if (!ours.isSubsetOf(theirs)) {
    return failed(
      name,
      `is older than ${VERSION}: it lacks ${some(ours.difference(theirs))}`,
      APPLY,
    );
  }
  if (!isEstablished(live)) {
    return failed(name, 'is not served yet');
  }
  return theirs.isSubsetOf(ours)
    ? passed(name, `has every field of ${VERSION}`)
    : warning(name, `is newer than this plugin: it also has ${some(theirs.difference(ours))}`);
}

function isEstablished({ status }: KubeObject): boolean {
  return itemsOf(valueAt(status, 'conditions')).some(
    (each) => valueAt(each, 'type') === 'Established' && valueAt(each, 'status') === 'True',
  );
}

/** The API server adds defaults to the rest of a policy. */
function expressionsOf(spec: unknown): unknown[] {
  return ['matchConditions', 'variables', 'validations'].flatMap((list) =>
    itemsOf(valueAt(spec, list)).map((each) => valueAt(each, 'expression')),
  );
}

/** Each policy has a binding of its own name. */
function actionsOf(policy: string, all: Manifest[]): string[] {
  const binding = all.find(
    ({ kind, metadata }) => kind === BINDING.kind && metadata.name === policy,
  );
  return itemsOf(valueAt(binding, 'spec', 'validationActions')).map(String);
}

async function checkPolicy(kube: Kube, wanted: Manifest, all: Manifest[]): Promise<Finding> {
  const { name } = wanted.metadata;
  const [policy, binding] = await Promise.all([
    kube.get({ kind: POLICY, name }),
    kube.get({ kind: BINDING, name }),
  ]);
  if (!policy) {
    return failed(name, 'is missing', APPLY);
  }
  const bound = itemsOf(valueAt(binding, 'spec', 'validationActions'));
  const lacking = actionsOf(name, all).find((action) => !bound.includes(action));
  if (lacking) {
    return failed(name, `has no effect, because no binding gives it the action ${lacking}`, APPLY);
  }
  return sameValue(expressionsOf(policy.spec), expressionsOf(wanted.spec))
    ? passed(name, 'is bound')
    : warning(name, `has other rules than in ${VERSION}`, APPLY);
}
