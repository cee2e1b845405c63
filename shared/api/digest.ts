import { hash } from 'node:crypto';
import { isRecord } from '../kube/object.ts';

/** Lowercase hex SHA-256. */
export function sha256(data: string | Buffer): string {
  return hash('sha256', data, 'hex');
}

/** JSON with sorted keys, so that equal values give equal text. */
export function canonical(value: unknown): string {
  return JSON.stringify(sorted(value ?? null));
}

/** A copy, because a replacer would take `JSON.stringify` off its fast path. */
function sorted(node: unknown): unknown {
  if (Array.isArray(node)) {
    return node.map(sorted);
  }
  if (!isRecord(node) || typeof node.toJSON === 'function') {
    return node;
  }
  const keys = Object.keys(node).sort();
  return Object.fromEntries(keys.map((key) => [key, sorted(node[key])]));
}

/** The digest of a JSON value, whatever the order of its keys. */
export function digestOf(value: unknown): string {
  return sha256(canonical(value));
}

/** Whether two JSON values are equal; an undefined key counts as absent. */
export function sameValue(a: unknown, b: unknown): boolean {
  if (a === b) {
    return true;
  }
  if (Array.isArray(a) && Array.isArray(b)) {
    return a.length === b.length && a.every((item, index) => sameValue(item, b[index]));
  }
  return isRecord(a) && isRecord(b) ? sameMembers(a, b) : (a ?? null) === (b ?? null);
}

function sameMembers(a: Record<string, unknown>, b: Record<string, unknown>): boolean {
  const keys = definedKeys(a);
  return (
    keys.length === definedKeys(b).length &&
    keys.every((key) => b[key] !== undefined && sameValue(a[key], b[key]))
  );
}

function definedKeys(record: Record<string, unknown>): string[] {
  return Object.keys(record).filter((key) => record[key] !== undefined);
}

/** The entries of a map, sorted by key without regard to locale. */
export function byKey<Value>(map: Record<string, Value>): [string, Value][] {
  return Object.entries(map).sort(([a], [b]) => (a < b ? -1 : 1));
}

/** The reference operator's digest of a map, which names a ConfigMap. */
export function mapHash(map: Record<string, string>): string {
  const sized = (part: string): string => `${Buffer.byteLength(part)}:${part}`;
  return sha256(
    byKey(map)
      .map(([key, value]) => `${sized(key)}=${sized(value)}\n`)
      .join(''),
  );
}
