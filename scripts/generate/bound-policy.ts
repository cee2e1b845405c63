// What all our ValidatingAdmissionPolicies have in common.
import { GROUP } from '#shared/kube/kinds.ts';
import { VERSION, type CustomKind } from './custom-kinds.ts';

/** A named CEL expression of a policy. */
export interface Variable {
  name: string;
  expression: string;
}

interface Policy {
  /** Follows the kind's plural in the name. */
  suffix: string;
  action: 'Deny' | 'Warn';
  /** Creates and updates, if unset. */
  operations?: string[];
  /** Unset matches the object itself, and no write to its status. */
  subresource?: 'status';
  matchConditions: Variable[];
  variables?: Variable[];
  validations: object[];
}

/** A policy on one kind, and its binding. One that only warns never stands in the way. */
export function boundPolicy({ plural }: CustomKind, policy: Policy): object[] {
  const { suffix, action, operations = ['CREATE', 'UPDATE'], subresource, ...checks } = policy;
  const apiVersion = 'admissionregistration.k8s.io/v1';
  const name = `${plural}${suffix}.${GROUP}`;
  const resource = subresource ? `${plural}/${subresource}` : plural;
  const resourceRules = [
    { apiGroups: [GROUP], apiVersions: [VERSION], operations, resources: [resource] },
  ];
  const failurePolicy = action === 'Deny' ? 'Fail' : 'Ignore';
  return [
    {
      apiVersion,
      kind: 'ValidatingAdmissionPolicy',
      metadata: { name },
      spec: { matchConstraints: { resourceRules }, failurePolicy, ...checks },
    },
    {
      apiVersion,
      kind: 'ValidatingAdmissionPolicyBinding',
      metadata: { name },
      spec: { policyName: name, validationActions: [action] },
    },
  ];
}

/** CEL for a string, cut to a length. */
export function cut(text: string, length: number): string {
  return `(size(${text}) > ${length} ? ${text}.substring(0, ${length}) + '...' : ${text})`;
}

/**
 * Fails with every item of a list. The API server drops a message that has a line break or exceeds
 * 5 KiB.
 */
export function noneOf(list: string, fallback: string): object {
  const text = String.raw`${list}.join('; ').replace('\n', '\\n').replace('\r', '\\r')`;
  return {
    expression: `size(${list}) == 0`,
    messageExpression: `[${text}].map(text, ${cut('text', 4000)})[0]`,
    message: fallback,
  };
}
