// Who is woken by a list, in a bridge that has run all along and in one that has a checkpoint.
import { afterEach, beforeEach, describe, expect, test, vi } from 'vitest';
import {
  combined,
  fingerprintOf,
  NOT_SERVED,
  NOTHING,
  ownFingerprintOf,
} from '#shared/protocol/fingerprint.ts';
import { definitionOf } from '../../functions/index.ts';
import { changeOf } from '../change.ts';
import { pack, unpack } from '../checkpoint/format.ts';
import { recipientsOf } from '../routes.ts';
import { Dispatcher } from './dispatcher.ts';
import { SETTLE_MS } from './versions.ts';

const identity = { kind: 'Neutron', namespace: 'ns', name: 'a', uid: 'a' };
const neutron = { metadata: { ...identity, generation: 1, resourceVersion: '1' }, status: {} };
const deployments = { cluster: '', kind: 'Deployment', namespace: '' };
const declared = definitionOf('access').handlers.find(({ name }) => name === 'HealthCheck');
const recipients = recipientsOf('Neutron');
const pass = (ms = 0) => vi.advanceTimersByTimeAsync(ms);

function deployment(name, { metadata, ...more } = {}) {
  const own = { namespace: 'ns', name, uid: name, generation: 1, resourceVersion: '10' };
  return { metadata: { ...own, labels: { app: 'a' }, ...metadata }, status: {}, ...more };
}
const sumOf = (objects) =>
  objects.map((each) => fingerprintOf(declared, 'Deployment', each)).reduce(combined, NOTHING);
const read = (which, fingerprint) => ({
  kind: 'Deployment',
  namespace: 'ns',
  resourceVersion: '10',
  handlers: ['HealthCheck'],
  fingerprints: fingerprint === undefined ? undefined : { HealthCheck: fingerprint },
  ...which,
});
const byName = (...seen) => read({ name: 'x' }, sumOf(seen));
const byLabel = (...seen) => read({ labels: { app: 'a' } }, sumOf(seen));

let dispatcher, hints, reads, timer, result;

function newDispatcher() {
  return new Dispatcher(async (name, hint) => {
    if (name !== 'access') {
      return { result: 'done' };
    }
    hints.push(hint);
    const handlers = definitionOf('access').handlers.map((handler) => ({
      name: handler.name,
      fingerprint: ownFingerprintOf('access', handler, neutron),
      wakeAfterSeconds: handler === declared ? timer : undefined,
    }));
    return { result, reply: { reads, steps: [], handlers, revision: '1' } };
  }, 16);
}

async function firstCall(...seen) {
  reads = seen;
  dispatcher = newDispatcher();
  dispatcher.redeployed('access', 'v1');
  dispatcher.add(identity, '', recipients);
  dispatcher.resourceListed(neutron);
  dispatcher.open();
  await pass();
  expect(hints.splice(0)).toHaveLength(1);
}

/** A new bridge takes over through the packed checkpoint, and lists the resources. */
async function restart({ resources = [neutron], deployed = 'v1', downMs = 0 } = {}) {
  await dispatcher.close();
  const bytes = await pack({ writer: '', resyncedAt: 0, ...dispatcher.snapshot() });
  dispatcher.clear();
  await pass(downMs);
  dispatcher = newDispatcher();
  dispatcher.restore(unpack(bytes));
  dispatcher.redeployed('access', deployed);
  for (const resource of resources) {
    dispatcher.add(identity, '', recipients);
    dispatcher.resourceListed(resource);
  }
  dispatcher.open();
}

async function list(...objects) {
  const comparison = dispatcher.compare(deployments);
  objects.forEach((object) => comparison.see(object));
  comparison.end();
  await pass();
}
const woken = () => hints.flatMap(({ handlers }) => handlers ?? 'all');

beforeEach(() => {
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout', 'Date', 'performance'] });
  [hints, timer, result] = [[], undefined, 'done'];
});
afterEach(() => vi.useRealTimers());

const [x, y] = [deployment('x'), deployment('y')];
const noisy = deployment('x', { metadata: { resourceVersion: '11' }, status: { replicas: 2 } });
const edited = deployment('x', { metadata: { generation: 2 } });
const replaced = deployment('x', { metadata: { uid: 'other' } });
const relabelled = deployment('x', { metadata: { labels: { app: 'b' } } });

describe.for(['a relist', 'a restart'])('after %s, a reader', (when) => {
  test.for([
    ['rests if the object is as it was', byName(x), [x, y], false],
    ['rests after a change that does not matter to it', byName(x), [noisy], false],
    ['rests if the object is still absent', byName(), [y], false],
    ['rests if a selection is the same, in any order', byLabel(x, y), [y, noisy], false],
    ['is woken by an edit', byName(x), [edited], true],
    ['is woken if the object has gone', byName(x), [y], true],
    ['is woken if the object has come', byName(), [x], true],
    ['is woken if the object was replaced', byName(x), [replaced], true],
    ['is woken if one has joined a selection', byLabel(x), [x, y], true],
    ['is woken if one has left a selection', byLabel(x, y), [relabelled, y], true],
    ['is woken if the kind has come', read({ name: 'x' }, NOT_SERVED), [], true],
    ['is woken if its read has no fingerprint', read({ name: 'x' }), [x], true],
  ])('%s', async ([, seen, listed, wakes]) => {
    await firstCall(seen);
    await (when === 'a restart' ? restart() : undefined);
    await list(...listed);
    expect(woken()).toEqual(wakes ? ['HealthCheck'] : []);
  });

  test.for([
    ['rests if the kind is still not served', NOT_SERVED, []],
    ['is woken if the kind has gone', NOTHING, ['HealthCheck']],
  ])('%s', async ([, fingerprint, expected]) => {
    await firstCall(read({ name: 'x' }, fingerprint));
    await (when === 'a restart' ? restart() : undefined);
    dispatcher.compare(deployments).endUnserved();
    await pass();
    expect(woken()).toEqual(expected);
  });

  test('hears of the next change, even with a lower version, as after a restore of etcd', async () => {
    await firstCall(byName(x));
    await (when === 'a restart' ? restart() : undefined);
    await list(x);
    const older = deployment('x', { metadata: { resourceVersion: '3' } });
    dispatcher.report(changeOf(deployments, 'MODIFIED', older));
    await pass();
    expect(woken()).toEqual(['HealthCheck']);
  });
});

test('a call that ends during a list is repeated, since the list may be newer', async () => {
  await firstCall(byName(x));
  const comparison = dispatcher.compare(deployments);
  comparison.see(x);
  dispatcher.wake('a', 'edited');
  await pass();
  comparison.end();
  await pass();
  expect(woken()).toEqual(['all', 'HealthCheck']);
});

describe('after a restart', () => {
  test('a status field wakes only the handlers that depend on it', async () => {
    await firstCall();
    await restart({ resources: [{ ...neutron, status: { endpoint: 'http://new' } }] });
    await pass();
    expect(woken()).toEqual(['HealthCheck']);
  });

  test('an event that a crashed call has left wakes its function', async () => {
    await firstCall();
    const pendingEvents = [{ function: 'access' }];
    await restart({ resources: [{ ...neutron, status: { pendingEvents } }] });
    await pass();
    expect(woken()).toEqual(['all']);
  });

  test.for([
    ['ns', []],
    ['other', ['HealthCheck']],
  ])('with a watch of the namespace %s alone, a read in ns wakes %j', async ([namespace, all]) => {
    await firstCall(byName(x));
    await restart();
    dispatcher.wakeReadersOutside([{ ...deployments, namespace }]);
    await pass();
    expect(woken()).toEqual(all);
  });

  test('a resource that has gone is forgotten', async () => {
    await firstCall(byName(x));
    await restart({ resources: [] });
    await list();
    expect([woken(), dispatcher.has('a')]).toEqual([[], false]);
  });

  test('a call that has failed is repeated', async () => {
    await firstCall();
    result = 'failed';
    dispatcher.wake('a', 'edited');
    await pass();
    [hints, result] = [[], 'done'];
    await restart();
    await pass();
    expect(woken()).toEqual(['all']);
  });

  test.for([
    [400_000, 600_000],
    [2_000_000, 0],
  ])('a timer of 1,000 s runs on: down for %i ms, it rings after %i', async ([downMs, left]) => {
    timer = 1000;
    await firstCall();
    timer = undefined;
    await restart({ downMs });
    await pass(Math.max(0, left - 1));
    expect(woken()).toEqual(left > 0 ? [] : ['HealthCheck']);
    await pass(1);
    expect(woken()).toEqual(['HealthCheck']);
  });

  test('a handler that polls is called at once', async () => {
    timer = 30;
    await firstCall();
    await restart();
    await pass();
    expect(woken()).toEqual(['HealthCheck']);
  });

  test('a version that was deployed meanwhile is called, once', async () => {
    await firstCall();
    await restart({ deployed: 'v2' });
    await pass(3_600_000);
    await restart({ deployed: 'v2' });
    await pass(3_600_000);
    expect(woken()).toEqual(['all']);
  });

  test('a version that the last bridge had seen but not called yet is called', async () => {
    await firstCall();
    dispatcher.redeployed('access', 'v2');
    await pass(SETTLE_MS - 1);
    await restart({ deployed: 'v2' });
    await pass(3_600_000);
    expect(woken()).toEqual(['all']);
  });
});
