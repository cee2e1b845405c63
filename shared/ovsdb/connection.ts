import { connect, type Socket } from 'node:net';
import { connect as connectTls } from 'node:tls';
import * as z from 'zod';
import type { Certificates, Remote } from './address.ts';
import { MessageSplitter, type RowTaker } from './splitter.ts';

const messageSchema = z.object({
  id: z.unknown().optional(),
  method: z.string().optional(),
  params: z.unknown().optional(),
  result: z.unknown().optional(),
  error: z.unknown().optional(),
});

/** JSON-RPC with one server, one request at a time. */
export class Connection implements Disposable {
  readonly #socket: Socket;
  readonly #splitter = new MessageSplitter((message) => this.#receive(message));
  #requests = 0;
  #waiting: PromiseWithResolvers<unknown> | undefined;
  #failure: Error | undefined;

  constructor(remote: Remote, certificates: Certificates | undefined) {
    this.#socket = openSocket(remote, certificates).setEncoding('utf8').setNoDelay();
    this.#socket.on('data', (piece: string) => this.#read(piece));
    this.#socket.on('error', (error) => this.#fail(error));
    this.#socket.on('close', () => this.#fail(new Error('the server closed the connection')));
  }

  /** Sends a request. Without a whole answer in time, the connection is given up. */
  async call(
    method: string,
    params: unknown[],
    seconds: number,
    takeRow?: RowTaker,
  ): Promise<unknown> {
    if (this.#failure) {
      throw this.#failure;
    }
    this.#requests += 1;
    this.#waiting = Promise.withResolvers();
    this.#splitter.takeRow = takeRow;
    this.#socket.write(JSON.stringify({ id: this.#requests, method, params }));
    const giveUp = (): void => this.#fail(new Error(`no answer came within ${seconds} s`));
    const deadline = setTimeout(giveUp, seconds * 1000);
    try {
      return await this.#waiting.promise;
    } finally {
      clearTimeout(deadline);
      this.#waiting = undefined;
      this.#splitter.takeRow = undefined;
    }
  }

  [Symbol.dispose](): void {
    this.#socket.destroy();
  }

  #read(piece: string): void {
    try {
      this.#splitter.push(piece);
    } catch (cause) {
      this.#fail(new Error("the answer is not in OVSDB's protocol", { cause }));
    }
  }

  #receive(message: unknown): void {
    const { id, method, params, result, error } = messageSchema.parse(message);
    if (method === 'echo') {
      // The server closes a connection that leaves this unanswered.
      this.#socket.write(JSON.stringify({ id, result: params, error: null }));
    } else if (id === this.#requests && error) {
      this.#waiting?.reject(new Error(`the server answered ${JSON.stringify(error)}`));
    } else if (id === this.#requests) {
      this.#waiting?.resolve(result);
    }
  }

  #fail(error: Error): void {
    this.#failure ??= error;
    this.#waiting?.reject(this.#failure);
    this.#socket.destroy();
  }
}

function openSocket(remote: Remote, certificates: Certificates | undefined): Socket {
  if (remote.transport === 'unix') {
    return connect(remote.path);
  }
  const { host, port } = remote;
  if (remote.transport === 'tcp') {
    return connect({ host, port });
  }
  // OVN's own clients check the server's CA and not its name, so its certificates often name none.
  return connectTls({ host, port, ...certificates, checkServerIdentity: () => undefined });
}
