import { expect, test } from 'vitest';
import { finalizers, USE_LABEL_PREFIX } from '../api/names.ts';
import { withContracts } from '../runtime/apply/contracts.ts';
import { patched } from '../runtime/apply/fields.ts';
import { CONTRACT, outdatedFunctions } from './contract.ts';

const condition = (type, message = '') => ({
  type,
  status: 'True',
  reason: 'R',
  message,
  observedGeneration: 1,
  lastTransitionTime: 't',
});
const metadata = {
  name: 'n',
  uid: 'u',
  generation: 1,
  finalizers: [finalizers.database],
  labels: { [`${USE_LABEL_PREFIX}a`]: '' },
};

/** At rest, as 0.1.0 leaves it. */
const released = {
  metadata,
  spec: { database: { host: 'db', database: 'neutron' } },
  status: {
    config: { generation: 1, configMap: 'a' },
    admission: { generation: 1 },
    serving: { generation: 1, configMap: 'a' },
    conditions: [condition('DatabaseReady'), condition('DeploymentReady')],
  },
};

/** A write by a function that knows no stamps. */
const olderWrite = (resource, status) => patched(resource, { status });

function currentWrite(resource, writer, patch, decided = true) {
  const write = { kind: 'Neutron', resource, stored: resource.status, writer, now: new Date(0) };
  return patched(resource, { status: withContracts(patch, write, decided) });
}

const outdated = (resource) => outdatedFunctions('Neutron', resource);
const current = ['config', 'gate', 'upgrade', 'workloads'].reduce(
  (each, writer) => currentWrite(each, writer),
  released,
);

test('what a release has left holds nobody, whichever function comes first', () => {
  expect(outdated(released)).toEqual([]);
  for (const writer of ['finalizer', 'config', 'workloads', 'ovn-repair']) {
    expect(outdated(currentWrite(released, writer)), writer).toEqual([]);
  }
  expect(outdated({ ...released, metadata: { ...metadata, labels: {} } })).toEqual([]);
});

test('each function stamps once, and then has nothing to write', () => {
  expect(Object.values(current.status.contracts).map(({ version }) => version)).toEqual([
    2, 2, 2, 2,
  ]);
  const write = { kind: 'Neutron', resource: current, stored: current.status, writer: 'gate' };
  expect(withContracts(undefined, write, true)).toBeUndefined();
});

test.for([
  ['config', { digests: { database: 'other' } }],
  ['gate', { admission: { generation: 2 } }],
  ['upgrade', { serving: { configMap: 'b' } }],
  ['upgrade', { migration: { uid: 'job' } }],
  ['workloads', { conditions: [condition('DeploymentReady', 'in other words')] }],
])('an older %s shows by its write, after a take-over and after a rollback', ([name, status]) => {
  expect(outdated(olderWrite(currentWrite(released, 'finalizer'), status))).toEqual([name]);
  const rolledBack = olderWrite(current, status);
  const warned = currentWrite(rolledBack, 'access');
  expect(warned.status.outdatedFunctions).toEqual([name]);
  expect(warned.status.conditions.at(-1)).toMatchObject({
    type: 'FunctionsCurrent',
    status: 'False',
  });

  const mended = currentWrite(warned, name);
  expect(mended.status.outdatedFunctions).toBeUndefined();
  expect(mended.status.conditions).toEqual(rolledBack.status.conditions);
});

test("an older function's word on an edit is not inherited, since no pod runs it yet", () => {
  const edited = patched(released, {
    metadata: { generation: 2 },
    status: { config: { generation: 2 } },
  });
  expect(outdated(edited)).toEqual(['config']);
});

test('nor is it inherited once upgrade has reported its hold', () => {
  const fresh = {
    ...released,
    status: { config: { generation: 1 }, admission: { generation: 1 } },
  };
  const held = currentWrite(fresh, 'upgrade', { conditions: [condition('DatabaseReady')] }, false);
  expect(outdated(held)).toEqual(['config', 'gate']);
});

test('a function does not vouch for what it has not decided on', () => {
  const rolledBack = olderWrite(current, { serving: { configMap: 'b' } });
  expect(outdated(currentWrite(rolledBack, 'upgrade', undefined, false))).toEqual(['upgrade']);
});

test('upgrade does not vouch for a revision until it has the wiring of its config', () => {
  const wiring = { configMap: 'b', configSecrets: [{ name: 's', key: 'k' }] };
  const rendered = currentWrite(current, 'config', { config: wiring });
  const torn = olderWrite(rendered, { serving: { configMap: 'b' } });
  expect(outdated(currentWrite(torn, 'upgrade', { migration: { uid: 'job' } }))).toEqual([
    'upgrade',
  ]);
  expect(outdated(currentWrite(torn, 'upgrade', { serving: wiring }))).toEqual([]);
});

test.for([
  ["a user's patch of the installed release", { status: { installedRelease: '2026.2' } }],
  [
    'the stamp of a newer function',
    { status: { contracts: { gate: { version: CONTRACT + 1, digest: 'x' } } } },
  ],
  [
    'any write during a deletion',
    { metadata: { deletionTimestamp: 't' }, status: { admission: { generation: 9 } } },
  ],
])('%s blames nobody', ([, patch]) => {
  expect(outdated(patched(current, patch))).toEqual([]);
});
