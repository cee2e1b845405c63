import { once } from 'node:events';
import type { IncomingMessage, ServerResponse } from 'node:http';
import { Agent, createServer, request as send, type Server } from 'node:https';
import type { ClusterHandle } from '../cluster/index.ts';
import { CALL_HEADER } from './instance.ts';

/** Under this path the proxy is the target cluster. One API server plays both, so that versions have one order. */
export const TARGET_PATH = '/target';

/** A function's request. */
export interface Exchange {
  call: string;
  method: string;
  path: string;
  body: string;
}

/** `cut`: it never reaches the API server. `lose-reply`: if it succeeds, nobody hears. A number refuses it. */
export type Fate = 'pass' | 'cut' | 'lose-reply' | 429 | 500;

/** Chooses fates, and may take its time over one. */
export interface Referee {
  fateOf(exchange: Exchange): Promise<Fate>;
  replyLost(exchange: Exchange): void;
}

const statusOf = (code: number, message: string): object => ({ kind: 'Status', status: 'Failure', code, message });

/** A whole body. */
export function bodyOf(message: IncomingMessage): Promise<Buffer> {
  const chunks: Buffer[] = [];
  return new Promise((resolve, reject) => {
    message.on('data', (chunk: Buffer) => chunks.push(chunk)).on('error', reject);
    message.on('end', () => resolve(Buffer.concat(chunks)));
  });
}

/** Stands between the operator and the API server. Functions meet the referee's faults, the bridge those of watches. */
export class FaultProxy {
  /** While set, every request is cut. */
  down = false;
  readonly #server: Server;
  readonly #upstream: URL;
  readonly #agent: Agent;
  readonly #referee: Referee;
  readonly #watches = new Map<ServerResponse, IncomingMessage>();

  constructor({ server, tls }: ClusterHandle, referee: Referee) {
    this.#upstream = new URL(server);
    this.#agent = new Agent({ keepAlive: true, ca: tls.cert });
    this.#referee = referee;
    this.#server = createServer({ ...tls, keepAliveTimeout: 600_000 }, (request, response) => {
      this.#relay(request, response).catch(() => response.destroy());
    });
  }

  /** Listens on loopback, and returns its URL. */
  async start(): Promise<string> {
    await once(this.#server.listen(0, '127.0.0.1'), 'listening');
    const address = this.#server.address();
    return `https://127.0.0.1:${typeof address === 'object' ? address?.port : 0}`;
  }

  /** Lets the open watches fall silent without closing them. The result ends them as expired. */
  stallWatches(): () => void {
    const stalled = [...this.#watches];
    this.#watches.clear();
    for (const [response, answer] of stalled) answer.unpipe(response);
    const expired = `${JSON.stringify({ type: 'ERROR', object: statusOf(410, 'too old resource version') })}\n`;
    return () => stalled.forEach(([response]) => response.end(expired));
  }

  stop(): void {
    this.#server.close().closeAllConnections();
    this.#agent.destroy();
  }

  async #relay(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const { method = 'GET', url = '', headers } = request;
    const path = url.startsWith(TARGET_PATH) ? url.slice(TARGET_PATH.length) : url;
    const body = await bodyOf(request);
    const call = headers[CALL_HEADER];
    const exchange = typeof call === 'string' && { call, method, path: path.replace(/\?.*/, ''), body: String(body) };
    const fate = exchange ? await this.#referee.fateOf(exchange) : 'pass';
    if (fate === 'cut' || this.down) return void response.destroy();
    if (typeof fate === 'number') {
      response.writeHead(fate, { 'content-type': 'application/json', ...(fate === 429 && { 'retry-after': '1' }) });
      return void response.end(JSON.stringify(statusOf(fate, 'refused by the fault proxy')));
    }
    const answer = await new Promise<IncomingMessage>((resolve, reject) => {
      send(this.#upstream, { method, path, headers, agent: this.#agent }, resolve).on('error', reject).end(body);
    });
    const { statusCode = 500 } = answer;
    if (exchange && fate === 'lose-reply' && statusCode < 300) {
      this.#referee.replyLost(exchange);
      answer.resume();
      return void response.destroy();
    }
    response.writeHead(statusCode, { 'content-type': answer.headers['content-type'] ?? 'text/plain' });
    if (path.includes('watch=true')) this.#follow(answer, response);
    else response.end(await bodyOf(answer));
  }

  #follow(answer: IncomingMessage, response: ServerResponse): void {
    this.#watches.set(response, answer);
    response.flushHeaders();
    answer.on('error', () => response.destroy()).pipe(response);
    response.on('close', () => {
      this.#watches.delete(response);
      answer.destroy();
    });
  }
}
