import { isReadFailure, type Verdict } from '../api/conditions.ts';
import { USE_LABEL_PREFIX } from '../api/names.ts';
import type { KubeObject } from '../kube/object.ts';
import type { HandlerOutcome, StepOutcome } from '../protocol/reply.ts';
import { consult, type Decision } from './decision.ts';
import { withContracts } from './apply/contracts.ts';
import { EventRaiser } from './apply/events.ts';
import { isPatched, mergePatch } from './apply/fields.ts';
import type { DefinedHandler, NeutronFunction } from './handler.ts';
import type { Logger } from './log.ts';
import type { Count, Step } from './plan.ts';
import { Conflict, type Resource } from './apply/resource.ts';
import type { Roster } from './roster.ts';
import { type DecidedStep, statusPatch } from './apply/status.ts';
import { ChildWriter } from './apply/writer.ts';
import { SUSPEND_STEP } from './suspension.ts';

/** Far more than any plan needs; it ends a fight with something that keeps undoing our writes. */
const MAX_ROUNDS = 40;

/** Observe, decide and apply, again and again until a round changes nothing. */
export class Rounds {
  readonly roster: Roster;
  readonly #functionName: string;
  readonly #resource: Resource;
  readonly #now: () => Date;
  readonly #children: ChildWriter;
  readonly #events: EventRaiser;
  /** Those of the last round. */
  #decisions: Decision[] = [];
  #secondsObserving = 0;

  constructor(
    fn: NeutronFunction,
    roster: Roster,
    resource: Resource,
    runtime: { log: Logger; now(): Date },
  ) {
    this.roster = roster;
    this.#functionName = fn.name;
    this.#resource = resource;
    this.#now = () => runtime.now();
    this.#children = new ChildWriter(resource, runtime.log);
    this.#events = new EventRaiser(fn, resource, runtime.log);
  }

  async run(): Promise<void> {
    for (let round = 0; round < MAX_ROUNDS; round++) {
      const { object } = this.#resource;
      if (!object || object.metadata.deletionTimestamp) {
        await this.#children.takeBack();
      }
      if (!object || (await this.#settles(object))) {
        return;
      }
    }
    throw new Error(`still not settled after ${MAX_ROUNDS} rounds`);
  }

  /** Why the call has to be repeated. */
  errors(): string[] {
    const ofSteps = [...this.#children.failed].map(([step, cause]) => `${step}: ${cause}`);
    const ofReads = this.roster.running
      .flatMap(({ reader }) => reader.failures)
      .map(({ message }) => message);
    const ofEvents = this.#events.error ? [this.#events.error] : [];
    return [...new Set([...ofSteps, ...ofReads, ...ofEvents])];
  }

  /** A step's time is that of its own writes, plus that of the reads, which all steps share. */
  stepOutcomes(): StepOutcome[] {
    const { failed, seconds } = this.#children;
    return this.#decisions.flatMap(({ plan, readRefused, participant }) =>
      plan.steps
        .filter(({ name }) => name !== SUSPEND_STEP)
        .map(({ name, onError, conditions = [] }) => ({
          name,
          conditionType: (onError ?? conditions[0])?.type ?? mainConditionOf(participant.handler),
          seconds: this.#secondsObserving + (seconds.get(name) ?? 0),
          failed: readRefused === true || failed.has(name) || conditions.some(isReadFailure),
        })),
    );
  }

  handlerOutcomes(): HandlerOutcome[] {
    return this.roster.running.map((participant) => {
      const asked = this.#decisions.find((decision) => decision.participant === participant)?.plan
        .wakeAfterSeconds;
      return {
        name: participant.handler.name,
        wakeAfterSeconds: asked === undefined ? undefined : Math.max(0, asked),
      };
    });
  }

  /** Runs one round, and tells whether it was the last. */
  async #settles(object: KubeObject): Promise<boolean> {
    try {
      const unfinished = (await this.#round(object)) || (await this.#children.overtaken());
      return !unfinished;
    } catch (error) {
      if (error instanceof Conflict) {
        return false;
      }
      throw error;
    }
  }

  /** Tells whether it has left work for another round. */
  async #round(object: KubeObject): Promise<boolean> {
    const now = this.#now();
    await this.#decide(object, now);
    const steps = this.#decisions.flatMap(({ plan, participant, parsedStatus }) =>
      plan.steps.map((step) => ({ ...step, participant, parsedStatus })),
    );
    if (this.roster.followOrder(steps)) {
      return true;
    }
    if (await this.#children.write(steps)) {
      return true;
    }
    await this.#events.raisePending(this.#decisions.some(({ decided }) => decided));
    return (await this.#storeStatus(object, steps, now)) || this.#storeMetadata(object, now);
  }

  async #decide(object: KubeObject, now: Date): Promise<void> {
    this.roster.followResource(object);
    this.roster.followWrites(this.#children.writtenKinds);
    const { running } = this.roster;
    const names = running.map(({ handler }) => handler.name);
    const deciding = running.map((participant) => {
      participant.reader.nextRound(object.spec, names);
      return consult(participant, object, this.#resource.about, now);
    });
    this.#decisions = await Promise.all(deciding);
    this.#secondsObserving += Math.max(...this.#decisions.map(({ seconds }) => seconds));
  }

  async #storeStatus(resource: KubeObject, steps: DecidedStep[], now: Date): Promise<boolean> {
    const standing = steps.filter((step) => this.#children.stands(step));
    // They come last, so that a failure wins over another step's verdict on the same condition.
    const failures = {
      name: '',
      conditions: steps.flatMap((step) => this.#failureOf(step) ?? []),
      parsedStatus: {},
    };
    const write = {
      kind: this.#resource.about.kind,
      resource,
      stored: this.#resource.status,
      steps: [...standing, failures],
      raised: this.#events.raised,
      writer: this.#functionName,
      now,
    };
    const decided = this.#decisions.every((decision) => decision.decided);
    const patch = withContracts(statusPatch(write), write, decided);
    if (!patch) {
      return false;
    }
    await this.#resource.patchStatus(patch);
    return true;
  }

  #failureOf({ name, onError }: Step): Verdict | undefined {
    const cause = this.#children.failed.get(name);
    if (!onError || cause === undefined) {
      return undefined;
    }
    return { ...onError, message: `${onError.message}: ${cause}` };
  }

  async #storeMetadata({ metadata }: KubeObject, now: Date): Promise<boolean> {
    const labels = this.#labelPatch(metadata.labels);
    for (const { count, annotations, finalizers } of this.#decisions.map(({ plan }) => plan)) {
      if (count && !isPatched(metadata.annotations, count.annotations)) {
        // The other annotations go along, which saves them a write of their own.
        await this.#storeCount(
          { ...count, annotations: { ...annotations, ...count.annotations } },
          now,
        );
        return true;
      }
      if (!isPatched(metadata.annotations, annotations)) {
        await this.#resource.patchMetadata({ annotations });
        return true;
      }
      if (finalizers && this.#finalizersAreDue(metadata.finalizers ?? [], finalizers)) {
        // The labels go along, so that they are there before any child, and wake nobody again.
        await this.#resource.patchMetadata({ finalizers, labels });
        return true;
      }
    }
    if (labels) {
      await this.#resource.patchMetadata({ labels });
    }
    return labels !== undefined;
  }

  /** Undefined if no handler plans labels, or the resource has them. */
  #labelPatch(labels: Record<string, string> = {}): unknown {
    const wanted = this.#decisions.find(({ plan }) => plan.useLabels)?.plan.useLabels;
    const current = Object.entries(labels).filter(([key]) => key.startsWith(USE_LABEL_PREFIX));
    return wanted && mergePatch(Object.fromEntries(current), wanted);
  }

  /**
   * None is released while a step or an event has failed: it is what makes another try possible.
   */
  #finalizersAreDue(current: string[], wanted: string[]): boolean {
    const releases = current.some((name) => !wanted.includes(name));
    const failing = this.#events.error !== undefined || this.#children.failed.size > 0;
    if (releases && failing) {
      return false;
    }
    return !isPatched(current, wanted);
  }

  async #storeCount(count: Count, now: Date): Promise<void> {
    try {
      await this.#resource.patchMetadata({ annotations: count.annotations });
    } catch (error) {
      if (!(error instanceof Conflict)) {
        await this.#events.raiseDeferred(count, error, now);
      }
      throw error;
    }
  }
}

/**
 * The condition that a step without one of its own counts for. In the end, all count for `Ready`.
 */
function mainConditionOf({ condition, declared }: DefinedHandler): string {
  return condition ?? declared.owns.conditions?.[0] ?? declared.borrows?.[0] ?? 'Ready';
}
