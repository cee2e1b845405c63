import { setTimeout as sleep } from 'node:timers/promises';
import { sweepNeutrons } from '../cluster/sweep.ts';
import type { Courier, Fault } from './courier.ts';
import type { Product } from './instance.ts';
import { breaches, slips } from './invariants.ts';
import { type Outcome, outcomeOf } from './outcome.ts';
import { refuse } from './refuse.ts';
import { comesToRest } from './rest.ts';
import type { Rig } from './rig.ts';
import type { Scenario } from './scenarios.ts';
import { Trial } from './trial.ts';

const CHECK_SECONDS = 10;
const PATIENCE_SECONDS = 120;

/** One run of a scenario. */
export interface Schedule {
  scenario: Scenario;
  fault?: (trial: Trial) => Fault;
  /** The outcome without faults, or the parts of it that this run has to share. */
  expected?: Partial<Outcome>;
  /** A mutant, in place of the product. */
  product?: Product;
}

/** A run that was found in order. */
export interface Passed {
  outcome: Outcome;
  /** The writes that were sent after the set-up. */
  writes: number;
  strikes: number;
}

/** Runs a schedule, and rejects with what was wrong with it. */
export async function judge(rig: Rig, schedule: Schedule): Promise<Passed> {
  const trial = new Trial(rig, schedule.product ?? rig.product, schedule.scenario);
  watchOver(trial).catch((error: unknown) => trial.verdict.abort(error));
  try {
    return await run(trial, schedule);
  } finally {
    trial.verdict.abort();
    await trial.close();
    await sweepNeutrons(trial.kube, trial.namespace);
  }
}

/**
 * Ends a run that has broken an invariant, or in which nothing happens any more. A busy machine
 * fails no run.
 */
async function watchOver(trial: Trial): Promise<never> {
  const { history, verdict, courier } = trial;
  let [checked, stillFor] = [0, 0];
  for (;;) {
    await sleep(CHECK_SECONDS * 1000, undefined, { signal: verdict.signal });
    const still = checked === history.changes.length;
    stillFor = still && !courier.fault?.holding ? stillFor + CHECK_SECONDS : 0;
    if (stillFor >= PATIENCE_SECONDS) {
      throw new Error(`Nothing has changed for ${stillFor} s. ${trial.standing()}`);
    }
    checked = history.changes.length;
    if (still || breaches(history.ordered()).length === 0) {
      continue;
    }
    refuse('An invariant is broken', breaches(await history.complete()));
  }
}

async function run(
  trial: Trial,
  { scenario, fault: faultFor, expected = {} }: Schedule,
): Promise<Passed> {
  const { courier } = trial;
  await trial.open();
  await scenario.setUp?.(trial);
  const before = courier.writes.length;
  const fault = faultFor?.(trial);
  courier.fault = fault;
  await scenario.play(trial);
  await windDown(courier);
  const changes = await comesToRest(trial, expected);
  refuse('An invariant is broken', [
    ...breaches(changes),
    ...slips(courier.writes, courier.output),
  ]);
  if (fault?.strikes === 0) {
    throw new Error('The fault never struck');
  }
  return {
    outcome: outcomeOf(changes, trial.namespace),
    writes: courier.writes.length - before,
    strikes: fault?.strikes ?? 0,
  };
}

/** Has the fault strike for the last time, or let go what it holds. Any other goes on striking. */
async function windDown(courier: Courier): Promise<void> {
  const { fault } = courier;
  await fault?.finish?.();
  if (fault?.release) {
    courier.fault = undefined;
    fault.release();
  }
}
