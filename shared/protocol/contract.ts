/**
 * Functions hand work to each other in the status, and the contract is what those hand-offs mean.
 * This file tells which of them an older function has written.
 *
 * Version 0.1.0 knows nothing of this, and leaves alone the fields that it does not know. So a
 * version number alone would outlive a rollback. A stamp in `status.contracts` therefore also has
 * a digest of the hand-off: once an older function changes the hand-off, the two no longer match.
 */
import * as z from 'zod';
import { contractStamp, type ContractStamp } from '../api/base-status.ts';
import type { ConditionType } from '../api/conditions.ts';
import { useOfStored } from '../api/database-use.ts';
import { digestOf, sameValue } from '../api/digest.ts';
import { finalizers, USE_LABEL_PREFIX } from '../api/names.ts';
import { type KubeObject, valueAt } from '../kube/object.ts';
import { perObject } from '../kube/per-object.ts';

/** Raise it when a function would go wrong on a hand-off of the version before. */
export const CONTRACT = 2;

/**
 * Marks what an operator without stamps has left. The pods already run that, so it is trusted until
 * it changes.
 */
const INHERITED = 1;

/** What one function hands on. */
interface HandOff {
  fields?: string[];
  /**
   * For a function whose work is in its children. The message that it gives at rest differs from
   * that of 0.1.0, so that even a call which changes nothing else shows.
   */
  conditions?: ConditionType[];
  /** For a function that writes no status: what only an older one would have left undone. */
  omission?(resource: KubeObject): string | undefined;
  /** Whether its function has yet to replace what an older one has left in it. */
  isTorn?(status: unknown): boolean;
}

/** The parts of a rendered config that 0.1.0 does not copy into `status.serving`. */
const NEWER_WIRING = ['rpc', 'caBundle', 'configSecrets', 'volumes', 'volumeMounts'];

function lacksWiring(status: unknown): boolean {
  const agree = (key: string): boolean =>
    sameValue(valueAt(status, 'serving', key), valueAt(status, 'config', key));
  return agree('generation') && agree('configMap') && !NEWER_WIRING.every(agree);
}

/**
 * Without the labels, which come with the finalizer, two Neutrons on one schema miss each other.
 */
function missingLabels(resource: KubeObject): string | undefined {
  const { labels = {}, finalizers: present = [] } = resource.metadata;
  const isLabelled = Object.keys(labels).some((key) => key.startsWith(USE_LABEL_PREFIX));
  if (isLabelled || !present.includes(finalizers.database)) {
    return undefined;
  }
  return useOfStored(resource).named && 'labels';
}

/** By kind and function, in the order in which work flows. */
const handOffs: Record<string, Record<string, HandOff | undefined> | undefined> = {
  Neutron: {
    finalizer: { omission: missingLabels },
    config: { fields: ['config', 'digests'] },
    gate: { fields: ['admission'] },
    upgrade: { fields: ['serving', 'migration'], isTorn: lacksWiring },
    workloads: { conditions: ['DeploymentReady', 'WorkersReady'] },
    access: { conditions: ['NeutronAPIReady', 'HTTPRouteReady', 'NetworkPolicyReady'] },
    'ovn-sync': { conditions: ['OVNDBSyncReady'] },
  },
  NeutronMetadataAgent: { 'metadata-agent': { conditions: ['DaemonSetReady'] } },
};

/** The value of `status.contracts`. */
export type Stamps = Record<string, ContractStamp | undefined>;

const storedStamps = z.record(z.string(), contractStamp);

const storedStampsOf = perObject(
  ({ status }: KubeObject) => storedStamps.safeParse(valueAt(status, 'contracts')).data,
);

function conditionIn(status: unknown, type: ConditionType): unknown {
  const conditions = valueAt(status, 'conditions');
  return Array.isArray(conditions)
    ? conditions.find((each) => valueAt(each, 'type') === type)
    : undefined;
}

/** Undefined while the function has handed nothing on. */
function digestOfHandOff(handOff: HandOff, resource: KubeObject): string | undefined {
  return digestsIn(resource)(handOff);
}

/** Every handler, wake rule and status write asks for these. */
const digestsIn = perObject((resource: KubeObject) =>
  perObject((handOff: HandOff) => digestAnew(handOff, resource)),
);

function digestAnew(handOff: HandOff, resource: KubeObject): string | undefined {
  const { fields = [], conditions = [] } = handOff;
  const { status } = resource;
  const parts = [
    handOff.omission?.(resource),
    ...fields.map((field) => valueAt(status, field)),
    ...conditions.map((type) => conditionIn(status, type)),
  ];
  return parts.some((part) => part !== undefined) ? digestOf(parts).slice(0, 12) : undefined;
}

function handOffsOf(kind: string): [name: string, handOff: HandOff][] {
  return Object.entries(handOffs[kind] ?? {}).map(([name, handOff = {}]) => [name, handOff]);
}

/** Whether a hand-off is about a spec that `upgrade` has not acted on, so that no pod runs it. */
function isUnread({ fields = [] }: HandOff, { metadata, status }: KubeObject): boolean {
  const databaseReady = conditionIn(status, 'DatabaseReady');
  if (!databaseReady) {
    return true;
  }
  const judged = valueAt(databaseReady, 'observedGeneration');
  const isOfThisEdit = fields.some(
    (field) => valueAt(status, field, 'generation') === metadata.generation,
  );
  return isOfThisEdit && judged !== metadata.generation;
}

/** The stored stamps. A Neutron that has none is being taken over, and inherits them. */
export function stampsOf(kind: string, resource: KubeObject): Stamps {
  const stored = storedStampsOf(resource);
  if (stored || kind !== 'Neutron') {
    return stored ?? {};
  }
  const inherited = handOffsOf(kind).flatMap(([name, handOff]) => {
    const digest = digestOfHandOff(handOff, resource);
    return digest && !isUnread(handOff, resource) ? [[name, { version: INHERITED, digest }]] : [];
  });
  return Object.fromEntries(inherited);
}

function isTrusted(stamp: ContractStamp | undefined, digest: string | undefined): boolean {
  if (digest === undefined) {
    return true;
  }
  // A newer function may digest other fields. It is for that side to notice us.
  if (stamp && stamp.version > CONTRACT) {
    return true;
  }
  return stamp?.digest === digest && [CONTRACT, INHERITED].includes(stamp.version);
}

/** The functions whose hand-off an older version has written. */
export function outdatedFunctions(
  kind: string,
  resource: KubeObject,
  stamps = stampsOf(kind, resource),
): string[] {
  // During a deletion the finalizer writes the conditions of others, and nothing is handed on.
  if (resource.metadata.deletionTimestamp) {
    return [];
  }
  return handOffsOf(kind)
    .filter(([name, handOff]) => !isTrusted(stamps[name], digestOfHandOff(handOff, resource)))
    .map(([name]) => name);
}

/** The stamp for what a function hands on in this resource. */
export function stampFor(
  kind: string,
  name: string,
  resource: KubeObject,
): ContractStamp | undefined {
  const digest = digestOfHandOff(handOffs[kind]?.[name] ?? {}, resource);
  return digest === undefined ? undefined : { version: CONTRACT, digest };
}

/**
 * Whether a function has replaced all that an older version left in its hand-off. Conditions are
 * written anew in every call, and fields only when all handlers have `decided`.
 */
export function isRewritten(
  kind: string,
  name: string,
  status: unknown,
  decided: boolean,
): boolean {
  const handOff = handOffs[kind]?.[name];
  return !handOff?.fields || (decided && !handOff.isTorn?.(status));
}

/** Names the functions to upgrade. */
export function describeOutdated(names: readonly string[]): string {
  const list = new Intl.ListFormat('en').format(names);
  return names.length === 1
    ? `An older version of the function ${list} has worked on this resource. Upgrade ${list}`
    : `Older versions of the functions ${list} have worked on this resource. Upgrade them`;
}
