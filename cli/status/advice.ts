import { type Condition, type ConditionType, findCondition } from '#shared/api/conditions.ts';
import type { Suggestion } from '../suggest.ts';
import { adviceByReason } from './advice-table.ts';
import { type Subject, TARGET_CONTEXT } from './subject.ts';

/** Advice, with the conditions that call for it. */
export interface NextStep extends Suggestion {
  reason: string;
  conditions: string[];
}

/** What to do about a condition, if its reason calls for anything. */
export function adviceFor(
  { reason }: Pick<Condition, 'reason'>,
  subject: Subject,
  table = adviceByReason,
): Suggestion | undefined {
  if (!Object.hasOwn(table, reason)) {
    return undefined;
  }
  const [text = '', ...commandsFor] = table[reason] ?? [];
  const commands = commandsFor
    .map((command) => command(subject))
    .filter((command) => command !== undefined);
  const remote = commands.some((command) => command.endsWith(TARGET_CONTEXT));
  if (!remote) {
    return { text, commands };
  }
  const cluster = subject.spec('targetClusterRef.name');
  return { text: `${text} ${TARGET_CONTEXT} is your context for cluster ${cluster}.`, commands };
}

/**
 * Whether a condition is False only because another one is, so that advice on it would lead away
 * from the cause.
 */
export function isConsequence({ type, reason }: Condition, subject: Subject): boolean {
  const { status } = subject;
  const failing = (...types: ConditionType[]): boolean =>
    types.some((other) => findCondition(status, other)?.status === 'False');
  if (['Ready', 'Stalled'].includes(type)) {
    return true;
  }
  if (['DriftDetected', 'SecurityDrift', 'ConnectivityDrift'].includes(reason)) {
    return isUpToRepair(subject) || failing('DatabaseConfirmed');
  }
  switch (reason) {
    case 'WaitingForConfig':
      return failing('SecretsReady', 'OVNEndpointsReady');
    case 'WaitingForDeployment':
    case 'WaitingForWorkers':
      return status.serving === undefined;
    case 'Stopped':
      return type !== 'DatabaseReady';
    case 'EndpointNotReady':
      return failing('DeploymentReady');
    default:
      return false;
  }
}

/** While a repair runs, and after one has failed, the advice on that comes first. */
function isUpToRepair({ status, lastRepair }: Subject): boolean {
  return status.hold !== undefined || lastRepair?.phase === 'Failed';
}
