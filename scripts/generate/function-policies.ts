// The admission policies that keep each function to its own part of a resource. RBAC grants a whole
// status or a whole object, so without them any function could choose the image that pods run.
// They know a function by the name of its account, in any namespace, and so serve every
// installation. They look at nobody else's requests.
import { annotationKeys } from '#shared/api/names.ts';
import { annotationRulesOf } from '#shared/api/rules/annotations.ts';
import type { SubjectKind } from '#shared/protocol/identity.ts';
import { GROUP } from '#shared/kube/kinds.ts';
import { functionNames } from '../../functions/index.ts';
import { nameOf } from '../../knative/source/installation.ts';
import { boundPolicy, type Variable } from './bound-policy.ts';
import type { CustomKind } from './custom-kinds.ts';
import { conditionWriters, fieldWriters, type Writers } from './status-writers.ts';

const ACCOUNT = `^system:serviceaccount:[^:]+:${nameOf(`(${functionNames.join('|')})`)}$`;

const isFunction: Variable = {
  name: 'is-function',
  expression: `request.userInfo.username.matches('${ACCOUNT}')`,
};

const writer: Variable = {
  name: 'writer',
  expression: `request.userInfo.username.split(':')[3].substring(${nameOf('').length})`,
};

/**
 * The keys of a standard condition. A function stores the whole list again, and leaves out any
 * other key that it does not know.
 */
const CONDITION_KEYS = ['status', 'reason', 'message', 'observedGeneration', 'lastTransitionTime'];

/** The restore record can become the status, so it belongs to whoever owns this field of it. */
const recordedField: Partial<Record<SubjectKind, string>> = {
  Neutron: 'installedRelease',
  OVNRepair: 'phase',
};

/** A table as a CEL map, one entry a line. */
function table(name: string, writers: Writers): Variable {
  const entries = Object.entries(writers).map((entry) => entry.map((part) => JSON.stringify(part)));
  return { name, expression: `{${entries.map((entry) => entry.join(': ')).join(',\n ')}}` };
}

/** CEL for the keys of a table that the writer may not write, and for which `isChanged` holds. */
function trespasses(tableName: string, isChanged: string): string {
  return `variables.${tableName}.filter(key, !(variables.writer in variables.${tableName}[key]) &&
  ${isChanged})`;
}

/** Refuses a request with anything in the variable `breaches`, unless `exempt` holds. */
function noBreaches(exempt?: string): object {
  const isClean = 'size(variables.breaches) == 0';
  return {
    expression: exempt ? `${isClean} ||\n${exempt}` : isClean,
    reason: 'Forbidden',
    messageExpression: `'the function ' + variables.writer + ' may not change ' + variables.breaches.join('; ')`,
    message: 'a function may change only what it owns',
  };
}

/** CEL for the standard keys of the condition `key` in a list, as a list of none or one. */
function conditionIn(list: string): string {
  const values = CONDITION_KEYS.map((name) => `each.?${name}`).join(', ');
  return `variables.${list}.filter(each, each.type == key).map(each, [${values}])`;
}

function statusPolicy(custom: CustomKind): object[] {
  const fields = trespasses('fields', 'variables.wanted[?key] != variables.stored[?key]');
  const conditions = trespasses(
    'conditions',
    `key in variables.touched &&
  ${conditionIn('wanted_conditions')} !=
  ${conditionIn('stored_conditions')}`,
  );
  const variables = {
    wanted: 'dyn(object).?status.orValue({})',
    stored: 'dyn(oldObject).?status.orValue({})',
    wanted_conditions: 'variables.wanted.?conditions.orValue([])',
    stored_conditions: 'variables.stored.?conditions.orValue([])',
    // A quick first look, so that only these few are compared key by key.
    touched: `(variables.wanted_conditions.filter(each, !(each in variables.stored_conditions)) +
 variables.stored_conditions.filter(each, !(each in variables.wanted_conditions)))
.map(each, each.type)`,
    breaches: `${fields}
.map(key, 'status.' + key + ', which ' + variables.fields[key][0] + ' owns') +
${conditions}
.map(key, 'the condition ' + key + ', which ' + variables.conditions[key][0] + ' owns')`,
  };
  return boundPolicy(custom, {
    suffix: '-status',
    action: 'Deny',
    operations: ['UPDATE'],
    subresource: 'status',
    matchConditions: [isFunction],
    variables: [
      writer,
      table('fields', fieldWriters(custom.kind)),
      table('conditions', conditionWriters(custom.kind)),
      ...Object.entries(variables).map(([name, expression]) => ({ name, expression })),
    ],
    validations: [noBreaches()],
  });
}

/** No function may write an annotation that users set, such as a promotion or a confirmation. */
function annotationWriters(kind: SubjectKind): Writers {
  const writers: Writers = Object.fromEntries(annotationRulesOf(kind).map(({ key }) => [key, []]));
  const field = recordedField[kind];
  if (field) {
    writers[annotationKeys.restoreRecord] = fieldWriters(kind)[field] ?? [];
  }
  return writers;
}

/**
 * CEL that is true for a user's own account with a function's name, such as a pipeline's
 * `neutron-upgrade`. Every function may patch the status, and none may create a Neutron.
 */
function isNamesake({ plural }: CustomKind): string {
  const may = (verb: string, what: string): string =>
    `authorizer.group('${GROUP}').${what}.namespace(request.namespace).check('${verb}').allowed()`;
  const mayCreate = may('create', "resource('neutrons')");
  const mayReport = may('patch', `resource('${plural}').subresource('status')`);
  return `${mayCreate} ||\n!${mayReport}`;
}

/** Some functions may patch the object, for its finalizers and for annotations of their own. */
function objectPolicy(custom: CustomKind): object[] {
  const annotations = trespasses(
    'annotations',
    'object.metadata.?annotations[?key] != oldObject.metadata.?annotations[?key]',
  );
  const ifChanged = (path: string): string => {
    const field = `?${path.replaceAll('.', '.?')}`;
    return `(dyn(object).${field} == dyn(oldObject).${field} ? [] : ['${path}'])`;
  };
  const breaches = `${ifChanged('spec')} +
${ifChanged('metadata.ownerReferences')} +
${annotations}
.map(key, 'the annotation ' + key)`;
  return boundPolicy(custom, {
    suffix: '-functions',
    action: 'Deny',
    operations: ['UPDATE'],
    matchConditions: [isFunction],
    variables: [
      writer,
      table('annotations', annotationWriters(custom.kind)),
      { name: 'breaches', expression: breaches },
    ],
    validations: [noBreaches(isNamesake(custom))],
  });
}

/** The policies on what functions write to a kind, with their bindings. */
export function functionPolicies(custom: CustomKind): object[] {
  return [...statusPolicy(custom), ...objectPolicy(custom)];
}
