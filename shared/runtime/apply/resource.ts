import { type BaseStatus, baseStatus } from '../../api/base-status.ts';
import { sameValue } from '../../api/digest.ts';
import type { Kube } from '../../kube/client.ts';
import { hasCode } from '../../kube/errors.ts';
import type { KubeObject } from '../../kube/object.ts';
import { parseOnce } from '../../kube/per-object.ts';
import type { Identity } from '../../protocol/identity.ts';
import type { Cache } from '../read/cache.ts';
import { guardOf } from './children.ts';

/** Someone else wrote first. The round is void, and the next one observes afresh. */
export class Conflict extends Error {}

/** A new version that keeps the spec and the status of the last where equal, so they stay parsed. */
function withKnownParts(next: KubeObject, last: KubeObject): KubeObject {
  const part = (key: string): unknown => (sameValue(next[key], last[key]) ? last[key] : next[key]);
  return { ...next, spec: part('spec'), status: part('status') };
}

/** The resource that a call is about, as last seen, and the guarded writes to it. */
export class Resource {
  readonly about: Identity;
  /** Undefined once it is gone, or another has its name. */
  object: KubeObject | undefined;
  /** The management cluster. */
  readonly kube: Kube;
  readonly #cache: Cache;
  /** How many reads the call had made when the resource was last seen. */
  #seenAfter = 0;

  constructor(about: Identity, kube: Kube, cache: Cache) {
    this.about = about;
    this.kube = kube;
    this.#cache = cache;
  }

  /** The status fields that the runtime keeps. */
  get status(): BaseStatus {
    const parsed = parseOnce(baseStatus, this.object?.status);
    if (!parsed.success) {
      throw parsed.error;
    }
    return parsed.data;
  }

  /**
   * Reads the resource, and tells whether it has changed. If so, all else that was read is dropped
   * with it.
   */
  async refresh(): Promise<boolean> {
    const before = this.object?.metadata.resourceVersion;
    const found = await this.kube.get(this.about);
    this.#saw(found?.metadata.uid === this.about.uid ? found : undefined);
    const changed = this.object?.metadata.resourceVersion !== before;
    if (changed) {
      this.#cache.forget();
    }
    return changed;
  }

  /**
   * Makes sure that the resource was still the same after everything else had been read. A child's
   * resourceVersion alone would not stop a decision on an old resource from overwriting a child
   * that was read later.
   */
  async confirm(): Promise<void> {
    const readSince = this.#cache.fetches !== this.#seenAfter;
    if (readSince && (await this.refresh())) {
      throw new Conflict();
    }
  }

  /** A merge patch of the status, guarded by the version that was seen. */
  async patchStatus(status: object): Promise<void> {
    await this.#patch({ status }, {}, 'status');
  }

  /** The same, of annotations or finalizers. */
  async patchMetadata(metadata: object): Promise<void> {
    await this.#patch({}, metadata);
  }

  async #patch(body: object, metadata: object, subresource?: string): Promise<void> {
    if (!this.object) {
      throw new Conflict();
    }
    try {
      const patch = { ...body, metadata: { ...metadata, ...guardOf(this.object) } };
      const written = await this.kube.patch({ ...this.about, subresource }, patch);
      this.#saw(written);
    } catch (error) {
      if (!hasCode(error, 404, 409)) {
        throw error;
      }
      await this.refresh();
      throw new Conflict();
    }
  }

  #saw(object: KubeObject | undefined): void {
    this.object = object && this.object ? withKnownParts(object, this.object) : object;
    this.#seenAfter = this.#cache.fetches;
  }
}
