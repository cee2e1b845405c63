import type { IncomingMessage, ServerResponse } from 'node:http';
import { http } from '@google-cloud/functions-framework';
import { FIELD_MANAGER } from '../../api/names.ts';
import { Kube } from '../../kube/client.ts';
import { loadKubeConfig } from '../../kube/connection.ts';
import { messageOf } from '../../kube/errors.ts';
import type { Definition } from '../../protocol/definition.ts';
import type { Reply } from '../../protocol/reply.ts';
import { call, type Runtime } from '../call.ts';
import type { CallerCheck } from './callers.ts';
import { type HintEvent, parseEvent, type Rejection } from './cloudevent.ts';
import { TargetClusters } from '../read/clusters.ts';
import { type HandlerFor, implement, type NeutronFunction } from '../handler.ts';
import { createLogger } from '../log.ts';
import { logRecorder, recording, recordingOnRequest } from '../record.ts';
import { type Settings, settingsFrom } from '../settings.ts';

/** A request whose body has been read into `rawBody`, as the Functions Framework hands it over. */
type ReadRequest = IncomingMessage & { rawBody?: Buffer };

/** What a target runs on. Each part is asked for only when a request needs it. */
interface Surroundings {
  settings(): Settings;
  runtime(): Runtime;
}

/** Why the sender of a request is refused, if it is. */
type Doorkeeper = (request: IncomingMessage) => Promise<Rejection | undefined>;

/**
 * Defines a function, and registers it with a runtime that the first event makes from the
 * environment.
 */
export function defineFunction<Defined extends Definition>(
  definition: Defined,
  handlers: HandlerFor<NoInfer<Defined>>[],
): NeutronFunction<Defined['name']> {
  const fn = implement(definition, handlers);
  let settings: Settings | undefined;
  let runtime: Runtime | undefined;
  register(fn, {
    settings: () => (settings ??= settingsFrom(process.env)),
    runtime: () => (runtime ??= runtimeFor(fn.name)),
  });
  return fn;
}

/**
 * Registers a function as the Functions Framework target of its name, in place of any earlier one.
 * It has the `http` signature, because the `cloudEvent` one validates nothing and cannot choose a
 * status.
 */
export function register(fn: NeutronFunction, surroundings: Surroundings): void {
  // Otherwise the framework's own error pages carry stack traces.
  process.env.NODE_ENV ??= 'production';
  const refusalOf = doorkeeper(surroundings);
  http(fn.name, async (request, response) => {
    try {
      const event = (await refusalOf(request)) ?? eventIn(request);
      if ('error' in event) {
        reject(response, event);
        return;
      }
      const reply = await handleEvent(fn, event, surroundings.runtime());
      answer(response, reply.error ? 503 : 200, reply);
    } catch (error) {
      answer(response, 500, { error: messageOf(error) });
    }
  });
}

/** A function's connections and settings: those given, and the rest from the environment. */
export function runtimeFor(name: string, given: Partial<Runtime> = {}): Runtime {
  const userAgent = `neutron-${name}`;
  return {
    kube: given.kube ?? Kube.connect(loadKubeConfig(), userAgent, FIELD_MANAGER),
    clusters: new TargetClusters(userAgent),
    settings: given.settings ?? settingsFrom(process.env),
    log: given.log ?? createLogger(name),
    now: () => new Date(),
    ...given,
  };
}

/** Ends a response with a JSON body. */
export function answer(response: ServerResponse, status: number, body: object): void {
  response.statusCode = status;
  response.setHeader('content-type', 'application/json').end(JSON.stringify(body));
}

function reject(response: ServerResponse, { status, error }: Rejection): void {
  if (status === 401) {
    response.setHeader('www-authenticate', 'Bearer');
  }
  if (status === 405) {
    response.setHeader('allow', 'POST');
  }
  answer(response, status, { error });
}

/** Without `ALLOWED_CALLERS` everybody passes, and the code that verifies tokens is never run. */
function doorkeeper(surroundings: Surroundings): Doorkeeper {
  let check: CallerCheck | undefined;
  return async ({ headers }) => {
    const { allowedCallers = [] } = surroundings.settings();
    if (allowedCallers.length === 0) {
      return undefined;
    }
    const callers = await import('./callers.ts');
    const runtime = surroundings.runtime();
    check ??= new callers.CallerCheck(allowedCallers, runtime.kube, () => runtime.now());
    const refusal = await check.refusalOf(headers.authorization);
    if (refusal) {
      runtime.log.warn(refusal, 'refused a caller');
    }
    return refusal;
  };
}

function eventIn({ method, headers, rawBody }: ReadRequest): HintEvent | Rejection {
  if (method !== 'POST') {
    return { status: 405, error: 'send a CloudEvent with POST' };
  }
  return parseEvent(headers, rawBody ?? Buffer.alloc(0));
}

async function handleEvent(
  fn: NeutronFunction,
  event: HintEvent,
  runtime: Runtime,
): Promise<Reply> {
  const { resource } = event.data;
  const log = runtime.log.child({ eventId: event.id, resource });
  const recorder = runtime.recorder ?? (runtime.settings.record && logRecorder(runtime.log));
  const called = recorder
    ? recording(fn, event, recorder)
    : recordingOnRequest(fn, event, runtime.log);
  const reply = await call(called, resource, { ...runtime, log }, event.data);
  if (reply.error) {
    log.warn({ error: reply.error }, 'the call failed and will be repeated');
  } else {
    log.debug('handled');
  }
  return reply;
}
