import {
  childNames,
  lastJobAnnotation,
  type MigrationStep,
  SYNC_COMPONENT,
} from '#shared/api/names.ts';
import { CHECK_ANNOTATION } from '#shared/api/ovn-status.ts';
import {
  type Behaviour,
  fail,
  keepRunning,
  linger,
  type Pod,
  scheduledRun,
  stayUnready,
  succeed,
} from '../cluster/index.ts';
import { capturedLog } from '../fixtures/ovn-sync-logs/logs.ts';
import { release } from '../harness/manifest.ts';
import { NAME, textAt } from './seen.ts';
import type { Setting, Trial } from './trial.ts';

/** What a user and the pods do. Faults strike during `play` only. */
export interface Scenario extends Setting {
  setUp?: (trial: Trial) => Promise<void>;
  play: (trial: Trial) => Promise<void>;
}

export const [OLD, NEW] = ['2026.1', '2026.2'];
const [inSync, drifted, mending, unreachable] = ['01', '03', '04', '09'].map(capturedLog);

const install = (trial: Trial): Promise<void> => trial.install();
/** Casts only the pods of one release. */
export const ofRelease =
  (version: string, behaviour: Behaviour) =>
  ({ image }: Pod): Behaviour | undefined =>
    image.endsWith(version) ? behaviour : undefined;

/** Starts a run of the CronJob, and returns a wait for its count. */
async function syncRun(trial: Trial, behaviour: Behaviour): Promise<() => Promise<unknown>> {
  trial.cast({ [SYNC_COMPONENT]: behaviour });
  const { cluster } = trial.rig;
  const job = await trial.until('a run', () =>
    scheduledRun(cluster, trial.namespace, childNames.cronJob(NAME)),
  );
  const counted = (): boolean =>
    trial.neutron?.raw.metadata.annotations?.[lastJobAnnotation(SYNC_COMPONENT)] ===
    job.metadata.uid;
  return () =>
    trial.until(
      'the run to be counted and read',
      () => counted() && trial.status.drift?.job === job.metadata.name,
    );
}

/**
 * Expand has to wait for a sync run, and contract for a worker of the old image that is slow to
 * end.
 */
async function upgrade(trial: Trial): Promise<void> {
  const counted = await syncRun(trial, keepRunning());
  trial.cast({ 'periodic-workers': ofRelease(OLD, linger()) });
  await trial.patch({ spec: release(NEW) });
  await trial.reaches('DatabaseReady', 'ExpandInProgress', /sync run .* to end/);
  trial.cast({ [SYNC_COMPONENT]: succeed(inSync) });
  await trial.reaches('DatabaseReady', 'UpgradeRollingUpdate', /pods of the old image to end/);
  trial.cast({ 'periodic-workers': undefined });
  await Promise.all([trial.ready(), counted()]);
}

async function retry(trial: Trial, step: MigrationStep): Promise<void> {
  const job = await trial.until(`${step} to fail`, () =>
    trial.failedJobs().find(({ role }) => role === step),
  );
  trial.cast({ [step]: undefined });
  await trial.delete('Job', job.name, job.uid);
}

async function failedPhases(trial: Trial): Promise<void> {
  trial.cast({
    'db-sync': fail(),
    'db-expand': fail(),
    'db-migrate': fail(),
    'db-contract': fail(),
  });
  trial.cast({ api: ofRelease(NEW, fail()) });
  await trial.create();
  await retry(trial, 'db-sync');
  await trial.ready();
  await trial.patch({ spec: release(NEW) });
  await retry(trial, 'db-expand');
  await retry(trial, 'db-migrate');
  await trial.reaches('DatabaseReady', 'UpgradeRollingUpdate', /rollout of neutron$/);
  trial.cast({ api: undefined });
  await retry(trial, 'db-contract');
  await trial.ready();
}

async function aborts(trial: Trial): Promise<void> {
  for (const role of ['db-expand', 'db-migrate', 'api', 'db-contract']) {
    trial.cast({ [role]: role === 'api' ? ofRelease(NEW, stayUnready()) : linger() });
    await trial.patch({ spec: release(NEW) });
    if (role === 'api') {
      await trial.reaches('DatabaseReady', 'UpgradeRollingUpdate', /rollout of neutron$/);
    } else {
      await trial.running(role);
    }
    await trial.patch({ spec: release(OLD) });
    await trial.ready();
    await trial.until('the Jobs to go', () =>
      trial.history.all('Job').every((job) => job.role === 'db-sync'),
    );
    trial.cast({ [role]: (pod) => (pod.job && pod.terminating ? keepRunning() : undefined) });
  }
}

/** Three scheduled runs, then a check, and a repair of what that has found. */
async function syncAndRepair(trial: Trial): Promise<void> {
  const { namespace, history } = trial;
  for (const behaviour of [fail(1, unreachable), succeed(drifted), succeed(inSync)]) {
    const counted = await syncRun(trial, behaviour);
    await counted();
  }
  trial.cast({
    check: succeed(drifted),
    compare: succeed(drifted),
    repair: succeed(mending),
    verify: succeed(inSync),
  });
  await trial.patch({ metadata: { annotations: { [CHECK_ANNOTATION]: 'now' } } });
  const approvedReport = await trial.until('the report', () => trial.status.ovnCheck?.report);
  const spec = { neutronRef: { name: NAME }, approvedReport, api: 'Stop' };
  const manifest = { kind: 'OVNRepair', metadata: { name: 'fix', namespace }, spec };
  await trial.act('the OVNRepair', () => trial.rig.cluster.apply(manifest));
  const phase = (): string[] =>
    history.all('OVNRepair').map((each) => textAt(each, 'status', 'phase'));
  await trial.until(
    'the repair to succeed',
    () => phase().includes('Succeeded') && !trial.status.hold,
  );
  await trial.ready();
}

async function deletion(trial: Trial): Promise<void> {
  await trial.install();
  await trial.remove();
}

async function sameNameAgain(trial: Trial): Promise<void> {
  await deletion(trial);
  await trial.install();
}

/** The scenarios that meet every fault. */
export const scenarios = {
  'install and deletion': { play: deletion },
  'install and deletion on a target cluster': { placed: true, play: deletion },
  upgrade: { setUp: install, play: upgrade },
  'sync runs and a guarded repair': { setUp: install, play: syncAndRepair },
  'an abort in each phase': { setUp: install, play: aborts },
  'a failure in each phase': { play: failedPhases },
} satisfies Record<string, Scenario>;

/**
 * More ways for the world to move on under a paused call, and the installs that interruptions are
 * compared with.
 */
export const moreScenarios = {
  install: { play: install },
  'install on a target cluster': { placed: true, play: install },
  'the same name again': { play: sameNameAgain },
  'the same name again on a target cluster': { placed: true, play: sameNameAgain },
} satisfies Record<string, Scenario>;
