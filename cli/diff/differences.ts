import { sameValue } from '#shared/api/digest.ts';
import { isRecord, valueAt } from '#shared/kube/object.ts';

/** One place at which two JSON values differ. A side that lacks it is undefined. */
export interface Difference {
  path: string;
  before: unknown;
  after: unknown;
}

/** The smallest parts that differ. A list's items are matched by name where they have one, as in `env[HOME]`. */
export function differences(before: unknown, after: unknown, path = ''): Difference[] {
  if (sameValue({ value: before }, { value: after })) return [];
  if (isRecord(before) && isRecord(after)) {
    const members = [before, after].map((each) => new Map(Object.entries(each)));
    return compare(members, (key) => (/^\w+$/.test(key) ? `${path}${path && '.'}${key}` : `${path}[${key}]`));
  }
  const items = Array.isArray(before) && Array.isArray(after) && matched(before, after);
  return items ? compare(items, (key) => `${path}[${key}]`) : [{ path, before, after }];
}

type Members = Map<string, unknown>;

function compare([before, after]: Members[], pathOf: (key: string) => string): Difference[] {
  const keys = new Set([...(before?.keys() ?? []), ...(after?.keys() ?? [])]);
  return [...keys].flatMap((key) => differences(before?.get(key), after?.get(key), pathOf(key)));
}

/** Lists of plain values, such as a command, read best whole. Names would hide a change of order. */
function matched(before: unknown[], after: unknown[]): Members[] | undefined {
  if (![...before, ...after].every(isRecord)) return undefined;
  const [a, b] = [byName(before), byName(after)];
  const shared = (of: Members, other: Members): string[] => [...of.keys()].filter((key) => other.has(key));
  if (a && b && sameValue(shared(a, b), shared(b, a))) return [a, b];
  return [before, after].map((list) => new Map(Object.entries(list)));
}

function byName(list: unknown[]): Members | undefined {
  const named = new Map(list.map((item) => [nameOf(item), item]));
  return named.size === list.length && !named.has('') ? named : undefined;
}

function nameOf(item: unknown): string {
  const [kind, name, type, reason] = ['kind', 'name', 'type', 'reason'].map((key) => valueAt(item, key));
  return [kind, name ?? type ?? reason].filter((part) => typeof part === 'string').join(' ');
}
