import { hasCode, messageOf } from '../kube/errors.ts';
import { type Change, changeFor, guardOf, NameTaken } from './children.ts';
import type { Logger } from './log.ts';
import { isCollected, ownershipOf } from './ownership.ts';
import type { Step } from './plan.ts';
import type { Reader } from './reader.ts';
import { Conflict, type Resource } from './resource.ts';
import type { Located, Session } from './session.ts';

/** Makes the children of one call as its steps plan them. A step that fails holds up no other. */
export class ChildWriter {
  /** Why each failed step failed. It is not tried again in this call. */
  readonly failed = new Map<string, string>();
  /** The time spent on each step's writes. */
  readonly seconds = new Map<string, number>();
  readonly #session: Session;
  readonly #resource: Resource;
  readonly #reader: Reader;
  readonly #log: Logger;
  /** The uids of what this call created. */
  readonly #created = new Set<string>();
  /** What this call created where garbage collection does not reach. */
  #uncollected: { at: Located; uid: string }[] = [];
  /** The resource's version at the last child write, until it is known to have outlived that write. */
  #unsettled: unknown;

  constructor(session: Session, resource: Resource, reader: Reader, log: Logger) {
    this.#session = session;
    this.#resource = resource;
    this.#reader = reader;
    this.#log = log;
  }

  /** Makes the writes that change something, and tells whether there were any. */
  async write(steps: Step[]): Promise<boolean> {
    const live = steps.filter((step) => this.stands(step));
    const work = await Promise.all(live.map(async (step) => ({ step, changes: await this.#changesOf(step) })));
    const due = work.filter(({ changes }) => changes.length > 0);
    if (due.length === 0) return false;
    await this.#resource.confirm();
    this.#unsettled = this.#resource.object;
    // Two steps may write one child; the second has to wait for a round that has seen the first's write.
    const written = new Set<string>();
    for (const { step, changes } of due) {
      const keys = changes.map(({ at }) => JSON.stringify(at));
      const early = due.some((other) => step.after?.includes(other.step.name));
      if (early || !this.stands(step) || keys.some((key) => written.has(key))) continue;
      for (const key of keys) written.add(key);
      await this.#sendAll(step, changes);
    }
    return true;
  }

  /** Whether neither a step nor one that it comes after has failed. */
  stands({ name, after = [] }: Step): boolean {
    return ![name, ...after].some((each) => this.failed.has(each));
  }

  /** Whether the resource has changed since a child was last written, which may have made that write a stale one. */
  async overtaken(): Promise<boolean> {
    if (this.#unsettled === undefined || this.#unsettled !== this.#resource.object) return false;
    this.#unsettled = undefined;
    return this.#resource.refresh();
  }

  /** Removes what this call created too late for the finalizer's sweep to be sure of seeing it. */
  async takeBack(): Promise<void> {
    for (const { at, uid } of this.#uncollected.splice(0)) await this.#takeBack(at, uid);
  }

  /** The next holder of the name may take the child over at any moment, and with a Database its schema would go. */
  async #takeBack(at: Located, uid: string): Promise<void> {
    const kube = await this.#session.client(at);
    const live = await kube.get({ ...at, metadataOnly: true });
    if (live?.metadata.uid !== uid || ownershipOf(this.#resource.about, live.metadata, at) !== 'ours') return;
    try {
      await kube.delete(at, guardOf(live));
    } catch (error) {
      if (hasCode(error, 409)) return this.#takeBack(at, uid);
      throw error;
    }
    await this.#session.wrote(at, undefined);
    this.#log.info({ child: at }, 'removed a child created during deletion');
  }

  async #changesOf(step: Step): Promise<Change[]> {
    const { about } = this.#resource;
    try {
      const changes = (step.writes ?? []).map((write) => changeFor(write, this.#session, about, this.#reader.home));
      return (await Promise.all(changes)).filter((change) => change !== undefined);
    } catch (error) {
      this.#fail(step, error);
      return [];
    }
  }

  async #sendAll(step: Step, changes: Change[]): Promise<void> {
    const started = process.uptime();
    try {
      for (const change of changes) await this.#send(change);
    } catch (error) {
      if (error instanceof Conflict) throw error;
      this.#fail(step, error);
    } finally {
      this.seconds.set(step.name, (this.seconds.get(step.name) ?? 0) + process.uptime() - started);
    }
  }

  async #send(change: Change): Promise<void> {
    const { at, live, write } = change;
    try {
      const object = await change.send(await this.#session.client(at));
      await this.#session.wrote(at, object);
      this.#log.info({ child: at, op: write.op }, 'wrote a child');
      if (object && !live) this.#created.add(object.metadata.uid);
      const early = !this.#resource.object?.metadata.deletionTimestamp;
      if (object && !live && early && !isCollected(this.#resource.about, at)) {
        this.#uncollected.push({ at, uid: object.metadata.uid });
      }
    } catch (error) {
      if (!hasCode(error, 409) && !(live && hasCode(error, 404))) throw error;
      // A controller stamps a new Job before we can release it. That is no sign that anything else has moved.
      if (write.op === 'patch' && live && this.#created.has(live.metadata.uid)) this.#session.forgetObject(at);
      else this.#session.forget();
      throw new Conflict();
    }
  }

  #fail(step: Step, error: unknown): void {
    this.failed.set(step.name, error instanceof NameTaken ? messageOf(error) : this.#reader.failureOf(error).message);
  }
}
