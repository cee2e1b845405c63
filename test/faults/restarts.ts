/**
 * The schedules in which the bridge is killed, and starts again from some checkpoint
 * (checkpoints.ts). Each has a bridge of its own, so that no other's restart makes up for a miss.
 */
import { CHECK_ANNOTATION } from '#shared/api/ovn-status.ts';
import { hasCode } from '#shared/kube/errors.ts';
import type { KindName } from '#shared/kube/kinds.ts';
import { succeed } from '../cluster/index.ts';
import { capturedLog } from '../fixtures/ovn-sync-logs/logs.ts';
import { secretManifest } from '../harness/manifest.ts';
import { type CheckpointKind, checkpointKinds } from './checkpoints.ts';
import type { Fault } from './courier.ts';
import { seeded } from './faults.ts';
import type { Schedule } from './judge.ts';
import { outcomeOf } from './outcome.ts';
import { comesToRest } from './rest.ts';
import type { Scenario } from './scenarios.ts';
import { type Seen, textAt } from './seen.ts';
import type { Trial } from './trial.ts';

/** Those that the bridge can use come twice, since the others only lead to a full wake. */
const IN_TURN: CheckpointKind[] = [
  'newest',
  'old',
  'cut',
  'newest',
  'flipped',
  'foreign',
  'old',
  'lost',
];

/** Kills the run's bridge, changes something, and starts another. */
async function restart<T>(
  trial: Trial,
  kind: CheckpointKind,
  random: () => number,
  meanwhile: () => Promise<T>,
): Promise<T> {
  const { bridge, rig } = trial;
  const { saved } = bridge.checkpoints;
  const foreign = await trial.until('a foreign checkpoint', () => rig.bridge.checkpoints.stored);
  await bridge.kill();
  const result = await meanwhile();
  const newest = saved.at(-1) ?? new Uint8Array();
  const below = (limit: number): number => Math.floor(random() * limit);
  const material = { newest, earlier: saved.slice(0, -1), foreign, below };
  bridge.checkpoints.stored = checkpointKinds[kind](material);
  await bridge.start();
  return result;
}

/** Edits the PodDisruptionBudget, if there is one. The result tells whether that is undone. */
async function editBudget(trial: Trial): Promise<() => boolean> {
  const { history, kube, namespace } = trial;
  const [budget] = history.all('PodDisruptionBudget');
  const address = { kind: 'PodDisruptionBudget', namespace, name: budget?.name ?? '' } as const;
  const patch = { spec: { selector: { matchLabels: { edited: 'by-hand' } } } };
  const isEdited = (each: Seen): boolean =>
    textAt(each, 'spec', 'selector', 'matchLabels', 'edited') !== '';
  if (budget) {
    await trial.act('the edit', () => kube.patch(address, patch).catch(unlessGone));
    await history.complete();
  }
  return () => !history.all('PodDisruptionBudget').some(isEdited);
}

function unlessGone(error: unknown): void {
  if (!hasCode(error, 404)) {
    throw error;
  }
}

/** Restarts the bridge with each kind of checkpoint, evenly over a run's writes. */
class Restarts implements Fault {
  strikes = 0;
  readonly #trial: Trial;
  readonly #writesApart: number;
  readonly #random: () => number;
  #writes = 0;
  #underWay: Promise<void> | undefined;

  constructor(trial: Trial, writes: number, random: () => number) {
    this.#trial = trial;
    this.#writesApart = writes / (IN_TURN.length + 1);
    this.#random = random;
  }

  request(): 'pass' {
    this.#writes++;
    if (this.#writes >= (this.strikes + 1) * this.#writesApart) {
      this.#next()?.catch((error: unknown) => this.#trial.verdict.abort(error));
    }
    return 'pass';
  }

  /** A short run can end before all kinds have had their turn. */
  async finish(): Promise<void> {
    for (let next = this.#next(); next; next = this.#next()) {
      await next;
    }
  }

  /** The restart that is under way, or else a new one. Undefined after the last. */
  #next(): Promise<void> | undefined {
    const kind = IN_TURN[this.strikes];
    if (kind && !this.#underWay) {
      this.strikes++;
      this.#underWay = this.#strike(kind).finally(() => (this.#underWay = undefined));
    }
    return this.#underWay;
  }

  async #strike(kind: CheckpointKind): Promise<void> {
    const trial = this.#trial;
    const isUndone = await restart(trial, kind, this.#random, () => editBudget(trial));
    await trial.until(`an edit to be undone (checkpoint: ${kind})`, isUndone);
  }
}

/** A scenario during which the bridge restarts. Without faults, it makes this many writes. */
export function withRestarts(scenario: Scenario, writes: number, random: () => number): Schedule {
  return {
    scenario: { ...scenario, ownBridge: true },
    fault: (trial) => new Restarts(trial, writes, random),
  };
}

/** A change that one function alone has to notice. */
interface Change {
  what: string;
  make: (trial: Trial, count: number) => Promise<unknown>;
  /** It harms a child, so the children have to end as they were. */
  isHarm?: boolean;
}

function childOf({ history }: Trial, kind: KindName): Seen {
  const child = history.all(kind).find(({ owner }) => owner);
  if (!child) {
    throw new Error(`The Neutron has no ${kind}`);
  }
  return child;
}

const deletionOf = (kind: KindName): Change => ({
  what: `the deletion of a ${kind}`,
  make: (trial) => trial.delete(kind, childOf(trial, kind).name),
  isHarm: true,
});

const childEdit: Change = { what: 'an edit of a child', make: editBudget, isHarm: true };

const specEdit: Change = {
  what: 'an edit of the spec',
  make: (trial) => trial.patch({ spec: { deployment: { replicas: 2 } } }),
};

const checkRequest: Change = {
  what: 'a request for a comparison',
  make: (trial, count) =>
    trial.patch({ metadata: { annotations: { [CHECK_ANNOTATION]: `number-${count}` } } }),
};

const rotation: Change = {
  what: 'a new password',
  make({ namespace, rig }, count) {
    const values = { password: `${count}-keystone-password` };
    return rig.cluster.apply(secretManifest(namespace, 'keystone-admin', values));
  },
};

const changesAtRest: [CheckpointKind, Change][] = [
  ['newest', childEdit],
  ['newest', deletionOf('CronJob')],
  ['newest', rotation],
  ['newest', checkRequest],
  ['newest', specEdit],
  ['old', deletionOf('ConfigMap')],
  ['old', childEdit],
  ['old', rotation],
  ['lost', deletionOf('PodDisruptionBudget')],
  ['cut', deletionOf('Secret')],
  ['flipped', childEdit],
  ['foreign', deletionOf('CronJob')],
];

/** One change at a time, to a Neutron at rest. No other work can wake a handler by chance. */
export const changesWhileNoBridgeRuns: Scenario = {
  ownBridge: true,
  setUp: (trial) => trial.install(),
  async play(trial) {
    const random = seeded('changes at rest');
    trial.cast({ check: succeed(capturedLog('01')) });
    let rested = await comesToRest(trial, {});
    for (const [count, [kind, { what, make, isHarm }]] of changesAtRest.entries()) {
      const { children } = outcomeOf(rested, trial.namespace);
      await trial.until('the bridge to be idle', () => trial.bridge.idle);
      await restart(trial, kind, random, () => make(trial, count));
      const description = `the response to ${what} (checkpoint: ${kind})`;
      rested = await comesToRest(trial, isHarm ? { children } : {}, description);
    }
  },
};
