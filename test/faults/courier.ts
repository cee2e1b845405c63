import { randomUUID } from 'node:crypto';
import type { Hint } from '#shared/protocol/hint.ts';
import type { Reply } from '#shared/protocol/reply.ts';
import type { FunctionName } from '../../functions/index.ts';
import type { Product } from './instance.ts';
import type { Exchange, Fate, Referee } from './proxy.ts';

/** One run of one function. */
export interface Call {
  readonly function: FunctionName;
  /** It has crashed: every later request is cut, and its reply never comes. */
  dead: boolean;
  /** Its delivery was given up and went to another instance, but it lives on. */
  late: boolean;
  giveUp(): void;
}

/** A hint on its way to a function. */
export interface Delivery {
  function: FunctionName;
  hint: Hint;
}

/** A call that meets no fault, and is ended at its first write, before that lands. */
export interface Rehearsal {
  function: FunctionName;
  write?: Exchange;
  reply: Reply;
}

/** Makes a delivery to a new instance. Undefined if that crashed. */
export type Deliver = (delivery: Delivery) => Promise<Reply | undefined>;

/** What goes wrong in one schedule. It holds that run's state, so each run needs a new one. */
export interface Fault {
  /** How often it has struck. A schedule in which it never does proves nothing, and fails. */
  strikes: number;
  /** Otherwise `request` may see writes only. */
  strikesReads?: boolean;
  /** It keeps the run waiting on purpose. */
  holding?: boolean;
  request?(exchange: Exchange, call: Call): Fate | Promise<Fate>;
  deliver?(delivery: Delivery, deliver: Deliver): Promise<Reply | undefined>;
  /** Ends its strikes, once the scenario has been played. */
  finish?(): Promise<void>;
  /** Lets go whatever it still holds. */
  release?(): void;
}

/** A reply that has the bridge deliver again after a time. */
export const callAgain = (seconds: number): Reply => ({
  reads: [],
  steps: [],
  wakeAfterSeconds: seconds,
});

/** Takes the deliveries and requests of one namespace through its fault. */
export class Courier implements Referee {
  fault: Fault | undefined;
  /** While this is set, the bridge's deliveries wait for it. */
  outage: Promise<void> | undefined;
  /** Every write that was sent. */
  readonly writes: Exchange[] = [];
  /** Log lines and replies. */
  readonly output: string[] = [];
  /** One line for each delivery that has ended. */
  readonly delivered: string[] = [];
  readonly #namespace: string;
  readonly #product: Product;
  readonly #calls = new Map<string, Call>();
  /** The writes that each running rehearsal has tried. */
  readonly #rehearsals = new Map<string, Exchange[]>();
  /** The bridge backs off for each function and resource by itself. */
  readonly #failing = new Set<string>();

  constructor(namespace: string, product: Product) {
    this.#namespace = namespace;
    this.#product = product;
  }

  get idle(): boolean {
    return this.#calls.size === 0;
  }

  /**
   * The answer for the bridge, undefined for a crash. Every second failure in a row becomes a
   * request to be called again, because the bridge's backoff would grow to minutes when each write
   * fails.
   */
  async answer(delivery: Delivery): Promise<Reply | undefined> {
    while (this.outage) {
      await this.outage;
    }
    const reply = await (this.fault?.deliver?.(delivery, this.deliver) ?? this.deliver(delivery));
    const failed = !reply || reply.error !== undefined;
    const task = `${delivery.function}/${delivery.hint.resource.uid}`;
    if (this.#failing.delete(task) && failed) {
      return callAgain(0.02);
    }
    if (failed) {
      this.#failing.add(task);
    }
    return reply;
  }

  readonly deliver: Deliver = async (delivery) => {
    const id = this.#newId();
    const givenUp = Promise.withResolvers<undefined>();
    const giveUp = (): void => {
      call.late = true;
      givenUp.resolve(undefined);
    };
    const call: Call = { function: delivery.function, dead: false, late: false, giveUp };
    this.#calls.set(id, call);
    const hindersReads = (): boolean => call.dead || this.fault?.strikesReads === true;
    const running = this.#product
      .invoke(delivery.function, delivery.hint, {
        id,
        hindersReads,
        log: (line) => this.output.push(line),
      })
      .finally(() => this.#calls.delete(id));
    const reply = await Promise.race([running, givenUp.promise]);
    if (!reply) {
      return this.deliver(delivery);
    }
    const line = JSON.stringify({ ...delivery, error: reply.error });
    this.output.push(line);
    this.delivered.push(line);
    return call.dead ? undefined : reply;
  };

  /** Finds out what a delivery would do. Neither the cluster nor the bridge notices. */
  async rehearse({ function: name, hint }: Delivery): Promise<Rehearsal> {
    const id = this.#newId();
    const tried: Exchange[] = [];
    this.#rehearsals.set(id, tried);
    const reply = await this.#product
      .invoke(name, hint, { id, hindersReads: () => false, log: (line) => this.output.push(line) })
      .finally(() => this.#rehearsals.delete(id));
    return { function: name, write: tried[0], reply };
  }

  async fateOf(exchange: Exchange): Promise<Fate> {
    this.#rehearsals.get(exchange.call)?.push(exchange);
    const call = this.#calls.get(exchange.call);
    if (!call || call.dead) {
      return 'cut';
    }
    if (exchange.method !== 'GET') {
      this.writes.push(exchange);
    }
    const fate = (await this.fault?.request?.(exchange, call)) ?? 'pass';
    if (fate === 'cut') {
      call.dead = true;
    }
    return fate;
  }

  replyLost(exchange: Exchange): void {
    const call = this.#calls.get(exchange.call);
    if (call) {
      call.dead = true;
    }
    if (this.fault) {
      this.fault.strikes++;
    }
  }

  /** The rig finds the courier of a request by the part before the slash. */
  #newId(): string {
    return `${this.#namespace}/${randomUUID()}`;
  }
}
