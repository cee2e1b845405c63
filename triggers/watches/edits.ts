// Tells whether a user has edited one of our resources, and whether one function can carry that
// edit out alone.
import { digestOf } from '#shared/api/digest.ts';
import { isRecord, type KubeObject } from '#shared/kube/object.ts';
import type { FunctionName } from '../../functions/index.ts';
import { firstCalls, userEdits } from '../routes.ts';
import { digest } from './memory.ts';

/** Digests of what users edit in a resource. */
export interface Edits {
  all: string;
  /** For each of `firstCalls`: of the fields that it names, and of the rest of the spec. */
  parts: { own: string; rest: string }[];
}

/** A copy without the field at a path. */
function without(value: unknown, [key = '', ...deeper]: string[]): object {
  const { [key]: inner, ...others } = isRecord(value) ? value : {};
  return deeper.length === 0 ? others : { ...others, [key]: without(inner, deeper) };
}

/** `before` is returned if there is no edit, as after most changes of the status. */
export function editsOf(object: KubeObject, before?: Edits): Edits {
  const all = digest(object, userEdits);
  if (all === before?.all) {
    return before;
  }
  const parts = firstCalls.map(({ aspect }) => {
    const paths = aspect.paths.map((path) => path.split('.'));
    const rest = paths.reduce<object>(without, { spec: object.spec });
    return { own: digest(object, [aspect]), rest: digestOf(rest) };
  });
  return { all, parts };
}

/**
 * The function that goes first. An edit of anything more keeps the usual order, or the pods could
 * roll once for it and again for what the earlier functions make of it.
 */
export function firstToCall(before: Edits, now: Edits): FunctionName | undefined {
  const isOnlyChange = (index: number): boolean => {
    const [old, current] = [before.parts[index], now.parts[index]];
    return old?.own !== current?.own && old?.rest === current?.rest;
  };
  return firstCalls.find((_, index) => isOnlyChange(index))?.name;
}
