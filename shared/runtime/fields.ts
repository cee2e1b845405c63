import { sameValue } from '../api/digest.ts';
import { FIELD_MANAGER } from '../api/names.ts';
import { isRecord, type KubeObject, valueAt } from '../kube/object.ts';

/**
 * Whether we still own every field of what we applied. The API server takes a field from us when anyone changes or
 * removes it, so this finds edits exactly, with no need to know how it defaults and normalises values.
 */
export function ownsFields(live: KubeObject, applied: object): boolean {
  const entries = live.metadata.managedFields;
  const ours: unknown =
    Array.isArray(entries) &&
    entries.find((entry) => valueAt(entry, 'manager') === FIELD_MANAGER && valueAt(entry, 'operation') === 'Apply');
  return covers(valueAt(ours, 'fieldsV1'), applied, live);
}

function covers(owned: unknown, wanted: unknown, live: unknown): boolean {
  if (!isRecord(owned)) return false;
  const members = Object.keys(owned).filter((key) => key !== '.');
  // A leaf. An atomic value looks the same as a map that has lost all its members, so look at what is there.
  if (members.length === 0) return keysRemain(wanted, live);
  if (Array.isArray(wanted)) return wanted.every((item) => coversItem(owned, item, live));
  if (!isRecord(wanted)) return true;
  return Object.entries(wanted).every(
    ([key, value]) => isEmpty(value) || covers(owned[`f:${key}`], value, valueAt(live, key)),
  );
}

function coversItem(owned: Record<string, unknown>, item: unknown, live: unknown): boolean {
  return Object.entries(owned).some(([member, fields]) => {
    if (member === '.') return false;
    const id: unknown = JSON.parse(member.slice(2));
    if (!isRecord(id)) return sameValue(id, item);
    // A key that the item leaves out, such as a port's protocol, was defaulted.
    const matches = (other: unknown): boolean =>
      Object.entries(id).every(([key, value]) => (valueAt(other, key) ?? value) === value);
    return matches(item) && covers(fields, item, Array.isArray(live) ? live.find(matches) : undefined);
  });
}

function keysRemain(wanted: unknown, live: unknown): boolean {
  if (!isRecord(wanted)) return true;
  return Object.entries(wanted).every(([key, value]) => !value || isEmpty(value) || valueAt(live, key) !== undefined);
}

/** Such a value sets nothing, and the API server may drop it. */
function isEmpty(value: unknown): boolean {
  return value === undefined || value === null || (typeof value === 'object' && Object.values(value).every(isEmpty));
}

/** The JSON merge patch from one value to another, or undefined if they are equal. */
export function mergePatch(from: unknown, to: unknown): unknown {
  if (sameValue(from, to)) return undefined;
  if (!isRecord(from) || !isRecord(to)) return to ?? null;
  const keys = new Set([...Object.keys(from), ...Object.keys(to)]);
  return Object.fromEntries([...keys].map((key) => [key, mergePatch(from[key], to[key])]));
}

/** Whether a JSON merge patch would change nothing. */
export function isPatched(live: unknown, patch: unknown): boolean {
  if (patch === undefined) return true;
  if (!isRecord(patch)) return sameValue(live, patch);
  return Object.entries(patch).every(([key, value]) => isPatched(valueAt(live, key), value));
}
