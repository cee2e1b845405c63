import { randomBytes } from 'node:crypto';
import { type ConditionType, findCondition, type ReasonOf } from '#shared/api/conditions.ts';
import { lastJobAnnotation } from '#shared/api/names.ts';
import type { NeutronStatus } from '#shared/api/status.ts';
import type { Kube } from '#shared/kube/client.ts';
import { messageOf } from '#shared/kube/errors.ts';
import type { KindName } from '#shared/kube/kinds.ts';
import { type Behaviour, neighbours, type Pod, waitFor } from '../cluster/index.ts';
import { neutronManifest } from '../harness/manifest.ts';
import { Courier } from './courier.ts';
import { History } from './history.ts';
import type { HostedBridge } from './hosted-bridge.ts';
import type { Product } from './instance.ts';
import { type Rig, TARGET } from './rig.ts';
import { PlayedSchema } from './schema.ts';
import { isMigration, NAME, roleOf, type Seen, textAt } from './seen.ts';

/** A schedule that never comes due by itself. */
const LEAP_DAY = '0 0 29 2 *';

/** How the pods of each role behave. */
export type Casting = Record<string, ((pod: Pod) => Behaviour | undefined) | Behaviour | undefined>;

/** Where a run takes place. */
export interface Setting {
  /** Whether the children are on the target cluster. */
  placed?: boolean;
  /** Whether a bridge serves this run alone, in place of the rig's. */
  ownBridge?: boolean;
}

/**
 * One run in a namespace of its own, with what a user can do and see there. It sees through its
 * history.
 */
export class Trial {
  readonly namespace = `run-${randomBytes(4).toString('hex')}`;
  readonly rig: Rig;
  readonly kube: Kube;
  readonly courier: Courier;
  readonly history: History;
  readonly bridge: HostedBridge;
  /** Ends every wait. */
  readonly verdict = new AbortController();
  readonly #placed: boolean;
  readonly #schema = new PlayedSchema();
  #casting: Casting = {};
  #awaited = '';

  constructor(rig: Rig, product: Product, { placed = false, ownBridge = false }: Setting) {
    this.rig = rig;
    this.kube = rig.cluster.kube;
    this.courier = new Courier(this.namespace, product);
    this.history = new History(this.kube, this.namespace, (change) => this.#schema.follow(change));
    this.bridge = ownBridge ? rig.bridgeFor(this.namespace, product, placed) : rig.bridge;
    this.#placed = placed;
  }

  async open(): Promise<void> {
    const { rig, namespace } = this;
    rig.couriers.set(namespace, this.courier);
    rig.histories.set(namespace, this.history);
    this.cast({});
    await this.act('the namespace', () => rig.cluster.createNamespace(namespace));
    await this.act('the neighbours', () => rig.cluster.apply(...neighbours(namespace)));
    if (this.bridge !== rig.bridge) {
      await this.bridge.start();
    }
  }

  async close(): Promise<void> {
    this.rig.couriers.delete(this.namespace);
    this.rig.histories.delete(this.namespace);
    this.courier.fault?.release?.();
    if (this.bridge !== this.rig.bridge) {
      await this.bridge.close();
    }
  }

  get neutron(): Seen | undefined {
    return this.history.all('Neutron').find(({ name }) => name === NAME);
  }

  get status(): NeutronStatus {
    return this.neutron?.status ?? {};
  }

  /** Waits until a check passes, or the judge ends the run. One that throws is tried again. */
  until<T>(
    description: string,
    check: () => T | false | undefined | Promise<T | false | undefined>,
  ): Promise<T> {
    const noted = async (): Promise<T | false | undefined> => {
      try {
        const result = await check();
        this.#awaited = description;
        return result;
      } catch (error) {
        this.#awaited = `${description}: ${messageOf(error)}`;
        throw error;
      }
    };
    return waitFor(description, noted, { timeout: Infinity, signal: this.verdict.signal });
  }

  /** What may hold the run up, and what it waits for. That comes last, where a cut log keeps it. */
  standing(): string {
    const open = this.status.conditions?.filter(({ status }) => status !== 'True') ?? [];
    return [
      ...this.courier.delivered.slice(-4),
      ...open.map(
        ({ type, observedGeneration, message }) => `${type}@${observedGeneration}: ${message}`,
      ),
      ...this.history.all('OVNRepair').map((each) => textAt(each, 'status', 'message')),
      `Waiting for ${this.#awaited}`,
    ].join('\n');
  }

  /** Does something as the user, who tries again while the API server is away. */
  async act(description: string, action: () => Promise<unknown>): Promise<void> {
    await this.until(description, () => action().then(() => true));
  }

  /** Changes how the pods of some roles behave. */
  cast(change: Casting): void {
    const casting = (this.#casting = { ...this.#casting, ...change });
    this.rig.node.script(this.namespace, (pod) => {
      const part = casting[roleOf(pod.labels) ?? ''];
      return this.#schema.play(pod, typeof part === 'function' ? part(pod) : part);
    });
  }

  /** Does something between two calls, with a history that is up to date before and after. */
  async whileOperatorIsDown<T>(action: () => Promise<T>): Promise<T> {
    const { promise: outage, resolve: end } = Promise.withResolvers<void>();
    this.courier.outage = outage;
    try {
      await this.until('the running calls to end', () => this.courier.idle);
      await this.history.complete();
      const result = await action();
      await this.history.complete();
      return result;
    } finally {
      this.courier.outage = undefined;
      end();
    }
  }

  /** `changes` is a merge patch of the usual spec. */
  async create(changes: object = {}): Promise<void> {
    const spec = {
      ...changes,
      ovnDBSync: { schedule: LEAP_DAY },
      targetClusterRef: this.#placed ? { name: TARGET } : null,
    };
    await this.act('the create', () =>
      this.rig.cluster.apply(neutronManifest(this.namespace, NAME, spec)),
    );
    await this.until('the Neutron to show', () => this.neutron);
  }

  async install(changes: object = {}): Promise<void> {
    await this.create(changes);
    await this.ready();
  }

  /** A merge patch of the Neutron. Returns once the history shows it. */
  async patch(patch: object): Promise<void> {
    const address = { kind: 'Neutron', namespace: this.namespace, name: NAME } as const;
    const { metadata } = await this.until('the edit', () => this.kube.patch(address, patch));
    await this.until(
      'the edit to show',
      () => (this.neutron?.version ?? 0) >= Number(metadata.resourceVersion),
    );
  }

  async delete(kind: KindName, name = NAME, uid?: string): Promise<void> {
    await this.act(`the delete of ${name}`, () =>
      this.kube.delete({ kind, namespace: this.namespace, name }, { uid }),
    );
  }

  /** Deletes the Neutron, and waits until it and its children are gone. */
  async remove(): Promise<void> {
    await this.delete('Neutron');
    await this.gone();
  }

  async gone(): Promise<void> {
    const left = (): boolean => this.history.live.values().some(({ owner, role }) => owner ?? role);
    await this.until('the Neutron and its children to be gone', () => !this.neutron && !left());
  }

  /** The reason of a condition, if it is about the current generation. */
  reason(type: ConditionType): string | undefined {
    const condition = findCondition(this.status, type);
    return condition?.observedGeneration === this.neutron?.raw.metadata.generation
      ? condition?.reason
      : undefined;
  }

  async reaches<Type extends ConditionType>(
    type: Type,
    reason: ReasonOf<Type>,
    message = /(?:)/,
  ): Promise<void> {
    const shown = (): string => findCondition(this.status, type)?.message ?? '';
    await this.until(
      `${type} to be ${reason} ${message}`,
      () => this.reason(type) === reason && message.test(shown()),
    );
  }

  ready(): Promise<void> {
    return this.reaches('Ready', 'AllReady');
  }

  async running(role: string): Promise<void> {
    const runs = (pod: Seen): boolean =>
      pod.role === role && pod.active === true && !pod.terminating;
    await this.until(`a pod for ${role}`, () => this.history.all('Pod').some(runs));
  }

  /**
   * The migration Jobs that have failed and are counted. Deleting one is how a user asks for
   * another run.
   */
  failedJobs(): Seen[] {
    const annotations = this.neutron?.raw.metadata.annotations ?? {};
    const counted = ({ role = '', uid }: Seen): boolean =>
      annotations[lastJobAnnotation(role)] === uid;
    return this.history
      .all('Job')
      .filter((job) => isMigration(job) && job.result === 'failed' && counted(job));
  }
}
