import { type KubeObject, valueAt } from '#shared/kube/object.ts';
import type { ChangeType } from '#shared/kube/watch.ts';
import type { Identity, SubjectKind } from '#shared/protocol/identity.ts';
import { type Change, LOCAL, type Scope } from '../change.ts';
import type { Dispatcher } from '../dispatch/dispatcher.ts';
import type { Priority } from '../dispatch/task.ts';
import { readRoute, type Recipient, recipientsOf, subjectInterests, unusedBy } from '../routes.ts';
import { comparing } from './comparing.ts';
import { type Edits, editsOf, firstToCall } from './edits.ts';
import type { WatchPlan } from './kind-watch.ts';
import { Memory } from './memory.ts';

/** Something else that follows our resources, such as the metrics. */
export interface ResourceObserver {
  /** Called for each version, the last one of a deleted resource included. */
  seen(resource: Identity, object: KubeObject): void;
  gone(uid: string): void;
}

/** What one version of a resource brings. */
interface Sighting {
  /** The change for the resource's own handlers. */
  own: Change;
  /** The change for those that have read it in their work on another resource. */
  read: Change;
  /** Set if a user made the change. */
  priority?: Priority;
}

/**
 * The watch of one of our kinds. It tells the dispatcher which resources exist, and what changes.
 */
export class SubjectWatch {
  readonly #scope: Scope & { kind: SubjectKind };
  readonly #dispatcher: Dispatcher;
  readonly #observers: ResourceObserver[];
  readonly #recipients: Recipient[];
  readonly #forOwn: Memory;
  readonly #forReaders: Memory;
  /** By uid. */
  readonly #known = new Map<string, Edits>();
  /** The known resources that the list under way has not shown yet. */
  #unlisted = new Set<string>();

  constructor(
    scope: Scope & { kind: SubjectKind },
    dispatcher: Dispatcher,
    observers: ResourceObserver[],
  ) {
    this.#scope = scope;
    this.#dispatcher = dispatcher;
    this.#observers = observers;
    this.#recipients = recipientsOf(scope.kind);
    this.#forOwn = new Memory(scope, subjectInterests(scope.kind));
    this.#forReaders = new Memory(scope, readRoute(scope.kind).interests);
  }

  plan(): WatchPlan {
    return {
      scope: this.#scope,
      selection: {},
      listener: comparing(this.#scope, this.#dispatcher, {
        listing: () => this.#listing(),
        page: (objects) => this.#page(objects),
        listed: () => this.#listed(),
        changed: (type, object) => this.#changed(type, object),
      }),
    };
  }

  #listing(): void {
    this.#unlisted = new Set(this.#known.keys());
    this.#forOwn.clear();
    this.#forReaders.clear();
  }

  #page(objects: KubeObject[]): void {
    for (const object of objects) {
      const { priority } = this.#see('ADDED', object);
      this.#unlisted.delete(object.metadata.uid);
      // A resource that a list shows for the first time need not be new.
      const urgency = priority === 'edited' ? priority : urgencyByStatus(object);
      this.#dispatcher.resourceListed(object, urgency);
    }
  }

  #listed(): void {
    for (const uid of this.#unlisted) {
      this.#remove(uid);
    }
  }

  #changed(type: ChangeType, object: KubeObject): void {
    const { own, read, priority } = this.#see(type, object);
    if (type === 'DELETED') {
      this.#remove(object.metadata.uid);
    } else {
      this.#dispatcher.resourceChanged(own, priority);
    }
    this.#dispatcher.report(read);
  }

  #see(type: ChangeType, object: KubeObject): Sighting {
    const { namespace = '', name, uid } = object.metadata;
    const resource = { kind: this.#scope.kind, namespace, name, uid };
    for (const observer of this.#observers) {
      observer.seen(resource, object);
    }
    const changes = {
      own: this.#forOwn.note(type, object),
      read: this.#forReaders.note(type, object),
    };
    const before = this.#known.get(uid);
    const now = editsOf(object, before);
    this.#known.set(uid, now);
    if (before === undefined) {
      this.#dispatcher.add(resource, clusterOf(object), this.#recipients);
    }
    this.#dispatcher.noteUnused(uid, unusedBy(object));
    if (before === undefined) {
      return { ...changes, priority: 'created' };
    }
    if (before.all === now.all) {
      return changes;
    }
    const first = firstToCall(before, now);
    if (first) {
      this.#dispatcher.putFirst(uid, first);
    }
    return { ...changes, priority: 'edited' };
  }

  #remove(uid: string): void {
    this.#known.delete(uid);
    this.#dispatcher.remove(uid);
    for (const observer of this.#observers) {
      observer.gone(uid);
    }
  }
}

/** What a user has done that no function has acted on, as far as the resource itself shows it. */
function urgencyByStatus({ metadata, status }: KubeObject): Priority | undefined {
  if (status === undefined) {
    return 'created';
  }
  const observed = valueAt(status, 'observedGeneration');
  return typeof observed === 'number' && observed !== metadata.generation ? 'edited' : undefined;
}

function clusterOf(object: KubeObject): string {
  const name = valueAt(object, 'spec', 'targetClusterRef', 'name');
  return typeof name === 'string' ? name : LOCAL;
}
