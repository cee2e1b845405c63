import { databaseTarget } from '#shared/api/database.ts';
import type { AppKind } from '#shared/api/names.ts';
import { neutronSpec } from '#shared/api/spec/neutron.ts';
import { agentStatus, type DatabaseTarget, neutronStatus } from '#shared/api/status.ts';
import { type KubeObject, type Metadata, valueAt } from '#shared/kube/object.ts';
import type * as z from 'zod';
import { type DeletionTerms, deletionTermsOf } from '../deletion-terms.ts';
import type { ClusterFlags } from '../flags.ts';
import { statusOf } from '../resource.ts';
import { kubectl } from '../suggest.ts';
import type { OperatorView } from './operator.ts';
import type { LastRepair } from './last-repair.ts';

/** Stands in a command for the context of a target cluster, whose name only the user knows. */
export const TARGET_CONTEXT = 'TARGET_CONTEXT';

const eitherStatus = neutronStatus.extend(agentStatus.shape);

/**
 * A resource that advice is about. Its spec is read field by field, because it may be one that
 * cannot be used.
 */
export interface Subject {
  kind: AppKind;
  name: string;
  metadata: Metadata;
  status: z.output<typeof eitherStatus>;
  /** The OVNRepair in question. */
  repair?: string;
  lastRepair?: LastRepair;
  operator?: OperatorView;
  /** They reach the resource. */
  flags: ClusterFlags;
  /** The database that a Neutron's spec names, if that spec can be used. */
  database?: DatabaseTarget;
  /** Unset for an agent. */
  deletion?: DeletionTerms;
  /** A text field of the spec, by its dotted path. */
  spec: (path: string) => string | undefined;
  /** A kubectl command beside the resource, or in another namespace of its cluster. */
  here: (args: string[], namespace?: string) => string;
  /** The same where its pods run. */
  there: (args: string[]) => string;
}

/** A stored resource, reached with these flags. */
export function subjectOf(kind: AppKind, object: KubeObject, flags: ClusterFlags): Subject {
  const { metadata } = object;
  const status = statusOf(object, eitherStatus);
  const spec = (path: string): string | undefined => {
    const value = valueAt(object.spec, ...path.split('.'));
    return typeof value === 'string' && value ? value : undefined;
  };
  const target = spec('targetClusterRef.name')
    ? { namespace: flags.namespace, context: TARGET_CONTEXT }
    : flags;
  return {
    kind,
    name: metadata.name,
    metadata,
    status,
    flags,
    repair: status.hold?.repair,
    database: databaseOf(object),
    deletion: kind === 'Neutron' ? deletionTermsOf(object) : undefined,
    spec,
    here: (args, namespace = flags.namespace) => kubectl({ ...flags, namespace }, ...args),
    there: (args) => kubectl(target, ...args),
  };
}

function databaseOf({
  metadata: { namespace = '' },
  spec: stored,
}: KubeObject): DatabaseTarget | undefined {
  const spec = neutronSpec.safeParse(stored).data;
  return spec && databaseTarget({ namespace, spec });
}
