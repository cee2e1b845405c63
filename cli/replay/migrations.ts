import { RECORD_VERSION } from '#shared/runtime/record.ts';

type Fields = Record<string, unknown>;

/** Rewrites a record of one version as the next version would have made it. */
export type Migration = (record: Fields) => Fields;

/**
 * The first entry takes version 1 to 2, and so on; none is ever removed. One is due when a record's fields change, a
 * handler is renamed, or `decide` comes to need something that older observations lack.
 */
export const migrations: readonly Migration[] = [];

/** A record of any earlier version in today's form. */
export function migrate(record: Fields, version: number, steps = migrations): Fields {
  return { ...steps.slice(version - 1).reduce((fields, step) => step(fields), record), version: RECORD_VERSION };
}
