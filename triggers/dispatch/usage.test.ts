import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { recipientsOf, unusedBy } from '../routes.ts';
import { Dispatcher } from './dispatcher.ts';

let dispatcher, repairCalls;

beforeEach(() => {
  vi.useFakeTimers();
  repairCalls = [];
  const deliver = async (name, { resource }) => {
    if (name === 'ovn-repair') {
      repairCalls.push(resource.uid);
    }
    return { result: 'done', reply: { reads: [], steps: [] } };
  };
  dispatcher = new Dispatcher(deliver, 16);
  dispatcher.open();
});
afterEach(() => vi.useRealTimers());

/** Shows a version of a resource, as its watch does. Returns what ovn-repair was called for. */
async function see(kind, uid, status) {
  const [namespace, name] = uid.split('/');
  if (!dispatcher.has(uid)) {
    dispatcher.add({ kind, namespace, name, uid }, '', recipientsOf(kind));
  }
  dispatcher.noteUnused(uid, unusedBy({ metadata: { name, uid }, status }));
  dispatcher.wake(uid, 'changed');
  await vi.advanceTimersByTimeAsync(0);
  return repairCalls.splice(0).toSorted();
}

test('the first repair of a namespace brings in its Neutrons, and no others', async () => {
  expect(await see('Neutron', 'one/a')).toEqual([]);
  expect(await see('Neutron', 'two/a')).toEqual([]);
  expect(await see('OVNRepair', 'one/first')).toEqual(['one/a', 'one/first']);
  expect(await see('OVNRepair', 'one/second')).toEqual(['one/second']);
  expect(await see('Neutron', 'one/a')).toEqual(['one/a']);
  expect(await see('Neutron', 'two/a')).toEqual([]);
});

test('a repair that is there before its Neutron counts too', async () => {
  await see('OVNRepair', 'one/first');
  expect(await see('Neutron', 'one/a')).toEqual(['one/a']);
});

test('a hold without any repair is looked after, also once it is gone', async () => {
  expect(await see('Neutron', 'one/a', { hold: { repair: 'deleted' } })).toEqual(['one/a']);
  expect(await see('Neutron', 'one/a', {})).toEqual(['one/a']);
});
