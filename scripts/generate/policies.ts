import type { AdmissionRule } from '#shared/api/rules/rule.ts';
import { rulesOf } from './admission-rules.ts';
import { annotationPolicies } from './annotation-policies.ts';
import { boundPolicy, cut, noneOf, type Variable } from './bound-policy.ts';
import { customKinds, type CustomKind } from './custom-kinds.ts';
import { withKustomization, yamlFile, type GeneratedFile } from './files.ts';
import { functionPolicies } from './function-policies.ts';
import { referencePolicy } from './reference-policy.ts';

function optionalField(path: string, root = 'object'): string {
  return `${root}.?${path.replaceAll('.', '.?')}`;
}

/** CEL for the paths of the fields that are present and fail the rule. */
function failingFields({ on, cel, keptValuePasses }: AdmissionRule): string {
  const fields = on.map(({ path }) => {
    const field = `${optionalField(path)}.optMap(value, [dyn('${path}'), value])`;
    const isKept = `oldObject != null && ${optionalField(path, 'oldObject')} == ${optionalField(path)}`;
    return keptValuePasses ? `?(${isKept} ? optional.none() : ${field})` : `?${field}`;
  });
  return `[${fields.join(',\n ')}]
.filter(field, [field[1]].exists(self, !(${cel})))
.map(field, string(field[0]))`;
}

/** CEL for the failing entries of one field of options, joined into at most one item. */
function failingEntries({ each, cel, detail }: AdmissionRule, field: string): string {
  const withDetail = detail ? ` + (${detail})` : '';
  const optionPath = `'${field}[' + section + '][' + option + ']'${withDetail}`;
  const paths =
    each === 'section'
      ? `self.filter(section, !(${cel}))\n.map(section, '${field}[' + section + ']')`
      : `self.map(section, self[section].filter(option, !(${cel}))
.map(option, ${optionPath}).join(', ')).filter(paths, paths != '')`;
  return `[?${optionalField(field)}].map(self, ${paths}.join(', '))
.filter(paths, paths != '').map(paths, ${cut('paths', 1000)})`;
}

/** A rule's variable lists its violations, each as `field: what to do`. */
function violations(rule: AdmissionRule): Variable {
  const failing = rule.each
    ? `(${rule.on.map(({ path }) => failingEntries(rule, path)).join(' +\n')})`
    : failingFields(rule);
  return {
    name: rule.id.replaceAll('-', '_'),
    expression: `${failing}\n.map(path, path + ${JSON.stringify(`: ${rule.message}`)})`,
  };
}

function variablesOf(rules: AdmissionRule[]): Variable[] {
  const tables = new Map(rules.flatMap(({ variables = {} }) => Object.entries(variables)));
  const shared = [...tables].map(([name, expression]) => ({ name, expression }));
  return [...shared, ...rules.map(violations)];
}

/**
 * The API server reports only a policy's first failed validation, so one validation gathers all
 * rules.
 */
function refusals(custom: CustomKind): object[] {
  const rules = rulesOf(custom.kind, 'policy');
  const all = rules.map((rule) => `variables.${violations(rule).name}`).join(' +\n');
  return boundPolicy(custom, {
    suffix: '',
    action: 'Deny',
    // Whatever is stored, its finalizers, labels and annotations can be changed.
    matchConditions: [
      {
        name: 'spec-is-new-or-changed',
        expression: 'oldObject == null || object.spec != oldObject.spec',
      },
    ],
    variables: [...variablesOf(rules), { name: 'problems', expression: all }],
    validations: [
      noneOf('variables.problems', 'spec: too many problems to list; see docs/admission.md'),
    ],
  });
}

function warnings(custom: CustomKind): object[] {
  const rules = rulesOf(custom.kind, 'warning');
  return boundPolicy(custom, {
    suffix: '-warnings',
    action: 'Warn',
    matchConditions: [
      { name: 'not-being-deleted', expression: '!has(object.metadata.deletionTimestamp)' },
    ],
    variables: variablesOf(rules),
    validations: rules.map((rule) => noneOf(`variables.${violations(rule).name}`, rule.message)),
  });
}

function specPolicies(custom: CustomKind): object[] {
  const hasRules = rulesOf(custom.kind, 'policy').length > 0;
  return hasRules ? [...refusals(custom), ...warnings(custom)] : [];
}

/** knative/admission/ */
export function policyFiles(): GeneratedFile[] {
  const folder = 'knative/admission';
  const manifests = customKinds.map((custom) =>
    yamlFile(`${folder}/${custom.plural}.yaml`, [
      ...specPolicies(custom),
      ...annotationPolicies(custom),
      ...referencePolicy(custom),
      ...functionPolicies(custom),
    ]),
  );
  return withKustomization(folder, manifests);
}
