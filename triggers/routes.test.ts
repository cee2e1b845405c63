import { expect, test } from 'vitest';
import { annotationKeys, labelKeys } from '#shared/api/names.ts';
import { CHECK_ANNOTATION } from '#shared/api/ovn-status.ts';
import { neutronStatus } from '#shared/api/status.ts';
import { definitions, functionNames } from '../functions/index.ts';
import { readRoute, subjectInterests } from './routes.ts';
import { Memory } from './watches/memory.ts';

const ALL = [...functionNames];
const OF_NEUTRONS = ALL.filter((name) => name !== 'metadata-agent');

/** Those who read a kind, apart from the finalizer, which only asks whether an object is there. */
function readers(kind) {
  const reading = definitions.filter(({ handlers }) =>
    handlers.some(({ watches }) => watches?.[kind]),
  );
  return reading.map(({ name }) => name).filter((name) => name !== 'finalizer');
}

/** The handlers that it matters to when an object goes from one state to another. */
function concernsOf(kind, before, after) {
  const memory = new Memory(
    { cluster: '', kind, namespace: '' },
    kind === 'Neutron' ? subjectInterests(kind) : readRoute(kind).interests,
  );
  const object = (state, resourceVersion) => ({
    ...state,
    metadata: { name: 'a', uid: 'u', generation: 1, resourceVersion, ...state.metadata },
  });
  memory.note('ADDED', object(before, '1'));
  return memory.note('MODIFIED', object(after, '2')).concerns;
}

/** Their functions. */
function concerned(kind, before, after) {
  const concerns = concernsOf(kind, before, after);
  const declaring = definitions.filter(({ name, handlers }) =>
    handlers.some(
      (handler) =>
        concerns.includes(`${name}/${handler.kind}/${handler.name}`) &&
        (kind === 'Neutron' || handler.watches?.[kind]),
    ),
  );
  return declaring.map(({ name }) => name);
}

const condition = (type, status, message = '') => ({ conditions: [{ type, status, message }] });
const database = { host: 'db', port: 3306, name: 'neutron' };
const serving = {
  generation: 1,
  release: '2026.1',
  image: 'i',
  pullPolicy: 'Always',
  configMap: 'c',
  database,
};
const served = (more) => ({ status: { serving, ...more } });
const hold = { repair: 'fix', uid: 'r1', stopApi: true };
const annotated = (key) => ({ metadata: { annotations: { [key]: 'true' } } });

test.each([
  ['a new generation', {}, { metadata: { generation: 2 } }, OF_NEUTRONS.slice(1, -1)],
  ['a finalizer', {}, { metadata: { finalizers: ['x'] } }, OF_NEUTRONS],
  ['the retain annotation', {}, annotated(annotationKeys.retainDatabase), ['finalizer', 'upgrade']],
  ['the check annotation', {}, annotated(CHECK_ANNOTATION), ['ovn-sync']],
  ['the Job totals', {}, annotated(annotationKeys.jobTotals), []],
  ['Ready', {}, { status: condition('Ready', 'True') }, []],
  ['spec.suspend', {}, { spec: { suspend: true } }, ['finalizer', 'ovn-repair']],
  [
    'a hold',
    served(),
    served({ hold }),
    ['upgrade', 'workloads', 'ovn-sync', 'ovn-audit', 'ovn-repair'],
  ],
  [
    'a start',
    served(),
    served({ upgradePhase: 'Expanding' }),
    ['gate', 'upgrade', 'ovn-sync', 'ovn-audit', 'ovn-repair'],
  ],
  [
    'the next phase',
    { status: { upgradePhase: 'Expanding' } },
    { status: { upgradePhase: 'Migrating' } },
    ['upgrade'],
  ],
  ['a status of the wrong shape', {}, { status: 'nonsense' }, []],
  ['SecretsReady', {}, { status: condition('SecretsReady', 'True') }, ['config', 'upgrade']],
  [
    'its wording',
    { status: condition('SecretsReady', 'False') },
    { status: condition('SecretsReady', 'False', 'x') },
    ['config'],
  ],
])('on a Neutron, %s wakes only those who read it', (_, before, after, expected) => {
  expect(concerned('Neutron', before, after)).toEqual(expected);
});

test.each([
  [{ networkPolicy: {} }, true],
  [{}, false],
])(
  'with the spec %j, whether access is woken when the pods get the newest config',
  (spec, woken) => {
    const state = (configMap) => ({
      spec,
      status: { config: { configMap: 'new' }, serving: { configMap } },
    });
    expect(concerned('Neutron', state('old'), state('new')).includes('access')).toBe(woken);
  },
);

const [onA, onB] = ['a', 'b'].map((host) => ({ generation: 1, database: { host } }));

test.each([
  ['as it was rendered', onA, undefined, onA, false],
  ['although another database is rendered', onB, undefined, onA, true],
  ['although the spec has moved on', { ...onA, generation: 0 }, undefined, onA, true],
  ['from the new database', onB, onA, onB, true],
  ['without the broker CA of before', onA, { ...onA, brokerCa: { name: 'ca' } }, onA, true],
])('whether config is woken when pods are served %s', (_, config, before, after, woken) => {
  const woke = concerned(
    'Neutron',
    { status: { config, serving: before } },
    { status: { config, serving: after } },
  );
  expect(woke.includes('config')).toBe(woken);
});

test.each([
  ['no check', undefined, false],
  ['a finished check', 'Finished', false],
  ['a waiting check', 'Waiting', true],
  ['a running check', 'Running', true],
])('with %s, whether an upgrade wakes the handler of checks', (_, phase, woken) => {
  const ovnCheck = phase && { request: '1', phase, message: '' };
  for (const change of [{ upgradePhase: 'Expanding' }, { serving: { ...serving, image: 'j' } }]) {
    const concerns = concernsOf('Neutron', served({ ovnCheck }), served({ ovnCheck, ...change }));
    expect(concerns.includes('ovn-sync/Neutron/OVNDrift')).toBe(woken);
  }
});

test.each([
  ['after the upgrade', 'True', {}, false],
  ['while the database is not ready', 'False', {}, true],
  ['in mid-upgrade', 'True', { upgradePhase: 'Contracting' }, true],
  ['with another release installed', 'True', { installedRelease: '2026.1' }, true],
])('whether upgrade is woken when the verdict turns into sync %s', (_, status, more, woken) => {
  const judged = { generation: 1, release: '2026.2', image: 'i', pullPolicy: 'Always' };
  const lastTransitionTime = '2026-01-01T00:00:00Z';
  const ready = { type: 'DatabaseReady', status, reason: 'R', message: '', lastTransitionTime };
  const state = (verdict) => ({
    status: {
      installedRelease: '2026.2',
      conditions: [ready],
      admission: { ...judged, ...verdict },
      ...more,
    },
  });
  const before = state({ action: 'upgrade', from: '2026.1' });
  const woke = concerned('Neutron', before, state({ action: 'sync' }));
  expect(woke.includes('upgrade')).toBe(woken);
});

test("every field of a Neutron's status wakes someone, apart from the runtime's own", () => {
  const unrouted = Object.keys(neutronStatus.shape).filter(
    (field) => concerned('Neutron', {}, { status: { [field]: 'x' } }).length === 0,
  );
  expect(unrouted).toEqual([
    'observedGeneration',
    'blockingReason',
    'specDigest',
    'conditions',
    'pendingEvents',
    'eventTotals',
    'contracts',
    'outdatedFunctions',
  ]);
});

const readyAt = (observedGeneration) => ({
  metadata: { generation: 2 },
  status: { conditions: [{ type: 'Ready', status: 'True', observedGeneration }] },
});
const template = { spec: { containers: [{ image: 'i' }] } };
const job = (status) => ({ spec: { template }, status });
const pod = (status) => ({ ...template, status });
const deployment = (readyReplicas, updatedReplicas, component = 'api') => ({
  spec: {
    replicas: 3,
    selector: {},
    template: { ...template, metadata: { labels: { [labelKeys.component]: component } } },
  },
  status: {
    observedGeneration: 1,
    replicas: 3,
    readyReplicas,
    updatedReplicas,
    ...condition('Available', 'True'),
  },
});

test.each([
  ['Job', 'an active pod', job({}), job({ active: 1 }), []],
  ['Job', 'its end', job({}), job(condition('Failed', 'True')), readers('Job')],
  ['Job', 'any change, if it cannot be read', {}, {}, readers('Job')],
  [
    'Pod',
    'readiness',
    pod({ phase: 'Running' }),
    pod({ phase: 'Running', ...condition('Ready', 'True') }),
    [],
  ],
  ['Pod', 'its end', pod({ phase: 'Running' }), pod({ phase: 'Failed' }), readers('Pod')],
  ['Deployment', 'one more updated pod', deployment(3, 1), deployment(3, 2), []],
  ['Deployment', 'one more ready pod', deployment(1, 3), deployment(2, 3), ['access']],
  ['Deployment', 'the last ready pod', deployment(2, 1), deployment(3, 1), ['workloads', 'access']],
  [
    'Deployment',
    'the end of the rollout',
    deployment(3, 2),
    deployment(3, 3),
    ['upgrade', 'workloads'],
  ],
  [
    'Deployment',
    "the end of a worker's",
    deployment(3, 2, 'periodic-workers'),
    deployment(3, 3, 'periodic-workers'),
    ['upgrade', 'workloads'],
  ],
  ['CronJob', 'a run', {}, { status: { lastScheduleTime: 'x' } }, []],
  ['HorizontalPodAutoscaler', 'a new measurement', {}, { status: { currentMetrics: [] } }, []],
  [
    'HTTPRoute',
    'acceptance',
    {},
    { status: { parents: [condition('Accepted', 'True')] } },
    readers('HTTPRoute'),
  ],
  ['MariaDB', 'readiness', {}, { status: condition('Ready', 'True') }, ['upgrade']],
  ['MariaDB', 'its spec', {}, { metadata: { generation: 2 } }, ['config']],
  ['Grant', 'Ready catching up with the spec', readyAt(1), readyAt(2), readers('Grant')],
  [
    'OVNCentral',
    'an address',
    {},
    { status: { southbound: { dbAddress: 'ssl:a:6642' } } },
    ['config', 'metadata-agent'],
  ],
  ['OVNCentral', 'its ready replicas', {}, { status: { southbound: { readyReplicas: 2 } } }, []],
  ['Memcached', 'its servers', {}, { status: { serverList: ['a:11211'] } }, readers('Memcached')],
  ['ExternalSecret', 'a refresh', {}, { status: { refreshTime: 'x' } }, []],
])('of a %s, %s matters to the right readers', (kind, _, before, after, expected) => {
  expect(concerned(kind, before, after)).toEqual(expected);
});

test('a handler that reads a kind without declaring it hears of what matters to any other', () => {
  for (const { concerns } of readRoute('Job').interests) {
    expect(concerns).toContain('gate/Neutron/Gate');
  }
});

test("no definition makes the bridge ask for a Secret's data", () => {
  expect(readRoute('Secret')).toMatchObject({ metadataOnly: true, labelled: false });
});
