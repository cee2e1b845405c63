import { IncomingMessage } from 'node:http';
import { Socket } from 'node:net';
import { FIELD_MANAGER } from '#shared/api/names.ts';
import { Kube, type Listing, type Selection } from '#shared/kube/client.ts';
import type { Request } from '#shared/kube/connection.ts';
import { hasCode } from '#shared/kube/errors.ts';
import { type Address, type Collection, kindOf, pathOf } from '#shared/kube/kinds.ts';
import { hasLabels, type KubeObject, kubeObject } from '#shared/kube/object.ts';
import { patched } from '#shared/runtime/apply/fields.ts';
import { appliedInMemory, born } from './objects.ts';
import type { Source } from './source.ts';

/** Above any real resourceVersion, so that what the preview writes sorts as newest. */
const FIRST_VERSION = 2 ** 52;

/** An object that was read or written. Undefined means that there is none. */
export interface Slot {
  at: Address;
  kind: string;
  /** As the cluster has it. */
  readonly live: KubeObject | undefined;
  /** As the preview has it. */
  current: KubeObject | undefined;
}

/** Told of each write, after the slot has taken it. */
export type WriteListener = (slot: Slot, before: KubeObject | undefined) => void;

/** A client that reads each object from a cluster once, and keeps all writes to itself. */
export class Overlay extends Kube {
  readonly slots = new Map<string, Slot>();
  /** The errors that the cluster has answered with. */
  readonly errors: unknown[] = [];
  /** The paths of the objects that were asked for by name. */
  readonly asked = new Set<string>();
  readonly #live: Source;
  readonly #listener: WriteListener;
  readonly #fetched = new Map<string, Promise<void>>();
  #version = FIRST_VERSION;

  constructor(live: Source, listener: WriteListener) {
    super(live.connection, FIELD_MANAGER);
    this.#live = live;
    this.#listener = listener;
  }

  /** Changes an object without telling the listener, as something other than a function would. */
  set(slot: Slot, object: KubeObject | undefined): void {
    slot.current = object && {
      ...object,
      metadata: { ...object.metadata, resourceVersion: String(++this.#version) },
    };
  }

  /** The slot of an object, read from the cluster if it has not been. */
  async slot({ kind, namespace, name }: Address): Promise<Slot> {
    const at = { kind, namespace, name };
    const path = pathOf(at);
    if (!this.slots.has(path)) {
      await this.#once(path, async () => {
        this.#saw(at, await this.#live.get(at));
      });
    }
    return this.#saw(at, undefined);
  }

  override until(): Kube {
    return this;
  }

  override async get(address: Address): Promise<KubeObject | undefined> {
    this.asked.add(pathOf(address));
    return (await this.slot(address)).current;
  }

  override async list({ kind, namespace, labelSelector = '' }: Selection): Promise<Listing> {
    const collection = pathOf({ kind, namespace });
    await this.#once(`${collection}?${labelSelector}`, async () => {
      const items = await this.#listLive({ kind, namespace, labelSelector });
      for (const item of items) {
        this.#saw({ kind, namespace: item.metadata.namespace, name: item.metadata.name }, item);
      }
    });
    const labels = Object.fromEntries(new URLSearchParams(labelSelector.replaceAll(',', '&')));
    const items: KubeObject[] = [];
    for (const { at, current } of this.slots.values()) {
      const inCollection =
        pathOf({ kind: at.kind, namespace: namespace && at.namespace }) === collection;
      if (inCollection && current && hasLabels(current.metadata, labels)) {
        items.push(current);
      }
    }
    return { items, resourceVersion: String(this.#version) };
  }

  override create({ kind, namespace }: Collection, body: object): Promise<KubeObject> {
    const object = born(body);
    const slot = this.#saw({ kind, namespace, name: object.metadata.name }, undefined);
    return Promise.resolve(this.#write(slot, object));
  }

  override async replace(address: Address, body: object): Promise<KubeObject> {
    return this.#write(await this.slot(address), kubeObject.parse(body));
  }

  override async patch(address: Address, body: object): Promise<KubeObject> {
    const slot = await this.slot(address);
    return this.#write(slot, kubeObject.parse(patched(slot.current, body)));
  }

  override async apply(address: Address, body: object): Promise<KubeObject> {
    const slot = await this.slot(address);
    const { apiVersion, kind } = kindOf(address.kind);
    const unguarded = { apiVersion, kind, metadata: { uid: null, resourceVersion: null } };
    const wanted = patched(body, unguarded);
    const deletedByPreview = slot.live && slot.live.metadata.uid !== slot.current?.metadata.uid;
    // The cluster would still have the object that the preview has deleted.
    const object = deletedByPreview
      ? appliedInMemory(address, undefined, wanted)
      : await this.#noting(this.#live.tryApply(address, wanted));
    return this.#write(slot, object);
  }

  override async delete(address: Address): Promise<undefined> {
    const slot = await this.slot(address);
    const before = slot.current;
    this.set(slot, undefined);
    this.#listener(slot, before);
    return undefined;
  }

  /** Every request that is not handled above ends here. The health probe is assumed to pass. */
  override stream({ method, path }: Request): Promise<IncomingMessage> {
    if (!path.endsWith('/proxy/')) {
      return Promise.reject(new Error(`a preview does not send ${method} ${path}`));
    }
    return Promise.resolve(Object.assign(new IncomingMessage(new Socket()), { statusCode: 200 }));
  }

  /**
   * A user who may not list across namespaces still gets a preview. It sees those namespaces that
   * the file has such an object in, as far as the user may list there.
   */
  async #listLive(selection: Selection): Promise<KubeObject[]> {
    if (selection.namespace !== undefined) {
      return this.#live.list(selection);
    }
    const everywhere = await this.#listIfAllowed(selection);
    if (everywhere) {
      return everywhere;
    }
    const alike = [...this.slots.values()].filter(({ at }) => at.kind === selection.kind);
    const namespaces = new Set(alike.map(({ at }) => at.namespace));
    const lists = await Promise.all(
      [...namespaces].map((namespace) => this.#listIfAllowed({ ...selection, namespace })),
    );
    return lists.flatMap((items) => items ?? []);
  }

  async #listIfAllowed(selection: Selection): Promise<KubeObject[] | undefined> {
    try {
      return await this.#live.list(selection);
    } catch (error) {
      if (hasCode(error, 403)) {
        return undefined;
      }
      throw error;
    }
  }

  #write(slot: Slot, object: KubeObject): KubeObject {
    const before = slot.current;
    this.set(slot, object);
    this.#listener(slot, before);
    return slot.current ?? object;
  }

  /** The first sight of an object stands, so that the preview works on one state of it. */
  #saw(at: Address, live: KubeObject | undefined): Slot {
    const slot = this.slots.get(pathOf(at)) ?? {
      at,
      kind: kindOf(at.kind).kind,
      live,
      current: live,
    };
    this.slots.set(pathOf(at), slot);
    return slot;
  }

  async #once(key: string, read: () => Promise<void>): Promise<void> {
    if (!this.#fetched.has(key)) {
      this.#fetched.set(key, this.#noting(read()));
    }
    await this.#fetched.get(key);
  }

  async #noting<Value>(request: Promise<Value>): Promise<Value> {
    try {
      return await request;
    } catch (error) {
      this.errors.push(error);
      throw error;
    }
  }
}
