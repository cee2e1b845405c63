// Finds the operator in a cluster, as far as the user may read it. `status` uses this too.
import * as z from 'zod';
import { labelKeys } from '#shared/api/names.ts';
import { readStandingNotices, type StandingNotice } from '#shared/health/notice.ts';
import { OPERATOR_SELECTOR, readWorkloads, type Workloads } from '#shared/health/workloads.ts';
import type { Kube, Selection } from '#shared/kube/client.ts';
import { hasCode } from '#shared/kube/errors.ts';
import { type KubeObject, valueAt } from '#shared/kube/object.ts';
import { defaultInstallation, nameOf } from '../../knative/source/installation.ts';

/** The operator's namespace, and what it holds. */
export type Installation =
  | { state: 'found'; namespace: string; workloads: Workloads }
  /** It is not installed, or runs under `kubectl neutron run`. */
  | { state: 'absent'; namespace: string }
  | { state: 'forbidden'; namespace: string };

const variables = z.array(z.object({ name: z.string(), value: z.string().optional() })).default([]);
const containers = z.array(z.object({ env: variables })).catch([]);

/** Undefined if the user may not read it. */
export async function unlessForbidden<T>(reading: Promise<T>): Promise<T | undefined> {
  try {
    return await reading;
  } catch (error) {
    if (hasCode(error, 403)) {
      return undefined;
    }
    throw error;
  }
}

/** Lists in all namespaces or, if the user may not, in one. Undefined if they may not do that. */
export async function listWidely(
  kube: Kube,
  selection: Selection,
  fallback: string,
): Promise<KubeObject[] | undefined> {
  const listing =
    (await unlessForbidden(kube.list(selection))) ??
    (await unlessForbidden(kube.list({ ...selection, namespace: fallback })));
  return listing?.items;
}

/** An environment variable of a Deployment. */
export function settingOf({ spec }: KubeObject, name: string): string | undefined {
  const all = containers.parse(valueAt(spec, 'template', 'spec', 'containers'));
  return all.flatMap(({ env }) => env).find((each) => each.name === name)?.value;
}

/** Whether a bridge's Deployment serves a namespace. */
export function serves(bridge: KubeObject, namespace: string): boolean {
  const watched = settingOf(bridge, 'WATCH_NAMESPACES');
  return !watched || watched.split(',').some((each) => each.trim() === namespace);
}

/**
 * The installation in the namespace that is given, or else the one whose bridge is in `served` or
 * serves it.
 */
export async function findInstallation(
  kube: Kube,
  served: string,
  given = process.env.OPERATOR_NAMESPACE,
): Promise<Installation> {
  const namespace = given || (await bridgeNamespace(kube, served));
  const workloads = await unlessForbidden(readWorkloads(kube, namespace));
  if (!workloads) {
    return { state: 'forbidden', namespace };
  }
  const isEmpty = workloads.deployments.length + workloads.knativeServices.length === 0;
  return isEmpty ? { state: 'absent', namespace } : { state: 'found', namespace, workloads };
}

async function bridgeNamespace(kube: Kube, served: string): Promise<string> {
  const labelSelector = `${OPERATOR_SELECTOR},${labelKeys.name}=${nameOf('bridge')}`;
  const bridges = (await listWidely(kube, { kind: 'Deployment', labelSelector }, served)) ?? [];
  const bridge =
    bridges.find(({ metadata }) => metadata.namespace === served) ??
    bridges.find((each) => serves(each, served)) ??
    bridges[0];
  return bridge?.metadata.namespace ?? defaultInstallation.namespace;
}

/** Knative Serving's own Deployments. Undefined if the user may not read them. */
export function readKnative(kube: Kube): Promise<KubeObject[] | undefined> {
  const labelSelector = `${labelKeys.name}=knative-serving`;
  return listWidely(kube, { kind: 'Deployment', labelSelector }, 'knative-serving');
}

/** Whether a Deployment has a pod that is ready. */
export function hasReadyPod({ status }: KubeObject): boolean {
  return Number(valueAt(status, 'availableReplicas')) > 0;
}

/** The failures that the bridge reports, in one namespace or in all. */
export function readNotices(kube: Kube, namespace?: string): Promise<StandingNotice[] | undefined> {
  return unlessForbidden(readStandingNotices(kube, namespace));
}
