import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import { pino } from 'pino';
import { Kube } from '#shared/kube/client.ts';
import { loadKubeConfig } from '#shared/kube/connection.ts';
import { parseEvent } from '#shared/runtime/serve/cloudevent.ts';
import { functionNames } from '../../functions/index.ts';
import type { Bridge, BridgeOptions, startBridge } from '../../triggers/bridge.ts';
import { Checkpoints } from './checkpoints.ts';
import type { Courier } from './courier.ts';
import { bodyOf } from './proxy.ts';

/** What stays the same from one start of a bridge to the next. */
export interface Hosting {
  kubeconfig(): string;
  options: Pick<BridgeOptions, 'namespaces' | 'clustersNamespace'>;
  startBridge: typeof startBridge;
  /** Without one, the namespace's deliveries are acknowledged and go nowhere. */
  courierOf(namespace: string): Courier | undefined;
}

/** A bridge that can be killed and started again, with the ingress that takes its deliveries. */
export class HostedBridge {
  readonly checkpoints = new Checkpoints();
  readonly #hosting: Hosting;
  readonly #ingress = createServer({ keepAliveTimeout: 600_000 }, (request, response) => {
    this.#receive(request, response).catch(() => response.destroy());
  });
  #running: { bridge: Bridge; kube: Kube } | undefined;
  #closed = false;

  constructor(hosting: Hosting) {
    this.#hosting = hosting;
  }

  /** Whether it runs, has listed, and has no delivery to make. */
  get idle(): boolean {
    return this.#running?.bridge.idle() === true;
  }

  /** Starts a bridge in place of any other. */
  async start(options: Pick<BridgeOptions, 'streamSeconds'> = {}): Promise<void> {
    await this.kill();
    if (this.#closed) {
      return;
    }
    const url = await this.#listen();
    const kube = Kube.connect(loadKubeConfig(this.#hosting.kubeconfig()), 'neutron-bridge');
    const bridge = await this.#hosting.startBridge({
      kube,
      checkpoint: this.checkpoints,
      scaleToZero: true,
      streamSeconds: 600,
      concurrency: 256,
      log: pino({ level: 'silent' }),
      functionUrl: (name) => `${url}/${name}`,
      ...this.#hosting.options,
      ...options,
    });
    this.#running = { bridge, kube };
  }

  /**
   * Ends the bridge with its queue, and cuts its deliveries. The calls that it began go on. Its last
   * checkpoint is of the moment before.
   */
  async kill(): Promise<void> {
    const { bridge, kube } = this.#running ?? {};
    this.#running = undefined;
    const stopped = bridge?.stop();
    this.#ingress.closeAllConnections();
    await stopped;
    kube?.close();
  }

  async close(): Promise<void> {
    this.#closed = true;
    await this.kill();
    this.#ingress.close();
  }

  async #listen(): Promise<string> {
    if (!this.#ingress.listening) {
      await once(this.#ingress.listen(0, '127.0.0.1'), 'listening');
    }
    const address = this.#ingress.address();
    return `http://127.0.0.1:${typeof address === 'object' ? address?.port : 0}`;
  }

  async #receive(request: IncomingMessage, response: ServerResponse): Promise<void> {
    if (!this.#running) {
      throw new Error('the sender is dead');
    }
    if (request.method === 'GET' && request.url?.endsWith('/healthz')) {
      response.end();
      return;
    }
    const event = parseEvent(request.headers, await bodyOf(request));
    const name = functionNames.find((each) => request.url === `/${each}`);
    if ('error' in event || !name) {
      throw new Error('not a delivery');
    }
    const courier = this.#hosting.courierOf(event.data.resource.namespace);
    const reply = courier
      ? await courier.answer({ function: name, hint: event.data })
      : { reads: [], steps: [] };
    if (reply) {
      response.writeHead(reply.error ? 503 : 200).end(JSON.stringify(reply));
    } else {
      response.writeHead(500).end(JSON.stringify('the function crashed'));
    }
  }
}
