// A change holds a row's values before and after. So its guard and its inverse both follow from it.
import { sameValue } from '../../api/digest.ts';
import type { RowChange } from '../../api/undo-record.ts';
import type { Operation } from '../../ovsdb/index.ts';
import { columnOf, type Columns, encode, type Schema } from '../../ovsdb/schema.ts';
import type { RowRef } from '../compare/difference.ts';

/** OVN itself writes these at any time, so they guard nothing. */
const WRITTEN_BY_OVN = new Set(['up', 'dynamic_addresses', 'status', 'ipv6_prefix']);

/**
 * Whether a column lists rows that come and go by themselves, so that a change to it names one
 * member. Routes have neither a name nor a tag, so only their router's whole list can guard them.
 */
export function isMembership(schema: Schema, table: string, name: string): boolean {
  const { shape, refers } = columnOf(schema, table, name);
  return shape === 'set' && refers !== undefined && name !== 'static_routes';
}

/** The change from one state of a row to another. */
export function changeOf(
  schema: Schema,
  { _table: table, _uuid: uuid }: RowRef,
  { before, after, unless }: { before?: Columns; after?: Columns; unless?: Columns },
): RowChange | undefined {
  if (before && after) {
    const isOwn = (name: string): boolean =>
      !WRITTEN_BY_OVN.has(name) && !isMembership(schema, table, name);
    return { op: 'update', table, uuid, before: only(before, isOwn), after: only(after, isOwn) };
  }
  if (after) {
    return { op: 'insert', table, uuid, row: after, unless };
  }
  return before && { op: 'delete', table, uuid, row: before };
}

function only(columns: Columns, keep: (name: string) => boolean): Columns {
  return Object.fromEntries(Object.entries(columns).filter(([name]) => keep(name)));
}

/** The change that takes this one back. */
export function inverseOf(change: RowChange): RowChange {
  const { table, uuid } = change;
  switch (change.op) {
    case 'insert':
      return { op: 'delete', table, uuid, row: change.row };
    case 'delete':
      return { op: 'insert', table, uuid, row: change.row };
    case 'update':
      return { ...change, before: change.after, after: change.before };
    case 'link':
      return { ...change, op: 'unlink' };
    case 'unlink':
      return { ...change, op: 'link' };
  }
}

/** Operations that fail unless the rows are as they were before the change. */
export function guardsOf(change: RowChange, schema: Schema): Operation[] {
  const { table } = change;
  const where = (test: string, columns: Columns): unknown[] =>
    Object.entries(encoded(columns, table, schema)).map(([name, value]) => [name, test, value]);
  const thisRow = where('==', { _uuid: change.uuid });
  // Without a timeout, a `wait` that does not hold would block.
  const wait = { op: 'wait', timeout: 0, table, columns: ['_uuid'], rows: [] };
  const exists = (conditions: unknown[]): Operation => ({
    ...wait,
    until: '!=',
    where: [...thisRow, ...conditions],
  });
  const absent = (conditions: unknown[]): Operation => ({
    ...wait,
    until: '==',
    where: conditions,
  });
  switch (change.op) {
    case 'insert':
      return change.unless
        ? [absent(thisRow), absent(where('includes', change.unless))]
        : [absent(thisRow)];
    case 'delete':
      return [
        exists(
          where(
            '==',
            only(change.row, (name) => !WRITTEN_BY_OVN.has(name)),
          ),
        ),
      ];
    case 'update':
      return [exists(where('==', change.before))];
    case 'link':
      return [exists(where('excludes', { [change.column]: [change.member] }))];
    case 'unlink':
      return [exists(where('includes', { [change.column]: [change.member] }))];
  }
}

/** The operation that makes the change. An update writes only the columns that differ. */
export function writeOf(change: RowChange, schema: Schema): Operation {
  const { table, uuid } = change;
  const where = [['_uuid', '==', ['uuid', uuid]]];
  switch (change.op) {
    case 'insert':
      return { op: 'insert', table, uuid, row: encoded(change.row, table, schema) };
    case 'delete':
      return { op: 'delete', table, where };
    case 'update': {
      const { before, after } = change;
      const differing = only(after, (name) => !sameValue(before[name], after[name]));
      return { op: 'update', table, where, row: encoded(differing, table, schema) };
    }
    case 'link':
    case 'unlink': {
      const mutator = change.op === 'link' ? 'insert' : 'delete';
      const mutations = [[change.column, mutator, ['uuid', change.member]]];
      return { op: 'mutate', table, where, mutations };
    }
  }
}

function encoded(columns: Columns, table: string, schema: Schema): Record<string, unknown> {
  const entries = Object.entries(columns);
  return Object.fromEntries(
    entries.map(([name, value]) => [name, encode(value, columnOf(schema, table, name))]),
  );
}
