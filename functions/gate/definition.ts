import { installedOf } from '#shared/api/installed.ts';
import { annotationKeys } from '#shared/api/names.ts';
import { neutronStatus } from '#shared/api/status.ts';
import { valueAt } from '#shared/kube/object.ts';
import { define, type OwnedStatus } from '#shared/protocol/definition.ts';
import * as may from '#shared/protocol/permissions.ts';
import * as on from '#shared/protocol/wake.ts';

const installedFields = neutronStatus.pick({
  installedRelease: true,
  installedImage: true,
  upgrade: true,
  serving: true,
});

/**
 * This moves with the pods only while the installed release or image is missing from the status.
 */
const installed: on.Aspect = {
  label: 'what stands in for a removed `status.installedRelease`',
  paths: ['status.serving', 'status.upgrade'],
  read: ({ status }) => installedOf(installedFields.safeParse(status).data ?? {}),
};

const leftExpanded: on.Aspect = {
  label: '`status.expanded`, outside an upgrade',
  paths: ['status.expanded'],
  read: ({ status }) => (valueAt(status, 'upgradePhase') ? undefined : valueAt(status, 'expanded')),
};

const definition = define({
  name: 'gate',
  purpose: 'Decides whether the requested release and image are a valid next step.',
  objects: [],
  handlers: [
    {
      name: 'Gate',
      kind: 'Neutron',
      owns: { status: ['admission'] },
      wakesOn: [
        on.generation,
        on.status('installedRelease', 'installedImage', 'targetRelease', 'upgrade.from'),
        on.upgrading,
        installed,
        leftExpanded,
        on.restoring,
        on.annotations(annotationKeys.protect, annotationKeys.confirmAbort),
      ],
      notWokenBy: [
        // It only tells the first verdict whether the reference operator has raised its event.
        'status.conditions.DatabaseReady.reason',
      ],
    },
  ],
  permissions: { resources: { ...may.writeNeutronStatus, ...may.raiseEvents } },
});

export default definition;
export type Owned = OwnedStatus<typeof definition>;
