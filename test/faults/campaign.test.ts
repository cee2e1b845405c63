// One file, because all schedules share one cluster and its bridge. docs/testing.md says what
// they prove.
import * as fc from 'fast-check';
import { afterAll, afterEach, beforeAll, describe, expect, test } from 'vitest';
import { auditAndTargetedRepair } from './audits.ts';
import { faults, seeded, singleCrash } from './faults.ts';
import { guardedSession, guardedUpgrade, restoredGuardedUpgrade } from './guarded.ts';
import { interruptions, regressions } from './interruptions.ts';
import { judge } from './judge.ts';
import { actions, playSession } from './model.ts';
import { compile, mutants } from './mutants.ts';
import { ordinaryDays } from './ordinary-days.ts';
import { outages } from './outages.ts';
import { changesWhileNoBridgeRuns, withRestarts } from './restarts.ts';
import { Rig } from './rig.ts';
import { scenarios, moreScenarios } from './scenarios.ts';

const ALL = process.env.FAULTS === 'all';
const SEED = Number(process.env.FAULTS_SEED ?? 1);
const SESSIONS = 4;
const AUDIT = 'an audit, a targeted repair and its undo';

/** All of a list, or in the quick part a seeded sample. */
function part(list, quick) {
  const random = seeded(`${SEED}/part`);
  const left = [...list];
  return ALL
    ? list
    : Array.from({ length: quick }, () => left.splice(Math.floor(random() * left.length), 1)[0]);
}

const everyScenario = {
  ...scenarios,
  ...moreScenarios,
  'a guarded upgrade': guardedUpgrade,
  [AUDIT]: auditAndTargetedRepair,
};
const faultNames = Object.keys(faults);
const faultOf = (name, salt) => () => faults[name](seeded(`${SEED}/${name}/${salt}`));

let rig;
let passed = 0;
let strikes = 0;
const references = new Map();

async function run(schedule) {
  const result = await judge(rig, schedule);
  passed++;
  strikes += result.strikes;
  return result;
}

/** The run without faults, made once. */
function reference(name) {
  if (!references.has(name)) {
    references.set(name, run({ scenario: everyScenario[name] }));
  }
  return references.get(name);
}

async function runAgainstReference(name, fault) {
  const { outcome, writes } = await reference(name);
  await run({ scenario: everyScenario[name], expected: outcome, fault: () => fault(writes) });
}

async function runInterruption({ scenario, fault, leaves }) {
  if (leaves === 'nothing') {
    return run({ scenario, fault, expected: { children: [], jobs: [] } });
  }
  const { outcome } = await reference(scenario.placed ? 'install on a target cluster' : 'install');
  return run({ scenario, fault, expected: { children: outcome.children } });
}

beforeAll(async () => {
  rig = await Rig.start();
});

// CI keeps only the last lines of a log. A stack would fill them, so a failure ends with its cause
// and the name of its schedule.
afterEach(({ task }) => {
  for (const error of task.result?.errors ?? []) {
    const frames = error.stack?.match(/^ +at .*/gm)?.slice(0, 3) ?? [];
    const lines = ['thrown', ...frames, error.message, `Seed ${SEED}, schedule: ${task.name}`];
    Object.assign(error, { message: lines.join('\n'), stack: '', cause: undefined });
  }
});

afterAll(async () => {
  await rig?.stop();
  console.log(
    `Seed ${SEED}: ${passed} schedules passed, ${references.size} of them without faults; ${strikes} faults.`,
  );
});

// First, because a relist takes longer with each namespace that earlier schedules have left.
describe.runIf(ALL)('every scenario at once', () => {
  test.for(Object.keys(outages))('survives %s', async (name) => {
    const names = Object.keys(scenarios);
    await Promise.all(names.map((each) => reference(each)));
    const outage = await outages[name](rig, names.length);
    const runs = names.map((each) =>
      runAgainstReference(each, (writes) => outage.faultFor(writes)),
    );
    const results = await Promise.allSettled(runs);
    await outage.over();
    const failures = results.flatMap(({ reason }, at) =>
      reason ? `${reason.message}\nScenario: ${names[at]}` : [],
    );
    if (failures.length > 0) {
      throw new Error(failures.join('\n'));
    }
  });
});

describe.concurrent('side by side', () => {
  test.for((ALL ? mutants : []).map((each) => [each.without, each]))(
    'the campaign fails without %s',
    async ([, mutant]) => {
      const product = (await compile(mutant))(rig.kubeconfigs);
      const { scenario = scenarios.upgrade } = mutant;
      const expected = mutant.scenario ? undefined : (await reference('upgrade')).outcome;
      const fault = mutant.fault && faultOf(mutant.fault, 'upgrade');
      const judged = judge(rig, { scenario, expected, product, fault });
      await expect(judged.finally(() => product.close())).rejects.toThrow(mutant.breach);
    },
  );

  test.runIf(ALL)('a new bridge finds each change that was made while none ran', () =>
    run({ scenario: changesWhileNoBridgeRuns }),
  );

  test.for(ALL ? [...Object.keys(scenarios), AUDIT] : [])(
    '%s survives restarts of the bridge with each kind of checkpoint',
    async (name) => {
      const { outcome, writes } = await reference(name);
      const random = seeded(`${SEED}/restarts/${name}`);
      await run({ ...withRestarts(everyScenario[name], writes, random), expected: outcome });
    },
  );

  test.for(part(ordinaryDays, 1))('an ordinary day: %s', ([, scenario]) => run({ scenario }));

  const sessions = Array.from(
    { length: ALL ? SESSIONS : 1 },
    (_, index) => SEED * SESSIONS + index,
  );
  test.for(sessions)('random session %i agrees with the model', async (seed) => {
    const conditions = fc.record({
      session: actions,
      fault: fc.constantFrom(...faultNames),
      placed: fc.boolean(),
    });
    const property = fc.asyncProperty(conditions, async ({ session, fault, placed }) => {
      const scenario = {
        placed,
        setUp: (trial) => trial.install(),
        play: (trial) => playSession(trial, session),
      };
      await run({ scenario, fault: faultOf(fault, seed) });
    });
    // A run takes too long to shrink, and sessions run side by side as tests of their own.
    await fc.assert(property, {
      seed,
      numRuns: 1,
      unbiased: true,
      endOnFailure: true,
      includeErrorInReport: true,
    });
  });

  test.for([...regressions, ...part(interruptions, 2)].map((each) => [each.name, each]))(
    '%s',
    ([, interruption]) => runInterruption(interruption),
  );

  const [toTheEnd, briefly] = [
    'a pause at each write, until the end',
    'a pause at each write, for a few writes',
  ];
  const everyFault = (name) =>
    faultNames.filter((fault) => fault !== briefly).map((fault) => [name, fault]);
  const pairs = [
    ['the same name again', toTheEnd],
    ['the same name again on a target cluster', toTheEnd],
    ['upgrade', briefly],
    ['sync runs and a guarded repair', briefly],
    ...Object.keys(scenarios).flatMap(everyFault),
    ['an abort in each phase', briefly],
  ];
  const quick = pairs.filter(
    ([name, fault]) => name === 'upgrade' && /crash|until the end/.test(fault),
  );
  const others = pairs.filter((pair) => !quick.includes(pair));
  test.for([...quick, ...part(others, 2)])('%s survives %s', ([name, fault]) =>
    runAgainstReference(name, faultOf(fault, name)),
  );

  test.for(ALL ? ['a crash after each write', briefly] : [])(
    'a guarded upgrade survives %s',
    (fault) => runAgainstReference('a guarded upgrade', faultOf(fault, 'guarded')),
  );

  const auditFaults = [
    'a crash before each write',
    'a crash after each write',
    briefly,
    'hints that name the wrong steps',
  ];
  test.for(ALL ? auditFaults : [])(`${AUDIT} survive %s`, (fault) =>
    runAgainstReference(AUDIT, faultOf(fault, 'audit')),
  );

  test.runIf(ALL)('a guarded upgrade survives restores', () =>
    run({ scenario: restoredGuardedUpgrade }),
  );

  test.runIf(ALL)('a guarded session agrees with the model', () =>
    run({ scenario: guardedSession, fault: faultOf('a crash before each write', 'guarded') }),
  );

  const singles = ['upgrade', 'install and deletion on a target cluster'].flatMap((name) => [
    [name, 'before', 'cut'],
    [name, 'after', 'lose-reply'],
  ]);
  test.for(ALL ? singles : [])('%s survives one crash %s a write', ([name, when, fate]) => {
    // Conflicts make some runs longer than others, so the last writes of the reference may not
    // come.
    const share = seeded(`${SEED}/${name}/${when}`)() * 0.7;
    return runAgainstReference(name, (writes) => singleCrash(Math.floor(share * writes), fate));
  });
});
