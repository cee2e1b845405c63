import type { ConditionType } from '#shared/api/conditions.ts';
import { sameValue } from '#shared/api/digest.ts';
import { labelKeys } from '#shared/api/names.ts';
import { migrationUnderway, neutronStatus } from '#shared/api/status.ts';
import { isReady, type KubeObject, valueAt } from '#shared/kube/object.ts';
import { deploymentFacts, jobFacts, podFacts } from '#shared/pods/facts.ts';

/** One part of an object. A change to the object matters only if it changes the value of such a part. */
export type Aspect = (object: KubeObject) => unknown;

const items = (value: unknown): unknown[] => (Array.isArray(value) ? value : []);

function conditionIn(holder: unknown, type: string): unknown {
  return items(valueAt(holder, 'conditions')).find((condition) => valueAt(condition, 'type') === type);
}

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
export const ready: Aspect = isReady;

export const upgrading: Aspect = (object) => valueAt(object, 'status', 'upgradePhase') !== undefined;
export const rollingUpdate: Aspect = (object) => valueAt(object, 'status', 'upgradePhase') === 'RollingUpdate';

const migrationFields = neutronStatus.pick({ upgradePhase: true, migration: true });

/** Whether a migration holds up checks and repairs. Before anything is served, they wait anyway. */
export const migrating: Aspect = (object) =>
  valueAt(object, 'status', 'serving') !== undefined &&
  migrationUnderway(migrationFields.safeParse(object.status).data ?? {});

/** These fields of `status.serving`, unless they only repeat what `config` has rendered for this generation. */
export function servedApart(...keys: string[]): Aspect {
  return (object) => {
    const [serving, config] = ['serving', 'config'].map((field) => valueAt(object, 'status', field));
    const [served, rendered] = [serving, config].map((revision) => keys.map((key) => valueAt(revision, key)));
    const repeats = valueAt(config, 'generation') === object.metadata.generation && sameValue(served, rendered);
    return serving === undefined || repeats ? null : served;
  };
}

/** A workload's progress, by the very facts that functions decide on. The counts on the way there are noise. */
function facts<Facts>(read: (object: KubeObject) => Facts, ...keys: (keyof Facts)[]): Aspect {
  return (object) => {
    const all = read(object);
    return keys.map((key) => all[key]);
  };
}

export const available = facts(deploymentFacts, 'available');
export const rolledOut = facts(deploymentFacts, 'rolledOut');
export const apiRolledOut: Aspect = (object) =>
  valueAt(object, 'spec', 'template', 'metadata', 'labels', labelKeys.component) === 'api' && rolledOut(object);
export const jobProgress = facts(jobFacts, 'suspended', 'end');
export const podProgress = facts(podFacts, 'started', 'ended', 'controller');

/** What each parent of an HTTPRoute says about accepting it. */
export const acceptance: Aspect = (object) =>
  items(valueAt(object, 'status', 'parents'))
    .map((parent) => conditionIn(parent, 'Accepted'))
    .map((accepted) => ['status', 'observedGeneration'].map((key) => valueAt(accepted, key)));
