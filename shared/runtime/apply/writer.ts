import { sameValue } from '../../api/digest.ts';
import { hasCode, messageOf } from '../../kube/errors.ts';
import type { KindName } from '../../kube/kinds.ts';
import { type KubeObject, valueAt } from '../../kube/object.ts';
import type { Located } from '../read/cache.ts';
import { type Change, changeFor, guardOf, NameTaken } from './children.ts';
import type { Logger } from '../log.ts';
import { isCollected, ownershipOf } from '../ownership.ts';
import type { Step } from '../plan.ts';
import { Conflict, type Resource } from './resource.ts';
import type { Participant } from '../roster.ts';
import type { Session } from '../read/session.ts';

/** A step, and the handler that planned it. */
interface PlannedStep extends Step {
  participant: Participant;
}

/** A child that this call created where garbage collection does not reach. */
interface Uncollected {
  at: Located;
  uid: string;
  session: Session;
}

/**
 * Whether nothing but the status of a suspended Job has changed. Then it has had no pod, and nobody
 * has written it on the word of a newer resource, so neither has to be read again.
 */
function isOnlyStamped(before: KubeObject, after: KubeObject): boolean {
  const written = ({ metadata, spec }: KubeObject): object => ({
    metadata: { ...metadata, resourceVersion: undefined, managedFields: undefined },
    spec,
  });
  return valueAt(after, 'spec', 'suspend') === true && sameValue(written(before), written(after));
}

/** Makes the children of one call as its steps plan them. A step that fails holds up no other. */
export class ChildWriter {
  /** Why each failed step failed. It is not tried again in this call. */
  readonly failed = new Map<string, string>();
  /** The time spent on each step's writes. */
  readonly seconds = new Map<string, number>();
  readonly writtenKinds = new Set<KindName>();
  readonly #resource: Resource;
  readonly #log: Logger;
  readonly #createdUids = new Set<string>();
  readonly #uncollected: Uncollected[] = [];
  /**
   * The resource as it was at the last child write, until it is known to have outlived that write.
   */
  #resourceAtWrite: unknown;

  constructor(resource: Resource, log: Logger) {
    this.#resource = resource;
    this.#log = log;
  }

  /** Makes the writes that change something, and tells whether there were any. */
  async write(steps: PlannedStep[]): Promise<boolean> {
    const standing = steps.filter((step) => this.stands(step));
    const work = await Promise.all(
      standing.map(async (step) => ({ step, changes: await this.#changesOf(step) })),
    );
    const due = work.filter(({ changes }) => changes.length > 0);
    if (due.length === 0) {
      return false;
    }
    await this.#resource.confirm();
    this.#resourceAtWrite = this.#resource.object;
    let written = new Set<string>();
    for (const { step, changes } of due) {
      const children = new Set(changes.map(({ at }) => JSON.stringify(at)));
      const comesLater = due.some((other) => step.after?.includes(other.step.name));
      // Two steps may write one child. The second waits for a round that has seen the first's
      // write.
      const sharesChild = !children.isDisjointFrom(written);
      if (!comesLater && !sharesChild && this.stands(step)) {
        written = written.union(children);
        await this.#sendAll(step, changes);
      }
    }
    return true;
  }

  /** Whether neither a step nor one that it comes after has failed. */
  stands({ name, after = [] }: Step): boolean {
    return [name, ...after].every((each) => !this.failed.has(each));
  }

  /**
   * Whether the resource has changed since a child was last written, so that the write may be
   * stale.
   */
  async overtaken(): Promise<boolean> {
    const unchecked =
      this.#resourceAtWrite !== undefined && this.#resourceAtWrite === this.#resource.object;
    if (!unchecked) {
      return false;
    }
    this.#resourceAtWrite = undefined;
    return this.#resource.refresh();
  }

  /** Removes what this call created too late for the finalizer's sweep to be sure of seeing it. */
  async takeBack(): Promise<void> {
    for (const child of this.#uncollected.splice(0)) {
      await this.#takeBack(child);
    }
  }

  /**
   * The next holder of the name may take the child over at any moment, and a Database's schema with
   * it.
   */
  async #takeBack(child: Uncollected): Promise<void> {
    const { at, uid, session } = child;
    const kube = await session.client(at);
    const live = await kube.get({ ...at, metadataOnly: true });
    if (
      live?.metadata.uid !== uid ||
      ownershipOf(this.#resource.about, live.metadata, at) !== 'ours'
    ) {
      return;
    }
    try {
      await kube.delete(at, guardOf(live));
    } catch (error) {
      if (hasCode(error, 409)) {
        return this.#takeBack(child);
      }
      throw error;
    }
    await session.wrote(at, undefined, uid);
    this.#log.info({ child: at }, 'removed a child created during deletion');
  }

  async #changesOf(step: PlannedStep): Promise<Change[]> {
    const { session, reader } = step.participant;
    try {
      const changes = (step.writes ?? []).map((write) =>
        changeFor(write, session, this.#resource.about, reader.home),
      );
      return (await Promise.all(changes)).filter((change) => change !== undefined);
    } catch (error) {
      this.#fail(step, error);
      return [];
    }
  }

  async #sendAll(step: PlannedStep, changes: Change[]): Promise<void> {
    const started = process.uptime();
    try {
      for (const change of changes) {
        await this.#send(change, step.participant.session);
      }
    } catch (error) {
      if (error instanceof Conflict) {
        throw error;
      }
      this.#fail(step, error);
    } finally {
      const before = this.seconds.get(step.name) ?? 0;
      this.seconds.set(step.name, before + process.uptime() - started);
    }
  }

  async #send(change: Change, session: Session): Promise<void> {
    const { at, live, write } = change;
    try {
      const object = await change.send(await session.client(at));
      await session.wrote(at, object, live?.metadata.uid);
      this.writtenKinds.add(at.kind);
      this.#log.info({ child: at, op: write.op }, 'wrote a child');
      if (object && !live) {
        this.#noteCreated({ at, uid: object.metadata.uid, session });
      }
    } catch (error) {
      const vanished = live !== undefined && hasCode(error, 404);
      if (!vanished && !hasCode(error, 409)) {
        throw error;
      }
      await this.#catchUp(change, session);
      throw new Conflict();
    }
  }

  #noteCreated(child: Uncollected): void {
    this.#createdUids.add(child.uid);
    const terminating = Boolean(this.#resource.object?.metadata.deletionTimestamp);
    if (!terminating && !isCollected(this.#resource.about, child.at)) {
      this.#uncollected.push(child);
    }
  }

  /** Leaves the next round nothing that a conflict has shown to be out of date. */
  async #catchUp({ at, live, write }: Change, session: Session): Promise<void> {
    // A controller stamps a new Job before we can start it. That is no sign that anything else has
    // moved.
    const patchedNewChild =
      write.op === 'patch' && live !== undefined && this.#createdUids.has(live.metadata.uid);
    if (!patchedNewChild) {
      session.cache.forget();
      return;
    }
    const current = await (await session.client(at)).get(at);
    if (current && isOnlyStamped(live, current)) {
      await session.wrote(at, current, undefined);
    } else {
      session.cache.forgetObject(at);
    }
  }

  #fail({ name, participant }: PlannedStep, error: unknown): void {
    const cause =
      error instanceof NameTaken ? messageOf(error) : participant.reader.failureOf(error).message;
    this.failed.set(name, cause);
  }
}
