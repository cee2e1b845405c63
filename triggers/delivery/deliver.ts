// delivery/ sends CloudEvents over HTTP (post.ts): hints to the functions, here and in answer.ts,
// with the token of token.ts, and lifecycle events to the user's sink (sink.ts).
import { CloudEvent } from 'cloudevents';
import { digestOf } from '#shared/api/digest.ts';
import { messageOf } from '#shared/kube/errors.ts';
import { pathOf } from '#shared/kube/kinds.ts';
import { DELIVERY_TIMEOUT_SECONDS, type Hint, HINT_TYPE } from '#shared/protocol/hint.ts';
import type { Logger } from '#shared/runtime/log.ts';
import type { FunctionName } from '../../functions/index.ts';
import type { Deliver } from '../dispatch/calls.ts';
import type { Probe } from '../dispatch/starter.ts';
import type { Outcome } from '../dispatch/task.ts';
import { outcomeOf } from './answer.ts';
import { type Poster, PostTimeout } from './post.ts';
import { readToken } from './token.ts';

/** The longest that a resource's other functions wait for a pod to start. */
const PROBE_TIMEOUT_MS = 10_000;

/** What a delivery needs. */
export interface DeliveryContext {
  poster: Poster;
  functionUrl(name: FunctionName): string;
  tokenFile?: string;
  log: Logger;
  record(name: FunctionName, outcome: Outcome, seconds: number): void;
}

/** A redelivery has the same id, although it is for all handlers. */
function eventIdOf({ resource, changed }: Hint): string {
  return digestOf({ resource, changed }).slice(0, 32);
}

/** A hint as a CloudEvent. */
export function hintEvent(hint: Hint): CloudEvent<Hint> {
  const { kind, namespace, name } = hint.resource;
  const source = pathOf({ kind, namespace });
  return new CloudEvent({
    id: eventIdOf(hint),
    type: HINT_TYPE,
    source,
    subject: name,
    data: hint,
  });
}

/** Delivers hints over HTTP, and logs and records each delivery. */
export function httpDelivery(context: DeliveryContext): Deliver {
  return async (name, hint) => {
    const began = performance.now();
    const outcome = await post(context, name, hint);
    const seconds = (performance.now() - began) / 1000;
    context.record(name, outcome, seconds);
    logOutcome(context.log, outcome, {
      eventId: eventIdOf(hint),
      function: name,
      ...hint,
      seconds,
    });
    return outcome;
  };
}

/** Asks for a function's `/healthz`, which has Knative start its pod. Any answer will do. */
export function httpProbe(context: Pick<DeliveryContext, 'poster' | 'functionUrl'>): Probe {
  return async (name) => {
    try {
      const url = new URL(context.functionUrl(name));
      url.pathname = url.pathname.replace(/\/?$/, '/healthz');
      await context.poster.get(url.href, PROBE_TIMEOUT_MS);
      return true;
    } catch {
      // The delivery meets the same failure, and reports it.
      return false;
    }
  };
}

async function post(context: DeliveryContext, name: FunctionName, hint: Hint): Promise<Outcome> {
  try {
    const url = context.functionUrl(name);
    // The kubelet replaces the file before the token in it expires.
    const token = context.tokenFile && (await readToken(context.tokenFile, 'TOKEN_FILE'));
    return outcomeOf(
      await context.poster.post(url, hintEvent(hint), DELIVERY_TIMEOUT_SECONDS * 1000, token),
    );
  } catch (error) {
    return {
      result: error instanceof PostTimeout ? 'failed' : 'unavailable',
      error: messageOf(error),
    };
  }
}

function logOutcome(log: Logger, { result, error, unreadable }: Outcome, delivery: object): void {
  if (result === 'done') {
    log.debug(delivery, 'delivered');
  } else {
    log.warn(
      { ...delivery, error },
      result === 'failed' ? 'the call failed' : 'the function is unavailable',
    );
  }
  if (unreadable) {
    log.warn(
      { ...delivery, error: unreadable },
      'cannot use all of the reply; keeping the former reads and timers',
    );
  }
}
