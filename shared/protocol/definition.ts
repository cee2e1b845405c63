// shared/protocol/ holds all that the bridge and a function share. This file says what a function
// declares about itself, in the words of wake.ts and permissions.ts. At run time the bridge sends a
// hint (hint.ts) about one resource (identity.ts), and the function answers with a reply
// (reply.ts).
import type { ConditionType } from '../api/conditions.ts';
import { digestOf } from '../api/digest.ts';
import type { RepairStatus } from '../api/repair.ts';
import type { AgentStatus, NeutronStatus } from '../api/status.ts';
import type { KindName } from '../kube/kinds.ts';
import { perObject } from '../kube/per-object.ts';
import type { SubjectKind } from './identity.ts';
import type { Permissions } from './permissions.ts';
import * as on from './wake.ts';

interface Statuses {
  Neutron: NeutronStatus;
  NeutronMetadataAgent: AgentStatus;
  OVNRepair: RepairStatus;
}

interface HandlerOf<Kind extends SubjectKind> {
  /** Unique among the function's handlers of one kind. Hints and recordings carry it. */
  name: string;
  kind: Kind;
  /** The function that it was part of in an earlier release. It raises the events that one left. */
  movedFrom?: string;
  /** What it writes, and no other function does. An edit by someone else wakes it to mend that. */
  owns: { status?: readonly (keyof Statuses[Kind])[]; conditions?: readonly ConditionType[] };
  /** Conditions that it sets while their owner cannot. They do not wake it. */
  borrows?: readonly ConditionType[];
  /**
   * What else it depends on in the resource. The deletion and the finalizers wake every handler.
   */
  wakesOn: readonly on.Aspect[];
  /**
   * The functions that it takes work from or hands work to. While one of them is of an older
   * version, it is held: contract.ts says how that shows.
   */
  worksWith?: readonly string[];
  /**
   * Another handler of its function, whose every call it joins. While it only waits, it can leave
   * what that one reads unread: `Reader.isRunning` tells when there may be news of it.
   */
  runsWith?: string;
  /** Paths in the resource that it reads, although their change is no reason to run. Say why. */
  notWokenBy?: readonly string[];
  /**
   * The kinds that it reads or writes, and what matters to it in an object that its last run has
   * read. That the object comes or goes, and who owns a child, always matter.
   */
  watches?: Partial<Record<KindName, readonly on.Aspect[]>>;
  /** The kinds that it lists only to explain a failure. The bridge does not watch them. */
  glancesAt?: readonly KindName[];
  /** `kubectl neutron plan` does not run it, because no preview can assume what it follows. */
  leftOutOfPreviews?: boolean;
}

/** One concern of a function, for one kind. It is the unit of waking. */
export type HandlerDefinition = { [Kind in SubjectKind]: HandlerOf<Kind> }[SubjectKind];

/**
 * All that is known about a function outside its folder. Plain data, because the bridge bundles it.
 */
export interface Definition {
  /** Also that of its folder. */
  name: string;
  /** One sentence. */
  purpose: string;
  /** The objects that it owns, in words. */
  objects: readonly string[];
  handlers: readonly HandlerDefinition[];
  /**
   * The kinds that it served in an earlier release, and the function that serves each now. Only a
   * bridge of that release still sends them here, and such a call fails, so that someone notices.
   */
  movedTo?: Partial<Record<SubjectKind, string>>;
  /**
   * For a function that most resources never use. The bridge does not call it for a resource until
   * this reads true, so it costs the others no pod and no request.
   */
  usedWhen?: on.Aspect;
  /**
   * With `usedWhen`: one of its own kinds, which always uses it. So does every resource in a
   * namespace that has one of this kind.
   */
  usedBeside?: SubjectKind;
  /**
   * An edit that it carries out without any other function's work. The bridge then calls it ahead of
   * the others, whatever their order.
   */
  goesFirstOn?: on.Aspect;
  permissions: Permissions;
  /** For a pod that needs more than the default. */
  memory?: { request: string; limit: string };
}

/** Checks a definition, and keeps its names as literal types. */
export function define<const Defined extends Definition>(definition: Defined): Defined {
  return definition;
}

/** Everything in the resource that wakes a handler. */
export const wakeRulesOf = perObject((handler: HandlerDefinition): on.Aspect[] => {
  const { kind, owns, wakesOn, worksWith } = handler;
  const { status = [], conditions = [] } = owns;
  const versions = worksWith ? [on.olderFunctions(kind)] : [];
  return [on.deletion, on.status(...status), on.conditions(...conditions), ...wakesOn, ...versions];
});

/**
 * Tells whether a bridge and a function, which may differ in version, wake these handlers alike.
 */
export function rulesDigest(handlers: readonly HandlerDefinition[]): string {
  const labels = (aspects: readonly on.Aspect[]): string[] => aspects.map(({ label }) => label);
  const rules = handlers.map((handler) => ({
    name: handler.name,
    resource: labels(wakeRulesOf(handler)),
    others: Object.entries(handler.watches ?? {}).map(([kind, aspects]) => [kind, labels(aspects)]),
  }));
  return digestOf(rules).slice(0, 16);
}

type OwnedField<Handler, Kind> = Handler extends {
  kind: Kind;
  owns: { status: readonly (infer Field)[] };
}
  ? Field
  : never;

/**
 * A kind's status as a function may write it: a plan that sets another's field does not compile.
 */
export type OwnedStatus<Defined extends Definition, Kind extends SubjectKind = 'Neutron'> = {
  [Field in keyof Statuses[Kind]]?: Field extends OwnedField<Defined['handlers'][number], Kind>
    ? Statuses[Kind][Field]
    : never;
};
