import * as z from 'zod';
import type { Kube } from '#shared/kube/client.ts';
import { parseOrNothing } from '#shared/kube/errors.ts';
import { kindOf, pathOf } from '#shared/kube/kinds.ts';
import { isRecord, type KubeObject } from '#shared/kube/object.ts';
import { type DryRun, dryRun, patched } from './dry-run.ts';
import type { Manifest } from './manifests.ts';
import { born } from './overlay.ts';

const LAST_APPLIED = 'kubectl.kubernetes.io/last-applied-configuration';

/** The flags of `kubectl apply` that change what it does. */
export interface ApplyFlags {
  serverSide?: boolean;
  fieldManager?: string;
  forceConflicts?: boolean;
}

/** What `kubectl apply` would make of a manifest. Rejects with the API server's error if it would be refused. */
export async function previewApply(
  kube: Kube,
  manifest: Manifest,
  live: KubeObject | undefined,
  flags: ApplyFlags,
): Promise<DryRun> {
  const { kind, namespace, name } = manifest;
  const body = bodyOf(manifest);
  const last = parseOrNothing(live?.metadata.annotations?.[LAST_APPLIED] ?? '');
  if (kind === 'Secret') return { object: appliedSecret(live, applyPatch(last, body)), warnings: [] };

  const path = pathOf({ kind, namespace, name });
  const query = { fieldManager: flags.fieldManager ?? (flags.serverSide ? 'kubectl' : 'kubectl-client-side-apply') };
  if (flags.serverSide) {
    const headers = { 'content-type': 'application/apply-patch+yaml' };
    const force = String(flags.forceConflicts === true);
    return dryRun(kube, { method: 'PATCH', path, query: { ...query, force }, headers, body });
  }
  if (!live) return dryRun(kube, { method: 'POST', path: pathOf({ kind, namespace }), query, body });
  const headers = { 'content-type': 'application/merge-patch+json' };
  const result = await dryRun(kube, { method: 'PATCH', path, query, headers, body: applyPatch(last, body) });
  if (last !== undefined) return result;
  const kept =
    'it was not made by client-side `kubectl apply`, so fields that the file leaves out stay; see --server-side';
  return { ...result, warnings: [...result.warnings, kept] };
}

function bodyOf({ kind, namespace, body }: Manifest): Manifest['body'] {
  const { annotations } = body.metadata;
  const metadata = {
    ...body.metadata,
    namespace: kindOf(kind).clusterScoped ? undefined : namespace,
    annotations: isRecord(annotations) ? { ...annotations, [LAST_APPLIED]: undefined } : (annotations ?? undefined),
  };
  return { ...body, metadata };
}

/** kubectl's three-way merge: all that the file says, and a null for what only the last applied file had. */
function applyPatch(last: unknown, wanted: unknown): unknown {
  if (!isRecord(last) || !isRecord(wanted)) return wanted;
  const keys = new Set([...Object.keys(last), ...Object.keys(wanted)]);
  return Object.fromEntries([...keys].map((key) => [key, key in wanted ? applyPatch(last[key], wanted[key]) : null]));
}

const strings = z.record(z.string(), z.string()).default({});
const secret = z.looseObject({ data: strings, stringData: strings });

/** Merged here: an API server that refuses a patch quotes it whole. */
function appliedSecret(live: KubeObject | undefined, patch: unknown): KubeObject {
  const { stringData, data, ...rest } = secret.parse(patched(live, patch));
  const encoded = Object.entries(stringData).map(([key, value]) => [key, Buffer.from(value).toString('base64')]);
  return born({ ...rest, data: { ...data, ...Object.fromEntries(encoded) } });
}
