// The admission policy on the one reference with which an author borrows the operator's rights in
// another namespace: a Neutron gets a copy of its OVNCentral's client certificate.
// docs/security.md says why the other references need none.
import { boundPolicy } from './bound-policy.ts';
import type { CustomKind } from './custom-kinds.ts';

const centralOf = (object: string): string => `${object}.?spec.?ovn.?centralRef`;
const NAMESPACE = `${centralOf('object')}.?namespace.orValue('')`;

/** The policy of a kind that has such a reference, with its binding. */
export function referencePolicy(custom: CustomKind): object[] {
  if (custom.kind !== 'Neutron') {
    return [];
  }
  const refusal =
    'spec.ovn.centralRef: the Neutron would get the client certificate of an OVNCentral in another namespace';
  return boundPolicy(custom, {
    suffix: '-references',
    action: 'Deny',
    matchConditions: [
      { name: 'central-is-elsewhere', expression: `!(${NAMESPACE} in ['', request.namespace])` },
      // Another name in the same namespace is another certificate, so it counts as a change.
      {
        name: 'central-is-new-or-changed',
        expression: `oldObject == null || ${centralOf('object')} != ${centralOf('oldObject')}`,
      },
    ],
    variables: [{ name: 'elsewhere', expression: NAMESPACE }],
    validations: [
      {
        expression:
          "authorizer.group('').resource('secrets').namespace(variables.elsewhere).check('get').allowed()",
        reason: 'Forbidden',
        messageExpression: `'${refusal}, and ' + request.userInfo.username + ' may not get Secrets in ' + variables.elsewhere + '. Ask for that right, or let someone who has it set this field'`,
        message: `${refusal}, where you may not get Secrets`,
      },
    ],
  });
}
