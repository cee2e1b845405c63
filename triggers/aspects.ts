import { migrationUnderway, neutronStatus } from '#shared/api/status.ts';
import type { ConditionType } from '#shared/api/conditions.ts';
import { type KubeObject, valueAt } from '#shared/kube/object.ts';

/** One part of an object. A change to the object matters only if it changes the value of such a part. */
export type Aspect = (object: KubeObject) => unknown;

const items = (value: unknown): unknown[] => (Array.isArray(value) ? value : []);

function conditionIn(holder: unknown, type: string): unknown {
  return items(valueAt(holder, 'conditions')).find((condition) => valueAt(condition, 'type') === type);
}

const isTrue = (holder: unknown, type: string): boolean => valueAt(conditionIn(holder, type), 'status') === 'True';

/** The values at dotted paths. */
export function fields(...paths: string[]): Aspect {
  const split = paths.map((path) => path.split('.'));
  return (object) => split.map((path) => valueAt(object, ...path));
}

/** The values at dotted paths below `status`. */
export const status = (...paths: string[]): Aspect => fields(...paths.map((path) => `status.${path}`));

/** The values of annotations. */
export function annotations(...keys: string[]): Aspect {
  return ({ metadata }) => keys.map((key) => metadata.annotations?.[key]);
}

/** Whole conditions, as their owner sees them. */
export function conditions(...types: ConditionType[]): Aspect {
  return (object) => types.map((type) => conditionIn(object.status, type));
}

/** Whether conditions hold and for which generation, without their wording. */
export function outcomes(...types: ConditionType[]): Aspect {
  return (object) =>
    types
      .map((type) => conditionIn(object.status, type))
      .map((condition) => [valueAt(condition, 'status'), valueAt(condition, 'observedGeneration')]);
}

export const generation = fields('metadata.generation');
export const spec = fields('spec');
export const everyChange = fields('metadata.resourceVersion');
export const deletion = fields('metadata.deletionTimestamp', 'metadata.finalizers');
export const ownership = fields('metadata.deletionTimestamp', 'metadata.labels', 'metadata.ownerReferences');
export const ready: Aspect = (object) => isTrue(object.status, 'Ready');

/** A neighbour's status without its conditions, whose times and messages are noise. */
export const published: Aspect = (object) => Object.assign({}, object.status, { conditions: undefined });

export const upgrading: Aspect = (object) => valueAt(object, 'status', 'upgradePhase') !== undefined;
export const rollingUpdate: Aspect = (object) => valueAt(object, 'status', 'upgradePhase') === 'RollingUpdate';

const migrationFields = neutronStatus.pick({ upgradePhase: true, migration: true });

export const migrating: Aspect = (object) => migrationUnderway(migrationFields.safeParse(object.status).data ?? {});

/** Whether a Deployment is available, and whether it is rolled out. The counts on the way there are noise. */
export const rollout: Aspect = (object) => {
  const count = (name: string): number => Number(valueAt(object, 'status', name) ?? 0);
  const wanted = Number(valueAt(object, 'spec', 'replicas') ?? 1);
  if (count('observedGeneration') < (object.metadata.generation ?? 0)) return [false, false];
  const rolledOut = ['replicas', 'updatedReplicas', 'readyReplicas'].every((name) => count(name) === wanted);
  return [isTrue(object.status, 'Available'), rolledOut];
};

export const jobProgress: Aspect = (object) => [
  isTrue(object.status, 'Complete'),
  isTrue(object.status, 'Failed'),
  valueAt(object, 'spec', 'suspend') === true,
];

/** Whether a pod has started, and whether it has ended. */
export const podProgress: Aspect = (object) => {
  const phase = valueAt(object, 'status', 'phase') ?? 'Pending';
  const initStarted = items(valueAt(object, 'status', 'initContainerStatuses')).some(
    (container) => valueAt(container, 'state', 'running') ?? valueAt(container, 'state', 'terminated'),
  );
  return [phase !== 'Pending' || initStarted, phase === 'Succeeded' || phase === 'Failed'];
};

/** What each parent of an HTTPRoute says about accepting it. */
export const acceptance: Aspect = (object) =>
  items(valueAt(object, 'status', 'parents'))
    .map((parent) => conditionIn(parent, 'Accepted'))
    .map((accepted) => ['status', 'reason', 'observedGeneration'].map((key) => valueAt(accepted, key)));
