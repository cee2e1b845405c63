import * as z from 'zod';
import { accessReasons } from './reasons/access.ts';
import { agentReasons } from './reasons/agent.ts';
import { configReasons } from './reasons/config.ts';
import { databaseReasons } from './reasons/database.ts';
import { ovnReasons } from './reasons/ovn.ts';
import type { Reasons } from './reasons/reasons.ts';
import { workloadsReasons } from './reasons/workloads.ts';

/** A standard Kubernetes condition. */
export const condition = z.object({
  type: z.string().describe('What the condition is about.'),
  status: z.enum(['True', 'False', 'Unknown']).describe('Whether it holds.'),
  reason: z.string().describe('A stable identifier for the cause.'),
  message: z.string().describe('The cause in words, and what to do about it.'),
  observedGeneration: z
    .number()
    .int()
    .optional()
    .describe('The generation of the spec that this was judged on.'),
  lastTransitionTime: z.string().describe('When `status` last changed.'),
});

export type Condition = z.output<typeof condition>;

/** Reasons that the runtime gives to any condition. */
export const commonReasons = {
  InvalidSpec: ['False', 'The stored spec cannot be used. The message names the field.', 'stalls'],
  TargetClusterUnavailable: ['False', 'A target cluster is not registered, or does not answer.'],
  ReadError: ['False', 'The API server rejected a read.', 'failed read'],
  ApplyError: [
    'False',
    'The API server rejected an object of the operator, or another object already has its name.',
  ],
  FunctionOutdated: [
    'False',
    'This step waits, because it depends on a function of an older version. The message names that function.',
  ],
} as const satisfies Reasons;

/** Every condition type with its own reasons. */
export const conditionReasons = {
  Ready: {
    AllReady: ['True', 'Every condition that `Ready` needs is True for the current generation.'],
    NotAllReady: ['False', 'One of them is not. The message lists those.'],
  },
  ...configReasons,
  ...databaseReasons,
  ...workloadsReasons,
  ...accessReasons,
  ...ovnReasons,
  ...agentReasons,
  FunctionsCurrent: {
    FunctionOutdated: [
      'False',
      'An older version of a function has worked on the resource. The condition goes once the current one has.',
    ],
  },
  Suspended: {
    ReconciliationSuspended: ['True', '`spec.suspend` is set. The condition goes on resume.'],
  },
  Reconciling: {
    WaitingForResume: ['True', 'An edit waits, because `spec.suspend` is set.'],
  },
  Stalled: {},
} as const satisfies Record<string, Reasons>;

export type ConditionType = keyof typeof conditionReasons;
export type ReasonOf<Type extends ConditionType> = Extract<
  keyof (typeof conditionReasons)[Type] | keyof typeof commonReasons,
  string
>;

/** The conditions that `Ready` sums up. */
export const aggregated: Record<string, readonly ConditionType[] | undefined> = {
  Neutron: [
    'SecretsReady',
    'OVNEndpointsReady',
    'DatabaseReady',
    'OVNDBSyncReady',
    'DeploymentReady',
    'WorkersReady',
    'NeutronAPIReady',
    'HTTPRouteReady',
    'HPAReady',
    'VPAReady',
    'NetworkPolicyReady',
  ],
  NeutronMetadataAgent: ['ChassisReady', 'SecretsReady', 'DaemonSetReady', 'VPAReady'],
  OVNRepair: ['Repaired'],
};

/**
 * A condition as a function decides it. Without `observedGeneration`, it is stamped with the
 * current one.
 */
export type Verdict = Omit<Condition, 'type' | 'lastTransitionTime'> & { type: ConditionType };

/** A condition for a reason, with the status that the table gives it. */
export function verdict<Type extends ConditionType>(
  type: Type,
  reason: ReasonOf<Type>,
  message: string,
): Verdict {
  const reasons: Reasons = conditionReasons[type];
  return { type, status: reasons[reason]?.[0] ?? 'False', reason, message };
}

/** Whether a verdict says that a read failed, which the metrics count as a failed step. */
export function isReadFailure({ type, reason }: Verdict): boolean {
  const reasons: Reasons = { ...commonReasons, ...conditionReasons[type] };
  return reasons[reason]?.[2] === 'failed read';
}

/** Whether a condition will stay False until a person acts. */
export function needsPerson({ type, reason }: Pick<Condition, 'type' | 'reason'>): boolean {
  const byType: Record<string, Reasons | undefined> = conditionReasons;
  const reasons: Reasons = { ...commonReasons, ...byType[type] };
  return reasons[reason]?.[2] === 'stalls';
}

/** The stored condition of a type. */
export function findCondition(
  status: { conditions?: Condition[] },
  type: ConditionType,
): Condition | undefined {
  return status.conditions?.find((stored) => stored.type === type);
}

/** Whether a condition is True, and was judged on this generation. */
export function holdsFor(
  status: { conditions?: Condition[] },
  type: ConditionType,
  generation: number,
): boolean {
  const stored = findCondition(status, type);
  return stored?.status === 'True' && stored.observedGeneration === generation;
}
