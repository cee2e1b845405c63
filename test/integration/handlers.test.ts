// The runtime's side of waking, shown with small functions of the test's own.
import { pino } from 'pino';
import { describe, test } from 'vitest';
import * as z from 'zod';
import { verdict } from '#shared/api/conditions.ts';
import { neutronStatus } from '#shared/api/status.ts';
import { rulesDigest } from '#shared/protocol/definition.ts';
import * as on from '#shared/protocol/wake.ts';
import { call } from '#shared/runtime/call.ts';
import { implement } from '#shared/runtime/handler.ts';
import { runtimeFor } from '#shared/runtime/serve/target.ts';
import { neutronManifest, sharedCluster } from '../harness/index.ts';

/** A Neutron that no operator serves, and a function of these handlers to call for it. */
async function scene(handlers) {
  const cluster = sharedCluster();
  const namespace = `test-${crypto.randomUUID().slice(0, 8)}`;
  await cluster.createNamespace(namespace);
  await cluster.apply(neutronManifest(namespace, 'neutron'));
  const at = { kind: 'Neutron', namespace, name: 'neutron' };
  const about = { ...at, uid: (await cluster.kube.get(at)).metadata.uid };
  const whole = Object.entries(handlers).map(([name, handler]) => ({
    name,
    kind: 'Neutron',
    owns: {},
    wakesOn: [],
    spec: z.object({}),
    status: neutronStatus,
    alsoWhen: ['unprotected'],
    observe: async (neutron) => neutron,
    decide: () => ({ steps: [] }),
    ...handler,
  }));
  const fn = implement({ name: 'toy', handlers: whole }, whole);
  const runtime = runtimeFor('toy', { kube: cluster.kube, log: pino({ enabled: false }) });
  return {
    rules: rulesDigest(whole),
    call: (due) => call(fn, about, runtime, due),
    get: (kind, name) => cluster.kube.get({ kind, namespace, name }),
    patchStatus: (status) => cluster.kube.patch({ ...at, subresource: 'status' }, { status }),
  };
}

const ran = (reply) => reply.handlers.map(({ name }) => name);
const planning = (step, more) => ({ decide: () => ({ steps: [step] }), ...more });
const reading = (name, more) => ({
  observe: (_, reader) => reader.get('ConfigMap', name),
  ...more,
});
const create = (name, labels) => ({
  op: 'create',
  kind: 'ConfigMap',
  name,
  body: { metadata: { labels } },
});

describe.concurrent('a call', () => {
  test('runs the handlers that the hint names, or all if it cannot trust the names', async ({
    expect,
  }) => {
    const { call, rules } = await scene({ A: {}, B: {} });
    expect(ran(await call({ handlers: ['B'], rules }))).toEqual(['B']);
    expect(ran(await call({ handlers: ['B'] }))).toEqual(['B']);
    const untrusted = [{}, { handlers: [] }, { handlers: ['C'] }, { handlers: ['B', 'C'] }];
    for (const due of [...untrusted, { handlers: ['B'], rules: 'of another version' }]) {
      expect(ran(await call(due))).toEqual(['A', 'B']);
    }
  });

  test('lists all reads and the earliest timer as the first release did, and says whose each is', async ({
    expect,
  }) => {
    const waiting = (wakeAfterSeconds) => ({ decide: () => ({ steps: [], wakeAfterSeconds }) });
    const { call } = await scene({
      A: reading('a', waiting(60)),
      B: reading('b', waiting(10)),
      C: reading('a'),
    });
    expect(await call()).toMatchObject({
      reads: [
        { kind: 'Neutron', name: 'neutron', settled: true },
        { name: 'a', absent: true, handlers: ['A', 'C'] },
        { name: 'b', absent: true, handlers: ['B'] },
      ],
      wakeAfterSeconds: 10,
      handlers: [
        { name: 'A', wakeAfterSeconds: 60 },
        { name: 'B', wakeAfterSeconds: 10 },
        { name: 'C' },
      ],
    });
  });

  test('also runs a handler that depends on a status field that it writes', async ({ expect }) => {
    const { call, get } = await scene({
      Follower: {
        wakesOn: [on.status('synced')],
        decide: ({ status }) => ({
          steps: [{ name: 'Follow', status: { endpoint: status.synced } }],
        }),
      },
      Writer: planning({ name: 'Write', status: { synced: 'x' } }),
      Bystander: { wakesOn: [on.status('hold')] },
    });
    expect(ran(await call({ handlers: ['Writer'] }))).toEqual(['Follower', 'Writer']);
    expect((await get('Neutron', 'neutron')).status.endpoint).toBe('x');
    expect(ran(await call({ handlers: ['Writer'] }))).toEqual(['Writer']);
  });

  test('also runs a handler that watches the kind of a child that it writes', async ({
    expect,
  }) => {
    const { call } = await scene({
      Writer: planning({ name: 'Write', writes: [create('a')] }),
      Follower: reading('a', { watches: { ConfigMap: [] } }),
      Bystander: { watches: { Job: [] } },
    });
    const { reads } = await call({ handlers: ['Writer'] });
    expect(reads.slice(1)).toMatchObject([
      { name: 'a', settled: true, handlers: ['Writer', 'Follower'] },
    ]);
  });

  test('also runs a handler that runs with a due one, and tells it so', async ({ expect }) => {
    const { call, get } = await scene({
      Watcher: {},
      Companion: {
        runsWith: 'Watcher',
        observe: async (_, reader) => reader.isRunning('Watcher'),
        decide: (beside) => ({ steps: [{ name: 'Tell', status: { endpoint: String(beside) } }] }),
      },
    });
    const told = async () => (await get('Neutron', 'neutron')).status.endpoint;
    expect(ran(await call({ handlers: ['Watcher'] }))).toEqual(['Watcher', 'Companion']);
    expect(await told()).toBe('true');
    expect(ran(await call({ handlers: ['Companion'] }))).toEqual(['Companion']);
    expect(await told()).toBe('false');
  });

  test('makes no write that has to come after a step of a handler that was not due', async ({
    expect,
  }) => {
    const { call, get } = await scene({
      First: planning({ name: 'First', writes: [create('Not_A_Name')] }),
      Second: planning({ name: 'Second', after: ['First'], writes: [create('second')] }),
    });
    expect((await call({ handlers: ['Second'] })).error).toMatch(/^First: /);
    expect(await get('ConfigMap', 'second')).toBeUndefined();
  });

  test("keeps Ready and raises the function's pending events, whichever handler runs", async ({
    expect,
  }) => {
    const { call, get, patchStatus } = await scene({
      Skipped: {},
      Due: planning({ name: 'Due', conditions: [verdict('HPAReady', 'HPAReady', 'applied')] }),
    });
    const event = {
      name: 'neutron.1',
      function: 'toy',
      type: 'Normal',
      reason: 'DatabaseSynced',
      message: 'done',
    };
    await patchStatus({ pendingEvents: [{ ...event, time: '2026-01-01T00:00:00Z' }] });
    expect(ran(await call({ handlers: ['Due'] }))).toEqual(['Due']);
    const { status } = await get('Neutron', 'neutron');
    expect(status.conditions.map(({ type }) => type)).toEqual(['HPAReady', 'Ready']);
    expect(status.pendingEvents).toBeUndefined();
    expect(await get('Event', event.name)).toMatchObject({ reason: event.reason });
  });

  test.for([
    ['within the selection that it read', { set: 'read' }],
    ['outside it', { set: 'other' }],
  ])(
    'lists only its last write of an object that it replaced %s',
    async ([, labels], { expect }) => {
      let writes = () => [create('a', { set: 'read' })];
      const { call, get } = await scene({
        A: {
          async observe(_, reader) {
            await reader.list('ConfigMap', { set: 'read' });
            return (await reader.get('ConfigMap', 'a'))?.metadata.uid;
          },
          decide: (uid) => ({ steps: [{ name: 'A', writes: writes(uid) }] }),
        },
      });
      const readsOfA = async () => (await call()).reads.filter(({ name }) => name === 'a');
      const remove = { op: 'delete', kind: 'ConfigMap', name: 'a' };
      await call();
      const first = (await get('ConfigMap', 'a')).metadata;

      writes = (uid) => [uid === first.uid ? remove : create('a', labels)];
      const afterReplacing = await readsOfA();
      const second = (await get('ConfigMap', 'a')).metadata;
      expect(afterReplacing).toMatchObject([
        { resourceVersion: second.resourceVersion, absent: false },
      ]);

      writes = () => [remove];
      expect(await readsOfA()).toMatchObject([{ absent: true, uid: second.uid }]);
    },
  );
});
