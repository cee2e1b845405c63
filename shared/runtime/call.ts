// shared/runtime/ is what every function runs on. A request (serve/) becomes a call, which this
// file turns into a reply. The call picks its handlers (roster.ts) and repeats rounds (rounds.ts):
// each handler observes through a reader (read/) and decides a plan (decision.ts), and the runtime
// writes the children, then the status, then the metadata (apply/).
import { messageOf } from '../kube/errors.ts';
import { type KubeObject, valueAt } from '../kube/object.ts';
import { outdatedFunctions } from '../protocol/contract.ts';
import { ownFingerprintOf } from '../protocol/fingerprint.ts';
import { CALL_TIMEOUT_SECONDS, type DueHandlers } from '../protocol/hint.ts';
import type { Identity } from '../protocol/identity.ts';
import type { Read, Reply } from '../protocol/reply.ts';
import { COMMIT, VERSION } from '../version.ts';
import { Cache } from './read/cache.ts';
import { fingerprintsOf } from './read/fingerprints.ts';
import type { NeutronFunction } from './handler.ts';
import type { Logger } from './log.ts';
import { Reader } from './read/reader.ts';
import type { Recorder } from './record.ts';
import { Resource } from './apply/resource.ts';
import { type Participant, Roster } from './roster.ts';
import { Rounds } from './rounds.ts';
import { type Connections, Session } from './read/session.ts';
import type { Settings } from './settings.ts';

/** Knative names each revision, also one that differs only in its settings. */
const ownRevision = (): string =>
  [VERSION, COMMIT, process.env.K_REVISION].filter(Boolean).join(' ');

/** What a call runs on. */
export interface Runtime extends Connections {
  log: Logger;
  now(): Date;
  /** Takes the records in place of the log, whatever `settings.record` says. */
  recorder?: Recorder;
}

/**
 * Brings one resource to what a function wants. Without `due`, all its handlers run. Never throws:
 * a failure is in the reply, and asks for another call.
 */
export async function call(
  fn: NeutronFunction,
  about: Identity,
  runtime: Runtime,
  due: DueHandlers = {},
): Promise<Reply> {
  const deadline = new AbortController();
  const timer = setTimeout(() => deadline.abort(), CALL_TIMEOUT_SECONDS * 1000);
  const cache = new Cache();
  const resource = new Resource(about, runtime.kube.until(deadline.signal), cache);
  const handlers = fn.handlers.filter(({ kind }) => kind === about.kind);
  let rounds: Rounds | undefined;
  try {
    refuseMovedKind(fn, about);
    if (handlers.length > 0 && serves(runtime.settings, about.namespace)) {
      await resource.refresh();
    }
    if (resource.object) {
      const cluster = valueAt(resource.object, 'spec', 'targetClusterRef', 'name');
      const participants = handlers.map((handler) => {
        const session = new Session(runtime, cache, deadline.signal);
        const reader = new Reader(
          session,
          about,
          typeof cluster === 'string' ? cluster : undefined,
        );
        return { handler, session, reader };
      });
      // What an older version has left is rewritten as a whole.
      const isOutdated = outdatedFunctions(about.kind, resource.object).includes(fn.name);
      const roster = new Roster(participants, isOutdated ? {} : due, resource.object);
      rounds = new Rounds(fn, roster, resource, runtime);
      await rounds.run();
    }
    const reply = replyOf(resource, rounds, []);
    if (rounds && resource.object && reply.error === undefined) {
      await addFingerprints(reply, fn, rounds.roster.running, resource.object);
    }
    return reply;
  } catch (error) {
    return replyOf(resource, rounds, [messageOf(error)]);
  } finally {
    clearTimeout(timer);
  }
}

function refuseMovedKind({ name, movedTo }: NeutronFunction, { kind }: Identity): void {
  const heir = movedTo?.[kind];
  if (heir) {
    throw new Error(
      `${heir} has taken over each ${kind} from ${name}: deploy ${heir} and the bridge of this release`,
    );
  }
}

function serves({ namespaces }: Settings, namespace: string): boolean {
  return namespaces.length === 0 || namespaces.includes(namespace);
}

function replyOf(resource: Resource, rounds: Rounds | undefined, thrown: string[]): Reply {
  const { kind, namespace, name } = resource.about;
  const resourceVersion = resource.object?.metadata.resourceVersion;
  const own: Read = { kind, namespace, name, resourceVersion, settled: true };
  const common = { revision: ownRevision(), aborted: thrown.length > 0 || undefined };
  if (!rounds) {
    return { ...common, reads: [own], steps: [], error: thrown[0] };
  }
  const handlers = rounds.handlerOutcomes();
  const timers = handlers.flatMap(({ wakeAfterSeconds }) => wakeAfterSeconds ?? []);
  const errors = [...thrown, ...rounds.errors()];
  return {
    ...common,
    reads: [own, ...readsOf(rounds.roster.running)],
    steps: rounds.stepOutcomes(),
    handlers,
    wakeAfterSeconds: timers.length > 0 ? Math.min(...timers) : undefined,
    error: errors.length > 0 ? errors.join('; ') : undefined,
  };
}

/** Each read once, with the handlers that depend on it. */
function readsOf(participants: Participant[]): Read[] {
  const reads = new Set<Read>();
  for (const { handler, session } of participants) {
    for (const read of session.reads()) {
      read.handlers = [...(read.handlers ?? []), handler.name];
      reads.add(read);
    }
  }
  return [...reads];
}

/** Adds to a reply what each handler has seen, so that a restarted bridge need not call again. */
async function addFingerprints(
  reply: Reply,
  fn: NeutronFunction,
  participants: Participant[],
  resource: KubeObject,
): Promise<void> {
  for (const { handler, session } of participants) {
    const { name, declared } = handler;
    const outcome = reply.handlers?.find((each) => each.name === name);
    if (outcome) {
      outcome.fingerprint = ownFingerprintOf(fn.name, declared, resource);
    }
    const fingerprints = await fingerprintsOf(declared, session.used, resource.metadata.uid);
    for (const [read, fingerprint] of fingerprints) {
      read.fingerprints = { ...read.fingerprints, [name]: fingerprint };
    }
  }
}
