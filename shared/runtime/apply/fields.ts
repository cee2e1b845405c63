import { sameValue } from '../../api/digest.ts';
import { FIELD_MANAGER } from '../../api/names.ts';
import { isRecord, type KubeObject, valueAt } from '../../kube/object.ts';

/** The same place in an object, as it is stored and as its managed fields divide it. */
interface Spot {
  live: unknown;
  /** The field set of our apply. Each key names a member: `f:` a field, `k:` or `v:` an item. */
  ours: unknown;
  /** The field sets of all other managers. */
  others: unknown[];
}

/**
 * Whether we still own every field of what we applied. The API server takes a field from us when
 * anyone changes or removes it, so this finds edits with no need to know how it defaults and
 * normalises values.
 */
export function ownsFields(live: KubeObject, applied: object): boolean {
  const { managedFields } = live.metadata;
  const entries: unknown[] = Array.isArray(managedFields) ? managedFields : [];
  const ours = valueAt(entries.find(isOurApply), 'fieldsV1');
  const others = entries
    .filter((entry) => !isOurApply(entry))
    .map((entry) => valueAt(entry, 'fieldsV1'));
  return covers({ live, ours, others }, applied);
}

function isOurApply(entry: unknown): boolean {
  return valueAt(entry, 'manager') === FIELD_MANAGER && valueAt(entry, 'operation') === 'Apply';
}

/** The key `.` stands for the map or list itself. */
function membersOf(fieldSet: unknown): string[] {
  return isRecord(fieldSet) ? Object.keys(fieldSet).filter((key) => key !== '.') : [];
}

function enter({ ours, others }: Spot, member: string, live: unknown): Spot {
  return {
    live,
    ours: valueAt(ours, member),
    others: others.map((fieldSet) => valueAt(fieldSet, member)),
  };
}

function covers(spot: Spot, wanted: unknown): boolean {
  if (!isRecord(spot.ours)) {
    return false;
  }
  if (membersOf(spot.ours).length === 0) {
    return !lostAllMembers(spot, wanted);
  }
  if (Array.isArray(wanted)) {
    return wanted.every((item) => coversItem(spot, item));
  }
  if (!isRecord(wanted)) {
    return true;
  }
  return Object.entries(wanted).every(
    ([key, value]) =>
      isEmpty(value) || covers(enter(spot, `f:${key}`, valueAt(spot.live, key)), value),
  );
}

function coversItem(list: Spot, item: unknown): boolean {
  return membersOf(list.ours).some((member) => {
    const id: unknown = JSON.parse(member.slice(2));
    if (!isRecord(id)) {
      return sameValue(id, item);
    }
    // A key that the item leaves out, such as a port's protocol, was defaulted.
    const matches = (other: unknown): boolean =>
      Object.entries(id).every(([key, value]) => (valueAt(other, key) ?? value) === value);
    const liveItem: unknown = Array.isArray(list.live) ? list.live.find(matches) : undefined;
    return matches(item) && covers(enter(list, member, liveItem), item);
  });
}

/**
 * A field set without members means one of two things: we own an atomic value whole, or we own a
 * map or list and none of what is in it. A changed member has gone to another manager, which no
 * part of an atomic value can. A removed member is missing from the live value.
 */
function lostAllMembers({ live, others }: Spot, wanted: unknown): boolean {
  if (others.some((fieldSet) => membersOf(fieldSet).length > 0)) {
    return true;
  }
  if (Array.isArray(wanted)) {
    return isEmpty(live);
  }
  // The API server drops zero values from built-in kinds.
  const isStored = (value: unknown): boolean => Boolean(value) && !isEmpty(value);
  const members = isRecord(wanted) ? Object.entries(wanted) : [];
  return members.some(([key, value]) => isStored(value) && valueAt(live, key) === undefined);
}

/** Such a value sets nothing, and the API server may drop it. */
function isEmpty(value: unknown): boolean {
  return (
    value === undefined ||
    value === null ||
    (typeof value === 'object' && Object.values(value).every(isEmpty))
  );
}

/** The JSON merge patch from one value to another, or undefined if they are equal. */
export function mergePatch(from: unknown, to: unknown): unknown {
  if (sameValue(from, to)) {
    return undefined;
  }
  if (!isRecord(from) || !isRecord(to)) {
    return to ?? null;
  }
  const keys = new Set([...Object.keys(from), ...Object.keys(to)]);
  return Object.fromEntries([...keys].map((key) => [key, mergePatch(from[key], to[key])]));
}

/** A value after a JSON merge patch. */
export function patched(base: unknown, patch: unknown): unknown {
  if (patch === undefined) {
    return base;
  }
  if (!isRecord(patch)) {
    return patch;
  }
  const members = new Map(Object.entries(isRecord(base) ? base : {}));
  for (const [key, value] of Object.entries(patch)) {
    if (value === null) {
      members.delete(key);
    } else if (value !== undefined) {
      members.set(key, patched(members.get(key), value));
    }
  }
  return Object.fromEntries(members);
}

/** Whether a JSON merge patch would change nothing. */
export function isPatched(live: unknown, patch: unknown): boolean {
  if (patch === undefined) {
    return true;
  }
  if (!isRecord(patch)) {
    return sameValue(live, patch);
  }
  return Object.entries(patch).every(([key, value]) => isPatched(valueAt(live, key), value));
}
