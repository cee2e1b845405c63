import type { StandingNotice } from '#shared/health/notice.ts';
import { componentOf } from '#shared/health/workloads.ts';
import type { Kube } from '#shared/kube/client.ts';
import { type Evidence, gatherEvidence } from '../check/diagnosis.ts';
import { readNotices, serves } from '../check/installation.ts';

/** What could be read of the operator that serves a namespace. */
export interface OperatorView extends Evidence {
  notices: StandingNotice[];
}

/**
 * Reads the operator of each namespace that it is asked for, and one installation only once. It
 * gives undefined if that fails: the resource's own status is worth showing all the same.
 */
export function operatorViewer(
  kube: Kube,
): (namespace: string) => Promise<OperatorView | undefined> {
  let last: Evidence | undefined;
  return async (namespace) => {
    try {
      if (!last || isForOthers(last, namespace)) {
        last = await gatherEvidence(kube, namespace);
      }
      return { ...last, notices: (await readNotices(kube, namespace)) ?? [] };
    } catch {
      return undefined;
    }
  };
}

/** Whether the installation that was found is one for other namespaces. */
export function isForOthers({ installation }: Evidence, namespace: string): boolean {
  const deployments = installation.state === 'found' ? installation.workloads.deployments : [];
  return deployments.some((each) => componentOf(each) === 'bridge' && !serves(each, namespace));
}
