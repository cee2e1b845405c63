import { edit, patch, plugin, there } from '../commands.ts';
import { type Advice, denied, events } from './common.ts';

export const generalAdvice: Record<string, Advice> = {
  NotAllReady: ['See to the conditions that the message lists.', plugin('status')],
  InvalidSpec: ['Correct the field that the message names.', edit],
  TargetClusterUnavailable: [
    "See that the target cluster's registration Secret exists, and that its kubeconfig works. The namespace is the operator's CLUSTERS_NAMESPACE.",
    (it) =>
      it.here(['describe', 'secret', it.spec('targetClusterRef.name') ?? ''], 'c5c3-clusters'),
  ],
  FunctionOutdated: [
    'Deploy the version that the other functions have for the function that the message names. The work then goes on by itself.',
    (it) => it.here(['neutron', 'check']),
  ],
  ReadError: denied,
  ApplyError: [
    'Remove what the message names: a quota, a policy, or an object of the same name that is not ours.',
    there('describe', 'resourcequotas'),
    events,
  ],
  ReconciliationSuspended: [
    'The operator changes nothing until you resume it.',
    (it) => patch(it, { spec: { suspend: false } }),
  ],
};
