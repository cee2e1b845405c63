// OVSDB operations, as a person with ovn-nbctl would cause them.
import type { Row } from './dump.ts';

export const set = (...members: unknown[]): unknown => ['set', members];
export const map = (entries: Record<string, unknown>): unknown => ['map', Object.entries(entries)];
export const ref = ({ uuid }: { uuid: string }): unknown => ['uuid', uuid];

function at(row: Row): object {
  return { table: row.table, where: [['_uuid', '==', ref(row)]] };
}

export function update(row: Row, columns: object): object {
  return { op: 'update', ...at(row), row: columns };
}

/** Sets one key of a map. */
export function setKey(row: Row, column: string, key: string, value: unknown): object {
  const mutations = [
    [column, 'delete', set(key)],
    [column, 'insert', map({ [key]: value })],
  ];
  return { op: 'mutate', ...at(row), mutations };
}

export function dropKey(row: Row, column: string, key: string): object {
  return { op: 'mutate', ...at(row), mutations: [[column, 'delete', set(key)]] };
}

export function add(row: Row, column: string, member: unknown): object {
  return { op: 'mutate', ...at(row), mutations: [[column, 'insert', member]] };
}

export function drop(row: Row, column: string, member: Row): object {
  return { op: 'mutate', ...at(row), mutations: [[column, 'delete', ref(member)]] };
}

export function remove(row: Row): object {
  return { op: 'delete', ...at(row) };
}

/** Inserts a row into its parent's set. */
export function insertInto(parent: Row, column: string, table: string, row: object): object[] {
  return [
    { op: 'insert', table, row, 'uuid-name': 'child' },
    add(parent, column, ['named-uuid', 'child']),
  ];
}
