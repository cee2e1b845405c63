import http from 'node:http';
import https from 'node:https';
import { type CloudEvent, HTTP } from 'cloudevents';
import { valueAt } from '#shared/kube/object.ts';

const MAX_ANSWER_BYTES = 4 * 1024 * 1024;
const MAX_RETRY_AFTER_MS = 3_600_000;
/** Below the 5 s after which a Node server closes an idle connection. */
const IDLE_SOCKET_MS = 4000;

/** The receiver's answer, whatever its status. */
export interface Answer {
  status: number;
  body: string;
  retryAfterMs: number | undefined;
}

interface Message {
  method: 'GET' | 'POST';
  headers?: http.OutgoingHttpHeaders;
  body?: unknown;
}

export function isSuccess(status: number): boolean {
  return status >= 200 && status < 300;
}

/** No whole answer came in time. */
export class PostTimeout extends Error {}

/** A `Retry-After` header, in seconds or as a date, in milliseconds from now. */
export function parseRetryAfter(header: string | undefined, now: number): number | undefined {
  if (!header) {
    return undefined;
  }
  const ms = /^\d+$/.test(header) ? Number(header) * 1000 : Date.parse(header) - now;
  return ms > 0 ? Math.min(ms, MAX_RETRY_AFTER_MS) : undefined;
}

/**
 * Posts binary CloudEvents over kept-alive connections. The SDK's own transport takes a 503 for
 * success.
 */
export class Poster {
  readonly #plain = new http.Agent({ keepAlive: true, timeout: IDLE_SOCKET_MS });
  readonly #secure = new https.Agent({ keepAlive: true, timeout: IDLE_SOCKET_MS });
  #closed = false;

  /** Rejects if no whole answer comes. It follows no redirect, so a token goes only to `url`. */
  post(
    url: string,
    event: CloudEvent<unknown>,
    timeoutMs: number,
    token?: string,
  ): Promise<Answer> {
    const { headers, body } = HTTP.binary(event);
    if (token) {
      headers.authorization = `Bearer ${token}`;
    }
    return this.#send(url, { method: 'POST', headers, body }, timeoutMs);
  }

  /** A plain GET over the same connections. */
  get(url: string, timeoutMs: number): Promise<Answer> {
    return this.#send(url, { method: 'GET' }, timeoutMs);
  }

  /** Ends all connections, and with them the requests in flight. */
  close(): void {
    this.#closed = true;
    this.#plain.destroy();
    this.#secure.destroy();
  }

  async #send(url: string, message: Message, timeoutMs: number): Promise<Answer> {
    if (this.#closed) {
      throw new Error('the bridge is stopping');
    }
    const { method, headers, body } = message;
    const [transport, agent] = url.startsWith('https:')
      ? [https, this.#secure]
      : [http, this.#plain];
    const request = transport.request(url, { method, headers, agent });
    const { promise, resolve, reject } = Promise.withResolvers<Answer>();
    const timer = setTimeout(() => {
      reject(new PostTimeout(`no answer in ${timeoutMs / 1000} s`));
      request.destroy();
    }, timeoutMs);
    request
      .on('error', reject)
      .on('response', (response) => void read(response).then(resolve, reject));
    request.end(body);
    try {
      return await promise;
    } catch (error) {
      // The receiver closed an idle connection just as we used it, which says nothing about its
      // health.
      if (request.reusedSocket && valueAt(error, 'code') === 'ECONNRESET') {
        return this.#send(url, message, timeoutMs);
      }
      throw error;
    } finally {
      clearTimeout(timer);
    }
  }
}

async function read(response: http.IncomingMessage): Promise<Answer> {
  let body = '';
  for await (const chunk of response.setEncoding('utf8')) {
    body += String(chunk);
    if (body.length > MAX_ANSWER_BYTES) {
      throw new Error(`the answer is larger than ${MAX_ANSWER_BYTES} bytes`);
    }
  }
  const retryAfterMs = parseRetryAfter(response.headers['retry-after'], Date.now());
  return { status: response.statusCode ?? 0, body, retryAfterMs };
}
