import { beforeAll, expect, test } from 'vitest';
import { MAX_WAVES, TARGETS } from '../bench/requests.ts';
import { scriptedRun, untilScaled } from '../bench/script.ts';
import { isDiscovery, needlessWakes } from '../bench/traffic.ts';
import { sharedCluster } from '../harness/index.ts';

let run;
beforeAll(async () => {
  run = await scriptedRun(sharedCluster());
});

// Lower a budget when a change saves requests. `make bench` shows which function makes how many.
// Each has room for the calls that a new pod brings if it comes just after a call has looked.
test.for([
  ['install', 166, 24],
  ['upgrade', 241, 34],
  ['idle', 42, 7],
])('the scripted %s makes at most %i requests in %i calls', ([part, requests, calls]) => {
  const cost = run[part];
  const shown = cost.requests.map(
    ({ actor, method, path, status }) => `${actor} ${method} ${path} ${status}`,
  );
  expect(cost.requests.length, shown.join('\n')).toBeLessThanOrEqual(requests);
  expect(cost.deliveries.length).toBeLessThanOrEqual(calls);
  expect(cost.deliveries.length).toBeGreaterThanOrEqual(7);
  expect(cost.requests.filter(isDiscovery)).toEqual([]);
});

test('an edit of the replicas waits only for the requests of the function that writes it', () => {
  const requests = untilScaled(run.scaling);
  expect(new Set(requests.map(({ actor }) => actor))).toEqual(new Set(['workloads']));
  expect(requests.length).toBeLessThanOrEqual(TARGETS.scaling);
});

test.for(['install', 'upgrade'])(
  'the %s wakes no function twice for one change, or by its own write',
  (part) => {
    expect(run[part].needlessWakes).toEqual([]);
  },
);

test('that check finds both faults', () => {
  const { requests, deliveries } = run.install;
  const [uid, resourceVersion] = requests
    .find(({ actor, wrote }) => actor === 'gate' && wrote)
    .wrote.split('@');
  const echo = {
    function: 'gate',
    changed: { kind: 'Neutron', name: 'neutron', uid, resourceVersion },
  };
  expect(needlessWakes([...deliveries, deliveries[0], echo], requests)).toEqual([
    'finalizer was woken twice by Neutron neutron',
    'gate was woken by its own write to Neutron neutron',
  ]);
});

test('a call with nothing to do only reads, all it can at once, over the connections it has', () => {
  const { requests } = run.idle;
  expect(requests.filter(({ method, newConnection }) => method !== 'GET' || newConnection)).toEqual(
    [],
  );
  const late = requests
    .filter(({ wave }) => wave >= MAX_WAVES)
    .map(({ actor, wave }) => [actor, wave]);
  expect(late).toEqual([
    ['config', MAX_WAVES],
    ['access', MAX_WAVES],
  ]);
});
