import {
  annotationKeys,
  allComponents,
  AUDIT_COMPONENT,
  labelKeys,
  migrationSteps,
  SYNC_COMPONENT,
} from '#shared/api/names.ts';
import { type NeutronStatus, neutronStatus } from '#shared/api/status.ts';
import type { KindName } from '#shared/kube/kinds.ts';
import { type KubeObject, valueAt } from '#shared/kube/object.ts';
import {
  cronJobFacts,
  deploymentFacts,
  jobFacts,
  podFacts,
  type Runs,
} from '#shared/pods/facts.ts';

/** The name of a run's Neutron. */
export const NAME = 'neutron';

const SERVING = [...allComponents, SYNC_COMPONENT, 'check', 'compare', 'repair', 'verify'];
const PURPOSE = 'neutron.openstack.c5c3.io/sync-purpose';

/** One version of an object, with what the judge asks of it. */
export interface Seen extends Partial<Runs> {
  kind: KindName;
  name: string;
  uid: string;
  version: number;
  raw: KubeObject;
  terminating: boolean;
  /** The uid of the resource that the operator made it for. */
  owner?: string;
  /**
   * A migration step, a repair step, `check`, `task-PURPOSE` of a policy, or else its component.
   */
  role?: string;
  /** A pod that can still run, a Job that may start one, or a CronJob that is not suspended. */
  active?: boolean;
  /** How a Job ended. */
  result?: 'succeeded' | 'failed';
  rolledOut?: boolean;
  /**
   * Unset for a Neutron whose status is broken. Throwing would blind the watch that all schedules
   * share.
   */
  status?: NeutronStatus;
}

/** The role that an object's labels give it. A snapshot's pod goes by its Job's name. */
export function roleOf(labels: Record<string, string> = {}): string | undefined {
  const takesSnapshot = labels['batch.kubernetes.io/job-name']?.startsWith(`${NAME}-ovn-backup-`);
  const task = labels[labelKeys.upgradeTask];
  if (task) {
    return `task-${task}`;
  }
  return takesSnapshot ? 'backup' : (labels[PURPOSE] ?? labels[labelKeys.component]);
}

/** Parses an object once. */
export function seen(kind: KindName, raw: KubeObject): Seen {
  const { name, uid, resourceVersion, deletionTimestamp, labels, annotations } = raw.metadata;
  delete raw.metadata.managedFields;
  const owner = annotations?.[annotationKeys.ownerUid];
  const role = roleOf(labels);
  const facts = factsOf(kind, raw);
  const terminating = deletionTimestamp !== undefined;
  return {
    kind,
    name,
    uid,
    version: Number(resourceVersion),
    raw,
    terminating,
    owner,
    role,
    ...facts,
    // The judge goes by what really runs, and not by what the product says that it asked for.
    image: facts.rewrittenTo ?? facts.image,
  };
}

function factsOf(kind: KindName, raw: KubeObject): Partial<Seen> {
  switch (kind) {
    case 'Neutron':
      return { status: neutronStatus.safeParse(raw.status ?? {}).data };
    case 'Job': {
      const { image, rewrittenTo, configMap, suspended, end } = jobFacts(raw);
      return { image, rewrittenTo, configMap, active: !suspended && !end, result: end?.result };
    }
    case 'Pod': {
      const { image, rewrittenTo, configMap, ended } = podFacts(raw);
      return { image, rewrittenTo, configMap, active: !ended };
    }
    case 'CronJob': {
      const { image, rewrittenTo, configMap, suspended } = cronJobFacts(raw);
      return { image, rewrittenTo, configMap, active: !suspended };
    }
    case 'Deployment': {
      const { image, rewrittenTo, configMap, rolledOut } = deploymentFacts(raw);
      return { image, rewrittenTo, configMap, rolledOut };
    }
    default:
      return {};
  }
}

/** Whether a pod or a Job runs Neutron on the schema. Those of our own program do not. */
export const serves = ({ role = '', raw }: Seen): boolean =>
  SERVING.includes(role) && raw.metadata.labels?.[labelKeys.component] !== AUDIT_COMPONENT;

export const isMigration = ({ role }: Seen): boolean =>
  migrationSteps.some((step) => step === role);

/** The text at a path of an object, or the empty one. */
export function textAt({ raw }: Seen, ...path: string[]): string {
  const value = valueAt(raw, ...path);
  return typeof value === 'string' ? value : '';
}

/** The two events that are best effort. */
export const isDeferral = (event: Seen): boolean => textAt(event, 'reason').endsWith('Deferred');
