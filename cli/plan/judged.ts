import { sameValue } from '#shared/api/digest.ts';
import type { Kube } from '#shared/kube/client.ts';
import { hasCode, messageOf } from '#shared/kube/errors.ts';
import type { KubeObject } from '#shared/kube/object.ts';
import { type ApplyFlags, LAST_APPLIED, mergedByKubectl, previewApply } from './apply.ts';
import { lacksNamespace } from './dry-run.ts';
import type { Manifest, Placed } from './manifests.ts';
import { admissionProblems, uncheckedOnNeutron } from './offline/admission.ts';
import type { Preview } from './preview.ts';
import { isTheUsers } from './rehearsal.ts';
import type { At } from './stand-ins.ts';

/**
 * An object of the files, and what the API server makes of it. Without `object`, it is rejected.
 */
export interface Judged {
  at: At;
  live?: KubeObject;
  object?: KubeObject;
  admission: Preview['admission'];
  /** The API server's checks that could not be made. */
  unchecked?: string[];
  inNewNamespace?: boolean;
}

/** The namespace that every cluster has. */
const TRIAL_NAMESPACE = 'default';

/** Asks the API server. `promised` are the namespaces that the files would create. */
export async function judge(
  kube: Kube,
  manifest: Placed,
  flags: ApplyFlags,
  promised: string[],
): Promise<Judged> {
  const at = addressOf(manifest);
  const live = await kube.get(at);
  if (live?.metadata.deletionTimestamp) {
    throw new Error(`${at.kind} ${at.namespace}/${at.name} is being deleted`);
  }
  const notes = notesOn(manifest, live);
  try {
    const { object, warnings } = await previewApply(kube, manifest, live, flags);
    return { at, live, object, admission: { allowed: true, warnings: [...warnings, ...notes] } };
  } catch (error) {
    if (lacksNamespace(error) && promised.includes(at.namespace)) {
      return { ...(await judgeInNewNamespace(kube, manifest)), inNewNamespace: true };
    }
    return { at, live, admission: rejection(error, notes) };
  }
}

/** No dry run is possible in a namespace that does not exist, but our rules are the same in all. */
async function judgeInNewNamespace(kube: Kube, manifest: Placed): Promise<Judged> {
  const at = addressOf(manifest);
  const elsewhere = { ...manifest, namespace: TRIAL_NAMESPACE };
  try {
    const { object, warnings } = await previewApply(kube, elsewhere, undefined, {});
    const metadata = { ...object.metadata, namespace: at.namespace };
    return { at, object: { ...object, metadata }, admission: { allowed: true, warnings } };
  } catch (error) {
    // The user may not write there, or the name is taken there.
    if (hasCode(error, 403, 409)) {
      return judgeWithoutServer(manifest);
    }
    return { at, admission: rejection(error, []) };
  }
}

/** Makes the checks that need no API server. `last` is the manifest that made `live`. */
export function judgeWithoutServer(manifest: Placed, live?: KubeObject, last?: Manifest): Judged {
  const at = addressOf(manifest);
  const isNeutron = at.kind === 'Neutron';
  const problems = isNeutron ? admissionProblems(manifest, live) : [];
  if (problems.length > 0) {
    return { at, live, admission: { allowed: false, message: problems.join('; '), warnings: [] } };
  }
  return {
    at,
    live,
    object: mergedByKubectl(manifest, live, last),
    admission: { allowed: true, warnings: [] },
    unchecked: isNeutron ? uncheckedOnNeutron(manifest, live) : [],
  };
}

/** A Neutron that stays as it is, because the files do not have it. */
export function untouched(live: KubeObject): Judged {
  const { namespace = '', name } = live.metadata;
  const at = { kind: 'Neutron', namespace, name } as const;
  return { at, live, object: live, admission: { allowed: true, warnings: [] } };
}

/** Whether applying the files would change this object itself. */
export function isEdited({ live, object }: Judged): boolean {
  if (!object || !live) {
    return object !== undefined;
  }
  return !sameValue(writtenPart(live), writtenPart(object));
}

function writtenPart({ metadata, spec, data, value }: KubeObject): object {
  const { [LAST_APPLIED]: _kubectls, ...annotations } = metadata.annotations ?? {};
  return { spec, data, value, annotations, labels: metadata.labels ?? {} };
}

/** Where a manifest's object is. */
export function addressOf({ kind, namespace, name }: Placed): At {
  return { kind, namespace, name };
}

/**
 * The dry run is sent without the file's resourceVersion, so it cannot tell that this one is stale.
 */
function notesOn({ resourceVersion }: Manifest, live: KubeObject | undefined): string[] {
  const stale = resourceVersion && live && resourceVersion !== live.metadata.resourceVersion;
  return stale
    ? ['metadata.resourceVersion is out of date: remove it, or `kubectl apply` reports a conflict']
    : [];
}

/** The API server's verdict on an object. Any other error is thrown again. */
function rejection(error: unknown, warnings: string[]): Preview['admission'] {
  if (!isRejection(error)) {
    throw error;
  }
  // The refusal of a patch quotes the whole object before it names the field.
  const message = messageOf(error).replace(/^.*(?=strict decoding error)/s, '');
  return { allowed: false, message, warnings };
}

function isRejection(error: unknown): boolean {
  // A CRD's schema turns a server-side apply down with 500.
  if (hasCode(error, 500)) {
    return /typed patch/.test(error.message);
  }
  return hasCode(error, 400, 403, 404, 409, 413, 422) && !isTheUsers(error);
}
