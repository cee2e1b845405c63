/**
 * When a run is over. The judge does not guess what the bridge still owes: it rehearses a resync,
 * whose writes never land. So work that is on its way only delays the end, while work for which
 * the bridge has missed the wake stays undone, and the run fails for standing still.
 */
import { subjectKinds } from '#shared/protocol/identity.ts';
import { definitions } from '../../functions/index.ts';
import type { Delivery, Rehearsal } from './courier.ts';
import type { Change, History } from './history.ts';
import { debts } from './invariants.ts';
import { differences, type Outcome, outcomeOf } from './outcome.ts';
import { refuse } from './refuse.ts';
import { type Seen, textAt } from './seen.ts';
import type { Trial } from './trial.ts';

/** A timer of up to this length is the retry of something that has failed, such as a probe. */
const RETRY_SECONDS = 10;
/** A probe or a read can come right with no change in the history, so objections expire. */
const OBJECTION_MS = 3000;

/** Why a history of some length is not the end. */
interface Objection {
  length: number;
  time: number;
  cause: unknown;
}

/**
 * Waits until the bridge alone has brought the run to the expected outcome, and no function has
 * anything left to do. Returns the history up to that moment.
 */
export function comesToRest(
  trial: Trial,
  expected: Partial<Outcome>,
  description = 'the run to come to rest',
): Promise<Change[]> {
  const { history, courier } = trial;
  let last: Objection | undefined;
  return trial.until(description, async () => {
    const { length } = history.changes;
    if (last?.length === length && Date.now() < last.time + OBJECTION_MS) {
      throw last.cause;
    }
    try {
      return courier.idle && (await historyAtRest(trial, expected));
    } catch (cause) {
      last = { length, time: Date.now(), cause };
      throw cause;
    }
  });
}

/** Throws what is left to do. Undefined if something has changed while it looked. */
async function historyAtRest(
  trial: Trial,
  expected: Partial<Outcome>,
): Promise<Change[] | undefined> {
  const { history, courier, namespace } = trial;
  const changes = history.ordered();
  const outcome = outcomeOf(changes, namespace);
  refuse('Still open', [...debts(changes), ...differences(outcome, expected)]);
  refuse('Still moving', moving(history));
  const rehearsals = await Promise.all(resyncOf(trial).map((each) => courier.rehearse(each)));
  refuse('A resync would not be silent', rehearsals.flatMap(workLeft));
  await history.complete();
  return courier.idle && history.changes.length === changes.length ? changes : undefined;
}

/** What the cluster's controllers and the node have yet to finish. A pod that runs may stay. */
function moving(history: History): string[] {
  const [pods, jobs] = [history.all('Pod'), history.all('Job')];
  const hasLivePod = ({ uid }: Seen): boolean =>
    pods.some(({ active, raw }) => active && raw.metadata.ownerReferences?.[0]?.uid === uid);
  return [
    ...pods.filter((pod) => pod.terminating || textAt(pod, 'status', 'phase') === 'Pending'),
    ...jobs.filter((job) => job.terminating || (job.active && !hasLivePod(job))),
    ...history.all('Deployment').filter(({ rolledOut }) => !rolledOut),
  ].map(({ kind, name }) => `${kind} ${name}`);
}

/** A call of each of its functions for every resource that there has been. */
function resyncOf({ history, namespace }: Trial): Delivery[] {
  return history.changes.flatMap(({ type, object }) => {
    const kind = subjectKinds.find((each) => each === object.kind);
    if (!kind || type !== 'ADDED') {
      return [];
    }
    const hint = { resource: { kind, namespace, name: object.name, uid: object.uid } };
    return definitions
      .filter(({ handlers }) => handlers.some((handler) => handler.kind === kind))
      .map(({ name }) => ({ function: name, hint }));
  });
}

function workLeft({ function: name, write, reply }: Rehearsal): string[] {
  const { error, wakeAfterSeconds = Infinity } = reply;
  if (write) {
    const object = write.path.replace(/.*\/namespaces\/[^/]+\//, '');
    return [`${name} would ${write.method} ${object} ${write.body}`];
  }
  if (error) {
    return [`${name} fails: ${error}`];
  }
  return wakeAfterSeconds <= RETRY_SECONDS ? [`${name} tries again in ${wakeAfterSeconds} s`] : [];
}
