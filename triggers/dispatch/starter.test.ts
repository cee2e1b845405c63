import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { recipientsOf } from '../routes.ts';
import { Dispatcher } from './dispatcher.ts';
import { YIELD_MS } from './scheduler.ts';
import { STAYS_UP_MS } from './starter.ts';

const START_MS = 3000;
const PROBE_TIMEOUT_MS = 10_000;
const recipients = recipientsOf('Neutron');
const USED = recipients.map(({ name }) => name).filter((name) => name !== 'ovn-audit');
const pass = (ms = 0) => vi.advanceTimersByTimeAsync(ms);
const after = (ms, value) => new Promise((resolve) => setTimeout(resolve, ms, value));
const secret = { kind: 'Secret', namespace: 'ns', name: 's' };

let dispatcher, pods, probes, calls, began, unstartable, version;

/** As with Knative, any request starts a function's pod, and waits for it. */
function podOf(name) {
  if (!pods.has(name)) {
    pods.set(name, name === unstartable ? new Promise(() => {}) : after(START_MS));
  }
  return pods.get(name);
}

beforeEach(() => {
  vi.useFakeTimers();
  [pods, probes, calls, began, unstartable, version] = [new Map(), [], [], Date.now(), '', 0];
  const deliver = async (name) => {
    calls.push([name, Date.now() - began]);
    await podOf(name);
    return { result: 'done', reply: { reads: name === 'config' ? [secret] : [], steps: [] } };
  };
  const probe = (name) => {
    probes.push(name);
    return Promise.race([podOf(name).then(() => true), after(PROBE_TIMEOUT_MS, false)]);
  };
  dispatcher = new Dispatcher(deliver, 16, { probe });
  dispatcher.add({ kind: 'Neutron', namespace: 'ns', name: 'a', uid: 'a' }, '', recipients);
  dispatcher.noteUnused('a', ['ovn-audit']);
  dispatcher.open();
});
afterEach(() => vi.useRealTimers());

async function scaleToZero() {
  dispatcher.wake('a', 'created');
  await pass(60_000);
  [pods, probes, calls, began] = [new Map(), [], [], Date.now()];
}

function changeSecret() {
  const concerns = recipients.flatMap(({ handlers }) => handlers.map(({ id }) => id));
  const resourceVersion = String(++version);
  dispatcher.report({ ...secret, cluster: '', uid: 's', resourceVersion, labelSets: [], concerns });
}

test('an edit waits for one pod start, and its calls keep their order', async () => {
  dispatcher.wake('a', 'edited');
  await pass(START_MS);
  expect(probes).toEqual(USED);
  expect(calls).toEqual(USED.map((name, at) => [name, at === 0 ? 0 : START_MS]));
  expect(dispatcher.idle()).toBe(true);
});

test('a function that goes first is started and called before the others, once', async () => {
  dispatcher.putFirst('a', 'workloads');
  dispatcher.wake('a', 'edited');
  await pass(START_MS - 1);
  expect(probes).toEqual(['workloads']);
  await pass(START_MS + 1);
  dispatcher.wake('a', 'edited');
  await pass();
  const others = USED.filter((name) => name !== 'workloads');
  expect(calls.map(([name]) => name)).toEqual(['workloads', ...others, ...USED]);
});

test('a changed Secret starts the functions that take over from its reader, and no other', async () => {
  await scaleToZero();
  changeSecret();
  await pass(60_000);
  expect(probes).toEqual(['config', 'upgrade', 'workloads']);
  expect(calls).toEqual([['config', 0]]);
});

test('a look at which nothing is known to have changed starts only the reader', async () => {
  await scaleToZero();
  dispatcher.report({ cluster: '', kind: 'Secret', namespace: '', gap: true });
  await pass(60_000);
  expect(probes).toEqual(['config']);
});

test('a function that has just answered is not probed', async () => {
  await scaleToZero();
  changeSecret();
  await pass(START_MS + STAYS_UP_MS - 1);
  changeSecret();
  await pass();
  expect(probes).toHaveLength(3);
  expect(calls).toHaveLength(2);
});

test('a pod that never starts holds the others up for a limited time', async () => {
  unstartable = 'finalizer';
  dispatcher.wake('a', 'edited');
  await pass(PROBE_TIMEOUT_MS + YIELD_MS);
  expect(calls.slice(0, 2)).toEqual([
    ['finalizer', 0],
    ['config', PROBE_TIMEOUT_MS + YIELD_MS],
  ]);
});
