import { aggregated, type Condition, findCondition } from '#shared/api/conditions.ts';
import type { Suggestion } from '../suggest.ts';
import { adviceFor, isConsequence } from './advice.ts';
import { targetedRepairAdvice } from './remedies/ovn.ts';
import type { Subject } from './subject.ts';

/** Advice, with the conditions that call for it. */
export interface NextStep extends Suggestion {
  reason: string;
  conditions: string[];
}

/** These conditions are about the databases and the pods as they are. No edit outdates them. */
const LASTING_TYPES = [
  'SchemaMatchesRelease',
  'DatabaseConfirmed',
  'OVNInSync',
  'OVNAuditInSync',
  'CredentialsCurrent',
];

/** These reasons stand until they are judged anew, which a refused edit can put off for long. */
const LASTING_REASONS = ['RolloutFailed', 'OVNDBSyncJobFailed'];

/** Whether a condition was judged on an earlier spec, so that it may be mended already. */
export function isOutdated(
  { type, reason, observedGeneration }: Condition,
  generation?: number,
): boolean {
  const lasts = LASTING_TYPES.includes(type) || LASTING_REASONS.includes(reason);
  return !lasts && observedGeneration !== generation;
}

/** What the user should do next, if anything. */
export function nextSteps(subject: Subject): NextStep[] {
  const { metadata, status } = subject;
  const conditions = status.conditions ?? [];
  if (metadata.deletionTimestamp) {
    const steps = stepsFor(conditions, subject);
    return steps.length > 0 ? steps : [deleting(subject)];
  }
  // While the resource is suspended, nothing else can be mended.
  const suspended = findCondition(status, 'Suspended');
  if (suspended && !isOutdated(suspended, metadata.generation)) {
    return stepsFor([suspended], subject);
  }
  if (status.observedGeneration !== metadata.generation) {
    return [unobserved(subject)];
  }
  return [...unjudged(subject), ...stepsFor(conditions, subject), ...afterFailedRepair(subject)];
}

/** One step for each reason that calls for one. */
function stepsFor(conditions: Condition[], subject: Subject): NextStep[] {
  const current = conditions.filter((each) => !isOutdated(each, subject.metadata.generation));
  const causes = current.filter((condition) => !isConsequence(condition, subject));
  const byReason = Map.groupBy(causes, ({ reason }) => reason);
  return [...byReason].flatMap(([reason, alike]) => {
    const advice = adviceFor({ reason }, subject);
    return advice ? [{ reason, conditions: alike.map(({ type }) => type), ...advice }] : [];
  });
}

function afterFailedRepair(subject: Subject): NextStep[] {
  const { lastRepair, status } = subject;
  if (lastRepair?.phase !== 'Failed' || status.hold) {
    return [];
  }
  const reason = 'RepairFailed';
  const table = lastRepair.targeted ? targetedRepairAdvice : undefined;
  const advice = adviceFor({ reason }, { ...subject, repair: lastRepair.name }, table);
  return advice ? [{ reason, conditions: [], ...advice }] : [];
}

/** `Ready` can be False with no condition to blame, while a function has yet to act. */
function unjudged({ kind, metadata, status, here }: Subject): NextStep[] {
  const ready = findCondition(status, 'Ready');
  const needed = (aggregated[kind] ?? []).map((type) => ({ type, ...findCondition(status, type) }));
  const hasCause = needed.some(
    (each) => each.status === 'False' && each.observedGeneration === metadata.generation,
  );
  if (ready?.status !== 'False' || hasCause) {
    return [];
  }
  const behind = needed.filter((each) => each.observedGeneration !== metadata.generation);
  const conditions = behind.map(({ type }) => type);
  const text = `${conditions.join(', ')} have not been judged for generation ${metadata.generation} yet. If this lasts, see that every function of the operator runs.`;
  return [
    { reason: 'NotJudged', conditions, text, commands: [here(['get', 'pods'], 'neutron-system')] },
  ];
}

function unobserved({ metadata, here }: Subject): NextStep {
  return {
    reason: 'NotObserved',
    conditions: [],
    text: `The operator has not seen generation ${metadata.generation} yet. If this lasts, see that it runs and serves this namespace.`,
    commands: [here(['get', 'pods'], 'neutron-system')],
  };
}

function deleting({ kind, name, metadata, here }: Subject): NextStep {
  return {
    reason: 'Deleting',
    conditions: [],
    text: `Deletion waits for ${metadata.finalizers?.join(' and ')}. Its events tell how far it has come.`,
    commands: [here(['events', '--for', `${kind.toLowerCase()}/${name}`])],
  };
}
