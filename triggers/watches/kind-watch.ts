import type { Kube, Selection } from '#shared/kube/client.ts';
import { ApiError, hasCode, messageOf } from '#shared/kube/errors.ts';
import { type WatchListener, type WatchOptions, watch } from '#shared/kube/watch.ts';
import type { Logger } from '#shared/runtime/log.ts';
import { LOCAL, type Scope } from '../change.ts';
import { Pause } from '../pause.ts';

/** `unserved`: the kind's CRD is absent. `refused`: our role does not allow the watch. */
export const watchStates = ['starting', 'watching', 'unserved', 'refused', 'failing'] as const;
export type WatchState = (typeof watchStates)[number];

/** A CRD is served a moment after it is stored, so its event is followed by a few tries. */
const TRIES_AFTER_CRD_MS = [250, 500, 1000, 2000, 4000];
const SLOW_RETRY_MS = 30_000;
const CRD_FALLBACK_MS = 600_000;
/** After this many errors in a row from the API server, deliveries begin without the kind. */
const PATIENCE = 6;
/** A target cluster that has failed for this long is down, and its resources have to say so. */
const OUTAGE_MS = 3000;

/** What the watches of one cluster share. */
export interface WatchContext extends WatchOptions {
  kube: Kube;
  log: Logger;
}

/** What to watch, and whom to tell. */
export interface WatchPlan {
  scope: Scope;
  selection: Omit<Selection, 'kind' | 'namespace'>;
  listener: Pick<WatchListener, 'listing' | 'page' | 'listed' | 'changed'> & {
    /** The kind has no CRD, from the start or any longer. */
    unserved?(): void;
    /** The kind cannot be listed, or a cluster went down or came back: readers should look again. */
    upset?(): void;
  };
  /** A role that is limited to namespaces cannot be expected to allow it. */
  optional?: boolean;
  /** Whether the arrival of a CRD would be noticed. */
  crdsWatched?(): boolean;
}

function stateAfter(error: unknown): WatchState {
  if (hasCode(error, 404)) {
    return 'unserved';
  }
  return hasCode(error, 403) ? 'refused' : 'failing';
}

/**
 * One watch, with its health, that waits patiently for a kind that is not served or not allowed.
 */
export class KindWatch {
  readonly plan: WatchPlan;
  state: WatchState = 'starting';
  lists = 0;
  /** Resolves once it has listed, or found that it cannot for now. */
  readonly settled: Promise<void>;
  readonly ended: Promise<void>;
  readonly #context: WatchContext;
  readonly #settle: () => void;
  #failures = 0;
  /** When the failures of a target cluster will count as an outage. */
  #outageAt = Infinity;
  #quickTries: number[] = [];
  readonly #pause = new Pause();

  constructor(context: WatchContext, plan: WatchPlan) {
    this.plan = plan;
    this.#context = context;
    const { promise, resolve } = Promise.withResolvers<void>();
    this.settled = promise;
    this.#settle = resolve;
    const { kind, namespace } = plan.scope;
    const listener: WatchListener = {
      ...plan.listener,
      listed: (version) => {
        this.lists++;
        plan.listener.listed?.(version);
        resolve();
      },
      alive: () => this.#alive(),
      failed: (error) => this.#failed(error),
    };
    this.ended = watch(
      context.kube,
      { ...plan.selection, kind, namespace: namespace || undefined },
      listener,
      context,
    );
  }

  /** Tries again now if the kind is not served. `persist` adds a few more tries. */
  retry(persist: boolean): void {
    if (this.state === 'watching') {
      return;
    }
    this.#quickTries = persist ? [...TRIES_AFTER_CRD_MS] : TRIES_AFTER_CRD_MS.slice(0, 1);
    this.#pause.end();
  }

  /** Ends a wait, once the context's signal has fired. */
  interrupt(): void {
    this.#pause.end();
  }

  #alive(): void {
    if (this.state === 'watching') {
      return;
    }
    if (this.state !== 'starting') {
      this.#context.log.info(this.plan.scope, 'watching again');
    }
    const backFromOutage = this.state === 'failing' && this.#failures > 1;
    if (backFromOutage && this.#onTargetCluster) {
      this.plan.listener.upset?.();
    }
    this.state = 'watching';
    this.#failures = 0;
  }

  get #onTargetCluster(): boolean {
    return this.plan.scope.cluster !== LOCAL;
  }

  /**
   * Resolves when it is time for the next try. Without a promise, the watch backs off by itself.
   */
  #failed(error: unknown): Promise<void> | undefined {
    // The watch has expired, and lists again.
    if (hasCode(error, 410)) {
      return undefined;
    }
    const state = stateAfter(error);
    if (state !== this.state) {
      this.#enter(state, error);
    }
    this.#failures++;
    if (state === 'failing') {
      this.#keepsFailing(error);
      return undefined;
    }
    this.#settle();
    return this.#pause.wait(state === 'refused' ? this.#msAfterRefusal() : this.#msWhileUnserved());
  }

  #enter(state: WatchState, error: unknown): void {
    const expected = state === 'unserved' || (state === 'refused' && this.plan.optional);
    this.#context.log[expected ? 'debug' : 'warn'](
      { ...this.plan.scope, error: messageOf(error) },
      `watch ${state}`,
    );
    if (state === 'unserved') {
      this.plan.listener.unserved?.();
    } else if (state === 'refused' && this.lists === 0) {
      this.plan.listener.upset?.();
    }
    this.state = state;
    this.#failures = 0;
    this.#outageAt = this.#onTargetCluster ? Date.now() + OUTAGE_MS : Infinity;
  }

  #keepsFailing(error: unknown): void {
    if (Date.now() >= this.#outageAt) {
      this.#outageAt = Infinity;
      this.plan.listener.upset?.();
    }
    // A neighbour's broken conversion webhook must not keep every resource waiting. A later list
    // wakes its readers.
    if (error instanceof ApiError && this.#failures >= PATIENCE) {
      if (this.#failures === PATIENCE && this.lists === 0) {
        this.plan.listener.upset?.();
      }
      this.#settle();
    }
  }

  /**
   * Short at first, because a starting API server refuses everyone until it has loaded the roles.
   */
  #msAfterRefusal(): number {
    return Math.min(SLOW_RETRY_MS, 250 * 2 ** this.#failures);
  }

  #msWhileUnserved(): number {
    const withoutNews = this.plan.crdsWatched?.() ? CRD_FALLBACK_MS : SLOW_RETRY_MS;
    return this.#quickTries.shift() ?? withoutNews;
  }
}
