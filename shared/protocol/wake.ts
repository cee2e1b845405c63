// The words of wake rules. A handler lists the aspects of an object that it depends on, and a
// change to the object wakes the handler only if it changes the value of one of them.
import type { ConditionType } from '../api/conditions.ts';
import { isSameSchema, usableStatus, useLabels, useOfStored } from '../api/database-use.ts';
import { type Activity, blockerOf } from '../api/interlocks.ts';
import { annotationKeys, lastJobAnnotation } from '../api/names.ts';
import { statusToRestore } from '../api/restore-record.ts';
import { neutronStatus } from '../api/status.ts';
import { isReady, type KubeObject, valueAt } from '../kube/object.ts';
import { parseOnce, perObject } from '../kube/per-object.ts';
import { deploymentFacts, jobFacts, podFacts } from '../pods/facts.ts';
import { podTrouble } from '../pods/trouble.ts';
import { outdatedFunctions } from './contract.ts';

/** One part of an object. */
export interface Aspect {
  /** What it is, in Markdown, for the reference page. Two aspects with one label are the same. */
  label: string;
  /** The dotted paths that its value follows from. A condition is `status.conditions.TYPE`. */
  paths: string[];
  read(object: KubeObject): unknown;
}

const listed = (names: string[]): string => names.map((name) => `\`${name}\``).join(', ');
const items = (value: unknown): unknown[] => (Array.isArray(value) ? value : []);
const conditionPath = (type: string): string => `status.conditions.${type}`;

function conditionIn(holder: unknown, type: string): unknown {
  return items(valueAt(holder, 'conditions')).find(
    (condition) => valueAt(condition, 'type') === type,
  );
}

/** Whether a condition holds and for which generation, without its wording. */
function outcomeIn(holder: unknown, type: string): unknown {
  const condition = conditionIn(holder, type);
  return [valueAt(condition, 'status'), valueAt(condition, 'observedGeneration')];
}

/** The values of aspects. Every change matters to an object that one of them cannot read. */
export function valuesOf(aspects: readonly Aspect[], object: KubeObject): unknown[] {
  return aspects.map((aspect) => {
    try {
      return aspect.read(object);
    } catch {
      return object.metadata.resourceVersion;
    }
  });
}

/** The values at dotted paths. */
export function fields(...paths: string[]): Aspect {
  const split = paths.map((path) => path.split('.'));
  return {
    label: listed(paths),
    paths,
    read: (object) => split.map((path) => valueAt(object, ...path)),
  };
}

/** The values at dotted paths below `status`. */
export function status(...paths: string[]): Aspect {
  return fields(...paths.map((path) => `status.${path}`));
}

/** The values of annotations. */
export function annotations(...keys: string[]): Aspect {
  return {
    label: `annotation ${listed(keys)}`,
    paths: keys.map((key) => `metadata.annotations.${key}`),
    read: ({ metadata }) => keys.map((key) => metadata.annotations?.[key]),
  };
}

/** Whole conditions. */
export function conditions(...types: ConditionType[]): Aspect {
  return {
    label: listed(types),
    paths: types.map(conditionPath),
    read: (object) => types.map((type) => conditionIn(object.status, type)),
  };
}

/** Whether conditions hold and for which generation, without their wording. */
export function outcomes(...types: ConditionType[]): Aspect {
  return {
    label: `the outcome of ${listed(types)}`,
    paths: types
      .map(conditionPath)
      .flatMap((path) => [`${path}.status`, `${path}.observedGeneration`]),
    read: (object) => types.map((type) => outcomeIn(object.status, type)),
  };
}

/**
 * A workload's progress, by the very facts that functions decide on. The counts on the way are
 * noise.
 */
function facts<Facts>(
  label: string,
  factsOf: (object: KubeObject) => Facts,
  ...keys: (keyof Facts)[]
): Aspect {
  return {
    label,
    paths: ['metadata', 'spec', 'status'],
    read(object) {
      const all = factsOf(object);
      return keys.map((key) => all[key]);
    },
  };
}

/** For `notWokenBy`: the paths of the annotations in which a handler itself counts these Jobs. */
export function ownJobCounts(...suffixes: string[]): string[] {
  return annotations(annotationKeys.jobTotals, ...suffixes.map(lastJobAnnotation)).paths;
}

// Of any object.

/** The spec of a kind that counts generations. */
export const generation: Aspect = { ...fields('metadata.generation'), label: 'the spec' };
/** The spec of a kind that does not. */
export const spec: Aspect = fields('spec');
export const everyChange: Aspect = { ...fields('metadata.resourceVersion'), label: 'any change' };
export const ready: Aspect = { label: 'readiness', paths: ['status'], read: isReady };
/** Matters to every handler of a resource. */
export const deletion: Aspect = fields('metadata.deletionTimestamp', 'metadata.finalizers');
/** Matters to every reader of a child. */
export const ownership: Aspect = fields(
  'metadata.deletionTimestamp',
  'metadata.labels',
  'metadata.ownerReferences',
);

// Of our own kinds.

/** Which hand-offs an older version has written. With current functions that never changes. */
export function olderFunctions(kind: string): Aspect {
  return {
    label: 'the work of an older function',
    paths: ['status.contracts', 'status.outdatedFunctions'],
    read: (object) => outdatedFunctions(kind, object),
  };
}

// Of a Neutron.

export const upgrading: Aspect = {
  label: 'the start and the end of an upgrade',
  paths: ['status.upgradePhase'],
  read: (object) => valueAt(object, 'status', 'upgradePhase') !== undefined,
};

/** Whether a restored Neutron still waits for its status, as `statusToRestore` tells. */
export const restoring: Aspect = {
  label: 'the return of a lost status',
  paths: [
    `metadata.annotations.${annotationKeys.restoreRecord}`,
    ...['installedRelease', 'serving', 'upgradePhase', 'migration'].map(
      (field) => `status.${field}`,
    ),
  ],
  read({ metadata: { namespace = '', name, annotations: all = {} }, status: stored }) {
    const parsed = usableStatus(stored);
    return statusToRestore({ namespace, name, annotations: all, status: parsed }) !== undefined;
  },
};

const usePaths = ['spec.database', 'spec.targetClusterRef', ...restoring.paths];

/** The schemas that a Neutron names or works on, as its labels are to say. */
export const schemasUsed: Aspect = {
  label: 'the schemas that it uses',
  paths: usePaths,
  read: perObject((object) => Object.keys(useLabels(useOfStored(object))).toSorted()),
};

/** What ranks a Neutron among the others on its schema. */
export const schemaOccupied: Aspect = {
  label: 'whether it works on the schema that it names',
  paths: usePaths,
  read(object) {
    const { named, occupied } = useOfStored(object);
    return [named, occupied.some((schema) => isSameSchema(schema, named))];
  },
};

const interlockFields = neutronStatus.pick({
  serving: true,
  upgradePhase: true,
  upgrade: true,
  migration: true,
  hold: true,
  stopped: true,
  unchecked: true,
  unconfirmedDatabase: true,
  outdatedFunctions: true,
});

/** What an activity has to wait for, by the table of interlocks. */
export function blocker(activity: Activity): Aspect {
  return {
    label: `what a ${activity} waits for`,
    paths: Object.keys(interlockFields.shape).map((field) => `status.${field}`),
    read: (object) => blockerOf(activity, parseOnce(interlockFields, object.status).data ?? {}),
  };
}

// Of other kinds.

export const available = facts('availability', deploymentFacts, 'available');
export const rolledOut = facts('the end of a rollout', deploymentFacts, 'rolledOut');
export const podRefusal = facts(
  'a refused pod, whether its controller has acted',
  deploymentFacts,
  'refusal',
  'behind',
);
export const jobProgress = facts('suspension, the end', jobFacts, 'suspended', 'end');
export const podProgress = facts(
  'the start, the end, the controller',
  podFacts,
  'started',
  'ended',
  'controller',
);

export const podEnd = facts('the end', podFacts, 'ended');
export const podCause: Aspect = {
  label: 'why it does not run',
  paths: ['metadata', 'spec', 'status'],
  read(pod) {
    const trouble = podTrouble(pod);
    return trouble?.kind === 'unexplained' ? undefined : trouble?.message;
  },
};

/** What an OVNCentral publishes for its clients. */
export const ovnEndpoints: Aspect = {
  ...status(
    'clientSecretName',
    'northbound.internalDbAddress',
    'northbound.dbAddress',
    'southbound.internalDbAddress',
    'southbound.dbAddress',
  ),
  label: "the addresses, the client Secret's name",
};

/** What each parent of an HTTPRoute says about accepting it. */
export const acceptance: Aspect = {
  label: 'acceptance',
  paths: ['status.parents'],
  read: (object) =>
    items(valueAt(object, 'status', 'parents')).map((parent) => outcomeIn(parent, 'Accepted')),
};
