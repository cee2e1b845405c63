import { afterEach, beforeEach, describe, expect, test, vi } from 'vitest';
import { functionNames } from '../../functions/index.ts';
import { outcomeOf } from '../delivery/answer.ts';
import { MAX_BACKOFF_MS } from './calls.ts';
import { Dispatcher } from './dispatcher.ts';

/** Here each function has the handlers A and B. */
const ids = (functions) => functions.flatMap((name) => [`${name}/A`, `${name}/B`]);
const recipients = (functions) =>
  functions.map((name) => ({
    name,
    rules: 'r',
    handlers: ['A', 'B'].map((each) => ({ name: each, id: `${name}/${each}` })),
  }));

const done = (...reads) => ({ result: 'done', reply: { reads, steps: [] } });
const secret = (more = {}) => ({ kind: 'Secret', namespace: 'ns', name: 's', ...more });
const deleted = (uid) => secret({ absent: true, settled: true, uid });
const jobs = (more = {}) => ({
  kind: 'Job',
  namespace: 'ns',
  labels: { app: 'a', part: 'sync' },
  ...more,
});
const labelled = (...labelSets) => ({ kind: 'Job', labelSets });
const pass = (ms = 0) => vi.advanceTimersByTimeAsync(ms);
const after = (ms, outcome = done()) => new Promise((resolve) => setTimeout(resolve, ms, outcome));

function change(version, more = {}) {
  const object = { cluster: '', ...secret(), uid: 'other', resourceVersion: String(version) };
  return { ...object, deleted: false, labelSets: [{}], concerns: ids(functionNames), ...more };
}
const ownChange = (name, version, functions) =>
  change(version, { kind: 'Neutron', name, uid: name, concerns: ids(functions) });

let dispatcher, calls, hints, answer;

beforeEach(() => {
  vi.useFakeTimers();
  calls = [];
  hints = [];
  answer = () => done();
  dispatcher = new Dispatcher(async (name, hint) => {
    const { resource } = hint;
    hints.push(hint);
    calls.push(`${name} ${resource.name}`);
    return answer(name, resource.name);
  }, 16);
  dispatcher.open();
});
afterEach(() => vi.useRealTimers());

function start(name, functions = ['config'], { cluster = '', priority = 'created' } = {}) {
  dispatcher.add(
    { kind: 'Neutron', namespace: 'ns', name, uid: name },
    cluster,
    recipients(functions),
  );
  dispatcher.wake(name, priority);
}

function startMany(count, functions, options) {
  for (let index = 0; index < count; index++) {
    start(`n${index}`, functions, options);
  }
}

describe.each(['during the call', 'after the reply'])('a change that arrives %s', (when) => {
  const sync = { app: 'a', part: 'sync' };
  const job5 = secret({ kind: 'Job', resourceVersion: '5' });
  test.each([
    ['wakes one who read an older version', secret({ resourceVersion: '9' }), change(10), true],
    ['does not wake one who saw or wrote it', secret({ resourceVersion: '10' }), change(10), false],
    ['does not wake one who saw a newer one', secret({ resourceVersion: '10' }), change(9), false],
    ['wakes if versions are no integers', secret({ resourceVersion: 'b' }), change('a'), true],
    ['wakes one who missed the object', secret({ absent: true }), change(1), true],
    [
      'does not wake one who deleted it',
      secret({ absent: true }),
      change(5, { deleted: true }),
      false,
    ],
    [
      'does not wake one who deleted that very object',
      deleted('other'),
      change(5, { deleted: true }),
      false,
    ],
    [
      'wakes one who deleted an earlier object of the name',
      deleted('earlier'),
      change(5, { deleted: true }),
      true,
    ],
    [
      'wakes one who replaced it, and lists both writes as the first release does',
      [deleted(undefined), secret({ resourceVersion: '4', settled: true })],
      change(5, { deleted: true }),
      true,
    ],
    [
      'wakes one who saw it before it went',
      secret({ resourceVersion: '4' }),
      change(5, { deleted: true }),
      true,
    ],
    ['does not wake for another name', secret(), change(5, { name: 't' }), false],
    ['does not wake for another namespace', secret(), change(5, { namespace: 'x' }), false],
    ['does not wake for another cluster', secret(), change(5, { cluster: 'edge' }), false],
    [
      'wakes for the cluster that was read',
      secret({ cluster: 'edge' }),
      change(5, { cluster: 'edge' }),
      true,
    ],
    [
      'does not wake if it matters to others only',
      secret(),
      change(5, { concerns: ids(['gate']) }),
      false,
    ],
    [
      'wakes for an object that enters a selection',
      jobs({ resourceVersion: '4' }),
      change(5, labelled(sync)),
      true,
    ],
    [
      'wakes for one that leaves it',
      jobs({ resourceVersion: '4' }),
      change(5, labelled({}, sync)),
      true,
    ],
    [
      'does not wake for what the list showed',
      jobs({ resourceVersion: '5' }),
      change(5, labelled(sync)),
      false,
    ],
    [
      'wakes one whose other read missed it',
      [jobs({ resourceVersion: '4' }), job5],
      change(5, labelled(sync)),
      true,
    ],
    [
      'does not wake one who wrote it after listing',
      [jobs({ resourceVersion: '4' }), { ...job5, settled: true }],
      change(5, labelled(sync)),
      false,
    ],
    ['does not wake for a partial match', jobs(), change(5, labelled({ app: 'a' })), false],
    [
      'wakes one who listed all namespaces',
      { kind: 'Job', labels: {} },
      change(5, labelled({})),
      true,
    ],
    [
      'wakes for a relist of the kind',
      secret(),
      { gap: true, cluster: '', kind: 'Secret', namespace: '' },
      true,
    ],
    [
      'does not wake for a relist elsewhere',
      secret(),
      { gap: true, cluster: 'x', kind: 'Secret', namespace: '' },
      false,
    ],
  ])('%s', async (_, read, news, wakes) => {
    answer = () => after(10, done(...[read].flat()));
    start('a');
    await pass(when === 'during the call' ? 5 : 20);
    dispatcher.report(news);
    await pass(100);
    expect(calls).toHaveLength(wakes ? 2 : 1);
    expect(dispatcher.idle()).toBe(true);
  });

  test.each([
    [7, ['config a', 'gate a']],
    [8, ['config a', 'config a', 'gate a']],
  ])('to version %i of the resource, which the call left at 7', async (version, expected) => {
    answer = () =>
      after(10, done({ kind: 'Neutron', namespace: 'ns', name: 'a', resourceVersion: '7' }));
    dispatcher.add(
      { kind: 'Neutron', namespace: 'ns', name: 'a', uid: 'a' },
      '',
      recipients(['config', 'gate']),
    );
    dispatcher.resourceChanged(ownChange('a', 6, ['config']));
    await pass(when === 'during the call' ? 5 : 20);
    dispatcher.resourceChanged(ownChange('a', version, ['config', 'gate']));
    await pass(100);
    expect(calls).toEqual(expected);
  });
});

test('a reply replaces the reads before it, and many changes merge into one call', async () => {
  answer = () => done(secret());
  start('a');
  await pass();
  answer = () => done();
  for (const version of [1, 2, 3]) {
    dispatcher.report(change(version));
  }
  await pass();
  dispatcher.report(change(4));
  await pass();
  expect(calls).toHaveLength(2);
});

test('a call that outlasts the journal is repeated', async () => {
  answer = () => after(10);
  start('a');
  await pass();
  for (let version = 0; version <= 20_000; version++) {
    dispatcher.report(change(version));
  }
  await pass(100);
  expect(calls).toHaveLength(2);
});

test('each reply sets, replaces or clears the timer', async () => {
  const asked = [60, 600, 1e9, undefined];
  answer = () => ({
    result: 'done',
    reply: { reads: [], steps: [], wakeAfterSeconds: asked.shift() },
  });
  start('a');
  await pass(1000);
  dispatcher.wakeAll();
  await pass(599_000);
  expect([calls.length, dispatcher.idle()]).toEqual([2, true]);
  await pass(86_400_000);
  expect(calls).toHaveLength(3);
  dispatcher.wakeAll();
  await pass();
  expect(vi.getTimerCount()).toBe(0);
});

test('a removed resource leaves no work and no timer, whatever its last call answers', async () => {
  answer = () =>
    after(10, { result: 'failed', reply: { reads: [secret()], steps: [], wakeAfterSeconds: 5 } });
  start('a', ['config', 'gate']);
  await pass(5);
  dispatcher.remove('a');
  await pass(5);
  dispatcher.report(change(1));
  await pass();
  expect([calls, vi.getTimerCount(), dispatcher.idle()]).toEqual([['config a'], 0, true]);
});

describe('handlers', () => {
  const own = (resourceVersion) => ({
    kind: 'Neutron',
    namespace: 'ns',
    name: 'a',
    resourceVersion,
    settled: true,
  });
  const ran = (handlers, ...reads) => ({ result: 'done', reply: { reads, steps: [], handlers } });
  const [A, B] = [{ name: 'A' }, { name: 'B' }];
  const [ofA, ofB] = [
    secret({ name: 'a', handlers: ['A'] }),
    secret({ name: 'b', handlers: ['B'] }),
  ];
  const edit = (version, handler) => ({
    ...ownChange('a', version, []),
    concerns: [`config/${handler}`],
  });
  const due = () => hints.map(({ handlers }) => handlers?.join() ?? 'all');

  async function settle(outcome) {
    answer = () => outcome;
    start('a');
    await pass();
  }

  test('are named in the hint when only some are due, and those that were skipped keep their reads', async () => {
    await settle(ran([A, B], ofA, ofB));
    answer = () => ran([A]);
    dispatcher.report(change(1, { name: 'a' }));
    await pass();
    answer = () => ran([B]);
    dispatcher.report(change(2, { name: 'a' }));
    dispatcher.report(change(3, { name: 'b' }));
    await pass();
    expect(due()).toEqual(['all', 'A', 'B']);
    expect(hints.map(({ rules }) => rules)).toEqual([undefined, 'r', 'r']);
  });

  test('have a timer each', async () => {
    await settle(
      ran([
        { ...A, wakeAfterSeconds: 10 },
        { ...B, wakeAfterSeconds: 60 },
      ]),
    );
    answer = () => ran(hints.at(-1).handlers.map((name) => ({ name })));
    await pass(600_000);
    expect(due()).toEqual(['all', 'A', 'B']);
  });

  test.each([
    ['wakes one that was skipped', [A], ['all', 'A', 'B']],
    ['does not wake one that joined the call', [A, B], ['all', 'A']],
  ])("a call's own write %s", async (_, joined, expected) => {
    await settle(ran([A, B], own('1')));
    answer = () => after(10, hints.length === 2 ? ran(joined, own('3')) : ran([B], own('3')));
    dispatcher.resourceChanged(edit(2, 'A'));
    await pass(5);
    dispatcher.resourceChanged(edit(3, 'B'));
    await pass(100);
    expect(due()).toEqual(expected);
  });

  test('that were skipped hear of what changed during the call', async () => {
    await settle(ran([A, B], ofA, ofB));
    answer = () => after(10, ran(hints.at(-1).handlers.map((name) => ({ name }))));
    dispatcher.report(change(1, { name: 'a' }));
    await pass(5);
    dispatcher.report(change(2, { name: 'b' }));
    await pass(100);
    expect(due()).toEqual(['all', 'A', 'B']);
  });

  test.each(['failed', 'unavailable'])('all run again after a call that is %s', async (result) => {
    await settle(ran([A, B], ofA));
    answer = () => (hints.length === 2 ? { ...ran([A]), result } : ran([A, B]));
    dispatcher.report(change(1, { name: 'a' }));
    await pass(60_000);
    expect(due()).toEqual(['all', 'A', 'all']);
  });

  test.each([
    ['the first release, which names none', undefined, secret()],
    ['a version with one more', [A, B, { name: 'C' }], secret({ handlers: ['C'] })],
    ['a version with one less', [A], secret({ handlers: ['A'] })],
  ])('each get the whole reply of %s', async (_, handlers, read) => {
    await settle(ran(handlers, read));
    dispatcher.report(change(1, { concerns: ['config/B'] }));
    await pass();
    expect(due()).toEqual(['all', 'B']);
  });
});

describe('a reply that cannot be read', () => {
  const outcome = (body) => outcomeOf({ status: 200, body: JSON.stringify(body) });
  const other = secret({ name: 't' });
  const unreadable = [
    ['an empty body', undefined],
    ['a page from a proxy', '<html>'],
    ['reads in another form', { reads: { secrets: ['s'] }, steps: [] }],
    ['one read in another form', { reads: [secret({ name: ['s'] })], steps: [] }],
    ['a timer in another form', { reads: [], steps: [], wakeAfterSeconds: '1m' }],
  ];

  test.each(unreadable)('leaves the reads and the timer as they were: %s', async (_, body) => {
    answer = () => outcome({ reads: [secret()], steps: [], wakeAfterSeconds: 60 });
    start('a');
    await pass();
    answer = () => outcome(body);
    for (const version of [1, 2]) {
      dispatcher.report(change(version));
      await pass();
    }
    expect(calls).toHaveLength(3);
    await pass(60_000);
    expect(calls).toHaveLength(4);
  });

  test('sets the timer again if it answers that timer', async () => {
    answer = () => outcome({ reads: [], steps: [], wakeAfterSeconds: 60 });
    start('a');
    await pass();
    answer = () => outcome(undefined);
    await pass(120_000);
    expect(calls).toHaveLength(3);
  });

  test.each([
    ['a read in another form', { reads: [secret({ name: ['s'] }), other], steps: [] }],
    ['a kind that the bridge does not know', { reads: [{ kind: 'Widget' }, other], steps: [] }],
    ['steps in another form', { reads: [other], steps: { count: 1 } }],
    ['new fields', { reads: [{ ...other, fields: ['data'] }], steps: [], cost: 1 }],
  ])('still counts for the reads that can be read, beside %s', async (_, body) => {
    answer = () => outcome(body);
    start('a');
    await pass();
    dispatcher.report(change(1, { name: 't' }));
    await pass();
    expect(calls).toHaveLength(2);
  });
});

describe('failures', () => {
  test('are repeated without end, ever more slowly up to a cap, and a change skips the wait', async () => {
    answer = () => ({ result: 'failed', reply: { reads: [secret()], steps: [] } });
    start('a');
    await pass(3_600_000);
    expect(calls.length).toBeGreaterThan(3_600_000 / MAX_BACKOFF_MS);
    expect(calls.length).toBeLessThan(40);
    expect(dispatcher.load('config')).toEqual({ waiting: 1, inFlight: 0, failing: 1, down: false });
    answer = () => done();
    dispatcher.report(change(1));
    await pass();
    expect(dispatcher.idle()).toBe(true);
  });

  test('of a function that is down for an hour cost few calls, delay no other, and end soon after', async () => {
    answer = (name) => (name === 'config' ? { result: 'unavailable' } : done());
    startMany(300, ['config', 'gate']);
    await pass();
    expect(calls.filter((call) => call.startsWith('gate'))).toHaveLength(300);
    await pass(3_600_000);
    expect(calls.length - 300).toBeLessThan(200);
    answer = () => done();
    await pass(60_000);
    expect(dispatcher.idle()).toBe(true);
  });

  test.each([
    ['unavailable', ['config a']],
    ['failed', ['config a', 'config b']],
  ])(
    'with Retry-After hold back a call that is %s, also against a change',
    async (result, meanwhile) => {
      answer = () => ({ result, retryAfterMs: 10_000 });
      start('a');
      await pass();
      answer = () => done();
      dispatcher.wake('a', 'edited');
      start('b');
      await pass(9999);
      expect(calls).toEqual(meanwhile);
      await pass(1);
      expect([calls.length, dispatcher.idle()]).toEqual([3, true]);
    },
  );

  test('of one resource that crashes its function do not shut the others out', async () => {
    answer = (_, name) => (name === 'poison' ? { result: 'unavailable' } : done());
    start('poison');
    await pass(600_000);
    startMany(50);
    await pass(61_000);
    expect(dispatcher.load('config').waiting).toBe(1);
  });
});

describe('order', () => {
  test("a resource's calls go one at a time, and a cold start yields after 2 s", async () => {
    answer = (name) => after(name === 'gate' ? 10_000 : 100);
    start('a', ['config', 'gate', 'upgrade']);
    await pass(99);
    expect(calls).toEqual(['config a']);
    await pass(2000);
    expect(calls).toEqual(['config a', 'gate a']);
    await pass(1);
    expect(calls).toEqual(['config a', 'gate a', 'upgrade a']);
  });

  test('a function that hangs gets no more than its limit, and delays no later function', async () => {
    answer = (name) => (name === 'config' ? after(60_000) : done());
    startMany(100, ['config', 'gate']);
    await pass(30_000);
    expect(dispatcher.load('config').inFlight).toBe(16);
    expect(dispatcher.load('gate').waiting).toBe(0);
  });

  test('a dead cluster delays only its own resources', async () => {
    answer = (_, name) => (name === 'local' ? done() : after(60_000));
    startMany(100, ['config'], { cluster: 'edge' });
    await pass(30_000);
    start('local');
    await pass();
    expect(calls.at(-1)).toBe('config local');
  });

  test.each(['created', 'backlog'])(
    'an edit and its handovers pass 1,000 that are %s',
    async (priority) => {
      answer = () => after(10);
      startMany(1000, ['config', 'gate', 'upgrade'], { priority });
      await pass(5);
      dispatcher.resourceChanged(ownChange('n999', 2, ['config']), 'edited');
      await pass(15);
      dispatcher.resourceChanged(ownChange('n999', 3, ['config']));
      await pass(15);
      const own = calls.filter((call) => call.endsWith('n999'));
      expect(own).toEqual(['config n999', 'gate n999', 'config n999', 'upgrade n999']);
    },
  );

  test("a child's change goes ahead of the backlog", async () => {
    answer = () => done(secret());
    start('a');
    await pass();
    answer = () => after(10);
    startMany(1000, ['config'], { priority: 'backlog' });
    await pass(5);
    dispatcher.report(change(1));
    await pass();
    expect(calls.at(-1)).toBe('config a');
  });
});
