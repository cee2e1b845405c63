// Compares one field of a row with what Neutron would write there.
import { byKey } from '../../api/digest.ts';
import type { Value } from '../../ovsdb/schema.ts';
import {
  connectivity,
  type Effect,
  link,
  type Mismatch,
  type RowRef,
  tidiness,
  unlink,
} from './difference.ts';

/** A value in words. Equal values give equal words, whatever the order of their members. */
export function shown(value: Value | undefined): string {
  if (Array.isArray(value)) {
    return shown(value.map(String).sort().join(', '));
  }
  if (typeof value === 'object') {
    return shown(byKey(value).map(([key, member]) => `${key}=${member}`));
  }
  return value === undefined || value === '' ? 'none' : String(value);
}

/** Whether two lists have the same members, in any order. */
export function sameMembers<Member>(a: readonly Member[], b: readonly Member[]): boolean {
  const inOrder = a.length === b.length && a.every((member, at) => member === b[at]);
  return inOrder || new Set(a).symmetricDifference(new Set(b)).size === 0;
}

function sameValue(a: Value, b: Value): boolean {
  if (Array.isArray(a) && Array.isArray(b)) {
    return sameMembers(a, b);
  }
  return typeof a === 'object' ? shown(a) === shown(b) : a === b;
}

/** A column that holds another value than `expected`. */
export function columnMismatch<Column extends string>(
  row: RowRef & Record<NoInfer<Column>, Value>,
  column: Column,
  expected: Value,
  effect: Effect,
): Mismatch | undefined {
  if (sameValue(expected, row[column])) {
    return undefined;
  }
  return {
    field: column,
    expected: shown(expected),
    found: shown(row[column]),
    ...effect,
    fix: [{ op: 'set', row, columns: { [column]: expected } }],
  };
}

/** A key of a map that holds another value than `expected`. The map's other keys stay. */
export function keyMismatch<Column extends string>(
  row: RowRef & Record<NoInfer<Column>, Record<string, string>>,
  column: Column,
  key: string,
  expected: string | undefined,
  effect: Effect,
): Mismatch | undefined {
  const found = row[column][key];
  if ((found ?? '') === (expected ?? '')) {
    return undefined;
  }
  return {
    field: `${column}:${key}`,
    expected: shown(expected),
    found: shown(found),
    ...effect,
    fix: [{ op: 'setKey', row, column, key, value: expected }],
  };
}

/** A label that neither OVN nor an agent acts on. */
export const WRONG_LABEL = tidiness('has an outdated label');

/** A name or a tag by which Neutron finds the row. */
export const UNMARKED = connectivity(
  'has lost its name or its tag in OVN, so Neutron can no longer change it',
);

/** An optional `enabled` column, which counts as true when it is empty. */
export function enabledMismatch(
  row: RowRef & { enabled: boolean[] },
  expected: [boolean] | [],
): Mismatch | undefined {
  const [found = true] = row.enabled;
  if (found === (expected[0] ?? true)) {
    return undefined;
  }
  const effect: Effect = found
    ? { severity: 'security', says: 'passes traffic although it is disabled in Neutron' }
    : { severity: 'connectivity', says: 'is disabled in OVN' };
  return columnMismatch(row, 'enabled', expected, effect);
}

type Parent = RowRef & { name: string };

/** A row that is listed by other parents than the one that it belongs to. */
export function parentMismatch(
  row: RowRef,
  parents: { field: string; column: string; expected: Parent; found: Parent[] },
  effect: Effect,
): Mismatch | undefined {
  const { field, column, expected, found } = parents;
  if (found.length === 1 && found[0] === expected) {
    return undefined;
  }
  const wrong = found.filter((parent) => parent !== expected);
  return {
    field,
    expected: expected.name,
    found: shown(found.map(({ name }) => name)),
    ...effect,
    // The link comes first, or the row would vanish.
    fix: [link(expected, column, row), ...wrong.map((parent) => unlink(parent, column, row))],
  };
}
