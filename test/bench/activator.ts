import { once } from 'node:events';
import { Agent, createServer, type IncomingMessage, request, type ServerResponse } from 'node:http';
import { pipeline } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import { type FunctionName, functionNames } from '../../functions/index.ts';
import { freePort } from '../cluster/index.ts';
import { addressOf, functionUrl } from './addresses.ts';

/** A request for a function, as it came in. */
export interface Arrival {
  function: FunctionName;
  /** Its `performance.now()`. */
  at: number;
  /** The `namespace/name` that a delivery is for. Unset for any other request. */
  resource: string | undefined;
}

function resourceOf({ headers }: IncomingMessage): string | undefined {
  const namespace = /namespaces\/([^/]+)/.exec(String(headers['ce-source']))?.[1];
  return namespace && `${namespace}/${String(headers['ce-subject'])}`;
}

/**
 * Stands in for Knative's activator, in front of functions that keep running. Any request to a
 * function at zero starts its pod, and all requests are held until the pod's start is over.
 */
export class Activator implements AsyncDisposable {
  /** The requests since the functions were last scaled to zero, in order. */
  arrivals: Arrival[] = [];
  /** How long the start of a pod takes. */
  podStartMs = 0;
  readonly #ports: { own: number; functions: number };
  readonly #pods = new Map<FunctionName, Promise<void>>();
  readonly #agent = new Agent({ keepAlive: true });
  readonly #servers = new DisposableStack();

  private constructor(ports: { own: number; functions: number }) {
    this.#ports = ports;
  }

  static async start(functionPort: number): Promise<Activator> {
    const activator = new Activator({ own: await freePort(), functions: functionPort });
    await Promise.all(functionNames.map((name) => activator.#listen(name)));
    return activator;
  }

  /** The bridge's `FUNCTION_URL`. */
  get url(): string {
    return functionUrl(this.#ports.own);
  }

  /** The functions that have a pod, in the order of their starts. */
  get started(): FunctionName[] {
    return [...this.#pods.keys()];
  }

  /** The arrivals that are deliveries. */
  get deliveries(): Arrival[] {
    return this.arrivals.filter(({ resource }) => resource !== undefined);
  }

  scaleToZero(): void {
    this.#pods.clear();
    this.arrivals = [];
  }

  /** Resolves once the pods that are starting are up. */
  async allUp(): Promise<void> {
    await Promise.all(this.#pods.values());
  }

  /** Milliseconds until a function answers its probe. From zero, that is one pod start. */
  async probe(name: FunctionName): Promise<number> {
    const sent = performance.now();
    const answer = await fetch(`http://${addressOf(name)}:${this.#ports.own}/healthz`);
    if (!answer.ok) {
      throw new Error(`the probe of ${name} got ${answer.status}`);
    }
    await answer.text();
    return performance.now() - sent;
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await this.allUp();
    this.#servers.dispose();
    this.#agent.destroy();
  }

  async #listen(name: FunctionName): Promise<void> {
    const server = createServer((incoming, response) => {
      this.arrivals.push({ function: name, at: performance.now(), resource: resourceOf(incoming) });
      void this.#podOf(name).then(() => this.#forward(name, incoming, response));
    });
    this.#servers.defer(() => server.close().closeAllConnections());
    await once(server.listen(this.#ports.own, addressOf(name)), 'listening');
  }

  #podOf(name: FunctionName): Promise<void> {
    const pod = this.#pods.get(name) ?? sleep(this.podStartMs);
    this.#pods.set(name, pod);
    return pod;
  }

  #forward(name: FunctionName, incoming: IncomingMessage, response: ServerResponse): void {
    const { method, url: path, headers } = incoming;
    const target = { host: addressOf(name), port: this.#ports.functions, agent: this.#agent };
    const outgoing = request({ ...target, method, path, headers }, (answer) => {
      response.writeHead(answer.statusCode ?? 502, answer.headers);
      pipeline(answer, response, () => {});
    });
    outgoing.on('error', () => response.destroy());
    pipeline(incoming, outgoing, () => {});
  }
}
