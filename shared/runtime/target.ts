import type { IncomingMessage, ServerResponse } from 'node:http';
import { http } from '@google-cloud/functions-framework';
import { FIELD_MANAGER } from '../api/names.ts';
import { Kube } from '../kube/client.ts';
import { loadKubeConfig } from '../kube/connection.ts';
import { messageOf } from '../kube/errors.ts';
import { call, type Runtime } from './call.ts';
import { parseEvent } from './cloudevent.ts';
import { TargetClusters } from './clusters.ts';
import type { Handler, NeutronFunction } from './handler.ts';
import { createLogger } from './log.ts';
import type { FunctionName } from './protocol.ts';
import { logRecorder, recording } from './record.ts';
import { settingsFrom } from './settings.ts';

/** Defines a function, and registers it as the Functions Framework target of its name. */
export function defineFunction(name: FunctionName, handlers: Handler[]): NeutronFunction {
  const fn = { name, handlers };
  let runtime: Runtime | undefined;
  // Otherwise the framework's own error pages carry stack traces.
  process.env.NODE_ENV ??= 'production';
  http(
    name,
    target(fn, () => (runtime ??= runtimeFor(name))),
  );
  return fn;
}

/** A function's connections and settings: those given, and the rest from the environment. */
export function runtimeFor(name: FunctionName, given: Partial<Runtime> = {}): Runtime {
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

/** Handles a request whose body has been read into `rawBody`, as the framework does. */
export type Target = (request: IncomingMessage & { rawBody?: Buffer }, response: ServerResponse) => Promise<void>;

/** Ends a response with a JSON body. */
export function answer(response: ServerResponse, status: number, body: object): void {
  response.statusCode = status;
  response.setHeader('content-type', 'application/json').end(JSON.stringify(body));
}

/** The framework's `http` signature: its `cloudEvent` one validates nothing, and cannot choose a status. */
export function target(fn: NeutronFunction, runtimeOf: () => Runtime): Target {
  return async (request, response) => {
    if (request.method !== 'POST') {
      return answer(response.setHeader('allow', 'POST'), 405, { error: 'send a CloudEvent with POST' });
    }
    const event = parseEvent(request.headers, request.rawBody ?? Buffer.alloc(0));
    if ('error' in event) return answer(response, event.status, { error: event.error });
    try {
      const runtime = runtimeOf();
      const { resource } = event.data;
      const log = runtime.log.child({ eventId: event.id, resource });
      const recorder = runtime.recorder ?? (runtime.settings.record && logRecorder(runtime.log));
      const reply = await call(recorder ? recording(fn, event, recorder) : fn, resource, { ...runtime, log });
      if (reply.error) log.warn({ error: reply.error }, 'the call failed and will be repeated');
      else log.debug('handled');
      return answer(response, reply.error ? 503 : 200, reply);
    } catch (error) {
      return answer(response, 500, { error: messageOf(error) });
    }
  };
}
