import { randomInt } from 'node:crypto';
import { CloudEvent } from 'cloudevents';
import { messageOf } from '#shared/kube/errors.ts';
import { DELIVERY_TIMEOUT_SECONDS } from '#shared/protocol/hint.ts';
import type { EventRecord } from '#shared/runtime/record.ts';
import { outcomeOf } from '../../triggers/delivery/answer.ts';
import { Poster } from '../../triggers/delivery/post.ts';
import { titleOf } from '../input/text.ts';
import { counted } from '../terminal/layout.ts';
import type { Output } from '../terminal/output.ts';
import { clean } from '../terminal/text.ts';
import { type Delivery, Outbox } from './outbox.ts';
import { readRecording } from './recording.ts';
import { unreadLine } from './report.ts';

/** Where recorded events go, and how their order is upset. */
export interface SendOptions {
  to: string;
  /** For functions that demand one. */
  token?: string;
  duplicate?: boolean;
  shuffle?: boolean;
  seed?: number;
}

/**
 * Posts the recorded events, each after the answer to the one before. Returns whether all was well.
 */
export async function sendFile(
  file: string,
  options: SendOptions,
  output: Output,
): Promise<boolean> {
  const title = titleOf(file);
  const seed = options.shuffle ? (options.seed ?? randomInt(2 ** 31)) : undefined;
  using outbox = new Outbox(seed);
  const { damaged } = await fill(outbox, file, options, output);
  if (outbox.size === 0) {
    throw new Error(`${title} holds decisions, but no event to send`);
  }
  const { failed, idle } = await sendAll(outbox, title, options, output);

  const order = seed === undefined ? '' : ` with --seed ${seed}`;
  await output.print([
    clean(`${title}: ${counted(outbox.size, 'event')} sent${order}, ${failed} failed`),
  ]);
  if (idle === outbox.size) {
    await output.print([
      'No function had anything to do. An event acts only on the resource with the recorded uid.',
    ]);
  }
  return failed + damaged === 0;
}

/** Puts the events of a file into the outbox, and prints the lines that cannot be read. */
async function fill(
  outbox: Outbox,
  file: string,
  options: SendOptions,
  output: Output,
): Promise<{ damaged: number }> {
  let damaged = 0;
  for await (const entry of readRecording(file)) {
    if (entry.type === 'event') {
      const event = JSON.stringify(entry.record.event);
      for (const name of receiversOf(entry.record, options)) {
        outbox.add({ line: entry.line, function: name, event });
      }
    } else if (entry.type !== 'decision') {
      damaged += entry.type === 'damaged' ? 1 : 0;
      await output.print([unreadLine(titleOf(file), entry)]);
    }
  }
  return { damaged };
}

/** The functions that get an event, each as often as it gets it. */
function receiversOf(record: EventRecord, { to, duplicate }: SendOptions): string[] {
  // An event goes also to each function that was split off its own, if `to` can tell them apart.
  const heirs = to.includes('{function}') ? (record.alsoFor ?? []) : [];
  const names = [record.function, ...heirs];
  return duplicate ? names.flatMap((name) => [name, name]) : names;
}

/** Prints each call that fails. An idle call is one whose function had nothing to do. */
async function sendAll(
  outbox: Outbox,
  title: string,
  options: SendOptions,
  output: Output,
): Promise<{ failed: number; idle: number }> {
  const counts = { failed: 0, idle: 0 };
  const poster = new Poster();
  try {
    for (const delivery of outbox) {
      const { error, reply } = await send(poster, delivery, options);
      if (error) {
        counts.failed++;
        await output.print([clean(`${title}:${delivery.line}: ${delivery.function}: ${error}`)]);
      } else if (reply?.steps.length === 0) {
        counts.idle++;
      }
    }
  } finally {
    poster.close();
  }
  return counts;
}

async function send(
  poster: Poster,
  delivery: Delivery,
  { to, token }: SendOptions,
): Promise<ReturnType<typeof outcomeOf>> {
  const url = to.replaceAll('{function}', delivery.function);
  const recorded: EventRecord['event'] = JSON.parse(delivery.event);
  try {
    const event = new CloudEvent({ ...recorded, subject: recorded.data.resource.name });
    return outcomeOf(await poster.post(url, event, DELIVERY_TIMEOUT_SECONDS * 1000, token));
  } catch (error) {
    throw new Error(`cannot send event ${recorded.id} to ${url}: ${messageOf(error)}`, {
      cause: error,
    });
  }
}
