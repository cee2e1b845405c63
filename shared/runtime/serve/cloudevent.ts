import type { IncomingHttpHeaders } from 'node:http';
import * as z from 'zod';
import { parseOrNothing } from '../../kube/errors.ts';
import { isRecord } from '../../kube/object.ts';
import { hint, HINT_TYPE, MAX_EVENT_BYTES } from '../../protocol/hint.ts';
import { describeIssues } from '../settings.ts';

/**
 * The SDK's own reader invents a missing id and accepts any spec version, so the envelope is
 * checked here.
 */
const hintEvent = z.object({
  specversion: z.literal('1.0'),
  id: z.string().min(1).max(256),
  source: z.string().min(1),
  type: z.literal(HINT_TYPE),
  data: hint,
});

export type HintEvent = z.output<typeof hintEvent>;

/** Why a request is refused. */
export interface Rejection {
  status: 400 | 401 | 403 | 405 | 413 | 415 | 503;
  error: string;
}

export const tooLarge: Rejection = {
  status: 413,
  error: `the event is larger than ${MAX_EVENT_BYTES} bytes`,
};

/** Reads a CloudEvent in binary or structured mode. */
export function parseEvent(headers: IncomingHttpHeaders, body: Buffer): HintEvent | Rejection {
  if (body.length > MAX_EVENT_BYTES) {
    return tooLarge;
  }
  const contentType = headers['content-type']?.toLowerCase() ?? '';
  if (contentType.startsWith('application/cloudevents-batch')) {
    return { status: 415, error: 'batches are not supported: send one CloudEvent per request' };
  }
  const json = parseOrNothing(body.toString());
  if (!isRecord(json)) {
    return { status: 400, error: 'the body is not a JSON object' };
  }
  const structured = contentType.startsWith('application/cloudevents');
  const event = structured ? withData(json) : { ...attributesOf(headers), data: json };
  const parsed = hintEvent.safeParse(event);
  if (parsed.success) {
    return parsed.data;
  }
  const mode = structured ? 'structured' : 'binary';
  return { status: 400, error: `not a valid ${mode} CloudEvent: ${describeIssues(parsed.error)}` };
}

/** A structured event may carry its data in base64. */
function withData(event: Record<string, unknown>): Record<string, unknown> {
  if (typeof event.data_base64 !== 'string') {
    return event;
  }
  const text = Buffer.from(event.data_base64, 'base64').toString();
  return { ...event, data: parseOrNothing(text) };
}

/** A binary event has its attributes in `ce-` headers. */
function attributesOf(headers: IncomingHttpHeaders): Record<string, unknown> {
  const attributes = Object.entries(headers).filter(([name]) => name.startsWith('ce-'));
  return Object.fromEntries(attributes.map(([name, value]) => [name.slice(3), value]));
}
