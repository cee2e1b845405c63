import { setTimeout as sleep } from 'node:timers/promises';
import { subjectKinds } from '#shared/protocol/identity.ts';
import type { Logger } from '#shared/runtime/log.ts';
import { LOCAL } from './change.ts';
import { type DeliveryContext, httpDelivery } from './delivery/deliver.ts';
import { Poster } from './delivery/post.ts';
import { Dispatcher } from './dispatch/dispatcher.ts';
import { Notifier } from './notifier.ts';
import { type BridgeOptions, defaults } from './options.ts';
import { ClusterWatches, type Report } from './watches/cluster-watches.ts';
import type { KindWatch } from './watches/kind-watch.ts';
import { redeployPlans } from './watches/redeploys.ts';
import { type ResourceObserver, SubjectWatch } from './watches/subject-watch.ts';
import { TargetClusters } from './watches/target-clusters.ts';

/** The watches and deliveries of one spell as the leader. Nothing of it outlives the spell. */
export class Term {
  readonly dispatcher: Dispatcher;
  /**
   * Whether the management cluster's watches have all listed once, so that deliveries have begun.
   */
  listed = false;
  readonly #poster = new Poster();
  readonly #local: ClusterWatches;
  readonly #targets: TargetClusters;
  readonly #resync: NodeJS.Timeout;
  readonly #notifier: Notifier | undefined;
  #stopped = false;

  constructor(
    options: BridgeOptions,
    record: DeliveryContext['record'],
    observers: ResourceObserver[],
  ) {
    const { kube, log, functionUrl, streamSeconds, namespaces = [], clustersNamespace } = options;
    const { tokenFile } = options;
    const deliver = httpDelivery({ poster: this.#poster, functionUrl, tokenFile, log, record });
    const dispatcher = new Dispatcher(
      deliver,
      options.concurrency ?? defaults.concurrency,
      options.yieldMs,
    );
    const report: Report = (news) => dispatcher.report(news);
    this.dispatcher = dispatcher;
    this.#local = new ClusterWatches(
      { kube, log, streamSeconds },
      LOCAL,
      [...new Set(namespaces)],
      report,
    );
    this.#targets = new TargetClusters({ log, streamSeconds }, namespaces, report);
    for (const kind of subjectKinds) {
      for (const scope of this.#local.scopesOf(kind)) {
        this.#local.add(new SubjectWatch({ ...scope, kind }, dispatcher, observers).plan());
      }
    }
    if (clustersNamespace) {
      this.#local.add(this.#targets.plan(clustersNamespace));
    }
    this.#notifier = this.#followFunctions(options);
    const resyncSeconds = options.resyncSeconds ?? defaults.resyncSeconds;
    this.#resync = setInterval(() => dispatcher.wakeAll(), resyncSeconds * 1000);
    void this.#deliverOnceListed(log);
  }

  get watches(): KindWatch[] {
    return [...this.#local.watches, ...this.#targets.watches];
  }

  /** Ends the watches, and gives the calls in flight this long to finish. */
  async stop(graceMs: number): Promise<void> {
    this.#stopped = true;
    clearInterval(this.#resync);
    this.#notifier?.stop();
    const drained = this.dispatcher.close();
    await this.#local.stop();
    await this.#targets.stop();
    await Promise.race([drained, sleep(graceMs, undefined, { ref: false })]);
    this.#poster.close();
    await drained;
  }

  /** Watches for redeploys, and starts to report the functions that fail. */
  #followFunctions(options: BridgeOptions): Notifier | undefined {
    const { kube, log, operatorNamespace, noticeAfterSeconds: afterSeconds } = options;
    const { dispatcher } = this;
    if (operatorNamespace) {
      redeployPlans(operatorNamespace, dispatcher).forEach((plan) => this.#local.add(plan));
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

  async #deliverOnceListed(log: Logger): Promise<void> {
    await Promise.all(this.#local.watches.map(({ settled }) => settled));
    if (this.#stopped) {
      return;
    }
    this.listed = true;
    this.dispatcher.open();
    log.info('the watches have listed; delivering');
  }
}
