import { setTimeout as sleep } from 'node:timers/promises';
import { subjectKinds } from '#shared/protocol/identity.ts';
import { LOCAL } from './change.ts';
import { configMapStore } from './checkpoint/config-map.ts';
import { Keeper, type State } from './checkpoint/keeper.ts';
import { type DeliveryContext, httpDelivery, httpProbe } from './delivery/deliver.ts';
import { Poster } from './delivery/post.ts';
import { Dispatcher } from './dispatch/dispatcher.ts';
import { Notifier } from './notifier.ts';
import { type BridgeOptions, defaults } from './options.ts';
import { Resync } from './resync.ts';
import { ClusterWatches } from './watches/cluster-watches.ts';
import type { KindWatch } from './watches/kind-watch.ts';
import { redeployPlans } from './watches/redeploys.ts';
import { type ResourceObserver, SubjectWatch } from './watches/subject-watch.ts';
import { TargetClusters } from './watches/target-clusters.ts';

/** The watches and deliveries of one spell as the leader. Only its checkpoint outlives it. */
export class Term {
  readonly dispatcher: Dispatcher;
  /**
   * Whether the management cluster's watches have all listed once, so that deliveries have begun.
   */
  listed = false;
  readonly #options: BridgeOptions;
  readonly #poster = new Poster();
  readonly #keeper: Keeper | undefined;
  readonly #targets: TargetClusters;
  readonly #started: Promise<void>;
  /** The parts that start once the checkpoint has been read. */
  #local: ClusterWatches | undefined;
  #resync: Resync | undefined;
  #notifier: Notifier | undefined;
  #stopped = false;

  constructor(
    options: BridgeOptions,
    record: DeliveryContext['record'],
    observers: ResourceObserver[],
  ) {
    const { log, streamSeconds, namespaces = [] } = options;
    this.#options = options;
    this.#keeper = this.#keeperFor(options);
    this.dispatcher = this.#dispatcherFor(options, record);
    this.#targets = new TargetClusters({ log, streamSeconds }, namespaces, this.dispatcher);
    this.#started = this.#start(observers);
  }

  get watches(): KindWatch[] {
    return [...(this.#local?.watches ?? []), ...this.#targets.watches];
  }

  /**
   * Ends the watches, and gives the calls in flight this long to finish. Without that time the
   * Lease is lost, and the checkpoint belongs to the next leader.
   */
  async stop(graceMs: number): Promise<void> {
    this.#stopped = true;
    const drained = this.dispatcher.close();
    this.#keeper?.stop();
    await this.#started;
    this.#resync?.stop();
    this.#notifier?.stop();
    await this.#local?.stop();
    await this.#targets.stop();
    await Promise.race([drained, sleep(graceMs, undefined, { ref: false })]);
    this.#poster.close();
    await drained;
    await (graceMs > 0 ? this.#keeper?.save() : this.#keeper?.written);
    this.dispatcher.clear();
  }

  #keeperFor(options: BridgeOptions): Keeper | undefined {
    const { kube, lease, namespaces, clustersNamespace, functionsAt, log } = options;
    const store = options.checkpoint ?? (lease && configMapStore(kube, lease));
    const state = (): State => ({
      resyncedAt: this.#resync?.lastAt ?? 0,
      ...this.dispatcher.snapshot(),
    });
    return store && new Keeper(store, [namespaces, clustersNamespace, functionsAt], state, log);
  }

  #dispatcherFor(options: BridgeOptions, record: DeliveryContext['record']): Dispatcher {
    const { functionUrl, tokenFile, log, yieldMs, concurrency = defaults.concurrency } = options;
    const context: DeliveryContext = {
      poster: this.#poster,
      functionUrl,
      tokenFile,
      log,
      record: (...delivery) => {
        record(...delivery);
        this.#keeper?.changed();
      },
    };
    const probe = options.scaleToZero ? httpProbe(context) : undefined;
    return new Dispatcher(httpDelivery(context), concurrency, { yieldMs, probe });
  }

  /** The checkpoint comes first, because the lists are compared with it. */
  async #start(observers: ResourceObserver[]): Promise<void> {
    const checkpoint = await this.#keeper?.load();
    if (this.#stopped) {
      return;
    }
    if (checkpoint) {
      this.dispatcher.restore(checkpoint);
    }
    const local = this.#watch(observers);
    this.#local = local;
    this.#notifier = this.#followFunctions(local);
    void this.#deliverOnceListed(local, checkpoint?.resyncedAt);
  }

  #watch(observers: ResourceObserver[]): ClusterWatches {
    const { kube, log, streamSeconds, namespaces = [], clustersNamespace } = this.#options;
    const { dispatcher } = this;
    const served = [...new Set(namespaces)];
    const local = new ClusterWatches({ kube, log, streamSeconds }, LOCAL, served, dispatcher);
    for (const kind of subjectKinds) {
      for (const scope of local.scopesOf(kind)) {
        local.add(new SubjectWatch({ ...scope, kind }, dispatcher, observers).plan());
      }
    }
    if (clustersNamespace) {
      local.add(this.#targets.plan(clustersNamespace));
    }
    return local;
  }

  /** Watches for redeploys, and starts to report the functions that fail. */
  #followFunctions(local: ClusterWatches): Notifier | undefined {
    const options = this.#options;
    const { kube, log, operatorNamespace, noticeAfterSeconds: afterSeconds } = options;
    const { dispatcher } = this;
    if (operatorNamespace) {
      redeployPlans(operatorNamespace, dispatcher).forEach((plan) => local.add(plan));
    }
    if (afterSeconds === undefined) {
      return undefined;
    }
    return new Notifier({
      kube,
      log,
      operatorNamespace,
      namespaces: options.namespaces ?? [],
      afterSeconds,
      failures: () => dispatcher.failures(),
      exists: (uid) => dispatcher.has(uid),
      visited: (uid, name) => dispatcher.visited(uid, name),
    });
  }

  async #deliverOnceListed(local: ClusterWatches, resyncedAt?: number): Promise<void> {
    const { log, resyncSeconds = defaults.resyncSeconds } = this.#options;
    await Promise.all(local.watches.map(({ settled }) => settled));
    if (this.#stopped) {
      return;
    }
    this.listed = true;
    this.dispatcher.wakeReadersOutside(local.watches.map(({ plan }) => plan.scope));
    this.dispatcher.open();
    this.#resync = new Resync(resyncSeconds, () => this.dispatcher.wakeAll(), resyncedAt);
    log.info('the watches have listed; delivering');
  }
}
