import { SYNC_COMPONENT } from '#shared/api/names.ts';
import { CHECK_ANNOTATION } from '#shared/api/ovn-status.ts';
import { valueAt } from '#shared/kube/object.ts';
import { define, type OwnedStatus } from '#shared/protocol/definition.ts';
import * as may from '#shared/protocol/permissions.ts';
import * as on from '#shared/protocol/wake.ts';

const runs = { Job: [on.jobProgress], Pod: [on.podProgress] };

const checkNeeds = [on.status('serving'), on.blocker('check')];

/** A request wakes the handler by itself, and from then on `status.ovnCheck` shows it. */
const whatCheckNeeds: on.Aspect = {
  label: 'the first `status.serving`; during a check: `status.serving`, what a check waits for',
  paths: checkNeeds.flatMap(({ paths }) => paths),
  read(neutron) {
    const phase = valueAt(neutron.status, 'ovnCheck', 'phase');
    const isOpen = phase !== undefined && phase !== 'Finished';
    return isOpen
      ? on.valuesOf(checkNeeds, neutron)
      : valueAt(neutron.status, 'serving') !== undefined;
  },
};

const definition = define({
  name: 'ovn-sync',
  purpose: "Compares Neutron's database with OVN's, on a schedule or on request.",
  objects: ['the CronJob', 'the Jobs of checks', 'the drift reports'],
  handlers: [
    {
      name: 'OVNDBSync',
      kind: 'Neutron',
      owns: { status: ['announcedSyncFailures'], conditions: ['OVNDBSyncReady'] },
      wakesOn: [
        on.generation,
        on.status('serving', 'drift.read'),
        on.upgrading,
        on.blocker('schedule'),
        on.blocker('scheduled repair'),
      ],
      worksWith: ['config', 'upgrade'],
      notWokenBy: on.ownJobCounts(SYNC_COMPONENT),
      watches: { ...runs, CronJob: [on.generation] },
    },
    {
      name: 'OVNDrift',
      kind: 'Neutron',
      owns: { status: ['drift', 'ovnCheck'], conditions: ['OVNInSync'] },
      wakesOn: [on.generation, whatCheckNeeds, on.annotations(CHECK_ANNOTATION)],
      watches: {
        ...runs,
        Pod: [on.podProgress, on.podCause],
        ConfigMap: [on.everyChange],
        OVNRepair: [on.everyChange],
      },
      glancesAt: ['Event'],
      leftOutOfPreviews: true,
    },
  ],
  movedTo: { OVNRepair: 'ovn-repair' },
  permissions: {
    resources: {
      ...may.writeNeutronStatus,
      ...may.raiseEvents,
      Neutron: 'get patch',
      // To keep the reports that repairs approve.
      OVNRepair: 'list',
      ConfigMap: `list ${may.apply}`,
    },
    children: {
      CronJob: may.apply,
      Job: 'get list create patch delete',
      ...may.explainJobs,
    },
    registrations: may.reachTargetClusters,
  },
  // It holds a drift report.
  memory: { request: '128Mi', limit: '512Mi' },
});

export default definition;
export type Owned = OwnedStatus<typeof definition>;
