import * as z from 'zod';
import type { Kube } from '#shared/kube/client.ts';
import { parseOrNothing } from '#shared/kube/errors.ts';
import { kindOf, pathOf } from '#shared/kube/kinds.ts';
import { isRecord, type KubeObject } from '#shared/kube/object.ts';
import { patched } from '#shared/runtime/apply/fields.ts';
import { type DryRun, dryRun } from './dry-run.ts';
import type { Manifest } from './manifests.ts';
import { born, successor } from './objects.ts';

/** Where client-side `kubectl apply` keeps the manifest that it applied. */
export const LAST_APPLIED = 'kubectl.kubernetes.io/last-applied-configuration';

/** The flags of `kubectl apply` that change what it does. */
export interface ApplyFlags {
  serverSide?: boolean;
  fieldManager?: string;
  forceConflicts?: boolean;
}

/**
 * What `kubectl apply` would make of a manifest. Rejects with the API server's error if it would be
 * refused.
 */
export async function previewApply(
  kube: Kube,
  manifest: Manifest,
  live: KubeObject | undefined,
  flags: ApplyFlags,
): Promise<DryRun> {
  if (manifest.kind === 'Secret') {
    const patch = applyPatch(lastAppliedTo(live), bodyOf(manifest));
    return { object: appliedSecret(live, patch), warnings: [] };
  }
  return flags.serverSide
    ? applyServerSide(kube, manifest, flags)
    : applyClientSide(kube, manifest, live, flags);
}

/** What `kubectl apply` makes of a manifest after `last`, without the API server's defaults. */
export function mergedByKubectl(
  manifest: Manifest,
  live?: KubeObject,
  last?: Manifest,
): KubeObject {
  const patch = applyPatch(last && bodyOf(last), bodyOf(manifest));
  return manifest.kind === 'Secret'
    ? appliedSecret(live, patch)
    : successor(live, born(patched(live, patch)));
}

function applyServerSide(kube: Kube, manifest: Manifest, flags: ApplyFlags): Promise<DryRun> {
  const { kind, namespace, name } = manifest;
  const { fieldManager = 'kubectl', forceConflicts = false } = flags;
  return dryRun(kube, {
    method: 'PATCH',
    path: pathOf({ kind, namespace, name }),
    query: { fieldManager, force: String(forceConflicts) },
    headers: { 'content-type': 'application/apply-patch+yaml' },
    body: bodyOf(manifest),
  });
}

async function applyClientSide(
  kube: Kube,
  manifest: Manifest,
  live: KubeObject | undefined,
  { fieldManager = 'kubectl-client-side-apply' }: ApplyFlags,
): Promise<DryRun> {
  const { kind, namespace, name } = manifest;
  const query = { fieldManager };
  const body = bodyOf(manifest);
  if (!live) {
    return dryRun(kube, { method: 'POST', path: pathOf({ kind, namespace }), query, body });
  }
  const last = lastAppliedTo(live);
  const result = await dryRun(kube, {
    method: 'PATCH',
    path: pathOf({ kind, namespace, name }),
    query,
    headers: { 'content-type': 'application/merge-patch+json' },
    body: applyPatch(last, body),
  });
  if (last !== undefined) {
    return result;
  }
  const kept =
    'it was not made by client-side `kubectl apply`, so fields that the file leaves out stay; see --server-side';
  return { ...result, warnings: [...result.warnings, kept] };
}

function lastAppliedTo(live: KubeObject | undefined): unknown {
  return parseOrNothing(live?.metadata.annotations?.[LAST_APPLIED] ?? '');
}

function bodyOf({ kind, namespace, body }: Manifest): Manifest['body'] {
  const metadata = {
    ...body.metadata,
    namespace: kindOf(kind).clusterScoped ? undefined : namespace,
    annotations: withoutLastApplied(body.metadata.annotations),
  };
  return { ...body, metadata };
}

/**
 * Always a map, as kubectl's are. A patch then removes just the annotations of the last applied
 * file, also if the file now has none, or an empty `annotations:`, which is null in YAML.
 */
function withoutLastApplied(annotations: unknown): unknown {
  const written = annotations ?? {};
  return isRecord(written) ? { ...written, [LAST_APPLIED]: undefined } : written;
}

/**
 * kubectl's three-way merge: all that the file says, and a null for what only the last applied file
 * had.
 */
function applyPatch(last: unknown, wanted: unknown): unknown {
  if (!isRecord(last) || !isRecord(wanted)) {
    return wanted;
  }
  const keys = new Set([...Object.keys(last), ...Object.keys(wanted)]);
  const valueOf = (key: string): unknown =>
    key in wanted ? applyPatch(last[key], wanted[key]) : null;
  return Object.fromEntries([...keys].map((key) => [key, valueOf(key)]));
}

const strings = z.record(z.string(), z.string()).default({});
const secret = z.looseObject({ data: strings, stringData: strings });

/** Merged here: an API server that refuses a patch quotes it whole. */
function appliedSecret(live: KubeObject | undefined, patch: unknown): KubeObject {
  const { stringData, data, ...rest } = secret.parse(patched(live, patch));
  const encoded = Object.entries(stringData).map(([key, value]) => [
    key,
    Buffer.from(value).toString('base64'),
  ]);
  return born({ ...rest, data: { ...data, ...Object.fromEntries(encoded) } });
}
