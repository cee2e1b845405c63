/**
 * The annotations that users set on our resources, and the values that the functions honour.
 * Admission refuses any other new value, because a request to keep data must not fail in silence.
 */
import type { SubjectKind } from '../../protocol/identity.ts';
import { AUDIT_ANNOTATION } from '../audit-status.ts';
import { annotationKeys } from '../names.ts';
import { CHECK_ANNOTATION, MAX_CHECK_REQUEST } from '../ovn-status.ts';
import { PROMOTION } from '../promotion.ts';
import { celMatches } from './rule.ts';

/** One annotation that users set. */
export interface AnnotationRule {
  key: string;
  /** The kinds on which it has an effect. */
  kinds: SubjectKind[];
  /** For the reference page. */
  meaning: string;
  /** CEL that is true if `self`, the value, is honoured. `replaced` is the one before, or empty. */
  cel: string;
  /** Says what to do. It follows the annotation's name. */
  message: string;
}

/** The functions ignore letter case, and white space around a value. */
const PLAIN_VALUE = 'self.trim().lowerAscii()';

/** CEL that is true if `self` says what `isSwitchedOn` takes for true. */
export const SWITCHED_ON = `${PLAIN_VALUE} == 'true'`;

const aSwitch = { cel: `${PLAIN_VALUE} in ['true', 'false']`, message: 'write true or false' };

export const annotationRules: AnnotationRule[] = [
  {
    key: annotationKeys.protect,
    kinds: ['Neutron'],
    meaning:
      'Refuses deletion, retains the schema, and holds a change of database and an abort after contract.',
    ...aSwitch,
  },
  {
    key: annotationKeys.retainDatabase,
    kinds: ['Neutron'],
    meaning: 'Keeps the schema when the Neutron is deleted.',
    ...aSwitch,
  },
  {
    key: annotationKeys.abandon,
    kinds: ['Neutron', 'NeutronMetadataAgent'],
    meaning: 'Lets a deletion end without cleaning up the target cluster.',
    ...aSwitch,
  },
  {
    key: annotationKeys.confirmDatabase,
    kinds: ['Neutron'],
    meaning: 'Says that this database is meant, even if it is empty.',
    cel: celMatches(PLAIN_VALUE, /^[a-z0-9._:-]+:[1-9][0-9]{0,4}\/[a-z0-9_]+$/),
    message: "name the database as HOST:PORT/NAME, as the condition's message does",
  },
  {
    key: annotationKeys.confirmAbort,
    kinds: ['Neutron'],
    meaning: 'Lets the upgrade to this release be aborted, although contract has started.',
    cel: celMatches(PLAIN_VALUE, /^(20[1-9]|2[1-9][0-9])[0-9]\.[12](-|$)/),
    message: "name the upgrade's target release as YYYY.N",
  },
  {
    key: annotationKeys.promote,
    kinds: ['Neutron'],
    meaning: 'Lets a paused upgrade go on. One for another release, step or attempt has no effect.',
    cel: `self.trim() == '' || ${celMatches('self.trim()', PROMOTION)}`,
    message:
      "write RELEASE/STEP or RELEASE/STEP/ATTEMPT with the step Expand, RollingUpdate or Contract, as the condition's message does",
  },
  {
    key: annotationKeys.rerunJob,
    kinds: ['Neutron'],
    meaning: 'Each new value runs the last db-sync, or a failed migration Job, again.',
    cel: 'size(self) <= 253',
    message: 'use at most 253 characters, such as the time',
  },
  {
    key: annotationKeys.record,
    kinds: ['Neutron', 'NeutronMetadataAgent', 'OVNRepair'],
    meaning: "Writes each decision about this resource to the functions' logs, for `replay`.",
    ...aSwitch,
  },
  {
    key: CHECK_ANNOTATION,
    kinds: ['Neutron'],
    meaning: 'Each new value asks for a comparison with OVN. An empty one withdraws the request.',
    cel: `size(self) < ${MAX_CHECK_REQUEST} || !replaced.startsWith(self.substring(0, ${MAX_CHECK_REQUEST}))`,
    message: `change the first ${MAX_CHECK_REQUEST} characters, because only they tell one request from the next`,
  },
  {
    key: AUDIT_ANNOTATION,
    kinds: ['Neutron'],
    meaning: 'Each new value asks for an audit of OVN. An empty one withdraws the request.',
    cel: `size(self) <= ${MAX_CHECK_REQUEST}`,
    message: `use at most ${MAX_CHECK_REQUEST} characters, such as the time`,
  },
];

/** The rules of the annotations that have an effect on a kind. */
export function annotationRulesOf(kind: string): AnnotationRule[] {
  return annotationRules.filter(({ kinds }) => kinds.some((each) => each === kind));
}

/** The annotations that the operator writes itself. */
export const operatorAnnotations: string[] = Object.values(annotationKeys).filter(
  (key) => !annotationRules.some((rule) => rule.key === key),
);
