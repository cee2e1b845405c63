// What a function's HTTP answer means. The function may be of another version, so each part of its
// reply is read by itself: one that the bridge cannot use does not cost it the others.
import * as z from 'zod';
import { parseOrNothing } from '#shared/kube/errors.ts';
import { handlerOutcome, read, type Reply, stepOutcome } from '#shared/protocol/reply.ts';
import type { Outcome } from '../dispatch/task.ts';
import { isWatched } from '../routes.ts';
import { type Answer, isSuccess } from './post.ts';

/** What Knative's ingress answers for a function that is absent, overloaded or cannot start. */
const UNAVAILABLE = new Set([404, 502, 503]);
/** The caller is refused, whatever resource it names. */
const REFUSED = new Set([401, 403]);
const TOO_MANY_REQUESTS = 429;

const anyReply = z.looseObject({ reads: z.array(z.unknown()) });
const rejection = z.object({ error: z.string() });
const watchedRead = read.refine(({ kind }) => isWatched(kind));
const steps = z.array(stepOutcome);
const handlers = z.array(handlerOutcome).optional();
const seconds = z.number().optional();
const flag = z.boolean().optional();
const text = z.string().optional();

/** What an answer means, and for a failure, why. */
export function outcomeOf({ status, body, retryAfterMs }: Answer): Outcome {
  const { reply, unreadable } = parseReply(body);
  if (isSuccess(status)) {
    return { result: 'done', reply, unreadable };
  }
  const error = reply?.error ?? `HTTP ${status}: ${causeIn(body)}`;
  const saysNothingOfResource = !reply && (UNAVAILABLE.has(status) || REFUSED.has(status));
  const down = status === TOO_MANY_REQUESTS || saysNothingOfResource;
  return { result: down ? 'unavailable' : 'failed', reply, retryAfterMs, error };
}

/** A function gives its cause as JSON. A proxy in front of it may answer with a whole page. */
function causeIn(body: string): string {
  return rejection.safeParse(parseOrNothing(body)).data?.error.slice(0, 500) ?? body.slice(0, 200);
}

function parseReply(body: string): Pick<Outcome, 'reply' | 'unreadable'> {
  const given = anyReply.safeParse(parseOrNothing(body)).data;
  if (!given) {
    return { unreadable: 'the body is no reply' };
  }
  const problems: string[] = [];
  const part = <Value>(
    what: string,
    schema: z.ZodType<Value>,
    value: unknown,
  ): Value | undefined => {
    const parsed = schema.safeParse(value);
    if (!parsed.success) {
      problems.push(`${what}: ${JSON.stringify(value ?? null).slice(0, 200)}`);
    }
    return parsed.data;
  };
  const reply: Reply = {
    reads: given.reads.flatMap((each) => part('a read', watchedRead, each) ?? []),
    steps: part('steps', steps, given.steps) ?? [],
    handlers: part('handlers', handlers, given.handlers),
    wakeAfterSeconds: part('wakeAfterSeconds', seconds, given.wakeAfterSeconds),
    error: part('error', text, given.error),
    aborted: part('aborted', flag, given.aborted),
    revision: part('revision', text, given.revision),
  };
  // One example is enough to tell what is wrong.
  return { reply, unreadable: problems[0] };
}
