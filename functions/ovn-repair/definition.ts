import { annotationKeys } from '#shared/api/names.ts';
import { valueAt } from '#shared/kube/object.ts';
import { define, type OwnedStatus } from '#shared/protocol/definition.ts';
import * as may from '#shared/protocol/permissions.ts';
import * as on from '#shared/protocol/wake.ts';

const runs = { Job: [on.jobProgress], Pod: [on.podProgress] };

const definition = define({
  name: 'ovn-repair',
  purpose: 'Drives each OVNRepair, and holds off whatever must not run beside it.',
  objects: ["a repair's Jobs", 'their reports', 'its undo record'],
  // A hold can outlive its OVNRepair, and then has to be taken back.
  usedWhen: { ...on.status('hold'), read: ({ status }) => valueAt(status, 'hold') !== undefined },
  usedBeside: 'OVNRepair',
  handlers: [
    {
      name: 'OVNRepairHold',
      kind: 'Neutron',
      owns: { status: ['hold'] },
      wakesOn: [on.fields('spec.suspend'), on.blocker('repair')],
      // While it waits for a report, it asks to be called again.
      notWokenBy: ['status.drift'],
      watches: { ...runs, OVNRepair: [on.everyChange], ConfigMap: [on.everyChange] },
      leftOutOfPreviews: true,
    },
    {
      name: 'OVNRepair',
      kind: 'OVNRepair',
      movedFrom: 'ovn-sync',
      owns: {
        status: [
          'phase',
          'reason',
          'message',
          'neutronUid',
          'startedAt',
          'finishedAt',
          'steps',
          'unapproved',
          'mended',
          'remaining',
          'beyondApproval',
          'undoRecord',
          'results',
        ],
        conditions: ['Repaired'],
      },
      wakesOn: [on.generation, on.fields('status'), on.annotations(annotationKeys.restoreRecord)],
      watches: {
        ...runs,
        Pod: [on.podProgress, on.podCause],
        Neutron: [on.everyChange],
        OVNRepair: [on.status('finishedAt')],
        OVNCentral: [on.generation],
        CronJob: [on.generation],
        Deployment: [on.generation],
        ConfigMap: [on.everyChange],
      },
      glancesAt: ['Event'],
    },
  ],
  permissions: {
    resources: {
      ...may.writeNeutronStatus,
      ...may.raiseEvents,
      // A repair deletes itself when it expires.
      OVNRepair: 'get list patch delete',
      'OVNRepair/status': 'patch',
      OVNCentral: 'get',
      // It lists the Neutron's reports, and takes its own over after a restore.
      ConfigMap: `list ${may.apply}`,
    },
    children: {
      // The input of a targeted repair's Job.
      ConfigMap: 'get list create delete',
      CronJob: 'get',
      Job: 'get list create patch delete',
      Deployment: 'get',
      ...may.explainJobs,
    },
    registrations: may.reachTargetClusters,
  },
  // It holds up to four drift reports.
  memory: { request: '128Mi', limit: '512Mi' },
});

export default definition;
export type Owned = OwnedStatus<typeof definition>;
export type OwnedOfRepair = OwnedStatus<typeof definition, 'OVNRepair'>;
