import { expect, test, vi } from 'vitest';
import * as z from 'zod';
import { parseOnce, perObject } from './per-object.ts';

test('runs once for each object, also if the result is undefined', () => {
  const compute = vi.fn(({ value }) => value);
  const once = perObject(compute);
  const [one, other] = [{ value: 1 }, {}];
  expect([one, other, one, other].map(once)).toEqual([1, undefined, 1, undefined]);
  expect(compute).toHaveBeenCalledTimes(2);
});

test('each schema has its own result, and only a missing part counts as empty', () => {
  const [counts, names] = [z.number(), z.string()].map((a) => z.object({ a: a.optional() }));
  const part = { a: 1 };
  expect(parseOnce(counts, part)).toBe(parseOnce(counts, part));
  expect(parseOnce(counts, part).data).toEqual(part);
  expect(parseOnce(names, part).success).toBe(false);
  expect(parseOnce(counts, undefined).data).toEqual({});
  expect(parseOnce(counts, 'nonsense').success).toBe(false);
});
