import { holdsFor } from '#shared/api/conditions.ts';
import type { MigrationStep } from '#shared/api/names.ts';
import { sameRelease } from '#shared/api/release.ts';
import type { Admission, RenderedConfig, Revision, UpgradePhase } from '#shared/api/status.ts';
import { sameSchema } from '#shared/pods/database.ts';
import { sameImage } from '#shared/pods/image.ts';
import type { Neutron } from '#shared/runtime/shapes.ts';
import { type Work, workOf } from './job.ts';

/** What the gate and `config` together ask for. */
export type Intent =
  /** The gate has yet to judge this generation, or this state. */
  | { kind: 'unjudged' }
  | { kind: 'refused'; reason: string; message: string }
  | { kind: 'abort' }
  | { kind: 'unconfigured' }
  | { kind: 'sync' | 'upgrade'; revision: Revision };

/** The Job of each phase. */
export const phaseStep: Record<UpgradePhase, MigrationStep | undefined> = {
  Expanding: 'db-expand',
  Migrating: 'db-migrate',
  RollingUpdate: undefined,
  Contracting: 'db-contract',
};

/** Reads the hand-over from the other functions, and trusts none of it that is out of date. */
export function intentOf({ status, generation }: Neutron): Intent {
  const { admission, config } = status;
  if (admission?.generation !== generation) return { kind: 'unjudged' };
  if (admission.action === 'refuse') {
    return { kind: 'refused', reason: admission.reason ?? '', message: admission.message ?? '' };
  }
  const kind = standingAction(admission, status);
  if (kind === 'unjudged' || kind === 'abort') return { kind };
  const provided = holdsFor(status, 'SecretsReady', generation) && holdsFor(status, 'OVNEndpointsReady', generation);
  if (!provided || config?.generation !== generation) return { kind: 'unconfigured' };
  return { kind, revision: revisionOf(admission, config) };
}

/** Users edit the installed release, and we finish upgrades, without a new generation. */
function standingAction(admission: Admission, status: Neutron['status']): 'sync' | 'upgrade' | 'abort' | 'unjudged' {
  const { action, from, release } = admission;
  const { installedRelease: installed, targetRelease: target, upgradePhase: phase } = status;
  if (action === 'abort') return phase && from === installed ? 'abort' : 'unjudged';
  if (!phase && (installed ? sameRelease(installed, release) : action === 'sync')) return 'sync';
  // A db-sync that was running at the verdict may have installed this very image since, which the gate would refuse.
  const stands = phase ? sameRelease(target, release) : !sameImage(admission.image, status.installedImage);
  return action === 'upgrade' && from === installed && stands ? 'upgrade' : 'unjudged';
}

/** An image with a rendered config. */
export function revisionOf(
  { release, image, pullPolicy }: Pick<Revision, 'release' | 'image' | 'pullPolicy'>,
  config: Omit<RenderedConfig, 'generation' | 'egressPorts'>,
): Revision {
  const { configMap, database, central, accounts, brokerCa, nova, ownConnectionParameters } = config;
  return {
    release,
    image,
    pullPolicy,
    configMap,
    database,
    central,
    accounts,
    brokerCa,
    nova,
    ownConnectionParameters,
  };
}

/** The Job that the intent calls for now, if any. */
export function dueWork(neutron: Neutron, intent: Intent, jobs: { uid: string }[]): Work | undefined {
  const { upgradePhase, synced, migration, expanded } = neutron.status;
  if (intent.kind === 'upgrade') {
    const step = upgradePhase && phaseStep[upgradePhase];
    return step && workOf(neutron, step, intent.revision);
  }
  if (intent.kind !== 'sync') return undefined;
  // The installed release does not know the revisions that an aborted expand added, so its run could only fail.
  const { release, database } = intent.revision;
  if (expanded && !sameRelease(expanded.release, release) && sameSchema(database, expanded.database)) return undefined;
  const work = workOf(neutron, 'db-sync', intent.revision);
  // Deleting the Job is how a user asks for another run.
  const deleted = migration?.step === 'db-sync' && !jobs.some(({ uid }) => uid === migration.uid);
  return synced === work.fingerprint && !deleted ? undefined : work;
}
