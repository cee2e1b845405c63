// The alerts and the dashboard, judged by promtool on what the real exporter gives.
import { spawnSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { parse, stringify } from 'yaml';
import { conditionReasons, verdict } from '#shared/api/conditions.ts';
import { eventReasons } from '#shared/api/events.ts';
import { findProgram } from '../cluster/programs.ts';
import { at, Exporter, record } from '../harness/scrapes.ts';

const read = (path) => readFileSync(join(import.meta.dirname, '../..', path), 'utf8');
const { groups } = parse(read('knative/monitoring/rules.yaml')).spec;
const rules = groups.flatMap((group) => group.rules);
const dashboard = JSON.parse(read('knative/monitoring/dashboard.json'));
const queryOf = ({ expr }, cluster = '.*') =>
  expr
    .replace('$__rate_interval', '5m')
    .replaceAll('$namespace', '.*')
    .replaceAll('$cluster', cluster);
const targets = dashboard.panels.flatMap((panel) => panel.targets ?? []);
const queries = targets.map((target) => queryOf(target));

const folder = mkdtempSync(join(tmpdir(), 'alerts-'));
writeFileSync(join(folder, 'rules.yaml'), stringify({ groups }));
afterAll(() => rmSync(folder, { recursive: true }));

function promtool(args, input) {
  const { status, stdout, stderr } = spawnSync(findProgram('promtool'), args, {
    cwd: folder,
    input,
    encoding: 'utf8',
  });
  expect(status, stdout + stderr).toBe(0);
}

/** One run for many cases, because starting promtool costs more than a case. */
function runCases(cases) {
  const tests = cases.map(({ series, checks }) => ({
    interval: '1m',
    input_series: series,
    promql_expr_test: checks,
  }));
  writeFileSync(join(folder, 'cases.yaml'), stringify({ rule_files: ['rules.yaml'], tests }));
  promtool(['test', 'rules', 'cases.yaml']);
}

const condition = (type, reason) => ({ conditions: [verdict(type, reason, '')] });
const raised = (reason) => ({ status: { eventTotals: { [reason]: 1 } } });
const runs = (failed) => ({
  succeeded: 1,
  failed,
  seconds: 9,
  buckets: [0, 1, 1, 1, 1, 1, 1, 1],
  counted: [],
});
const watch = (kind, state, cluster = '', optional = false) => ({
  watches: [{ plan: { scope: { cluster, kind }, optional }, state, lists: 1 }],
});
const load = (failing, down = false) => ({
  loads: [['gate', { waiting: failing, inFlight: 0, failing, down }]],
});
const hourly = { ovnDBSync: { schedule: '0 * * * *' } };

function compared(minute, persistent = 0, outcome = 'drift', since) {
  const persistentSince = since === undefined ? undefined : at(since);
  const findings = [{ kind: 'port', missingFrom: 'ovn', count: 2, persistent, persistentSince }];
  const lastConclusive = { report: 'r', time: at(minute), total: 2, deletions: 0, findings };
  return { drift: { verdict: outcome, time: at(minute), lastConclusive } };
}

const inSync = (minute) => ({
  drift: {
    verdict: 'in-sync',
    time: at(minute),
    lastConclusive: { report: 'r', time: at(minute), total: 0, deletions: 0, findings: [] },
  },
});

/** A resource that has served, with the reason of each condition, and more of its status. */
function serving(reasons, more) {
  const conditions = Object.entries(reasons).map(([type, reason]) => verdict(type, reason, ''));
  return { status: { endpoint: 'http://n', conditions, ...more } };
}

const AGENT = 'NeutronMetadataAgent';
const notReady = { Ready: 'NotAllReady' };
const noPod = { NeutronAPIReady: 'EndpointNotReady' };
const paused = { Suspended: 'ReconciliationSuspended' };
const checkFails = { NeutronAPIReady: 'APIHealthy', APICheckPassing: 'APICheckFailed' };
const outage = { ...notReady, ...noPod, APICheckPassing: 'APICheckFailed' };
const held = (stopApi) => ({ hold: { repair: 'r', uid: 'r', stopApi } });
const healthy = serving({
  Ready: 'AllReady',
  NeutronAPIReady: 'APIHealthy',
  APICheckPassing: 'APICheckPassed',
});
const workerCrashes = serving({ ...notReady, WorkersReady: 'RolloutFailed' });
const ended = (phase, minute, neutronUid = 'n') => ({
  phase,
  finishedAt: at(minute),
  neutronUid,
  ...condition('Ready', phase === 'Succeeded' ? 'AllReady' : 'NotAllReady'),
});
const failedRepair = { repairs: { r: ended('Failed', 0) } };

// A story is a sentence, the scenes by minute, and by minute the alerts that fire then.

const serviceStories = [
  ['all is well', { 0: healthy }, { 20: '' }],
  ...['Neutron', AGENT].flatMap((kind) => [
    [
      `a ${kind} is not Ready, through a change of leader`,
      {
        0: { kind, ...serving(notReady) },
        5: { leading: false, kind },
        6: { kind, pod: 'b', ...serving(notReady) },
        20: { kind, ...healthy },
      },
      { 14: '', 15: 'NeutronNotReady', 22: '' },
    ],
    [
      `a ${kind} stays suspended`,
      { 0: { kind, ...serving(paused) }, 361: { kind } },
      { 359: '', 360: 'NeutronSuspendedTooLong', 363: '' },
    ],
  ]),
  [
    'an edit rolls out',
    { 0: serving({ ...notReady, DeploymentReady: 'WaitingForDeployment' }), 10: healthy },
    { 9: '', 15: '' },
  ],
  [
    'a slow upgrade ends, and the last conditions catch up',
    {
      0: serving(notReady, { upgradePhase: 'Expanding' }),
      20: serving(notReady, { upgradePhase: 'RollingUpdate' }),
      40: serving(notReady),
      43: healthy,
    },
    { 19: '', 39: '', 42: '' },
  ],
  [
    'an upgrade hangs',
    { 0: serving(notReady, { upgradePhase: 'Expanding' }) },
    { 30: 'NeutronUpgradeStuck' },
  ],
  [
    'an upgrade rests for 40 minutes, and hangs after its promotion',
    {
      0: serving(
        { ...notReady, DatabaseReady: 'UpgradePaused' },
        { upgradePhase: 'Expanding', upgrade: { pausedBefore: 'Expand' } },
      ),
      40: serving(notReady, { upgradePhase: 'Expanding' }),
    },
    { 31: '', 39: '', 69: '', 73: 'NeutronUpgradeStuck' },
  ],
  [
    'the old pods of a skip-level upgrade do not end',
    {
      0: serving(
        { ...outage, DatabaseReady: 'ExpandInProgress' },
        {
          upgradePhase: 'Expanding',
          installedRelease: '2026.1',
          targetRelease: '2027.1',
          stopped: true,
        },
      ),
    },
    { 29: '', 30: 'NeutronAPIStoppedTooLong NeutronUpgradeStuck' },
  ],
  [
    'the API goes down in an upgrade',
    { 0: serving(outage, { upgradePhase: 'RollingUpdate' }) },
    { 5: 'NeutronAPIDown' },
  ],
  [
    'the API goes down, in one way after another',
    { 0: serving({ NeutronAPIReady: 'HealthCheckTimeout' }), 2: serving(outage), 20: healthy },
    { 4: '', 5: 'NeutronAPIDown', 17: 'NeutronAPIDown NeutronNotReady', 22: '' },
  ],
  ['the API is down for a minute', { 0: serving(outage), 1: healthy }, { 5: '' }],
  [
    'the API of a suspended Neutron goes down, with conditions that a repair has left',
    {
      0: {
        spec: { suspend: true },
        ...serving({ Ready: 'AllReady', DeploymentReady: 'StoppedForRepair', ...paused, ...noPod }),
      },
    },
    { 5: 'NeutronAPIDown' },
  ],
  [
    'a first install never serves',
    { 0: serving(outage, { endpoint: undefined }) },
    { 14: '', 15: 'NeutronNotReady' },
  ],
  [
    'the operator cannot ask the API',
    { 0: serving({ ...notReady, NeutronAPIReady: 'TargetClusterUnavailable' }) },
    { 15: 'NeutronNotReady' },
  ],
  [
    'a Neutron is stopped, and starts again',
    {
      0: { spec: { stopped: true }, ...serving(outage, { stopped: true }) },
      40: serving(outage, { stopped: true }),
      47: serving(outage),
      49: healthy,
    },
    { 39: '', 46: '', 50: '', 55: '' },
  ],
  [
    'the schema check after a stop hangs',
    { 0: serving(outage, { stopped: true }) },
    { 15: 'NeutronNotReady' },
  ],
  [
    'a repair holds the API down, which then does not come back',
    { 0: serving(outage, held(true)), 35: serving(outage) },
    { 29: '', 30: 'NeutronAPIStoppedTooLong', 38: '', 42: 'NeutronAPIDown' },
  ],
  [
    'a repair holds the API down while the conditions are frozen',
    { 0: serving({ Ready: 'AllReady', ...paused }, held(true)) },
    { 30: 'NeutronAPIStoppedTooLong' },
  ],
  [
    'the API goes down in a live repair',
    { 0: serving(noPod, held(false)) },
    { 30: 'NeutronAPIDown' },
  ],
  [
    'a request with a token fails',
    { 0: serving(checkFails), 8: healthy },
    { 4: '', 5: 'NeutronAPICheckFailing', 8: '' },
  ],
  ['the check has no result', { 0: serving({ APICheckPassing: 'APICheckPending' }) }, { 6: '' }],
  ['the check fails in a stop', { 0: serving(checkFails, { stopped: true }) }, { 6: '' }],
  ...[
    ['Neutron', 'DeploymentReady'],
    [AGENT, 'DaemonSetReady'],
  ].map(([kind, type]) => [
    `${type} has a failed rollout`,
    { 0: { kind, ...serving({ [type]: 'RolloutFailed' }) }, 12: { kind } },
    { 9: '', 10: 'NeutronRolloutFailed', 17: '' },
  ]),
  [
    'a worker is ready for 3 minutes between its crashes',
    { 0: workerCrashes, 2: healthy, 5: workerCrashes, 8: healthy, 11: workerCrashes, 15: healthy },
    { 10: 'NeutronRolloutFailed', 17: 'NeutronRolloutFailed' },
  ],
  ['a worker crashes once', { 0: workerCrashes, 2: healthy }, { 5: '', 10: '' }],
];

const databaseStories = [
  [
    'db-sync has failed by the first scrape',
    { 0: { status: condition('DatabaseReady', 'DBSyncFailed') } },
    { 0: 'NeutronDBSyncFailed', 30: 'NeutronDBSyncFailed' },
  ],
  [
    'db-sync fails and recovers between two scrapes',
    { 0: {}, 3: raised('DBSyncFailed') },
    { 2: '', 3: 'NeutronDBSyncFailed', 15: '' },
  ],
  [
    'a new leader exports an old failure',
    { 0: raised('DBSyncFailed'), 20: { ...raised('DBSyncFailed'), pod: 'b' } },
    { 0: '', 21: '' },
  ],
  [
    'db-sync fails during a change of leader',
    { 0: {}, 3: { ...raised('DBSyncFailed'), pod: 'b' } },
    { 3: 'NeutronDBSyncFailed' },
  ],
  [
    'an upgrade is aborted a minute after it has failed',
    {
      0: {},
      1: {
        status: {
          ...condition('DatabaseReady', 'MigrateFailed'),
          eventTotals: { MigrateFailed: 1 },
        },
      },
      2: raised('MigrateFailed'),
    },
    { 9: 'NeutronUpgradeFailed', 11: '' },
  ],
  [
    'a migration runs',
    { 0: { status: condition('DatabaseReady', 'DBSyncInProgress') } },
    { 6: '' },
  ],
  [
    'a release is refused',
    { 0: { status: condition('DatabaseReady', 'UpgradePathInvalid') }, 3: {} },
    { 0: 'NeutronUpgradeRefused', 6: '' },
  ],
  [
    'expand has failed by the first scrape',
    { 0: { status: condition('DatabaseReady', 'ExpandFailed') } },
    { 0: 'NeutronUpgradeFailed' },
  ],
  [
    'contract fails between two scrapes',
    { 0: {}, 1: raised('ContractFailed') },
    { 1: 'NeutronUpgradeFailed' },
  ],
  [
    'a phase lasts through a change of leader',
    {
      0: { status: { upgradePhase: 'Expanding' } },
      10: { leading: false },
      11: { status: { upgradePhase: 'Expanding' }, pod: 'b' },
    },
    { 29: '', 30: 'NeutronUpgradeStuck' },
  ],
  [
    'an upgrade moves on in time',
    { 0: { status: { upgradePhase: 'Expanding' } }, 20: { status: { upgradePhase: 'Migrating' } } },
    { 40: '' },
  ],
  [
    'a Neutron is stopped in an upgrade, and stays in its phase after the start',
    {
      0: { status: { upgradePhase: 'Expanding', ...condition('DatabaseReady', 'Stopped') } },
      40: { status: { upgradePhase: 'Expanding' } },
    },
    { 39: '', 69: '', 73: 'NeutronUpgradeStuck' },
  ],
  ...[
    ['SchemaNewerThanImage', 'NeutronSchemaRefused'],
    ['SchemaOlderThanImage', 'NeutronSchemaRefused'],
    ['SchemaMissing', 'NeutronSchemaRefused'],
    ['SchemaForeign', 'NeutronSchemaRefused'],
    ['ImageReleaseMismatch', 'NeutronUpgradeRefused'],
    ['AbortUnconfirmed', 'NeutronUpgradeRefused'],
    ['OfflineMigrationsPending', 'NeutronUpgradeRefused'],
    ['MigrationCannotStart', 'NeutronMigrationCannotStart'],
    ['BackupFailed', 'NeutronUpgradeGuardFailed'],
    ['UpgradeCheckFailed', 'NeutronUpgradeGuardFailed'],
    ['UpgradeRolledBack', 'NeutronUpgradeGuardFailed'],
    ['VerifyFailed', 'NeutronUpgradeFailed'],
    ['SchemaInUse', 'NeutronDatabaseHeld'],
    ['DatabaseMoveUnconfirmed', 'NeutronDatabaseHeld'],
    ['OtherReleaseRunning', 'NeutronDatabaseHeld'],
  ].map(([reason, alert]) => [
    `the database waits with ${reason}`,
    { 0: { status: condition('DatabaseReady', reason) }, 3: {} },
    { 0: alert, 6: '' },
  ]),
  [
    'an upgrade is aborted after contract, and done again much later',
    { 0: { status: condition('SchemaMatchesRelease', 'AbortedAfterContractStarted') }, 100: {} },
    { 0: 'NeutronAbortedAfterContract', 99: 'NeutronAbortedAfterContract', 103: '' },
  ],
  [
    'a schema stays expanded',
    { 0: { status: condition('SchemaMatchesRelease', 'SchemaExpanded') } },
    { 359: '', 360: 'NeutronSchemaLeftExpanded' },
  ],
  [
    'a move to an empty database is confirmed',
    { 0: { status: condition('DatabaseConfirmed', 'MovedToEmptyDatabase') }, 30: {} },
    { 0: 'NeutronMovedToEmptyDatabase', 29: 'NeutronMovedToEmptyDatabase', 33: '' },
  ],
];

const audits = { ovnAudit: {} };

/** A Neutron whose newest audit, at a minute, had findings that go back to other minutes. */
function audited(minute, sinceMinutes = {}, more = {}) {
  const since = Object.fromEntries(
    Object.entries(sinceMinutes).map(([kind, first]) => [kind, at(first)]),
  );
  const counts = Object.fromEntries(Object.keys(since).map((kind) => [kind, 2]));
  const totals = { security: 0, connectivity: 0, tidiness: 7, pending: 0, foreign: 3, ...counts };
  const drifted = since.security ?? since.connectivity;
  const ovnAudit = {
    verdict: drifted ? 'drift' : 'in-sync',
    time: at(minute),
    lastConclusive: { report: 'r', time: at(minute), totals, since },
    lastInSync: drifted ? undefined : at(minute),
    ...more,
  };
  return { spec: audits, status: { ovnAudit } };
}

const unproven = (minute, scene) =>
  audited(0, scene, { verdict: 'inconclusive', time: at(minute) });

const auditStories = [
  [
    'audits find only what is untidy or foreign',
    { 0: audited(0), 15: audited(15), 30: audited(30), 45: audited(45) },
    { 14: '', 59: '' },
  ],
  ...[
    ['security', 'NeutronOVNSecurityDrift'],
    ['connectivity', 'NeutronOVNConnectivityDrift'],
  ].flatMap(([severity, alert]) => [
    [
      `two audits have ${severity} findings, which are then mended`,
      { 0: audited(0, { [severity]: 0 }), 15: audited(15, { [severity]: 0 }), 20: audited(20) },
      { 14: '', 15: alert, 20: '' },
    ],
    [
      `one audit has ${severity} findings`,
      { 0: audited(0, { [severity]: 0 }), 15: audited(15) },
      { 14: '', 31: '' },
    ],
    [
      `an audit on request has ${severity} findings, and none follows`,
      { 0: { status: audited(0, { [severity]: 0 }).status } },
      { 30: '', 31: alert },
    ],
  ]),
  [
    'a change stays pending',
    {
      0: audited(0, { pending: 0 }),
      15: audited(15, { pending: 0 }),
      30: audited(30, { pending: 0 }),
    },
    { 29: '', 30: 'NeutronOVNChangesPending' },
  ],
  [
    'another change is pending in each audit',
    {
      0: audited(0, { pending: 0 }),
      15: audited(15, { pending: 15 }),
      30: audited(30, { pending: 30 }),
    },
    { 44: '' },
  ],
  ['one audit proves nothing', { 0: unproven(0), 15: audited(15) }, { 14: '', 25: '' }],
  [
    'audits prove nothing after one with security findings',
    {
      0: unproven(0, { security: 0 }),
      15: unproven(15, { security: 0 }),
      30: unproven(30, { security: 0 }),
    },
    {
      19: '',
      20: 'NeutronOVNAuditInconclusive',
      31: 'NeutronOVNAuditInconclusive NeutronOVNSecurityDrift',
    },
  ],
  [
    'the very first audit never comes',
    { 0: { spec: audits } },
    { 45: '', 46: 'NeutronOVNAuditOverdue' },
  ],
  ['the audits are suspended', { 0: { spec: { ovnAudit: { suspend: true } } } }, { 60: '' }],
  [
    'audits do not go on during a pause',
    {
      0: {
        spec: audits,
        status: { upgradePhase: 'Expanding', upgrade: { pausedBefore: 'Expand' } },
      },
    },
    { 46: 'NeutronOVNAuditOverdue' },
  ],
  [
    'a repair fails, and a later audit is in-sync',
    { 0: failedRepair, 3: { ...failedRepair, ...audited(2) } },
    { 0: 'NeutronOVNRepairFailed', 5: '' },
  ],
  [
    'a repair fails, and a later one mends a single finding',
    { 0: { repairs: { ...failedRepair.repairs, s: { ...ended('Succeeded', 2), results: {} } } } },
    { 5: 'NeutronOVNRepairFailed' },
  ],
];

const ovnStories = [
  ...auditStories,
  [
    'a run has failed by the first scrape',
    { 0: { status: condition('OVNDBSyncReady', 'OVNDBSyncJobFailed') } },
    { 0: 'NeutronOVNComparisonFailed' },
  ],
  [
    'a run fails between two scrapes',
    { 0: {}, 2: { totals: { ovn_db_sync: runs(1) } } },
    { 1: '', 2: 'NeutronOVNComparisonFailed' },
  ],
  [
    'a run proves nothing',
    { 0: { status: compared(0, 0, 'inconclusive') } },
    { 0: 'NeutronOVNComparisonInconclusive' },
  ],
  [
    'the very first run never comes',
    { 0: { spec: hourly } },
    { 120: '', 121: 'NeutronOVNComparisonOverdue' },
  ],
  [
    'a run comes on time',
    { 0: { spec: hourly }, 62: { spec: hourly, status: compared(62) } },
    { 121: '' },
  ],
  [
    'a suspended schedule is resumed',
    { 0: { spec: { ovnDBSync: { suspend: true } } }, 125: { spec: hourly } },
    { 124: '', 126: '' },
  ],
  [
    'a Neutron is stopped, waits for the check of its schema, and starts',
    {
      0: { spec: { ...hourly, stopped: true } },
      125: { spec: hourly, status: { stopped: true } },
      250: { spec: hourly },
    },
    { 124: '', 249: '', 251: '' },
  ],
  [
    'drift is seen once, then again by 0.1.0, which stores no date',
    { 0: { status: compared(0) }, 2: { status: compared(2, 1) } },
    { 1: '', 2: 'NeutronOVNDriftLasting' },
  ],
  [
    'drift is seen again after a minute, and after 10',
    {
      0: { status: compared(0) },
      1: { status: compared(1, 1, 'drift', 0) },
      20: { status: compared(10, 1, 'drift', 0) },
      22: { status: inSync(22) },
    },
    { 1: '', 19: '', 20: 'NeutronOVNDriftLasting', 24: '' },
  ],
  ...[
    [
      'a repair fails, and a later repair succeeds',
      { repairs: { ...failedRepair.repairs, s: ended('Succeeded', 2) } },
    ],
    ['a repair fails, and a later comparison is in-sync', { ...failedRepair, status: inSync(2) }],
    [
      'a repair fails, and new drift follows an in-sync comparison',
      { ...failedRepair, status: { drift: { ...compared(3).drift, lastInSync: at(2) } } },
    ],
    ['a repair fails, and it is deleted', {}],
    ['a repair fails, and its Neutron is deleted', { ...failedRepair, gone: true }],
  ].map(([sentence, scene]) => [
    sentence,
    { 0: failedRepair, 3: scene },
    { 0: 'NeutronOVNRepairFailed', 5: '' },
  ]),
  [
    'a repair fails after good news, and a later one is refused',
    {
      0: {
        status: inSync(1),
        repairs: { q: ended('Succeeded', 1), r: ended('Failed', 2), s: ended('Refused', 3) },
      },
    },
    { 20: 'NeutronOVNRepairFailed' },
  ],
  ['a repair is refused', { 0: { repairs: { r: ended('Refused', 0) } } }, { 20: '' }],
  [
    'a repair of an earlier Neutron has failed',
    { 0: { repairs: { r: ended('Failed', 0, 'old') } } },
    { 0: '' },
  ],
  [
    'a failed repair is restored with its Neutron',
    { 0: { status: { digestSalt: 'old' }, repairs: { r: ended('Failed', 0, 'old') } } },
    { 0: 'NeutronOVNRepairFailed' },
  ],
  [
    'a schedule stays in repair mode',
    { 0: { spec: { ovnDBSync: { syncMode: 'repair', suspend: true } } } },
    { 59: '', 60: 'NeutronOVNSyncLeftInRepairMode' },
  ],
];

const operatorStories = [
  [
    'children are abandoned, and the resource goes before a scrape',
    {
      0: { gone: true },
      2: { ...raised('RemoteChildrenAbandoned'), gone: true },
      3: { gone: true },
      5: { gone: true, pod: 'b' },
    },
    { 1: '', 2: 'NeutronChildrenAbandoned', 50: 'NeutronChildrenAbandoned', 63: '' },
  ],
  ['no replica leads', { 0: {}, 1: { leading: false } }, { 2: '', 3: 'NeutronBridgeDown' }],
  [
    'no replica is scraped',
    { 0: {}, 1: { pod: null }, 20: {} },
    { 2: '', 3: 'NeutronBridgeDown', 19: 'NeutronBridgeDown', 20: '' },
  ],
  ['a watch is refused', { 0: watch('Job', 'refused') }, { 1: '', 2: 'NeutronBridgeBlind' }],
  ['our own CRD is missing', { 0: watch('Neutron', 'unserved') }, { 2: 'NeutronBridgeBlind' }],
  ['an optional CRD is missing', { 0: watch('HTTPRoute', 'unserved') }, { 6: '' }],
  [
    'a namespaced bridge may not watch CRDs',
    { 0: watch('CustomResourceDefinition', 'refused', '', true) },
    { 6: '' },
  ],
  [
    'a target cluster is dead',
    { 0: watch('Job', 'failing', 'edge') },
    { 4: '', 5: 'NeutronTargetClusterBlind' },
  ],
  [
    'a function keeps failing',
    { 0: load(0), 1: load(1) },
    { 15: '', 16: 'NeutronFunctionFailing' },
  ],
  [
    'a function takes no call',
    { 0: load(1, true), 8: load(0) },
    { 4: '', 5: 'NeutronFunctionUnreachable', 8: '' },
  ],
  ['a function asks for a pause', { 0: load(1, true), 2: load(0) }, { 1: '', 5: '' }],
  ['the only call to a function that was down is dropped', { 0: load(0, true) }, { 6: '' }],
];

const stories = {
  service: serviceStories,
  database: databaseStories,
  OVN: ovnStories,
  operator: operatorStories,
};

/** A check that just these alerts fire, each given by its labels. A failure prints the comment. */
function firing(comment, minute, alerts) {
  const resource =
    'count by (alertname, cluster, kind, namespace, name, neutron) (ALERTS{alertstate="firing", namespace!=""})';
  const others = 'count by (alertname, cluster) (ALERTS{alertstate="firing", namespace=""})';
  return check(
    `${resource} or ${others} # ${comment}`,
    minute,
    alerts.map((labels) => [labels, 1]),
  );
}

function check(expr, minute, samples) {
  const text = (labels) =>
    Object.entries(labels)
      .map(([name, value]) => `${name}=${JSON.stringify(value)}`)
      .join();
  return {
    expr,
    eval_time: `${minute}m`,
    exp_samples: samples.map(([labels, value]) => ({ labels: `{${text(labels)}}`, value })),
  };
}

/** Every alert keeps the cluster, and those about a resource all name it alike. */
function labelsOf(alertname, cluster, kind = 'Neutron') {
  const common = cluster ? { alertname, cluster } : { alertname };
  if (/^Neutron(Bridge|TargetCluster|Function)/.test(alertname)) {
    return common;
  }
  const resource = { ...common, kind, namespace: 'cloud', name: 'n' };
  return kind === 'Neutron' ? { ...resource, neutron: 'n' } : resource;
}

async function caseOf([sentence, scenes, expected], cluster) {
  const checks = Object.entries(expected).map(([minute, alerts]) => {
    const names = alerts.split(' ').filter(Boolean);
    return firing(
      sentence,
      minute,
      names.map((name) => labelsOf(name, cluster, scenes[0].kind)),
    );
  });
  const minutes = Math.max(...Object.keys(expected).map(Number));
  return { series: await record(scenes, minutes, cluster), checks };
}

test.each(Object.entries(stories))('the stories of the %s', async (_, group) => {
  runCases(await Array.fromAsync(group, (story) => caseOf(story, 'east')));
});

test('the label cluster is not needed, and one cluster does not hide the trouble of another', async () => {
  const withoutLabel = [
    ['an outage', { 0: serving(outage) }, { 15: 'NeutronAPIDown NeutronNotReady' }],
    ['the bridge goes', { 0: {}, 1: { pod: null } }, { 2: '', 3: 'NeutronBridgeDown' }],
    ['no bridge was ever scraped', { 0: { pod: null } }, { 2: 'NeutronBridgeDown' }],
  ];
  const regions = {
    east: { 0: serving(outage) },
    west: { 0: { spec: { stopped: true }, ...serving(outage) } },
    north: { 0: {}, 1: { pod: null } },
  };
  const series = await Array.fromAsync(Object.entries(regions), ([cluster, scenes]) =>
    record(scenes, 15, cluster),
  );
  const alerts = [
    labelsOf('NeutronAPIDown', 'east'),
    labelsOf('NeutronNotReady', 'east'),
    labelsOf('NeutronBridgeDown', 'north'),
  ];
  runCases([
    ...(await Array.fromAsync(withoutLabel, (story) => caseOf(story, ''))),
    { series: series.flat(), checks: [firing('three clusters', 15, alerts)] },
  ]);
  for (const { alert, expr } of rules) {
    expect(expr, alert).not.toMatch(/\b(by|on) \((?!cluster\b)/);
  }
});

test('the dashboard tells clusters apart, and shows finished repairs only among the repairs', async () => {
  const refused = {
    ...ended('Refused', 0),
    ...serving({ ...notReady, Repaired: 'RepairRefused' }).status,
  };
  const running = { phase: 'Comparing', ...condition('Ready', 'NotAllReady') };
  const series = [
    ...(await record(
      { 0: { ...healthy, repairs: { q: ended('Succeeded', 0), r: refused, s: running } } },
      0,
      'east',
    )),
    ...(await record({ 0: serving({ ...notReady, ...noPod }) }, 0, 'west')),
    ...(await record({ 0: healthy }, 0, 'north')),
  ];
  const panel = (title, cluster, samples) => {
    const [target] = dashboard.panels.find((each) => each.title === title).targets;
    return check(queryOf(target, cluster), 0, samples);
  };
  const down = {
    cluster: 'west',
    kind: 'Neutron',
    namespace: 'cloud',
    name: 'n',
    type: 'NeutronAPIReady',
    reason: 'EndpointNotReady',
  };
  const repairs = Object.entries({ q: 'Succeeded', r: 'Refused', s: 'Comparing' });
  const checks = [
    panel('Ready', '.*', [[{}, 2]]),
    panel('Ready', 'west', [[{}, 0]]),
    panel('Not ready', '.*', [[{}, 2]]),
    panel('Conditions that do not hold', '.*', [[down, 1]]),
    panel(
      'Repairs',
      '.*',
      repairs.map(([name, phase]) => [{ cluster: 'east', namespace: 'cloud', name, phase }, 1]),
    ),
  ];
  runCases([{ series, checks }]);
  expect(dashboard.templating.list.map(({ name }) => name)).toContain('cluster');
  for (const { expr } of targets) {
    expect(expr).not.toMatch(/\b(neutron_operator|process)_\w+\b(?!\{cluster=~"\$cluster")/);
  }
});

test('every rule fires in some story, is in the manual, and links to its own entry of the runbook', () => {
  const expectations = Object.values(stories)
    .flat()
    .flatMap(([, , expected]) => Object.values(expected));
  const fired = expectations.flatMap((alerts) => alerts.split(' '));
  const manual = read('docs/monitoring.md');
  const entries = read('docs/runbook.md').split(/^## /m).slice(1);
  expect(entries.map((entry) => entry.split('\n')[0])).toEqual(rules.map(({ alert }) => alert));
  for (const [index, { alert, labels, annotations }] of rules.entries()) {
    expect(fired).toContain(alert);
    expect(manual).toContain(`| \`${alert}\` | ${labels.severity} |`);
    expect(annotations.runbook_url).toBe(`docs/runbook.md#${alert.toLowerCase()}`);
    expect(entries[index], alert).toMatch(/\n\n\S.*```sh\nkubectl .*```\n\n\*\*Way out\.\*\* /s);
  }
});

test("the rules and the dashboard's queries are valid", () => {
  const panels = {
    name: 'panels',
    rules: queries.map((expr, index) => ({ record: `panel:${index}`, expr })),
  };
  writeFileSync(join(folder, 'panels.yaml'), stringify({ groups: [panels] }));
  promtool(['check', 'rules', 'rules.yaml', 'panels.yaml']);
});

test('every series, label and reason that they name is exported, and every metric is documented', async () => {
  const exporter = new Exporter();
  exporter.bridge.delivered(
    'gate',
    { result: 'done', reply: { steps: [{ name: 'Gate', seconds: 1 }] } },
    1,
  );
  const text = await exporter.scrape({
    spec: { ...hourly, ...audits },
    status: {
      ...compared(1, 1, 'drift', 0),
      ...audited(1, { security: 0, pending: 0 }).status,
      ...serving(checkFails, held(true)).status,
      installedRelease: '2026.1',
      upgradePhase: 'Expanding',
      upgrade: { pausedBefore: 'Expand' },
      teardown: { children: 'abandoned' },
    },
    ...failedRepair,
    totals: { db_sync: runs(0), ovn_db_sync: runs(0) },
    ...watch('Job', 'watching'),
    ...load(0),
  });
  promtool(['check', 'metrics'], text);

  const expressions = [...rules.map(({ expr }) => expr), ...queries].join('\n');
  for (const [, name, matchers = ''] of expressions.matchAll(
    /\b((?:neutron_operator|process)_\w+)(\{[^}]*\})?/g,
  )) {
    const line = text
      .split('\n')
      .find((each) => each.startsWith(`${name}{`) || each.startsWith(`${name} `));
    expect(line, name).toBeDefined();
    // Prometheus adds `cluster`.
    for (const [, label] of matchers.matchAll(/\b(?!cluster\b)(\w+)[=!]/g)) {
      expect(line).toMatch(new RegExp(`[{,]${label}="`));
    }
  }
  const reasons = [eventReasons, ...Object.values(conditionReasons)].flatMap((table) =>
    Object.keys(table),
  );
  for (const [, pattern] of expressions.matchAll(/reason=~?"([^"]+)"/g)) {
    const [, stems, ending] = /^\(?([^)]+)\)?(.*)$/.exec(pattern);
    for (const stem of stems.split('|')) {
      expect(reasons).toContain(stem + ending);
    }
  }
  const manual = read('docs/monitoring.md');
  for (const [, name] of text.matchAll(/^# TYPE (?:neutron_operator_)?(\w+)/gm)) {
    expect(manual).toContain(`\`${name}\``);
  }
});
