import { http, type HttpFunction } from '@google-cloud/functions-framework';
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

/** The framework's `http` signature: its `cloudEvent` one validates nothing, and cannot choose a status. */
export function target(fn: NeutronFunction, runtimeOf: () => Runtime): HttpFunction {
  return async (request, response) => {
    if (request.method !== 'POST') {
      return response.status(405).set('allow', 'POST').json({ error: 'send a CloudEvent with POST' });
    }
    const event = parseEvent(request.headers, request.rawBody ?? Buffer.alloc(0));
    if ('error' in event) return response.status(event.status).json({ error: event.error });
    try {
      const runtime = runtimeOf();
      const { resource } = event.data;
      const log = runtime.log.child({ eventId: event.id, resource });
      const recorder = runtime.recorder ?? (runtime.settings.record && logRecorder(runtime.log));
      const reply = await call(recorder ? recording(fn, event, recorder) : fn, resource, { ...runtime, log });
      if (reply.error) log.warn({ error: reply.error }, 'the call failed and will be repeated');
      else log.debug('handled');
      return response.status(reply.error ? 503 : 200).json(reply);
    } catch (error) {
      return response.status(500).json({ error: messageOf(error) });
    }
  };
}
