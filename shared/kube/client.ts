// Our access to a Kubernetes API server. `Kube`, here, has the verbs. It sends them through
// connection.ts, to the paths that kinds.ts knows, and throws the errors of errors.ts. object.ts
// reads the answers, watch.ts follows a collection, and registration.ts reads the credentials of
// a target cluster.
import type { IncomingMessage } from 'node:http';
import { finished } from 'node:stream';
import type { KubeConfig } from '@kubernetes/client-node/dist/config.js';
import * as z from 'zod';
import { Connection, type Request } from './connection.ts';
import { ApiError, ConnectionError, hasCode } from './errors.ts';
import { type Address, type Collection, kindOf, pathOf } from './kinds.ts';
import { type KubeObject, kubeObject } from './object.ts';

const REQUEST_TIMEOUT_MS = 30_000;
const PAGE_SIZE = 500;

/** Which objects of a collection, and how much of each. */
export interface Selection extends Collection {
  labelSelector?: string;
  fieldSelector?: string;
  metadataOnly?: boolean;
}

/** One page of a list, or all of it. */
export interface Listing {
  items: KubeObject[];
  resourceVersion: string;
}

/** The preconditions and the cascade of a delete. */
export interface DeleteOptions {
  uid?: string;
  resourceVersion?: string;
  foreground?: boolean;
}

const page = z.object({
  metadata: z.object({ resourceVersion: z.string(), continue: z.string().optional() }),
  items: z.array(kubeObject).nullable(),
});

/** The `Accept` header that asks for metadata alone. */
export function acceptMetadata(
  as: 'PartialObjectMetadata' | 'PartialObjectMetadataList',
): Record<string, string> {
  return { accept: `application/json;as=${as};g=meta.k8s.io;v=v1` };
}

/** A client of one API server. Every write asks for strict field validation. */
export class Kube {
  readonly connection: Connection;
  readonly #fieldManager: string;
  readonly #signal: AbortSignal | undefined;
  readonly #timeoutMs: number;

  constructor(
    connection: Connection,
    fieldManager: string,
    signal?: AbortSignal,
    timeoutMs = REQUEST_TIMEOUT_MS,
  ) {
    this.connection = connection;
    this.#fieldManager = fieldManager;
    this.#signal = signal;
    this.#timeoutMs = timeoutMs;
  }

  /** Connects under a name, which is the user agent and, unless one is given, the field manager. */
  static connect(config: KubeConfig, name: string, fieldManager = name): Kube {
    return new Kube(new Connection(config, name), fieldManager);
  }

  /** The same client, with requests that end when the signal fires, or each after a time. */
  until(signal: AbortSignal, timeoutMs = this.#timeoutMs): Kube {
    return new Kube(this.connection, this.#fieldManager, this.#either(signal), timeoutMs);
  }

  /** The object, or undefined if there is none. A kind that is not served is an error. */
  async get(address: Address & { metadataOnly?: boolean }): Promise<KubeObject | undefined> {
    const headers = address.metadataOnly ? acceptMetadata('PartialObjectMetadata') : undefined;
    try {
      return kubeObject.parse(await this.json({ method: 'GET', path: pathOf(address), headers }));
    } catch (error) {
      if (hasCode(error, 404) && !error.kindNotServed) {
        return undefined;
      }
      throw error;
    }
  }

  /** A list, page by page. All pages show the same resourceVersion. */
  async *pages(selection: Selection, limit = PAGE_SIZE): AsyncGenerator<Listing> {
    const { kind, namespace, labelSelector, fieldSelector, metadataOnly } = selection;
    const headers = metadataOnly ? acceptMetadata('PartialObjectMetadataList') : undefined;
    const path = pathOf({ kind, namespace });
    let next: string | undefined;
    do {
      const query = { labelSelector, fieldSelector, limit: String(limit), continue: next };
      const body = page.parse(await this.json({ method: 'GET', path, query, headers }));
      yield { items: body.items ?? [], resourceVersion: body.metadata.resourceVersion };
      next = body.metadata.continue;
    } while (next);
  }

  /** A whole list. */
  async list(selection: Selection): Promise<Listing> {
    const pages = await Array.fromAsync(this.pages(selection));
    return {
      items: pages.flatMap(({ items }) => items),
      resourceVersion: pages[0]?.resourceVersion ?? '',
    };
  }

  /** Creates an object. `apiVersion` and `kind` are filled in. */
  create({ kind, namespace }: Collection, body: object): Promise<KubeObject> {
    return this.#write({
      method: 'POST',
      path: pathOf({ kind, namespace }),
      body: typed(kind, body),
    });
  }

  /** Replaces an object; the body's resourceVersion guards the write. */
  replace(address: Address, body: object): Promise<KubeObject> {
    return this.#write({ method: 'PUT', path: pathOf(address), body: typed(address.kind, body) });
  }

  /** Forced server-side apply. A uid or resourceVersion in the body guards the write. */
  apply(address: Address, body: object): Promise<KubeObject> {
    return this.#write({
      method: 'PATCH',
      path: pathOf(address),
      query: { force: 'true' },
      headers: { 'content-type': 'application/apply-patch+yaml' },
      body: typed(address.kind, body),
    });
  }

  /** JSON merge patch. A resourceVersion in the body guards the write. */
  patch(address: Address, body: object): Promise<KubeObject> {
    const headers = { 'content-type': 'application/merge-patch+json' };
    return this.#write({ method: 'PATCH', path: pathOf(address), headers, body });
  }

  /**
   * Deletes an object. Resolves with what is left of it while finalizers hold it, else with
   * undefined.
   */
  async delete(address: Address, options: DeleteOptions = {}): Promise<KubeObject | undefined> {
    const { uid, resourceVersion, foreground } = options;
    const body = {
      propagationPolicy: foreground ? 'Foreground' : 'Background',
      preconditions: { uid, resourceVersion },
    };
    try {
      const answer = await this.json({ method: 'DELETE', path: pathOf(address), body });
      const left = kubeObject.safeParse(answer).data;
      return left?.metadata.deletionTimestamp ? left : undefined;
    } catch (error) {
      if (hasCode(error, 404)) {
        return undefined;
      }
      throw error;
    }
  }

  /** A successful response as a stream, for watches and logs. Only the signals limit its time. */
  async stream(request: Request, signal = this.#either(request.signal)): Promise<IncomingMessage> {
    const response = await this.connection.send({ ...request, signal });
    const code = response.statusCode ?? 0;
    if (code >= 200 && code < 300) {
      return response;
    }
    const retryAfterSeconds = Number(response.headers['retry-after']) || undefined;
    throw new ApiError(code, await this.#text(response), retryAfterSeconds);
  }

  /** The JSON body of a successful response. A request's own signal replaces the time limit. */
  async json(request: Request): Promise<unknown> {
    if (request.signal || this.#signal?.aborted) {
      return JSON.parse(await this.#text(await this.stream(request)));
    }
    // `AbortSignal.any` would do, but its weak references are dear for something so frequent.
    const ending = new AbortController();
    const end = (): void => ending.abort(this.#signal?.reason);
    const timer = setTimeout(end, this.#timeoutMs);
    this.#signal?.addEventListener('abort', end);
    try {
      return JSON.parse(await this.#text(await this.stream(request, ending.signal)));
    } finally {
      clearTimeout(timer);
      this.#signal?.removeEventListener('abort', end);
    }
  }

  /** Ends all connections. */
  close(): void {
    this.connection.close();
  }

  async #write(request: Request): Promise<KubeObject> {
    const query = { fieldManager: this.#fieldManager, fieldValidation: 'Strict', ...request.query };
    return kubeObject.parse(await this.json({ ...request, query }));
  }

  async #text(response: IncomingMessage): Promise<string> {
    try {
      let text = '';
      response.setEncoding('utf8').on('data', (chunk: string) => (text += chunk));
      await new Promise((resolve, reject) =>
        finished(response.resume(), (error) => (error ? reject(error) : resolve(text))),
      );
      return text;
    } catch (error) {
      throw new ConnectionError(this.connection.server, error);
    }
  }

  /** A signal that fires with this one, or with the client's own. */
  #either(signal: AbortSignal | undefined): AbortSignal | undefined {
    if (signal && this.#signal) {
      return AbortSignal.any([signal, this.#signal]);
    }
    return signal ?? this.#signal;
  }
}

function typed(ref: Collection['kind'], body: object): object {
  const { apiVersion, kind } = kindOf(ref);
  return { apiVersion, kind, ...body };
}
