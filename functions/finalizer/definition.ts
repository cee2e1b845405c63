import { annotationKeys } from '#shared/api/names.ts';
import { define, type OwnedStatus } from '#shared/protocol/definition.ts';
import * as may from '#shared/protocol/permissions.ts';
import * as on from '#shared/protocol/wake.ts';

const wakesOn = [on.fields('spec.suspend'), on.annotations(annotationKeys.abandon)];
/** Of a child that is to go, it only matters that it is there, and ours. */
const presence: on.Aspect[] = [];
const sweep = 'list delete';

const definition = define({
  name: 'finalizer',
  purpose:
    'Sets the finalizers, and removes what garbage collection cannot before it releases them.',
  objects: [
    'the finalizers of Neutrons and agents',
    'the labels that say which schemas a Neutron uses',
  ],
  handlers: [
    {
      name: 'Finalizer',
      kind: 'Neutron',
      owns: { status: ['teardown'] },
      // A deletion that waits says so here. The owner rests once deletion has begun.
      borrows: ['SecretsReady'],
      wakesOn: [
        ...wakesOn,
        on.fields('spec.database.deletionPolicy'),
        on.annotations(
          annotationKeys.retainDatabase,
          annotationKeys.protect,
          annotationKeys.databaseObjects,
        ),
        on.schemasUsed,
      ],
      watches: {
        Database: presence,
        User: presence,
        Grant: presence,
        CronJob: presence,
        Job: presence,
        HorizontalPodAutoscaler: presence,
        VerticalPodAutoscaler: presence,
        Deployment: presence,
        PodDisruptionBudget: presence,
        HTTPRoute: presence,
        Service: presence,
        NetworkPolicy: presence,
        ConfigMap: presence,
        Secret: [on.everyChange],
      },
    },
    {
      name: 'Labels',
      kind: 'Neutron',
      owns: {},
      wakesOn: [on.schemasUsed, on.olderFunctions('Neutron')],
    },
    {
      name: 'Finalizer',
      kind: 'NeutronMetadataAgent',
      owns: { status: ['teardown'] },
      borrows: ['ChassisReady'],
      // No other function is there to report an older `metadata-agent`.
      wakesOn: [...wakesOn, on.olderFunctions('NeutronMetadataAgent')],
      watches: {
        VerticalPodAutoscaler: presence,
        DaemonSet: presence,
        ConfigMap: presence,
        Secret: [on.everyChange],
        NeutronMetadataAgent: [on.everyChange],
      },
    },
  ],
  permissions: {
    resources: {
      ...may.writeNeutronStatus,
      ...may.writeAgentStatus,
      ...may.raiseEvents,
      Neutron: 'get list patch',
      NeutronMetadataAgent: 'get list patch',
    },
    children: { Database: 'get patch delete', User: 'get patch delete', Grant: 'get patch delete' },
    target: {
      ConfigMap: sweep,
      CronJob: sweep,
      DaemonSet: sweep,
      Deployment: sweep,
      HorizontalPodAutoscaler: sweep,
      HTTPRoute: sweep,
      Job: sweep,
      NetworkPolicy: sweep,
      PodDisruptionBudget: sweep,
      Secret: sweep,
      Service: sweep,
      VerticalPodAutoscaler: sweep,
    },
    registrations: may.reachTargetClusters,
  },
});

export default definition;
export type Owned = OwnedStatus<typeof definition>;
