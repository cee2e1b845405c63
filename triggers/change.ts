import type { KindName } from '#shared/kube/kinds.ts';
import type { KubeObject } from '#shared/kube/object.ts';
import type { ChangeType } from '#shared/kube/watch.ts';
import { allHandlers, type HandlerId } from './routes.ts';

/** The name of the management cluster, where a target cluster's name can stand. */
export const LOCAL = '';

/**
 * The objects of one kind on one cluster. The namespace is empty for all, and for a cluster-scoped
 * kind.
 */
export interface Scope {
  cluster: string;
  kind: KindName;
  namespace: string;
}

/** What is left of a watch event once its object is dropped. */
export interface Change extends Scope {
  name: string;
  uid: string;
  resourceVersion: string;
  deleted: boolean;
  /**
   * Its labels, and those before the change if they differ: leaving a selection changes that
   * selection too.
   */
  labelSets: Record<string, string>[];
  /** The handlers that it matters to. */
  concerns: readonly HandlerId[];
}

/** A watch event as a change that matters to all. */
export function changeOf(
  { cluster, kind }: Scope,
  type: ChangeType,
  { metadata }: KubeObject,
): Change {
  const { namespace = '', name, uid, resourceVersion, labels = {} } = metadata;
  const deleted = type === 'DELETED';
  return {
    cluster,
    kind,
    namespace,
    name,
    uid,
    resourceVersion,
    deleted,
    labelSets: [labels],
    concerns: allHandlers,
  };
}

/** Changes in this scope may have been missed. */
export interface Gap extends Scope {
  gap: true;
}

export function isGap(news: Change | Gap): news is Gap {
  return 'gap' in news;
}
