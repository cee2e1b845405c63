// A hole stands for a value that only Helm will know. It has the type of a real value, so
// knative/source/ builds its objects around it as usual, and template.ts then writes the hole's
// Helm expression in its place.
import type { Verbatim } from '../../../knative/source/pod-options.ts';

/** How a hole is filled. */
export interface Hole {
  kind: /** One value, or part of a text. */
    | 'value'
    /** One value, whose field is left out if it is empty. */
    | 'optional'
    /** Each element of a list in turn: the list item around the hole is repeated. */
    | 'each'
    /** All items of a list, among the items beside the hole. */
    | 'items'
    /** All entries of a map, which replace the entries before the hole. */
    | 'entries';
  expression: string;
}

/** No real object has a number from here on. */
const FIRST_NUMBER = 990_000;

/** Finds the holes in a text. They look like DNS labels, so that they pass for a namespace. */
export const HOLE_PATTERN = /(hole99\d{4})/;

const holes: Hole[] = [];

/** A hole for a number. */
export function numberHole(expression: string, kind: Hole['kind'] = 'value'): number {
  return FIRST_NUMBER + holes.push({ kind, expression }) - 1;
}

/** A hole for a text. */
export function textHole(expression: string, kind: Hole['kind'] = 'value'): string {
  return `hole${numberHole(expression, kind)}`;
}

/** A hole for a map. */
export function mapHole(expression: string): Verbatim {
  return { [textHole(expression, 'entries')]: '' };
}

/** A hole for a list of objects. */
export function listHole(expression: string): Verbatim[] {
  return [{ [textHole(expression, 'items')]: '' }];
}

/** The hole that this text or number is, if it is one. */
export function holeAt(value: unknown): Hole | undefined {
  const number = typeof value === 'string' ? Number(/^hole(\d+)$/.exec(value)?.[1]) : value;
  return typeof number === 'number' ? holes[number - FIRST_NUMBER] : undefined;
}

/** Whether there is a hole anywhere in this value. */
export function hasHole(value: unknown): boolean {
  if (typeof value === 'object' && value !== null) {
    return Object.entries(value).flat().some(hasHole);
  }
  return typeof value === 'string' ? HOLE_PATTERN.test(value) : holeAt(value) !== undefined;
}
