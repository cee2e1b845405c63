// dispatch/ decides who is called, and when. The dispatcher, here, is its face.
//
//   task.ts        the state of each resource, function and handler
//   waker.ts       marks handlers as due: by what each last read (reads.ts), by its timer
//                  (alarms.ts), or by a list that differs from what it saw (comparison.ts)
//   scheduler.ts   starts the due calls in order, within the limits of their lanes (lane.ts), and
//                  has the functions' pods started ahead of them (starter.ts)
//   calls.ts       takes in a reply (reply.ts), and what changed during the call (journal.ts)
//   usage.ts       keeps a function asleep for the resources that do not use it
//   versions.ts    has a new version of a function called for every resource
//   snapshot.ts    carries the state from one bridge to the next, through the checkpoint
import type { KubeObject } from '#shared/kube/object.ts';
import { type Identity, subjectKinds } from '#shared/protocol/identity.ts';
import type { FunctionName } from '../../functions/index.ts';
import { type Change, type Gap, isGap, type Scope } from '../change.ts';
import type { Checkpoint } from '../checkpoint/format.ts';
import { type Recipient, recipientsOf } from '../routes.ts';
import { Calls, type Deliver } from './calls.ts';
import { compareOwn, Comparison, type Finding } from './comparison.ts';
import { Journal } from './journal.ts';
import { ReadIndex } from './reads.ts';
import { Scheduler, type SchedulerOptions } from './scheduler.ts';
import { entryOf, restore } from './snapshot.ts';
import {
  type Failure,
  type HandlerState,
  isDue,
  newTask,
  type Priority,
  raise,
  type Subject,
  type Task,
} from './task.ts';
import { Usage } from './usage.ts';
import { Versions } from './versions.ts';
import { Waker } from './waker.ts';

/** The dispatcher's part of a checkpoint. */
export type Snapshot = Pick<Checkpoint, 'deployed' | 'resources'>;

/** What one function has to do. */
export interface Load {
  waiting: number;
  inFlight: number;
  /** The resources whose last call failed. */
  failing: number;
  down: boolean;
}

/**
 * Turns changes into deliveries: who is woken, who has seen a change, and when a call is repeated.
 */
export class Dispatcher {
  readonly #calls: Calls;
  readonly #scheduler: Scheduler;
  readonly #subjects = new Map<string, Subject>();
  readonly #reads = new ReadIndex<HandlerState>();
  readonly #journal = new Journal();
  readonly #waker = new Waker(this.#reads, (subject) => this.#scheduler.touch(subject));
  readonly #versions = new Versions({
    tasksOf: (name) => this.#tasksOf(name),
    wake: (task) => this.#waker.wakeTask(task, 'backlog'),
    retry: (name) => this.recovered(name),
  });
  readonly #usage = new Usage();
  /** The resources of the checkpoint that no list has shown yet. */
  readonly #unconfirmed = new Set<string>();

  /** `concurrency` limits the calls of each function for each cluster. */
  constructor(deliver: Deliver, concurrency: number, options: SchedulerOptions = {}) {
    this.#scheduler = new Scheduler(concurrency, (task) => this.#calls.run(task), options);
    this.#calls = new Calls({
      deliver,
      scheduler: this.#scheduler,
      waker: this.#waker,
      reads: this.#reads,
      journal: this.#journal,
      versions: this.#versions,
    });
  }

  /** Takes over the state of an earlier bridge. The lists that follow show what is left of it. */
  restore({ deployed, resources }: Snapshot): void {
    const recipients = new Map(subjectKinds.map((kind) => [kind, recipientsOf(kind)]));
    for (const entry of resources) {
      const { resource, cluster } = entry;
      const subject = this.#create(resource, cluster, recipients.get(resource.kind) ?? []);
      restore(subject, entry, { reads: this.#reads, waker: this.#waker });
      this.#unconfirmed.add(resource.uid);
    }
    this.#versions.restore(deployed);
  }

  /** The state for the next bridge. Each resource is looked at only when its turn comes. */
  snapshot(): Snapshot {
    const resources = this.#subjects.values().map((subject) => entryOf(subject, this.#reads));
    return { deployed: this.#versions.deployed, resources };
  }

  /** Wakes those who have read what none of these watches lists, since no list can clear them. */
  wakeReadersOutside(watched: Scope[]): void {
    for (const { reader } of this.#reads.outside(watched)) {
      this.#waker.wake(reader, 'backlog');
    }
  }

  /** Lets deliveries begin, once the watches have listed. Until then they only gather. */
  open(): void {
    for (const uid of this.#unconfirmed) {
      this.remove(uid);
    }
    this.#unconfirmed.clear();
    this.#versions.open();
    this.#scheduler.open();
  }

  /** Begins no more deliveries, and resolves when those in flight have ended. */
  async close(): Promise<void> {
    this.#versions.stop();
    await this.#scheduler.close();
  }

  /** Forgets all resources, which ends their timers. */
  clear(): void {
    for (const uid of this.#subjects.keys()) {
      this.remove(uid);
    }
  }

  /** A resource exists. One that the checkpoint has brought keeps its state. */
  add(resource: Identity, cluster: string, recipients: Recipient[]): void {
    const isRestored = this.#unconfirmed.delete(resource.uid);
    if (!isRestored) {
      this.#create(resource, cluster, recipients);
    }
  }

  /** Says which functions a resource does not use, as far as the resource itself shows it. */
  noteUnused(uid: string, unused: FunctionName[]): void {
    for (const task of this.#subjects.get(uid)?.tasks ?? []) {
      this.#usage.note(task, !unused.includes(task.name));
    }
  }

  remove(uid: string): void {
    const subject = this.#subjects.get(uid);
    if (!subject) {
      return;
    }
    this.#subjects.delete(uid);
    subject.removed = true;
    for (const task of subject.tasks) {
      clearTimeout(task.backoff?.timer);
      task.alarms?.stop();
    }
    for (const handler of handlersOf(subject)) {
      this.#reads.set(handler, []);
    }
    this.#scheduler.touch(subject);
  }

  /** Wakes all handlers of one resource. */
  wake(uid: string, priority: Priority): void {
    for (const task of this.#subjects.get(uid)?.tasks ?? []) {
      this.#waker.wakeTask(task, priority);
    }
  }

  /** Lets a function's next call for a resource go ahead of the resource's other calls. */
  putFirst(uid: string, name: FunctionName): void {
    const subject = this.#subjects.get(uid);
    if (subject) {
      subject.first = subject.tasks.find((task) => task.name === name);
    }
  }

  /** Wakes all handlers of all resources, behind any other work. */
  wakeAll(): void {
    for (const uid of this.#subjects.keys()) {
      this.wake(uid, 'backlog');
    }
  }

  /**
   * One of our resources changed. Without a priority, work that is handed on keeps the one it has.
   */
  resourceChanged(change: Change, priority?: Priority): void {
    const subject = this.#subjects.get(change.uid);
    if (!subject) {
      return;
    }
    const inherited = subject.begun ? subject.priority : undefined;
    const urgency = priority ?? inherited ?? 'changed';
    for (const handler of handlersOf(subject).filter(({ id }) => change.concerns.includes(id))) {
      // Also a handler that was not due may have joined the call, and seen the change there.
      if (handler.task.call) {
        handler.overtaken = change;
        raise(subject, urgency);
      } else {
        this.#waker.offer(handler, change, urgency);
      }
    }
  }

  /**
   * A list has shown one of our resources. Wakes the handlers that have not seen it so, with this
   * priority if the list shows that a user waits.
   */
  resourceListed(resource: KubeObject, priority?: Priority): void {
    const subject = this.#subjects.get(resource.metadata.uid);
    for (const handler of subject ? handlersOf(subject) : []) {
      this.#actOn(handler, compareOwn(handler, resource), priority);
    }
  }

  /** A list begins. When it ends, those are woken who have read anything else than it shows. */
  compare(scope: Scope): Comparison {
    return new Comparison(scope, this.#reads, (findings) => {
      // What the calls in flight have read is not known yet.
      this.#journal.add({ ...scope, gap: true });
      for (const [handler, finding] of findings) {
        this.#actOn(handler, finding);
      }
    });
  }

  /** Wakes those who read what has changed, or may have. */
  report(news: Change | Gap): void {
    if (!isGap(news) && news.concerns.length === 0) {
      return;
    }
    this.#journal.add(news);
    for (const handler of this.#reads.readersOf(news)) {
      if (!handler.task.call) {
        this.#waker.tell(handler, news);
      }
    }
  }

  /** Whether nothing waits or is in flight. A timer that a function asked for is no work yet. */
  idle(): boolean {
    return this.#scheduler.inFlight === 0 && !this.#tasks().some(isDue);
  }

  /** Another version of a function has been rolled out. `version` identifies it. */
  redeployed(name: FunctionName, version?: string): void {
    this.#versions.redeployed(name, version);
  }

  /** A function can be expected to answer again, so no call to it waits any longer. */
  recovered(name: FunctionName): void {
    this.#scheduler.resume(name);
    for (const task of this.#tasksOf(name).filter(({ backoff }) => backoff)) {
      clearTimeout(task.backoff?.timer);
      task.backoff = undefined;
      this.#waker.wakeTask(task, 'changed');
    }
  }

  has(uid: string): boolean {
    return this.#subjects.has(uid);
  }

  /** The resource, once this function has answered for it, or has turned out to have no work. */
  visited(uid: string, name: string): Identity | undefined {
    const task = this.#subjects.get(uid)?.tasks.find((each) => each.name === name);
    const hasEnded = task && !task.call && (!isDue(task) || task.failures > 0);
    return hasEnded && !this.#unconfirmed.has(uid) ? task.subject.resource : undefined;
  }

  /** The work that fails, or waits for a function that is down, with no condition to say so. */
  failures(): Failure[] {
    return this.#tasks()
      .flatMap((task) => {
        const { name, subject, call } = task;
        const waits = (isDue(task) || call) && this.#scheduler.isDown(name);
        const fault = waits ? this.#calls.outages.get(name) : task.fault;
        return fault ? [{ ...fault, resource: subject.resource, function: name }] : [];
      })
      .toArray();
  }

  load(name: FunctionName): Load {
    const tasks = this.#tasksOf(name);
    return {
      waiting: tasks.filter(isDue).length,
      inFlight: tasks.filter(({ call }) => call).length,
      failing: tasks.filter(({ failures }) => failures > 0).length,
      down: this.#scheduler.isDown(name),
    };
  }

  #create(resource: Identity, cluster: string, recipients: Recipient[]): Subject {
    const subject: Subject = { resource, cluster, tasks: [] };
    subject.tasks = recipients.map((recipient) => newTask(subject, recipient));
    this.#subjects.set(resource.uid, subject);
    for (const task of this.#usage.rousedBy(subject, this.#tasks())) {
      this.#waker.wakeTask(task, 'changed');
    }
    return subject;
  }

  /** A change that is certain goes ahead of the handlers that only have to look. */
  #actOn(handler: HandlerState, finding: Finding, priority?: Priority): void {
    if (finding !== 'current') {
      this.#waker.wake(handler, priority ?? (finding === 'outdated' ? 'changed' : 'backlog'));
    }
  }

  #tasks(): IteratorObject<Task> {
    return this.#subjects.values().flatMap(({ tasks }) => tasks);
  }

  #tasksOf(name: FunctionName): Task[] {
    return this.#tasks()
      .filter((task) => task.name === name)
      .toArray();
  }
}

function handlersOf(subject: Subject): HandlerState[] {
  return subject.tasks.flatMap(({ handlers }) => handlers);
}
