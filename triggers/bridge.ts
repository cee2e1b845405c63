// triggers/ is the bridge, the only process that stays up. While it holds the Lease (lease.ts), it
// serves a term (term.ts): watches/ find changes, routes.ts says which handlers they matter to,
// dispatch/ decides who is called when, delivery/ sends the hints, and metrics/ exports figures.
// notifier.ts reports a function that does not work, and checkpoint/ hands over to the next term.
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { type FunctionName, functionNames } from '../functions/index.ts';
import { Poster } from './delivery/post.ts';
import { Sink } from './delivery/sink.ts';
import { Lease } from './lease.ts';
import { BridgeMetrics } from './metrics/bridge-metrics.ts';
import { ResourceMetrics } from './metrics/resources.ts';
import { type MetricsServer, serveMetrics } from './metrics/server.ts';
import type { BridgeOptions } from './options.ts';
import { Term } from './term.ts';
import type { ResourceObserver } from './watches/subject-watch.ts';

export type { BridgeOptions };

/** How long a stop waits for the calls in flight, and then for the sink. */
const GRACE_MS = 3000;
const SINK_TIMEOUT_MS = 10_000;

/** A bridge in this process. It leads while it holds the Lease, or always if there is none. */
export class Bridge {
  readonly #options: BridgeOptions;
  readonly #metrics = new BridgeMetrics();
  readonly #stopping = new AbortController();
  readonly #sinkPoster = new Poster();
  readonly #sink: Sink | undefined;
  readonly #lease: Lease | undefined;
  #leading: { term: Term; resources: ResourceMetrics } | undefined;
  #server: MetricsServer | undefined;
  #running: Promise<void> | undefined;

  constructor(options: BridgeOptions) {
    const { kube, lease, sink, log } = options;
    this.#options = options;
    this.#lease = lease && new Lease(kube, lease, log);
    if (sink) {
      this.#sink = new Sink({
        post: (event) => this.#sinkPoster.post(sink.url, event, SINK_TIMEOUT_MS),
        count: (result) => this.#metrics.published(result),
        extensions: sink.extensions,
        log,
      });
    }
  }

  /** The port of the metrics and probes, if they are served. */
  get metricsPort(): number | undefined {
    return this.#server?.port;
  }

  get leading(): boolean {
    return this.#leading !== undefined;
  }

  async start(): Promise<this> {
    const { metricsPort, metricsHost = '127.0.0.1' } = this.#options;
    if (metricsPort !== undefined) {
      const shown = { metrics: () => this.#render(), unready: () => this.#unready() };
      this.#server = await serveMetrics(metricsPort, metricsHost || undefined, shown);
    }
    this.#running = this.#run();
    return this;
  }

  /** Wakes every function for every resource, behind any other work. */
  wakeAll(): void {
    this.#leading?.term.dispatcher.wakeAll();
  }

  /** Acts as if its watches had shown a new version of a function. */
  redeployed(name: FunctionName): void {
    this.#leading?.term.dispatcher.redeployed(name);
  }

  /**
   * Whether it leads, its watches have listed, and no delivery waits, backs off or is in flight.
   */
  idle(): boolean {
    const term = this.#leading?.term;
    return term !== undefined && term.listed && term.dispatcher.idle();
  }

  /**
   * Lets the calls in flight finish for a moment, hands the Lease over, and ends all that it
   * started.
   */
  async stop(): Promise<void> {
    this.#stopping.abort();
    await this.#running;
  }

  async #run(): Promise<void> {
    const { signal } = this.#stopping;
    const lease = this.#lease;
    if (lease) {
      while (await lease.acquire(signal)) {
        await this.#lead(lease.hold(signal));
      }
      await lease.release();
    } else {
      await this.#lead(once(signal, 'abort'));
    }
    await Promise.race([this.#sink?.stop(), sleep(GRACE_MS, undefined, { ref: false })]);
    this.#sinkPoster.close();
    await this.#server?.close();
  }

  async #lead(until: Promise<unknown>): Promise<void> {
    const resources = new ResourceMetrics();
    const observers: ResourceObserver[] = [];
    if (this.#server) {
      observers.push(resources);
    }
    if (this.#sink) {
      observers.push(this.#sink);
    }
    const term = new Term(
      this.#options,
      (...delivery) => this.#metrics.delivered(...delivery),
      observers,
    );
    this.#leading = { term, resources };
    await until;
    this.#leading = undefined;
    await term.stop(this.#stopping.signal.aborted ? GRACE_MS : 0);
  }

  #unready(): string | undefined {
    if (this.#stopping.signal.aborted) {
      return 'stopping';
    }
    if (this.#leading) {
      return this.#leading.term.listed ? undefined : 'the watches have not listed yet';
    }
    return this.#lease?.reached ? undefined : 'the Lease has not been read yet';
  }

  async *#render(): AsyncGenerator<string> {
    const { term, resources } = this.#leading ?? {};
    yield* this.#metrics.render({
      leading: term !== undefined,
      loads: term ? functionNames.map((name) => [name, term.dispatcher.load(name)]) : [],
      watches: term?.watches ?? [],
      sinkQueue: this.#sink?.waiting ?? 0,
    });
    yield* resources?.render() ?? [];
  }
}

/** Starts a bridge in this process. It does not wait for the API server. */
export function startBridge(options: BridgeOptions): Promise<Bridge> {
  return new Bridge(options).start();
}
