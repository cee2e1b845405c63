// Which functions may write each part of a status. It follows from `owns` and `borrows` in the
// definitions. A part that no definition names, such as `Ready`, is open to every function.
import type { HandlerDefinition } from '#shared/protocol/definition.ts';
import type { SubjectKind } from '#shared/protocol/identity.ts';
import { definitions } from '../../functions/index.ts';

/** By the name of a field or the type of a condition. The owner comes first. */
export type Writers = Record<string, string[]>;

/**
 * Handlers that moved without `movedFrom`, and the function that had each in an earlier release.
 * That release's function may still run beside today's.
 */
const formerFunctions: Record<string, string | undefined> = { OVNRepairHold: 'ovn-sync' };

type Parts = (handler: HandlerDefinition) => readonly string[] | undefined;

/** Each part with the function that has it now, and with the one that had it before. */
function claims(kind: SubjectKind, partsOf: Parts): [part: string, writer: string][] {
  return definitions.flatMap(({ name, handlers }) =>
    handlers
      .filter((handler) => handler.kind === kind)
      .flatMap((handler) => {
        const former = handler.movedFrom ?? formerFunctions[handler.name];
        const writers = former ? [name, former] : [name];
        const parts = partsOf(handler) ?? [];
        return parts.flatMap((part) => writers.map((writer): [string, string] => [part, writer]));
      }),
  );
}

function writersOf(all: [part: string, writer: string][]): Writers {
  const writers: Writers = {};
  for (const [part, writer] of all) {
    writers[part] = [...new Set([...(writers[part] ?? []), writer])];
  }
  return writers;
}

/** Who may write each field of a kind's status. */
export function fieldWriters(kind: SubjectKind): Writers {
  return writersOf(claims(kind, ({ owns }) => owns.status));
}

/** Who may write each condition of a kind. */
export function conditionWriters(kind: SubjectKind): Writers {
  const owned = claims(kind, ({ owns }) => owns.conditions);
  const borrowed = claims(kind, ({ borrows }) => borrows);
  return writersOf([...owned, ...borrowed]);
}
