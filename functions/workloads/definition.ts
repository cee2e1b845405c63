import { valueAt } from '#shared/kube/object.ts';
import { define, type OwnedStatus } from '#shared/protocol/definition.ts';
import * as may from '#shared/protocol/permissions.ts';
import * as on from '#shared/protocol/wake.ts';

const served = on.status(
  'serving',
  'endpoint',
  'stopped',
  'hold',
  'digests.serviceUser',
  'digests.configSecrets',
);

const whatIsChecked: on.Aspect = {
  ...served,
  label: `with \`spec.apiCheck\`: ${served.label}`,
  read: (neutron) => valueAt(neutron.spec, 'apiCheck') && served.read(neutron),
};

const definition = define({
  name: 'workloads',
  purpose: 'Runs what `status.serving` allows: the API and the workers.',
  objects: [
    "the API's and the workers' Deployments",
    'the Service',
    'the PodDisruptionBudget',
    'the autoscalers',
    "the API check's Deployment",
  ],
  // Not the rest of a pod's template: with a new credential in the same edit, pods would roll twice.
  goesFirstOn: on.fields(
    'spec.deployment.replicas',
    'spec.workers.deployment.replicas',
    'spec.autoscaling',
  ),
  handlers: [
    {
      name: 'Hold',
      kind: 'Neutron',
      owns: {},
      borrows: ['DeploymentReady'],
      wakesOn: [on.generation, on.status('serving', 'hold', 'stopped')],
      watches: { Deployment: [on.generation] },
    },
    {
      name: 'Deployment',
      kind: 'Neutron',
      owns: {
        status: ['endpoint', 'credentialsInUse'],
        conditions: ['DeploymentReady', 'WorkersReady', 'CredentialsCurrent'],
      },
      wakesOn: [on.generation, on.status('serving', 'digests', 'hold', 'stopped')],
      worksWith: ['config', 'upgrade'],
      // They only word the reason for a stop, and are set before it.
      notWokenBy: ['status.upgrade.from', 'status.targetRelease'],
      watches: {
        Deployment: [on.generation, on.available, on.rolledOut, on.podRefusal],
        Pod: [on.podCause, on.podEnd],
        Service: [on.spec],
        PodDisruptionBudget: [on.spec],
        PriorityClass: [on.everyChange],
      },
      glancesAt: ['ReplicaSet'],
    },
    {
      name: 'APICheck',
      kind: 'Neutron',
      owns: { conditions: ['APICheckPassing'] },
      wakesOn: [on.generation, whatIsChecked],
      worksWith: ['config', 'upgrade'],
      watches: { Deployment: [on.generation, on.rolledOut, on.podRefusal], Pod: [on.podCause] },
    },
    {
      name: 'HPA',
      kind: 'Neutron',
      owns: { conditions: ['HPAReady'] },
      wakesOn: [on.generation],
      watches: { HorizontalPodAutoscaler: [on.spec] },
    },
    {
      name: 'VPA',
      kind: 'Neutron',
      owns: { conditions: ['VPAReady'] },
      wakesOn: [on.generation, on.status('serving.rpc')],
      watches: { VerticalPodAutoscaler: [on.spec] },
    },
  ],
  permissions: {
    resources: { ...may.writeNeutronStatus, ...may.raiseEvents },
    children: {
      Deployment: `list ${may.apply}`,
      ReplicaSet: 'list',
      Pod: 'list',
      'Pod/log': 'get',
      Service: may.apply,
      PodDisruptionBudget: may.apply,
      HorizontalPodAutoscaler: may.apply,
      VerticalPodAutoscaler: `list ${may.apply}`,
      PriorityClass: 'get',
    },
    registrations: may.reachTargetClusters,
  },
});

export default definition;
export type Owned = OwnedStatus<typeof definition>;
