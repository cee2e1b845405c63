import { once } from 'node:events';
import { createServer } from 'node:http';
import { pipeline } from 'node:stream/promises';

/** What the server shows. */
export interface Endpoints {
  metrics(): AsyncIterable<string>;
  /** Why the bridge is not ready, or undefined if it is. */
  unready(): string | undefined;
}

/** A listening server. */
export interface MetricsServer {
  port: number;
  close(): Promise<void>;
}

/** Serves `/metrics`, `/healthz` and `/readyz`. Liveness does not depend on the API server: a restart mends no outage. */
export async function serveMetrics(port: number, host: string | undefined, shown: Endpoints): Promise<MetricsServer> {
  const server = createServer((request, response) => {
    const say = (status: number, text: string): void =>
      void response.writeHead(status, { 'content-type': 'text/plain' }).end(`${text}\n`);
    const path = request.url?.split('?')[0];
    if (path === '/metrics') {
      response.writeHead(200, { 'content-type': 'text/plain; version=0.0.4; charset=utf-8' });
      pipeline(shown.metrics(), response).catch(() => response.destroy());
    } else if (path === '/readyz') {
      const why = shown.unready();
      say(why ? 503 : 200, why ?? 'ok');
    } else if (path === '/healthz') say(200, 'ok');
    else say(404, 'not found: try /metrics, /healthz or /readyz');
  });
  await once(server.listen(port, host), 'listening');
  const address = server.address();
  return {
    port: typeof address === 'object' && address ? address.port : port,
    async close() {
      server.close().closeAllConnections();
      await once(server, 'close');
    },
  };
}
