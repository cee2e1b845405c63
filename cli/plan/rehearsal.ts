import { pino } from 'pino';
import { findCondition } from '#shared/api/conditions.ts';
import { sameValue } from '#shared/api/digest.ts';
import { annotationKeys } from '#shared/api/names.ts';
import { awaitedPromotion, type Promotion, promotionValue } from '#shared/api/promotion.ts';
import { type Admission, neutronStatus } from '#shared/api/status.ts';
import type { Kube } from '#shared/kube/client.ts';
import { ConnectionError, hasCode, messageOf } from '#shared/kube/errors.ts';
import type { Address } from '#shared/kube/kinds.ts';
import { type KubeObject, kubeObject } from '#shared/kube/object.ts';
import type { Identity } from '#shared/protocol/identity.ts';
import { call, type Runtime } from '#shared/runtime/call.ts';
import { TargetClusters } from '#shared/runtime/read/clusters.ts';
import type { Settings } from '#shared/runtime/settings.ts';
import { patched } from '#shared/runtime/apply/fields.ts';
import { functions } from '../functions.ts';
import { assumeSuccess } from './assumptions.ts';
import { Overlay, type Slot, type WriteListener } from './overlay.ts';
import { liveSource, type Source } from './source.ts';

/** An upgrade takes about 15. */
const MAX_PASSES = 100;

const rehearsed = functions.map((fn) => ({
  ...fn,
  handlers: fn.handlers.filter(({ declared }) => !declared.leftOutOfPreviews),
}));

/** One write that a function would make. */
export interface Written {
  slot: Slot;
  before: KubeObject | undefined;
  after: KubeObject | undefined;
}

/** The clusters that a rehearsal reads from. */
export interface World {
  management: Source;
  /** Gives a target cluster. Without it, each is reached with its registered credentials. */
  cluster?(name: string): Source;
}

/** Target clusters, each behind an overlay. */
class OverlaidClusters extends TargetClusters {
  readonly overlays = new Map<string, Overlay>();
  readonly #world: World;
  readonly #listener: WriteListener;

  constructor(world: World, listener: WriteListener) {
    super('kubectl-neutron');
    this.#world = world;
    this.#listener = listener;
  }

  override connect(secret: KubeObject, namespace: string): Kube {
    const { name } = secret.metadata;
    const live = this.#world.cluster?.(name) ?? liveSource(super.connect(secret, namespace));
    const overlay = this.overlays.get(name) ?? new Overlay(live, this.#listener);
    this.overlays.set(name, overlay);
    return overlay;
  }
}

/** The real functions at work on one Neutron, with nothing but overlays to write to. */
export class Rehearsal implements Disposable {
  /** In order. */
  readonly writes: Written[] = [];
  /** The gate's first verdict. It judges again once an upgrade or an abort is over. */
  verdict: Admission | undefined;
  /** The pauses of an upgrade, each of which the rehearsal has ended with its promotion. */
  readonly pauses: { promotion: Promotion; writesBefore: number }[] = [];
  /** Why each function's last call failed. */
  readonly failures = new Map<string, string>();
  readonly management: Overlay;
  readonly #clusters: OverlaidClusters;
  readonly #runtime: Runtime;

  constructor(world: World, settings: Settings) {
    const listener: WriteListener = (slot, before) =>
      void this.writes.push({ slot, before, after: slot.current });
    this.management = new Overlay(world.management, listener);
    this.#clusters = new OverlaidClusters(world, listener);
    this.#runtime = {
      kube: this.management,
      clusters: this.#clusters,
      settings: { ...settings, probeDirectly: false },
      log: pino({ enabled: false }),
      now: () => new Date(),
    };
  }

  /** Where a resource's children are. */
  home(cluster: string | undefined): Overlay | undefined {
    return cluster === undefined ? this.management : this.#clusters.overlays.get(cluster);
  }

  /** Puts an object in place, as if the user had applied it. */
  async given(at: Address, object: KubeObject): Promise<void> {
    this.management.set(await this.management.slot(at), object);
  }

  /**
   * Calls the functions until they rest, lets the cluster catch up, and so on until neither has
   * anything to do.
   */
  async run(about: Identity): Promise<void> {
    for (let pass = 0; pass < MAX_PASSES; pass++) {
      const written = this.writes.length;
      await this.#callEach(about);
      if (this.writes.length > written) {
        continue;
      }
      const overlays = [this.management, ...this.#clusters.overlays.values()];
      const moved = overlays.map(assumeSuccess);
      if (!moved.includes(true) && !(await this.#promote(about))) {
        return;
      }
    }
    throw new Error(`the preview of ${about.name} has not settled after ${MAX_PASSES} passes`);
  }

  [Symbol.dispose](): void {
    this.#clusters.close();
  }

  async #callEach(about: Identity): Promise<void> {
    for (const fn of rehearsed) {
      const { error } = await call(fn, about, this.#runtime);
      if (error) {
        this.#failed(fn.name, error);
      } else {
        this.failures.delete(fn.name);
      }
      if (fn.name === 'gate') {
        this.verdict ??= await this.#currentVerdict(about);
      }
    }
  }

  /** Ends a pause as the user would. Tells whether there was one. */
  async #promote(about: Identity): Promise<boolean> {
    const slot = await this.management.slot(about);
    const status = neutronStatus.parse(slot.current?.status ?? {});
    const promotion = awaitedPromotion(status);
    const isPaused = findCondition(status, 'DatabaseReady')?.reason === 'UpgradePaused';
    const wasTried = this.pauses.some((pause) => sameValue(pause.promotion, promotion));
    if (!promotion || !isPaused || wasTried) {
      return false;
    }
    this.pauses.push({ promotion, writesBefore: this.writes.length });
    const annotations = { [annotationKeys.promote]: promotionValue(promotion) };
    this.management.set(
      slot,
      kubeObject.parse(patched(slot.current, { metadata: { annotations } })),
    );
    return true;
  }

  async #currentVerdict(about: Identity): Promise<Admission | undefined> {
    const neutron = await this.management.get(about);
    const { admission } = neutronStatus.parse(neutron?.status ?? {});
    return admission?.generation === neutron?.metadata.generation ? admission : undefined;
  }

  /**
   * The user's own lack of a permission or a connection says nothing about what the operator would
   * do.
   */
  #failed(name: string, message: string): void {
    const own = this.management.errors.find(
      (error) => isTheUsers(error) && message.includes(messageOf(error)),
    );
    if (own) {
      throw new Error(`cannot preview: ${messageOf(own)}`, { cause: own });
    }
    this.failures.set(name, message);
  }
}

/** Whether an error is about who asked, or how, and not a verdict on what was asked. */
export function isTheUsers(error: unknown): boolean {
  if (hasCode(error, 403)) {
    return /User ".*" cannot \w+ resource/.test(error.message);
  }
  return error instanceof ConnectionError || hasCode(error, 401, 429);
}
