// The server that a function ships with. A request passes three layers:
//
//   this file                 the probe, the size limit and draining, which the framework lacks
//   the Functions Framework   routing, the execution context, and a 500 for a stray exception
//   target.ts                 checks the caller and the CloudEvent, calls the function and replies
import { once } from 'node:events';
import {
  createServer,
  type IncomingMessage,
  type RequestListener,
  type Server,
  type ServerResponse,
} from 'node:http';
// The only way that the framework offers to get its server without its command line.
import { getTestServer as frameworkServer } from '@google-cloud/functions-framework/testing';
import { messageOf } from '../../kube/errors.ts';
import { MAX_EVENT_BYTES } from '../../protocol/hint.ts';
import type { Runtime } from '../call.ts';
import { type Rejection, tooLarge } from './cloudevent.ts';
import type { NeutronFunction } from '../handler.ts';
import { answer, register, runtimeFor } from './target.ts';

const compressed: Rejection = { status: 415, error: 'compressed bodies are not supported' };

/** A server that is listening. */
export interface Listening {
  url: string;
  /** Answers the requests in flight, then ends all connections. */
  stop(): Promise<void>;
}

/** A function that is listening. */
export interface FunctionServer extends Listening {
  /** Answers a request that came in on another port. */
  listener: RequestListener;
}

/** A function's process: listens on `PORT` until SIGTERM, then drains. */
export function main(fn: NeutronFunction): void {
  serveUntilSignal(fn).catch((error: unknown) => {
    console.error(JSON.stringify({ level: 'fatal', component: fn.name, msg: messageOf(error) }));
    process.exitCode = 1;
  });
}

async function serveUntilSignal(fn: NeutronFunction): Promise<void> {
  const runtime = runtimeFor(fn.name);
  const server = await serve(
    fn,
    runtime,
    Number(process.env.PORT ?? 8080),
    // Without a host, Node listens on both IP families, or on IPv4 where there is no other.
    process.env.HOST ?? '',
  );
  const signalled = Promise.race([once(process, 'SIGTERM'), once(process, 'SIGINT')]);
  runtime.log.info({ url: server.url }, 'listening');
  await signalled;
  await server.stop();
}

/** Serves a function with this runtime. Stopping the server closes the runtime's connections. */
export async function serve(
  fn: NeutronFunction,
  runtime: Runtime,
  port = 0,
  host = '127.0.0.1',
): Promise<FunctionServer> {
  // The framework's server keeps the target that is registered at this moment, so one process can
  // serve the same function several times, each with a runtime of its own.
  register(fn, { settings: () => runtime.settings, runtime: () => runtime });
  const listener = inFrontOf(frameworkServer(fn.name));
  const server = await listen(listener, port, host);
  return {
    url: server.url,
    listener,
    async stop() {
      await server.stop();
      runtime.kube.close();
      runtime.clusters.close();
    },
  };
}

/** Starts a server that drains when it is stopped. */
export async function listen(
  listener: RequestListener,
  port: number,
  host: string,
): Promise<Listening> {
  const server = createServer({ keepAliveTimeout: 120_000 }, listener);
  await once(server.listen(port, host), 'listening');
  const address = server.address();
  const named = host.includes(':') ? `[${host}]` : host || 'localhost';
  return {
    url: `http://${named}:${typeof address === 'object' ? address?.port : port}`,
    async stop() {
      const closed = once(server.close(), 'close');
      // A connection that is busy now would stay open after its answer.
      const sweep = setInterval(() => server.closeIdleConnections(), 50);
      await closed.finally(() => clearInterval(sweep));
    },
  };
}

/**
 * Answers the probe, and passes every other request on once its body has been read. The framework
 * would read and inflate up to 1 GB, and answer bad JSON with a page of HTML. Its parsers leave a
 * request alone that has been read already.
 */
function inFrontOf(framework: Server): RequestListener {
  return (request, response) => {
    if (request.method === 'GET' && request.url === '/healthz') {
      response.end('ok\n');
      return;
    }
    readBody(request, response, (rawBody) => {
      // A function answers on any path. The framework would refuse some, such as /robots.txt.
      Object.assign(request, { rawBody, url: '/' });
      framework.emit('request', request, response);
    });
  };
}

/** Calls `next` with the whole body, unless it refuses the request or the client hangs up first. */
function readBody(
  request: IncomingMessage,
  response: ServerResponse,
  next: (body: Buffer) => void,
): void {
  const refuse = ({ status, error }: Rejection): void => answer(response, status, { error });
  const chunks: Buffer[] = [];
  let size = 0;
  request.on('data', (chunk: Buffer) => {
    size += chunk.length;
    if (size <= MAX_EVENT_BYTES) {
      chunks.push(chunk);
    } else if (!response.headersSent) {
      refuse(tooLarge);
    }
  });
  request.on('end', () => {
    if (response.headersSent) {
      return;
    }
    const encoding = request.headers['content-encoding'] ?? 'identity';
    if (encoding === 'identity') {
      next(Buffer.concat(chunks));
    } else {
      refuse(compressed);
    }
  });
}
