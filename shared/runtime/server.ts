import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import { messageOf } from '../kube/errors.ts';
import type { Runtime } from './call.ts';
import { type Rejection, tooLarge } from './cloudevent.ts';
import type { NeutronFunction } from './handler.ts';
import { MAX_EVENT_BYTES } from './protocol.ts';
import { answer, runtimeFor, target } from './target.ts';

/** A function that is listening. */
export interface FunctionServer {
  url: string;
  /** Answers the calls in flight, then ends all connections. */
  stop(): Promise<void>;
}

/**
 * Serves a function's Functions Framework target, with a probe at `/healthz`, a size limit that holds before the body
 * is in memory, and draining. The framework's own server has none of those, and its Express slows every cold start.
 */
export async function serve(
  fn: NeutronFunction,
  runtime: Runtime,
  port = 0,
  host = '127.0.0.1',
): Promise<FunctionServer> {
  const handle = target(fn, () => runtime);
  const server = createServer({ keepAliveTimeout: 120_000 }, (request, response) => {
    if (request.method === 'GET' && request.url === '/healthz') response.end('ok\n');
    else readBody(request, response, (rawBody) => void handle(Object.assign(request, { rawBody }), response));
  });
  await once(server.listen(port, host), 'listening');
  const address = server.address();
  return {
    url: `http://${host}:${typeof address === 'object' ? address?.port : port}`,
    async stop() {
      const closed = once(server.close(), 'close');
      const sweep = setInterval(() => server.closeIdleConnections(), 50);
      await closed.finally(() => clearInterval(sweep));
      runtime.kube.close();
      runtime.clusters.close();
    },
  };
}

function readBody(request: IncomingMessage, response: ServerResponse, next: (body: Buffer) => void): void {
  const refuse = ({ status, error }: Rejection): void => answer(response, status, { error });
  const chunks: Buffer[] = [];
  let size = 0;
  request.on('data', (chunk: Buffer) => {
    size += chunk.length;
    if (size <= MAX_EVENT_BYTES) chunks.push(chunk);
    else if (!response.headersSent) refuse(tooLarge);
  });
  request.on('end', () => {
    if (response.headersSent) return;
    const encoding = request.headers['content-encoding'] ?? 'identity';
    if (encoding !== 'identity') return refuse({ status: 415, error: 'compressed bodies are not supported' });
    next(Buffer.concat(chunks));
  });
}

/** A function's process: listens on `PORT` until SIGTERM, then drains. */
export function main(fn: NeutronFunction): void {
  const start = async (): Promise<void> => {
    const runtime = runtimeFor(fn.name);
    const server = await serve(fn, runtime, Number(process.env.PORT ?? 8080), process.env.HOST ?? '0.0.0.0');
    runtime.log.info({ url: server.url }, 'listening');
    await Promise.race([once(process, 'SIGTERM'), once(process, 'SIGINT')]);
    await server.stop();
  };
  start().catch((error: unknown) => {
    console.error(JSON.stringify({ level: 'fatal', component: fn.name, msg: messageOf(error) }));
    process.exitCode = 1;
  });
}
