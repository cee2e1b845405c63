import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { Dispatcher } from './dispatcher.ts';
import { SETTLE_MS } from './versions.ts';

const RESOURCES = ['a', 'b', 'c'];
const pass = (ms = 0) => vi.advanceTimersByTimeAsync(ms);
const doneBy = (revision) => ({ result: 'done', reply: { reads: [], steps: [], revision } });
const callsOf = (name) => calls.filter((call) => call.startsWith(name)).toSorted();

let dispatcher, calls, answer;

beforeEach(async () => {
  vi.useFakeTimers();
  calls = [];
  answer = () => doneBy('1');
  dispatcher = new Dispatcher(async (name, { resource }) => {
    calls.push(`${name} ${resource.name}`);
    return name === 'gate' ? answer(resource.name) : doneBy('1');
  }, 16);
  const recipients = ['config', 'gate'].map((name) => ({
    name,
    rules: 'r',
    handlers: [{ name: 'A', id: `${name}/A` }],
  }));
  for (const name of RESOURCES) {
    dispatcher.add({ kind: 'Neutron', namespace: 'ns', name, uid: name }, '', recipients);
  }
  dispatcher.open();
  dispatcher.wakeAll();
  await pass();
  calls = [];
});
afterEach(() => vi.useRealTimers());

test.for(['2', '1', undefined])(
  'a redeploy that answers as %s is called once for each resource, and no other function is',
  async (revision) => {
    answer = () => doneBy(revision);
    dispatcher.redeployed('gate');
    await pass(3_600_000);
    expect(calls.toSorted()).toEqual(['gate a', 'gate b', 'gate c']);
  },
);

test('a reply of a new version has it called for the other resources, once', async () => {
  answer = () => doneBy('2');
  dispatcher.wake('a', 'edited');
  await pass();
  dispatcher.redeployed('config');
  await pass(3_600_000);
  expect(callsOf('gate')).toEqual(['gate a', 'gate b', 'gate c']);
});

test('traffic that is split between two versions comes to rest', async () => {
  answer = () => doneBy(String((calls.length % 2) + 1));
  dispatcher.wakeAll();
  await pass(3_600_000);
  expect(dispatcher.idle()).toBe(true);
  expect(callsOf('gate').length).toBeLessThanOrEqual(6);
});

test.for([
  ['is down', { result: 'unavailable', error: 'HTTP 503', retryAfterMs: 3_600_000 }],
  ['fails each call', { result: 'failed', error: 'HTTP 500' }],
])('the redeploy of a function that %s ends its back-off at once', async ([, outcome]) => {
  answer = () => outcome;
  dispatcher.wakeAll();
  await pass(600_000);
  expect(
    dispatcher.failures().map((each) => [each.function, each.resource.name, each.error]),
  ).toEqual(RESOURCES.map((name) => ['gate', name, outcome.error]));

  calls = [];
  answer = () => doneBy('1');
  dispatcher.redeployed('gate');
  await pass();
  expect(callsOf('gate')).toEqual(['gate a', 'gate b', 'gate c']);
  expect(dispatcher.failures()).toEqual([]);
});

test('a call that still meets the broken version is repeated once the rollout has settled', async () => {
  answer = () => ({ result: 'failed', error: 'HTTP 500' });
  dispatcher.wakeAll();
  await pass(600_000);
  dispatcher.redeployed('gate');
  await pass(SETTLE_MS / 2);
  answer = () => doneBy('2');
  await pass(SETTLE_MS);
  expect(dispatcher.idle()).toBe(true);
});

test.for([
  ['that its condition tells of is no failure of the function', undefined, 0],
  ['that could store nothing is one', true, 3],
])('a failed call %s', async ([, aborted, failures]) => {
  answer = () => ({ result: 'failed', error: 'e', reply: { reads: [], steps: [], aborted } });
  dispatcher.wakeAll();
  await pass();
  expect(dispatcher.failures()).toHaveLength(failures);
});
