// Turns the wake rules of the functions' definitions into what the watches and the dispatcher need.
import { AUDIT_ANNOTATION } from '#shared/api/audit-status.ts';
import { annotationKeys } from '#shared/api/names.ts';
import { CHECK_ANNOTATION } from '#shared/api/ovn-status.ts';
import { isKindName, type KindName, kinds } from '#shared/kube/kinds.ts';
import type { KubeObject } from '#shared/kube/object.ts';
import { type HandlerDefinition, rulesDigest, wakeRulesOf } from '#shared/protocol/definition.ts';
import { isSubjectKind, type SubjectKind } from '#shared/protocol/identity.ts';
import * as on from '#shared/protocol/wake.ts';
import { definitions, type FunctionName } from '../functions/index.ts';

/** Names a handler among those of all functions. */
export type HandlerId = `${FunctionName}/${string}`;

/** A function that is called for a kind, and its handlers of that kind. */
export interface Recipient {
  name: FunctionName;
  handlers: { name: string; id: HandlerId }[];
  /** The digest of their wake rules. */
  rules: string;
}

/** Some aspects of an object, and the handlers to which a change of them matters. */
export interface Interest {
  aspects: readonly on.Aspect[];
  concerns: readonly HandlerId[];
}

/** How the bridge watches a kind that handlers read. */
export interface ReadRoute {
  kind: KindName;
  /** Only objects with our `managed-by` label are watched. */
  labelled: boolean;
  metadataOnly: boolean;
  /** Without them every change matters, and nothing is kept per object. */
  interests?: Interest[];
}

const idOf = (name: FunctionName, handler: HandlerDefinition): HandlerId =>
  `${name}/${handler.kind}/${handler.name}`;

const handlers = definitions.flatMap((definition) =>
  definition.handlers.map((handler) => ({ ...handler, id: idOf(definition.name, handler) })),
);

export const allHandlers: readonly HandlerId[] = handlers.map(({ id }) => id);

/** What only a user changes on one of our resources. Its deliveries then go ahead of all others. */
export const userEdits: on.Aspect[] = [
  on.generation,
  on.annotations(
    annotationKeys.abandon,
    annotationKeys.retainDatabase,
    annotationKeys.promote,
    annotationKeys.rerunJob,
    CHECK_ANNOTATION,
    AUDIT_ANNOTATION,
  ),
];

/** The functions that go ahead of the others when one aspect of a resource changes. */
export const firstCalls: { name: FunctionName; aspect: on.Aspect }[] = definitions.flatMap(
  ({ name, goesFirstOn: aspect }) => (aspect ? [{ name, aspect }] : []),
);

/** The functions of one of our kinds, in the order in which work flows. */
export function recipientsOf(kind: SubjectKind): Recipient[] {
  const recipients = definitions.map(({ name, handlers: all }) => {
    const ofKind = all.filter((handler) => handler.kind === kind);
    const named = ofKind.map((handler) => ({ name: handler.name, id: idOf(name, handler) }));
    return { name, handlers: named, rules: rulesDigest(ofKind) };
  });
  return recipients.filter((recipient) => recipient.handlers.length > 0);
}

/** The functions that have nothing to do for a resource, because it does not use them. */
export function unusedBy(object: KubeObject): FunctionName[] {
  const unused = definitions.filter(({ usedWhen }) => usedWhen && !usedWhen.read(object));
  return unused.map(({ name }) => name);
}

/** What wakes their handlers on the resource itself. */
export function subjectInterests(kind: SubjectKind): Interest[] {
  return handlers
    .filter((handler) => handler.kind === kind)
    .map((handler) => ({ aspects: wakeRulesOf(handler), concerns: [handler.id] }));
}

/** A change that matters wakes the handlers whose last run has read the object. */
export function readRoute(kind: KindName): ReadRoute {
  // A pod has the label from its template.
  const labelled = isChild(kind) || kind === 'Pod';
  const aspects = handlers.flatMap(({ watches }) => watches?.[kind] ?? []);
  const metadataOnly = aspects.every((aspect) => aspect === on.everyChange);
  const interests = metadataOnly && !labelled ? undefined : readerInterests(kind);
  return { kind, labelled, metadataOnly, interests };
}

/**
 * A kind that some function creates. Secrets do not count: most that functions read are the user's.
 */
function isChild(kind: KindName): boolean {
  const created = definitions.some(({ permissions }) =>
    permissions.children?.[kind]?.includes('create'),
  );
  return created && kind !== 'Secret';
}

/** One for all handlers that have the same aspects, because each costs a digest per object. */
function readerInterests(kind: KindName): Interest[] {
  const readers = handlers.map(({ id, watches }) => ({ id, aspects: watches?.[kind] }));
  // A function of another version may read a kind that is not declared here. It hears all there is.
  const undeclared = readers.filter(({ aspects }) => !aspects);
  const particular = readers.filter(({ aspects = [] }) => aspects.length > 0);
  const alike = Map.groupBy(particular, ({ aspects = [] }) =>
    aspects.map(({ label }) => label).join(),
  );
  const interests = [...alike.values()].map((group) => ({
    aspects: group[0]?.aspects ?? [],
    concerns: [...group, ...undeclared].map(({ id }) => id),
  }));
  return isChild(kind)
    ? [{ aspects: [on.ownership], concerns: allHandlers }, ...interests]
    : interests;
}

/** The kinds that handlers read, apart from our own. */
export const readRoutes: ReadRoute[] = Object.keys(kinds)
  .filter(isKindName)
  .filter((kind) => !isSubjectKind(kind) && handlers.some(({ watches }) => watches?.[kind]))
  .map(readRoute);

/** Whether a change to an object of this kind can wake anyone. */
export function isWatched(kind: string): boolean {
  return isSubjectKind(kind) || readRoutes.some((route) => route.kind === kind);
}
