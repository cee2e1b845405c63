import { aggregated, type Condition, findCondition } from '#shared/api/conditions.ts';
import { targetedRepairAdvice } from './remedies/ovn.ts';
import { adviceFor, isConsequence, type NextStep } from './advice.ts';
import { firstBehind, ownerOf, troublesOf, troubleSteps, whereToLook } from './functions.ts';
import type { Subject } from './subject.ts';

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

/** What merely takes a moment, as long as every function works. */
export const PASSING_REASON =
  /^(?:NotObserved|NotJudged|WaitingFor(?:Config|Database|Deployment|Workers))$|InProgress$|RollingUpdate$/;

/** What the user should do next, if anything. */
export function nextSteps(subject: Subject): NextStep[] {
  const troubles = troublesOf(subject);
  const down = troubles.filter(({ stillServes }) => !stillServes).map(({ name }) => name);
  const steps = stepsOnResource(subject);
  const standing =
    down.length > 0 ? steps.filter((step) => standsWithout(down, step, subject)) : steps;
  return [...troubleSteps(troubles, subject), ...standing];
}

/** While functions are down, waiting helps nothing, and their own conditions may be out of date. */
function standsWithout(
  down: string[],
  { reason, conditions }: NextStep,
  { kind }: Subject,
): boolean {
  const isOfDown = conditions.some((type) => down.includes(ownerOf(kind, type) ?? ''));
  return !PASSING_REASON.test(reason) && !isOfDown;
}

function stepsOnResource(subject: Subject): NextStep[] {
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
function unjudged(subject: Subject): NextStep[] {
  const { kind, metadata, status } = subject;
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
  const { text, commands } = whereToLook(subject);
  const wait = `${conditions.join(', ')} have not been judged for generation ${metadata.generation} yet; the function ${firstBehind(subject)} is next.`;
  return [{ reason: 'NotJudged', conditions, text: `${wait} ${text}`, commands }];
}

function unobserved(subject: Subject): NextStep {
  const { text, commands } = whereToLook(subject);
  const wait = `The operator has not seen generation ${subject.metadata.generation} yet.`;
  return { reason: 'NotObserved', conditions: [], text: `${wait} ${text}`, commands };
}

function deleting({ kind, name, metadata, here }: Subject): NextStep {
  return {
    reason: 'Deleting',
    conditions: [],
    text: `Deletion waits for ${metadata.finalizers?.join(' and ')}. Its events tell how far it has come.`,
    commands: [here(['events', '--for', `${kind.toLowerCase()}/${name}`])],
  };
}
