import { type Condition, type ConditionType, findCondition } from '#shared/api/conditions.ts';
import type { Suggestion } from '../suggest.ts';
import { adviceByReason } from './advice-table.ts';
import { type Subject, TARGET_CONTEXT } from './subject.ts';

/** What to do about a condition, if its reason calls for anything. */
export function adviceFor({ reason }: Pick<Condition, 'reason'>, subject: Subject): Suggestion | undefined {
  if (!Object.hasOwn(adviceByReason, reason)) return undefined;
  const [text = '', ...commandsFor] = adviceByReason[reason] ?? [];
  const commands = commandsFor.map((command) => command(subject)).filter((command) => command !== undefined);
  const remote = commands.some((command) => command.endsWith(TARGET_CONTEXT));
  const where = ` ${TARGET_CONTEXT} is your context for cluster ${subject.spec('targetClusterRef.name')}.`;
  return { text: text + (remote ? where : ''), commands };
}

/** Whether a condition is False only because another one is, so that advice on it would lead away from the cause. */
export function isConsequence({ type, reason }: Condition, { status }: Subject): boolean {
  const failing = (...types: ConditionType[]): boolean =>
    types.some((other) => findCondition(status, other)?.status === 'False');
  if (type === 'Ready') return true;
  if (reason === 'WaitingForConfig') return failing('SecretsReady', 'OVNEndpointsReady');
  if (reason === 'WaitingForDeployment' || reason === 'WaitingForWorkers') return status.serving === undefined;
  if (reason === 'DriftDetected') return status.hold !== undefined;
  return reason === 'EndpointNotReady' && failing('DeploymentReady');
}
