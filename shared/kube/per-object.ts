// Nothing changes an object that the API server has sent: a later version is another object. So what
// follows from one has to be worked out only once, and is forgotten together with it.
import type * as z from 'zod';
import { isRecord } from './object.ts';

/** A pure function that runs once for each object. Its callers share the result, and only read it. */
export function perObject<Given extends object, Result>(
  compute: (given: Given) => Result,
): (given: Given) => Result {
  const results = new WeakMap<Given, { result: Result }>();
  return (given) => {
    let known = results.get(given);
    if (!known) {
      known = { result: compute(given) };
      results.set(given, known);
    }
    return known.result;
  };
}

type Parse = (part: object) => z.ZodSafeParseResult<unknown>;

const parserOf = perObject((schema: z.ZodType): Parse =>
  perObject((part) => schema.safeParse(part)),
);

/** Parses a spec or a status once for all who use the schema. A missing one counts as empty. */
export function parseOnce<Output>(
  schema: z.ZodType<Output>,
  part: unknown,
): z.ZodSafeParseResult<Output>;
export function parseOnce(schema: z.ZodType, part: unknown): z.ZodSafeParseResult<unknown> {
  return isRecord(part) ? parserOf(schema)(part) : schema.safeParse(part ?? {});
}
