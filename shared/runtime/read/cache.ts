import type { Kube } from '../../kube/client.ts';
import { ConnectionError, hasCode } from '../../kube/errors.ts';
import { type KindName, kindOf } from '../../kube/kinds.ts';
import { hasLabels, type KubeObject, selectorOf } from '../../kube/object.ts';
import type { Read } from '../../protocol/reply.ts';
import { ALL_NAMESPACES, type Place } from '../plan.ts';

/** The objects of one kind in one place. */
export interface Collection extends Place {
  kind: KindName;
}

/** One object's address on some cluster. */
export interface Located extends Collection {
  name: string;
}

/** An object, or that there is none, or that its kind is not served. */
export interface Lookup {
  object?: KubeObject;
  notServed?: boolean;
}

/** What a lookup gives, or a list: its objects by name. */
export type Found = Lookup | Map<string, KubeObject>;

/** One read or write of a call. */
export interface Entry<Value = unknown> {
  /** What the bridge is told. Its version is filled in once known. */
  read: Read;
  value: Promise<Value>;
  metadataOnly?: boolean;
  /** For a list: by name, the call's last write of each object that is or was in it. */
  writes?: Map<string, Read>;
}

type ListEntry = Entry<Map<string, KubeObject>> & { writes: Map<string, Read> };

function readOf({ kind, cluster, namespace }: Collection): Read {
  return { kind, cluster, namespace: kindOf(kind).clusterScoped ? undefined : namespace };
}

const collectionKey = ({ kind, cluster, namespace }: Read): string =>
  [kind, cluster, namespace].join('/');
const objectKey = (at: Located): string => `${collectionKey(readOf(at))}/${at.name}`;

/**
 * What one call has read and written. Its handlers and its later rounds share it, at no request.
 */
export class Cache {
  /** How many reads have gone to an API server. */
  fetches = 0;
  /** The results of work that is done once in a call, such as a probe. */
  readonly memo = new Map<string, Promise<unknown>>();
  /** By place and selection, the lists that no watch follows. */
  readonly glances = new Map<string, Promise<KubeObject[] | undefined>>();
  readonly #objects = new Map<string, Entry<Lookup>>();
  readonly #lists = new Map<string, ListEntry>();
  /** The target clusters that have given no answer. */
  readonly #silent = new Map<string, ConnectionError>();

  /** One object, from the API server the first time. */
  lookup(kube: Kube, at: Located, metadataOnly: boolean): Entry<Lookup> {
    const known = this.#objects.get(objectKey(at));
    if (known && (metadataOnly || !known.metadataOnly)) {
      return known;
    }
    const read = { ...readOf(at), name: at.name };
    const entry = { read, metadataOnly, value: this.#fetch(kube, { ...at, metadataOnly }, read) };
    this.#objects.set(objectKey(at), entry);
    return entry;
  }

  /** The objects with these labels, by name; none if the kind is not served. */
  list(
    kube: Kube,
    at: Collection,
    labels: Record<string, string>,
    metadataOnly: boolean,
  ): ListEntry {
    const read = { ...readOf(at), labels };
    const key = `${collectionKey(read)}/${selectorOf(labels)}/${metadataOnly}`;
    const entry = this.#lists.get(key) ?? {
      read,
      value: this.#fetchList(kube, { ...at, metadataOnly }, read),
      writes: new Map(),
    };
    this.#lists.set(key, entry);
    return entry;
  }

  /** Takes in a write: the object as it is now, or else the uid of the one that is gone. */
  async wrote(
    at: Located,
    object: KubeObject | undefined,
    formerUid: string | undefined,
  ): Promise<Entry<Lookup>> {
    const outcome = object
      ? { resourceVersion: object.metadata.resourceVersion, absent: false }
      : { uid: formerUid, absent: true };
    const read = { ...readOf(at), name: at.name, ...outcome, settled: true };
    const entry = { read, value: Promise.resolve({ object }) };
    this.#objects.set(objectKey(at), entry);
    for (const [, list] of this.#listsOf(at)) {
      const items = (await list.value.catch(() => undefined)) ?? new Map<string, KubeObject>();
      const wasIn = items.has(at.name) || list.writes.has(at.name);
      if (object && hasLabels(object.metadata, list.read.labels ?? {})) {
        items.set(at.name, object);
      } else {
        items.delete(at.name);
      }
      if (wasIn || items.has(at.name)) {
        list.writes.set(at.name, read);
      }
    }
    return entry;
  }

  /** Drops everything read so far, because the world has moved on. */
  forget(): void {
    this.#objects.clear();
    this.#lists.clear();
    this.glances.clear();
  }

  /**
   * Drops one object, and the lists that it could be in. The lists of pods go too: a Job that is
   * read again may have ended, and pods from before its start would make its log count as lost.
   */
  forgetObject(at: Located): void {
    this.#objects.delete(objectKey(at));
    this.glances.clear();
    for (const [key] of [...this.#listsOf(at), ...this.#listsOf({ ...at, kind: 'Pod' })]) {
      this.#lists.delete(key);
    }
  }

  #listsOf(at: Collection): [string, ListEntry][] {
    const wanted = collectionKey(readOf(at));
    return [...this.#lists].filter(([, { read }]) => collectionKey(read) === wanted);
  }

  /**
   * A target cluster is waited for once in a call. Otherwise each conflict over the status would
   * cost another timeout, and the functions would keep each other from reporting the outage.
   */
  async #ask<Answer>({ cluster }: Place, request: () => Promise<Answer>): Promise<Answer> {
    const earlier = cluster === undefined ? undefined : this.#silent.get(cluster);
    if (earlier) {
      throw earlier;
    }
    this.fetches++;
    try {
      return await request();
    } catch (error) {
      if (cluster !== undefined && error instanceof ConnectionError) {
        this.#silent.set(cluster, error);
      }
      throw error;
    }
  }

  async #fetch(kube: Kube, at: Located & { metadataOnly: boolean }, read: Read): Promise<Lookup> {
    try {
      const object = await this.#ask(at, () => kube.get(at));
      read.resourceVersion = object?.metadata.resourceVersion;
      read.absent = !object;
      return { object };
    } catch (error) {
      if (hasCode(error, 404)) {
        return { notServed: true };
      }
      throw error;
    }
  }

  async #fetchList(
    kube: Kube,
    at: Collection & { metadataOnly: boolean },
    read: Read,
  ): ListEntry['value'] {
    try {
      const namespace = at.namespace === ALL_NAMESPACES ? undefined : at.namespace;
      const labelSelector = selectorOf(read.labels ?? {});
      const { items, resourceVersion } = await this.#ask(at, () =>
        kube.list({ ...at, namespace, labelSelector }),
      );
      read.resourceVersion = resourceVersion;
      // Across namespaces, names are not unique. No write is looked up in such a list.
      if (namespace === undefined) {
        return new Map(items.map((object) => [object.metadata.uid, object]));
      }
      for (const object of items) {
        this.#keepListed(at, object);
      }
      return new Map(items.map((object) => [object.metadata.name, object]));
    } catch (error) {
      if (hasCode(error, 404)) {
        return new Map();
      }
      throw error;
    }
  }

  /** Spares a later lookup of a listed object its request. */
  #keepListed(at: Collection & { metadataOnly: boolean }, object: KubeObject): void {
    const { name, resourceVersion } = object.metadata;
    const key = objectKey({ ...at, name });
    if (!this.#objects.has(key)) {
      const read = { ...readOf(at), name, resourceVersion };
      this.#objects.set(key, {
        read,
        metadataOnly: at.metadataOnly,
        value: Promise.resolve({ object }),
      });
    }
  }
}
