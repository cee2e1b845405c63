import { sameValue } from '#shared/api/digest.ts';
import type { Announcement } from '#shared/api/events.ts';
import type { MigrationStep } from '#shared/api/names.ts';
import type { NeutronStatus, Revision, UpgradePhase } from '#shared/api/status.ts';
import { sameSchema } from '#shared/pods/database.ts';
import type { Neutron } from '#shared/runtime/shapes.ts';
import { revisionOf } from './intent.ts';
import { workOf } from './job.ts';
import { database, type Move, rest, type Transition, transition } from './move.ts';
import type { Observed } from './observe.ts';
import { contractObstacle, expandObstacle } from './obstacles.ts';
import { clearTheWay, removeJob, runJob } from './runner.ts';

/** The next move of an admitted upgrade: expand, migrate, roll out, contract. */
export function upgradeMove(observed: Observed, wanted: Revision): Move {
  const { upgradePhase: phase, expanded } = observed.neutron.status;
  if (!phase) return start(observed, wanted);
  if (!expanded?.images.includes(wanted.image)) return transition({ expanded: withImage(expanded, wanted) });
  return rewind(observed, phase, wanted) ?? advance(observed, phase, wanted);
}

function start(observed: Observed, wanted: Revision): Move {
  const { hold, installedRelease: from = '', serving, expanded } = observed.neutron.status;
  if (hold) return rest(database('WaitingForRepair', `The upgrade waits for OVNRepair ${hold.repair}`));
  return (
    clearTheWay(observed) ??
    transition(
      {
        upgradePhase: 'Expanding',
        targetRelease: wanted.release,
        upgrade: { from, previous: serving && revisionOf(serving, serving) },
        expanded: withImage(expanded, wanted),
        migration: null,
      },
      { reason: 'UpgradeInitiated', message: `Upgrade initiated: ${from} → ${wanted.release}` },
    )
  );
}

function advance(observed: Observed, phase: UpgradePhase, wanted: Revision): Move {
  const { neutron } = observed;
  const { status, generation } = neutron;
  const run = (step: MigrationStep, obstacle?: string): Move =>
    runJob(observed, workOf(neutron, step, wanted), obstacle);
  const announce = (reason: Announcement['reason'], text: string): Announcement => ({
    reason,
    message: `${text} ${status.installedRelease} → ${status.targetRelease}`,
  });
  switch (phase) {
    case 'Expanding': {
      const done = succeeded(status, 'db-expand');
      if (!sameMigration(wanted, done)) return run('db-expand', expandObstacle(observed));
      const upgrade = status.upgrade && { ...status.upgrade, expandedWith: done };
      return transition({ upgradePhase: 'Migrating', upgrade }, announce('ExpandComplete', 'Expand phase complete:'));
    }
    case 'Migrating': {
      if (!sameValue(succeeded(status, 'db-migrate'), wanted)) return run('db-migrate');
      const next = { upgradePhase: 'RollingUpdate', serving: { ...wanted, generation } } as const;
      return transition(next, announce('MigrateComplete', 'Migrate phase complete:'));
    }
    case 'RollingUpdate': {
      if (status.serving?.generation !== generation) return transition({ serving: { ...wanted, generation } });
      const obstacle = contractObstacle(observed, wanted.image);
      if (obstacle) return rest(database('UpgradeRollingUpdate', obstacle));
      const rolledOut = announce('DeploymentRolloutComplete', 'Deployment rollout complete during upgrade');
      return transition({ upgradePhase: 'Contracting' }, rolledOut);
    }
    case 'Contracting': {
      const done = succeeded(status, 'db-contract');
      if (!done) return run('db-contract', contractObstacle(observed, wanted.image));
      return transition(completed(neutron, done), announce('UpgradeComplete', 'Upgrade complete:'));
    }
  }
}

/** A step counts only for what it ran with. Another image or database goes back to expand, another config to migrate. */
function rewind(observed: Observed, phase: UpgradePhase, wanted: Revision): Move | undefined {
  const { status } = observed.neutron;
  if (phase === 'Expanding' || (phase === 'Contracting' && succeeded(status, 'db-contract'))) return undefined;
  if (!sameMigration(wanted, status.upgrade?.expandedWith)) {
    return clearTheWay(observed) ?? transition({ upgradePhase: 'Expanding' });
  }
  const served = status.serving && revisionOf(status.serving, status.serving);
  return phase === 'RollingUpdate' && !sameValue(served, wanted)
    ? transition({ upgradePhase: 'Migrating' })
    : undefined;
}

function completed(neutron: Neutron, done: Revision): Transition['status'] {
  return {
    ...noUpgrade,
    installedRelease: done.release,
    installedImage: done.image,
    serving: { ...done, generation: neutron.status.serving?.generation ?? 0 },
    // Expand and contract together are `upgrade head`, so db-sync need not run again.
    synced: workOf(neutron, 'db-sync', done).fingerprint,
    expanded: null,
  };
}

/** Deletes the phase Jobs, running or not, and goes back to the old image. The schema stays as far as it has come. */
export function abortMove(observed: Observed): Move {
  const { status } = observed.neutron;
  const left = observed.jobs.filter(({ step, terminating }) => step !== 'db-sync' && !terminating);
  if (left.length > 0) return rest(undefined, ...left.flatMap((job) => removeJob(observed, job)));
  const { installedRelease: from, targetRelease: to } = status;
  const aborted = `Upgrade ${from} → ${to} aborted: spec release reverted to installed release ${from}`;
  const risk =
    `The contract phase of upgrade ${from} → ${to} had started, so the schema may lack what ${from} needs: ` +
    'upgrade again, or restore the database from a backup';
  return transition(
    { ...noUpgrade, serving: servingAfterAbort(status) },
    { reason: 'UpgradeAborted', message: aborted },
    ...(status.upgrade?.contractStarted ? [{ reason: 'AbortedAfterContractStarted', message: risk } as const] : []),
  );
}

function servingAfterAbort({
  upgrade,
  serving,
  installedRelease,
  installedImage,
}: NeutronStatus): NeutronStatus['serving'] | null {
  if (!serving) return null;
  // An upgrade that the reference operator began has no record of the config before it.
  const installed = installedRelease && installedImage && { release: installedRelease, image: installedImage };
  const previous = upgrade?.previous ?? installed;
  // The data has moved on in whichever database the pods use now.
  return previous
    ? {
        ...revisionOf({ ...serving, ...previous }, upgrade?.previous ?? serving),
        database: serving.database,
        generation: serving.generation,
      }
    : null;
}

/** The status outside an upgrade. */
export const noUpgrade = { upgradePhase: null, targetRelease: null, upgrade: null } as const;

function succeeded({ migration }: NeutronStatus, step: MigrationStep): Revision | undefined {
  return migration?.step === step && migration.result === 'succeeded' ? migration.revision : undefined;
}

function sameMigration(a: Revision, b: Revision | undefined): boolean {
  return a.image === b?.image && sameSchema(a.database, b.database);
}

function withImage(expanded: NeutronStatus['expanded'], { release, image }: Revision): NeutronStatus['expanded'] {
  return { ...expanded, release, images: [...new Set([...(expanded?.images ?? []), image])] };
}
