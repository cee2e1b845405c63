import type { Kube, Selection } from '../../kube/client.ts';
import { ApiError, ConnectionError, messageOf } from '../../kube/errors.ts';
import type { KindName } from '../../kube/kinds.ts';
import type { KubeObject } from '../../kube/object.ts';
import type { Identity } from '../../protocol/identity.ts';
import type { Lookup } from './cache.ts';
import { ClusterNotRegistered, NamespaceNotServed } from './clusters.ts';
import { type Ownership, ownershipOf } from '../ownership.ts';
import type { Place, SpecHandle } from '../plan.ts';
import type { Session } from './session.ts';
import type { Settings } from '../settings.ts';

/** Why a read gave nothing, in a form that a condition can show. */
export interface Failure {
  cause: 'unregistered' | 'unreachable' | 'refused';
  message: string;
}

/** What a read gave, or why it gave nothing. */
type Attempt<Value> = { value: Value; failure?: never } | { value?: never; failure: Failure };

/** What `observe` reads through. A later change to anything that it reads wakes the handler. */
export class Reader {
  /** Where the resource's children go: the default place of every method. */
  readonly home: Place;
  /** The resource's own namespace, on the management cluster. */
  readonly beside: Place;
  readonly settings: Settings;
  /** Failures that no watch will see the end of, so that the call has to be repeated. */
  readonly failures: Failure[] = [];
  readonly #session: Session;
  readonly #owner: Identity;
  #running: readonly string[] = [];

  constructor(session: Session, owner: Identity, cluster: string | undefined) {
    this.home = { cluster, namespace: owner.namespace };
    this.beside = { namespace: owner.namespace };
    this.settings = session.settings;
    this.#session = session;
    this.#owner = owner;
  }

  /** Starts a round. Only what is read from now on will wake the handler, or fail the call. */
  nextRound(spec?: unknown, running: readonly string[] = []): void {
    this.#session.nextRound(spec);
    this.#running = running;
    this.failures.length = 0;
  }

  /** Whether a handler runs in this round. A hint decides that, so no write may rest on it. */
  isRunning(handler: string): boolean {
    return this.#running.includes(handler);
  }

  /** A credential that the parsed spec masks. Only a salted digest of it may leave `observe`. */
  unmasked(handle: SpecHandle): string {
    return this.#session.unmasked(handle);
  }

  /** An object, whoever owns it. Undefined also if its kind is not served. */
  async get(kind: KindName, name: string, place = this.home): Promise<KubeObject | undefined> {
    return (await this.lookup(kind, name, place)).object;
  }

  /** Like `get`, but tells a missing object from a missing kind. */
  async lookup(kind: KindName, name: string, place = this.home): Promise<Lookup> {
    // A reference to no valid name, such as an empty `clusterRef`, finds nothing.
    const addressesNothing = /^\.{0,2}$|[/%]/.test(name);
    return addressesNothing ? {} : this.#session.lookup({ ...place, kind, name });
  }

  /** A child that is ours. */
  async child(kind: KindName, name: string, place = this.home): Promise<KubeObject | undefined> {
    const object = await this.get(kind, name, place);
    return object && this.ownership(object, place) === 'ours' ? object : undefined;
  }

  /**
   * Reads a child that the plan will write, with the other reads. A refusal is left for that write
   * to meet.
   */
  async readAhead(kind: KindName, name: string): Promise<void> {
    await this.#session.lookup({ ...this.home, kind, name }).catch(ignoreRefusal);
  }

  /** The objects with these labels, the most selective first. */
  list(kind: KindName, labels: Record<string, string>, place = this.home): Promise<KubeObject[]> {
    return this.#session.list({ ...place, kind }, labels);
  }

  /** Like `list`, for their metadata alone. */
  listMetadata(
    kind: KindName,
    labels: Record<string, string>,
    place = this.home,
  ): Promise<KubeObject[]> {
    return this.#session.list({ ...place, kind }, labels, true);
  }

  /**
   * Lists what no watch follows, so a change of it wakes nobody. It only explains what the handler
   * has read otherwise. Undefined if the role does not allow it, as an older target cluster's may.
   */
  async glance(
    selection: Omit<Selection, 'namespace'>,
    place = this.home,
  ): Promise<KubeObject[] | undefined> {
    const kube = await this.client(place);
    const list = async (): Promise<KubeObject[] | undefined> => {
      const listing = kube.list({ ...selection, namespace: place.namespace });
      return (await listing.catch(ignoreRefusal))?.items;
    };
    const { glances } = this.#session.cache;
    const key = JSON.stringify([place, selection]);
    const items = glances.get(key) ?? list();
    glances.set(key, items);
    return items;
  }

  /** Whose an object is. */
  ownership(object: KubeObject, place = this.home): Ownership {
    return ownershipOf(this.#owner, object.metadata, place);
  }

  /** The client, for what is no object: a log, or the service proxy. Use it within `once`. */
  client(place = this.home): Promise<Kube> {
    return this.#session.client(place);
  }

  /**
   * Does work only in the first round that asks for it. `parse` gives the remembered result its
   * type back.
   */
  async once<Value>(
    key: string,
    work: () => Promise<Value>,
    parse: (value: unknown) => Value,
  ): Promise<Value> {
    const { memo } = this.#session.cache;
    if (!memo.has(key)) {
      memo.set(key, work());
    }
    return parse(await memo.get(key));
  }

  /**
   * Turns a failed read into data. Trouble with the management cluster's connection still ends the
   * call.
   */
  async attempt<Value>(reading: Promise<Value>): Promise<Attempt<Value>> {
    try {
      return { value: await reading };
    } catch (error) {
      const failure = this.failureOf(error);
      // These end with a change to the registration, which wakes the handler.
      const watched = error instanceof ClusterNotRegistered || error instanceof NamespaceNotServed;
      if (!watched) {
        this.failures.push(failure);
      }
      return { failure };
    }
  }

  /**
   * Like `attempt`, but only a refusal becomes data. While a cluster is away, the handler does not
   * decide.
   */
  async unlessRefused<Value>(reading: Promise<Value>): Promise<Attempt<Value>> {
    await reading.catch(ignoreRefusal);
    return this.attempt(reading);
  }

  /** What a condition can say about an error. Throws it again if it only calls for another try. */
  failureOf(error: unknown): Failure {
    const message = messageOf(error);
    if (error instanceof ClusterNotRegistered) {
      return { cause: 'unregistered', message };
    }
    const targetIsDown =
      error instanceof ConnectionError && error.server !== this.#session.kube.connection.server;
    if (targetIsDown || error instanceof NamespaceNotServed) {
      return { cause: 'unreachable', message };
    }
    if (error instanceof ApiError && error.code !== 429) {
      return { cause: 'refused', message };
    }
    throw error;
  }
}

function ignoreRefusal(error: unknown): undefined {
  if (!(error instanceof ApiError)) {
    throw error;
  }
}
