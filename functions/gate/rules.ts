import type { ReasonOf } from '#shared/api/conditions.ts';
import type { EventReason } from '#shared/api/events.ts';
import { parseRelease, releasesBetween, sameRelease } from '#shared/api/release.ts';
import type { NeutronStatus } from '#shared/api/status.ts';
import { sameImage } from '#shared/pods/image.ts';

/** What the spec asks for. `tag` is unset when a digest pins the image. */
export interface Request {
  release: string;
  image: string;
  tag?: string;
}

export interface Refusal {
  action: 'refuse';
  reason: ReasonOf<'DatabaseReady'>;
  message: string;
  /** Unset for the refusals that show only in the condition. */
  event?: EventReason;
}

export type ReleaseVerdict = { action: 'sync' | 'upgrade' | 'abort' } | Refusal;

/** The release rules. The first that matches decides. */
export function releaseVerdict(request: Request, status: NeutronStatus): ReleaseVerdict {
  return status.upgradePhase ? duringUpgrade(request, status) : outsideUpgrade(request, status);
}

function outsideUpgrade(request: Request, status: NeutronStatus): ReleaseVerdict {
  const { release } = request;
  const installed = status.installedRelease;
  const early = tagDisagrees(request) ?? unparsable('installed', installed) ?? unparsable('requested', release);
  if (early) return early;
  if (!installed) return { action: 'sync' };

  const distance = releasesBetween(installed, release);
  if (distance === 0) return afterAbort(request, status) ?? { action: 'sync' };
  if (distance < 0)
    return refuse('DowngradeNotSupported', `downgrade from ${installed} to ${release} is not supported`);
  if (distance > 1) {
    const message = `upgrade from ${installed} to ${release} is not sequential; upgrade one release at a time`;
    return refuse('UpgradePathInvalid', message);
  }
  return imageUnchanged(request, status) ?? { action: 'upgrade' };
}

function duringUpgrade(request: Request, status: NeutronStatus): ReleaseVerdict {
  const { installedRelease: installed, targetRelease: target, upgrade } = status;
  if (releasesBetween(installed, target) !== 1 || (upgrade && !sameRelease(installed, upgrade.from))) {
    return hold(
      'InstalledReleaseEdited',
      `status.installedRelease (${installed}) or status.targetRelease (${target}) was edited during an upgrade, ` +
        `which neither completes nor aborts it: restore them (the upgrade began on ${upgrade?.from ?? 'the release before its target'}), ` +
        'and to abort, set spec.openStackRelease to the installed release',
    );
  }
  if (sameRelease(request.release, installed)) return { action: 'abort' };
  const targetChanged = `Spec release changed to ${request.release} during active upgrade ${installed} → ${target}`;
  return (
    tagDisagrees(request) ??
    (sameRelease(request.release, target) ? undefined : refuse('UpgradeTargetChanged', targetChanged)) ??
    imageUnchanged(request, status) ?? { action: 'upgrade' }
  );
}

function unparsable(which: 'installed' | 'requested', release: string | undefined): Refusal | undefined {
  const problem = release && parseRelease(release).problem;
  return problem
    ? refuse('VersionParseError', `parsing ${which} release ${JSON.stringify(release)}: ${problem}`)
    : undefined;
}

function tagDisagrees({ release, tag }: Request): Refusal | undefined {
  if (!releasesBetween(release, tag)) return undefined;
  const message = `spec.image.tag ${tag} names another release than spec.openStackRelease ${release}; change them together`;
  return hold('ImageReleaseMismatch', message);
}

function imageUnchanged({ release, image }: Request, status: NeutronStatus): Refusal | undefined {
  if (!sameImage(image, status.installedImage)) return undefined;
  return refuse(
    'ImageReleaseMismatch',
    `upgrade from ${status.installedRelease} to ${release} leaves spec.image unchanged (${image}), so no migration ` +
      'would run: either bump spec.image in lockstep with spec.openStackRelease, or — if that image already migrated ' +
      'the schema on an earlier pass, because its digest was bumped before spec.openStackRelease was — patch ' +
      `status.installedRelease to ${release} to record the migration that has already run`,
  );
}

/** No db-sync can try an image on an expanded schema, so it has to be known to be of the installed release. */
function afterAbort({ release, image, tag }: Request, status: NeutronStatus): Refusal | undefined {
  const { expanded, installedImage } = status;
  if (!expanded || sameRelease(expanded.release, release)) return undefined;
  const advice = `set it back to ${installedImage ?? 'the image of that release'}, or upgrade again`;
  if (expanded.images.some((tried) => sameImage(image, tried))) {
    return hold(
      'ImageReleaseMismatch',
      `spec.openStackRelease is back at ${release}, but spec.image is still that of the aborted upgrade to ` +
        `${expanded.release} (${image}): ${advice}`,
    );
  }
  if (!expanded.database || sameImage(image, installedImage) || sameRelease(tag, release)) return undefined;
  return hold(
    'ImageReleaseMismatch',
    `The aborted upgrade to ${expanded.release} may have expanded the schema, so no db-sync can try spec.image ` +
      `(${image}): use a tag that names ${release} and no digest, ${advice}`,
  );
}

function refuse(reason: ReasonOf<'DatabaseReady'> & EventReason, message: string): Refusal {
  return { action: 'refuse', reason, message, event: reason };
}

function hold(reason: ReasonOf<'DatabaseReady'>, message: string): Refusal {
  return { action: 'refuse', reason, message };
}
