import { sameValue } from '#shared/api/digest.ts';
import { isKindName, kinds } from '#shared/kube/kinds.ts';
import { hasLabels } from '#shared/kube/object.ts';
import type { Read } from '#shared/protocol/reply.ts';
import { type Change, type Gap, isGap, LOCAL, type Scope } from '../change.ts';

/** A read of one reader, with the fingerprint of what it showed. */
export type Sighting = Read & { fingerprint?: number };

/** An object, or the selections that begin with one label, with all who read it. */
interface Topic<Reader> extends Scope {
  key: string;
  name: string | undefined;
  dependencies: Dependency<Reader>[];
}

/** One read of one reader. */
export interface Dependency<Reader> {
  reader: Reader;
  topic: Topic<Reader>;
  labels: Record<string, string> | undefined;
  /** 0 if the call saw none. */
  version: number;
  absent: boolean;
  /** The uid of the object that the call deleted. */
  deletedUid: string | undefined;
  settled: boolean;
  fingerprint: number | undefined;
}

const topicKey = ({ cluster, kind, namespace }: Scope, which: string): string =>
  [cluster, kind, namespace, which].join('/');

/** No object has such a name. */
const selectionName = (label: [string, string] | undefined): string =>
  label ? `?${label[0]}=${label[1]}` : '?';

function overlaps(a: Scope, b: Scope): boolean {
  const shareNamespace = !a.namespace || !b.namespace || a.namespace === b.namespace;
  return a.kind === b.kind && a.cluster === b.cluster && shareNamespace;
}

function matches<Reader>({ topic, labels = {} }: Dependency<Reader>, news: Change | Gap): boolean {
  if (!overlaps(topic, news)) {
    return false;
  }
  if (isGap(news)) {
    return true;
  }
  if (topic.name !== undefined) {
    return topic.name === news.name;
  }
  return news.labelSets.some((set) => hasLabels({ labels: set }, labels));
}

/**
 * Whether a read shows that the deleted object was gone. `all` are the reader's reads of that name.
 */
function sawDeletion<Reader>(
  read: Dependency<Reader>,
  all: Dependency<Reader>[],
  deleted: Change,
): boolean {
  if (read.deletedUid !== undefined) {
    return read.deletedUid === deleted.uid;
  }
  // Without a uid, the absence may be that of an earlier holder of the name, which the call
  // replaced.
  const alsoPresent = all.some(({ topic, absent }) => topic.name !== undefined && !absent);
  return read.absent && !alsoPresent;
}

/** What each reader's last run depended on, indexed so that a change finds its readers at once. */
export class ReadIndex<Reader> {
  readonly #topics = new Map<string, Topic<Reader>>();
  readonly #byReader = new Map<Reader, Dependency<Reader>[]>();

  /** Replaces what a reader depends on. */
  set(reader: Reader, reads: Sighting[]): void {
    this.#replace(reader, this.#link(reader, reads));
  }

  /** Like `set`, but keeps the former reads of whatever the new ones do not speak of. */
  add(reader: Reader, reads: Sighting[]): void {
    const added = this.#link(reader, reads);
    const isRenewed = ({ topic, labels }: Dependency<Reader>): boolean =>
      added.some((each) => each.topic === topic && sameValue(each.labels, labels));
    const kept = this.of(reader).filter((dependency) => !isRenewed(dependency));
    this.#replace(reader, [...kept, ...added]);
  }

  /**
   * Everyone who read the changed object, a selection that it is or was in, or anything in the gap.
   */
  readersOf(news: Change | Gap): Set<Reader> {
    const found = isGap(news) ? this.within(news) : this.matching(news);
    return new Set(found.map(({ reader }) => reader));
  }

  /** All reads of a scope. */
  within(scope: Scope): Dependency<Reader>[] {
    const topics = this.#topics.values().filter((topic) => overlaps(topic, scope));
    return topics.flatMap(({ dependencies }) => dependencies).toArray();
  }

  /** The reads on the management cluster that lie in none of these scopes. */
  outside(scopes: Scope[]): Dependency<Reader>[] {
    const isOutside = (topic: Topic<Reader>): boolean =>
      topic.cluster === LOCAL && !scopes.some((scope) => overlaps(topic, scope));
    const topics = this.#topics.values().filter(isOutside);
    return topics.flatMap(({ dependencies }) => dependencies).toArray();
  }

  /** The reads of the changed object, and of the selections that it is or was in. */
  matching(change: Change): Dependency<Reader>[] {
    return this.#topicsOf(change)
      .flatMap(({ dependencies }) => dependencies)
      .filter((dependency) => matches(dependency, change));
  }

  /** From now on, no read of this scope counts as having seen any change. */
  forgetVersions(scope: Scope): void {
    for (const read of this.within(scope)) {
      Object.assign(read, { version: 0, absent: false, deletedUid: undefined, settled: false });
    }
  }

  /** Whether this reader is among `readersOf(news)`. */
  dependsOn(reader: Reader, news: Change | Gap): boolean {
    return this.of(reader).some((dependency) => matches(dependency, news));
  }

  /**
   * Whether the reader's last run saw this change, or made it. A version that is no integer is new.
   */
  hasSeen(reader: Reader, change: Change): boolean {
    const version = Number(change.resourceVersion);
    const reads = this.of(reader).filter((read) => matches(read, change));
    const current = reads.filter(
      (read) => read.version >= version || (change.deleted && sawDeletion(read, reads, change)),
    );
    // A call that read the object twice may have decided on the older read.
    const allCurrent = current.length > 0 && current.length === reads.length;
    return allCurrent || current.some(({ settled }) => settled);
  }

  /** The reads of one reader. */
  of(reader: Reader): Dependency<Reader>[] {
    return this.#byReader.get(reader) ?? [];
  }

  #replace(reader: Reader, current: Dependency<Reader>[]): void {
    for (const dropped of new Set(this.of(reader)).difference(new Set(current))) {
      const { dependencies, key } = dropped.topic;
      dependencies.splice(dependencies.indexOf(dropped), 1);
      if (dependencies.length === 0) {
        this.#topics.delete(key);
      }
    }
    if (current.length > 0) {
      this.#byReader.set(reader, current);
    } else {
      this.#byReader.delete(reader);
    }
  }

  /**
   * The object's own topic, and those of the selections that may hold it, here or in all
   * namespaces.
   */
  #topicsOf(change: Change): Topic<Reader>[] {
    const labels = change.labelSets.flatMap((set) => Object.entries(set));
    const selections = [undefined, ...labels].map(selectionName);
    const keys = [change.name, ...selections].map((which) => topicKey(change, which));
    if (change.namespace) {
      const everywhere = { ...change, namespace: '' };
      keys.push(...selections.map((which) => topicKey(everywhere, which)));
    }
    return keys.flatMap((key) => this.#topics.get(key) ?? []);
  }

  #link(reader: Reader, reads: Sighting[]): Dependency<Reader>[] {
    return reads.flatMap((read) => {
      const topic = this.#topicFor(read);
      if (!topic) {
        return [];
      }
      const dependency = {
        reader,
        topic,
        labels: read.labels,
        version: Number(read.resourceVersion ?? 0),
        absent: read.name !== undefined && read.absent === true,
        deletedUid: read.absent ? read.uid : undefined,
        settled: read.settled === true,
        fingerprint: read.fingerprint,
      };
      // A first push would reserve 17 slots, and most topics have one reader.
      if (topic.dependencies.length === 0) {
        topic.dependencies = [dependency];
      } else {
        topic.dependencies.push(dependency);
      }
      return dependency;
    });
  }

  #topicFor({
    kind,
    cluster = LOCAL,
    namespace = '',
    name,
    labels = {},
  }: Read): Topic<Reader> | undefined {
    if (!isKindName(kind)) {
      return undefined;
    }
    const scope = { cluster, kind, namespace: kinds[kind].clusterScoped ? '' : namespace };
    const key = topicKey(scope, name ?? selectionName(Object.entries(labels)[0]));
    const topic = this.#topics.get(key) ?? {
      key,
      cluster,
      kind,
      namespace: scope.namespace,
      name,
      dependencies: [],
    };
    this.#topics.set(key, topic);
    return topic;
  }
}
