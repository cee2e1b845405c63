import { randomBytes } from 'node:crypto';
import { pino } from 'pino';
import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { Resync } from '../resync.ts';
import { BUSY_MS, Keeper, MAX_BYTES, REST_MS } from './keeper.ts';

const entry = (uid) => ({
  resource: { kind: 'Neutron', namespace: 'ns', name: 'a', uid },
  cluster: '',
  functions: [],
});

let store, state, warnings, keeper, attempts;

function newKeeper(settings = 'settings') {
  const log = pino({ level: 'warn' }, { write: (line) => warnings.push(JSON.parse(line).msg) });
  const snapshot = () => {
    attempts.push(Date.now());
    return state;
  };
  return new Keeper(store, settings, snapshot, log);
}

/** Lets time pass, and then waits for a write that has begun, since packing takes real time. */
async function pass(ms) {
  const before = attempts.length;
  await vi.advanceTimersByTimeAsync(ms);
  if (attempts.length > before) {
    await keeper.written;
  }
}

beforeEach(() => {
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout', 'Date'], now: 0 });
  store = {
    saved: [],
    load: async () => store.saved.at(-1),
    save: async (bytes) => void store.saved.push(bytes),
  };
  [state, warnings, attempts] = [{ resyncedAt: 5, deployed: {}, resources: [entry('a')] }, [], []];
  keeper = newKeeper();
});
afterEach(() => vi.useRealTimers());

test('it is stored once, a second after the last call, and read back whole', async () => {
  keeper.changed();
  await pass(REST_MS - 1);
  keeper.changed();
  await pass(3_600_000);
  expect([attempts, store.saved.length]).toEqual([[2 * REST_MS - 1], 1]);
  const loaded = await newKeeper().load();
  expect({ ...loaded, resources: [...loaded.resources] }).toMatchObject(state);
});

test('a bridge that never rests stores it every minute', async () => {
  for (let ms = 0; ms < 2 * BUSY_MS; ms += 500) {
    keeper.changed();
    await pass(500);
  }
  expect(attempts).toEqual([BUSY_MS, 2 * BUSY_MS]);
});

test('calls that change nothing cost no write, also after a restart', async () => {
  for (const each of [keeper, keeper, newKeeper()]) {
    await each.load();
    each.changed();
    await each.save();
  }
  expect(store.saved).toHaveLength(1);
});

test('a write that fails is reported once, and repeated each minute until it succeeds', async () => {
  const { save } = store;
  store.save = () => Promise.reject(new Error('forbidden'));
  keeper.changed();
  await pass(REST_MS);
  keeper.changed();
  await pass(BUSY_MS);
  store.save = save;
  await pass(BUSY_MS);
  expect(attempts).toEqual([REST_MS, REST_MS + BUSY_MS, REST_MS + 2 * BUSY_MS]);
  expect([warnings, store.saved.length]).toEqual([['cannot store the checkpoint'], 1]);
});

test('the resources that do not fit are left out, and the others kept', async () => {
  state.resources = Array.from({ length: 150 }, () => entry(randomBytes(10_000).toString('hex')));
  keeper.changed();
  await keeper.save();
  const resources = [...(await newKeeper().load()).resources];
  expect(store.saved[0].length).toBeLessThanOrEqual(MAX_BYTES);
  expect(resources.length).toBeGreaterThan(75);
  expect(resources).toEqual(state.resources.slice(0, resources.length));
});

test('one of other settings is not used, and is no cause for a warning', async () => {
  keeper.changed();
  await keeper.save();
  expect([await newKeeper('others').load(), warnings]).toEqual([undefined, []]);
});

test('no cut and no flipped bit gives another checkpoint', async () => {
  keeper.changed();
  await keeper.save();
  const [sound] = store.saved;
  const whole = await newKeeper().load();
  for (let at = 0; at < sound.length; at++) {
    store.saved = [sound.subarray(0, at)];
    expect(await keeper.load()).toBeUndefined();
    // The checksum leaves out a few bytes that carry no content, such as gzip's time.
    store.saved = [sound.with(at, sound[at] ^ (1 << (at % 8)))];
    expect([undefined, whole]).toContainEqual(await keeper.load());
  }
});

test('a store that cannot be read is a warning and a full wake', async () => {
  store.load = () => Promise.reject(new Error('forbidden'));
  expect(await keeper.load()).toBeUndefined();
  expect(warnings).toEqual(['cannot read the checkpoint; waking every function']);
});

test.for([
  ['no checkpoint', undefined, [100_000, 200_000]],
  ['a checkpoint of 40 s ago', -40_000, [60_000, 160_000]],
  ['an overdue one', -500_000, [0, 100_000, 200_000]],
  ['one from a clock that runs ahead', 9e12, [100_000, 200_000]],
])('with %s, the resync keeps its rhythm', async ([, lastAt, expected]) => {
  const times = [];
  const resync = new Resync(100, () => times.push(Date.now()), lastAt);
  await vi.advanceTimersByTimeAsync(200_000);
  resync.stop();
  expect(times).toEqual(expected);
});
