import { text } from 'node:stream/consumers';
import * as z from 'zod';
import type { Kube } from '#shared/kube/client.ts';
import type { Request } from '#shared/kube/connection.ts';
import { hasCode } from '#shared/kube/errors.ts';
import { type KubeObject, kubeObject, valueAt } from '#shared/kube/object.ts';

const TIMEOUT_MS = 30_000;

/** What the API server would store, and what it warns of. */
export interface DryRun {
  object: KubeObject;
  warnings: string[];
}

const answered = z.looseObject({ metadata: z.looseObject({}) });

/** Sends a write with `dryRun=All`. A preview sends a write in no other way. */
export async function dryRun(kube: Kube, request: Request): Promise<DryRun> {
  const query = { fieldValidation: 'Strict', ...request.query, dryRun: 'All' };
  const response = await kube.stream({
    ...request,
    query,
    signal: AbortSignal.timeout(TIMEOUT_MS),
  });
  const body = answered.parse(JSON.parse(await text(response)));
  const warnings = (response.headersDistinct.warning ?? []).map(textOfWarning);
  // An object that would be created has no version.
  return {
    object: kubeObject.parse({ ...body, metadata: { resourceVersion: '', ...body.metadata } }),
    warnings,
  };
}

/** Whether a write was refused because its namespace does not exist. */
export function lacksNamespace(error: unknown): boolean {
  return hasCode(error, 404) && valueAt(error.status, 'details', 'kind') === 'namespaces';
}

/** A Warning header is a code, an agent and a quoted text. */
function textOfWarning(header: string): string {
  return header.replace(/^\d+ \S+ "(.*)"$/, '$1').replaceAll(/\\(.)/g, '$1');
}
