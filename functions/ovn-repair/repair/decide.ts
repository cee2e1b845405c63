import { verdict } from '#shared/api/conditions.ts';
import type { Announcement } from '#shared/api/events.ts';
import { type BlockerOf, blockerOf, describeDoubt } from '#shared/api/interlocks.ts';
import { annotationKeys } from '#shared/api/names.ts';
import type { RepairRecord } from '#shared/api/repair-record.ts';
import {
  type FinalPhase,
  isFinal,
  REPAIR_FINALIZER,
  repairOutcomes,
  type RepairPhase,
} from '#shared/api/repair.ts';
import { removeJob } from '#shared/jobs/claimed-job.ts';
import { storeReport } from '#shared/ovn/reports/stored.ts';
import { objects } from '#shared/ovn/reports/wording.ts';
import { describeOutdated } from '#shared/protocol/contract.ts';
import type { Plan, Step, Write } from '#shared/runtime/plan.ts';
import type { Failure } from '#shared/runtime/read/reader.ts';
import { timestamp } from '#shared/runtime/apply/status.ts';
import type { OwnedOfRepair } from '../definition.ts';
import { tidyTargeted } from '../targeted/leftovers.ts';
import { expire } from './expiry.ts';
import { deadlineOf } from './guards.ts';
import type { Ending, Move, Progress } from './move.ts';
import type { FinishedRepair, ObservedRepair, OpenRepair, Repair } from './observed.ts';
import { outcomeOf } from './outcome.ts';
import { stateOf } from './state.ts';
import { runStep } from './step.ts';

type RepairPlan = Plan<OwnedOfRepair>;

/** The move for each state. Each is stored before the next, so any call can take over. */
// oxlint-disable-next-line complexity -- a flat table of the states
export function decideRepair(observed: ObservedRepair, now: Date): RepairPlan {
  const at = stateOf(observed, now);
  switch (at.state) {
    case 'unprotected':
      return { steps: [], finalizers: [...observed.repair.finalizers, REPAIR_FINALIZER] };
    case 'forgotten':
      return recall(at.phase, at.record);
    case 'stopped':
      return finish(withOutage(at.ending, observed.repair), now);
    case 'unrecorded':
      return { steps: [], annotations: asAnnotation(at.record) };
    case 'unreadable':
      return make(reportFailedRead(at.open, at.failure), at.open, now);
    case 'queued':
      return make(awaitTurn(at.open), at.open, now);
    case 'granted':
      return make(begin(at.open, now), at.open, now);
    case 'working':
      return make(runStep(at.step, at.open, now), at.open, now);
    case 'done':
      return finish(outcomeOf(at.open), now);
    case 'finished':
      return cleanUp(at.leftovers, now);
  }
}

/** Gives a finished repair its status back. Nothing has happened, so there is no event. */
function recall(phase: FinalPhase, { status }: RepairRecord): RepairPlan {
  const condition = verdict('Repaired', `Repair${phase}`, status.message ?? '');
  return { steps: [{ name: 'OVNRepair', status, conditions: [condition] }] };
}

function asAnnotation(record: string | undefined): RepairPlan['annotations'] {
  return record ? { [annotationKeys.restoreRecord]: record } : undefined;
}

/** The runtime repeats a call whose read failed, or calls again once the cluster is registered. */
function reportFailedRead({ repair }: OpenRepair, { message }: Failure): Progress {
  return { phase: phaseOf(repair), reason: 'ReadError', message };
}

/** Says why the hold is not given yet. */
function awaitTurn({ neutron, surroundings }: OpenRepair): Progress {
  const phase = 'Waiting';
  const blocker = blockerOf('repair', neutron.status);
  if (blocker) {
    return { phase, ...explain(blocker) };
  }
  if (surroundings?.syncing) {
    return { phase, reason: 'SyncRunning', message: `Waiting for ${surroundings.syncing} to end` };
  }
  return { phase, reason: 'Queued', message: "Waiting for the Neutron's hold" };
}

function explain(blocker: BlockerOf<'repair'>): Pick<Progress, 'reason' | 'message'> {
  switch (blocker.kind) {
    case 'repair':
      return { reason: 'OtherRepair', message: `Waiting for OVNRepair ${blocker.repair} to end` };
    case 'unconfirmed-database':
    case 'unchecked-schema':
      return { reason: 'DatabaseUnconfirmed', message: describeDoubt(blocker) };
    case 'outdated':
      return { reason: 'FunctionOutdated', message: describeOutdated(blocker.functions) };
    default:
      return { reason: 'Migrating', message: 'Waiting for the migration to end' };
  }
}

function begin({ repair }: OpenRepair, now: Date): Progress {
  const { neutronRef, api } = repair.spec;
  const message = `Holds off migrations and syncs of Neutron ${neutronRef.name}; ${api ? `api: ${api}` : 'it stops nothing'}`;
  return {
    phase: phaseOf(repair),
    reason: 'Started',
    message: 'It has its turn',
    status: { startedAt: timestamp(now) },
    events: [{ reason: 'OVNRepairStarted', message }],
  };
}

/** Ends whatever still runs. Ended Jobs stay, for their logs, until the OVNRepair goes. */
function cleanUp(finished: FinishedRepair, now: Date): RepairPlan {
  const { repair, jobs, livePods, failures, dueRecord, awaitsUndo = false } = finished;
  const deleted = repair.deletionTimestamp !== undefined;
  // A deadline ends a run of the utility that a sidecar keeps alive, but a snapshot has none.
  const unwanted = deleted
    ? jobs
    : jobs.filter((job) => !job.end || (job.lingers && job.purpose === 'backup'));
  const removals = unwanted.map((job) => removeJob(job, job.place));
  // Stating the outcome again gives a repair of the first release its Ready and Stalled.
  const { phase, message = '' } = repair.status;
  const conditions = isFinal(phase) ? [verdict('Repaired', `Repair${phase}`, message)] : [];
  const steps = [
    { name: 'OVNRepair', writes: [...removals, ...tidyConfigMaps(finished)], conditions },
  ];
  if (!deleted) {
    const expiry = expire(repair, awaitsUndo, now);
    return { ...expiry, steps: [...steps, ...expiry.steps], annotations: asAnnotation(dueRecord) };
  }
  // A cluster that is no longer registered is gone for good. One that is silent may come back.
  const sawAll = failures.every(({ cause }) => cause === 'unregistered');
  const nothingLeft = sawAll && jobs.length === 0 && livePods.length === 0;
  if (nothingLeft) {
    return { steps, finalizers: repair.finalizers.filter((name) => name !== REPAIR_FINALIZER) };
  }
  return { steps };
}

function tidyConfigMaps({ repair, orphanedReports = [], configMaps }: FinishedRepair): Write[] {
  if (configMaps) {
    return tidyTargeted(configMaps, repair);
  }
  return orphanedReports.map(({ name, report }) => storeReport(name, report, repair.namespace));
}

function make(move: Move, open: OpenRepair, now: Date): RepairPlan {
  return 'outcome' in move ? finish(move, now) : goOn(move, open, now);
}

/** Stores a move, and asks for a call at the deadline at the latest. */
function goOn(progress: Progress, { repair, neutron }: OpenRepair, now: Date): RepairPlan {
  const {
    phase,
    reason,
    message,
    writes,
    status,
    events = [],
    retryAfterSeconds = Infinity,
  } = progress;
  const step: Step<OwnedOfRepair> = {
    name: 'OVNRepair',
    writes,
    onError: verdict('Repaired', 'ApplyError', `${phase} is held up`),
    status: { ...status, phase, reason, message, neutronUid: neutron.uid },
    conditions: [verdict('Repaired', 'RepairInProgress', message)],
    events,
  };
  const secondsLeft = Math.ceil((deadlineOf(repair) - now.getTime()) / 1000);
  return { steps: [step], wakeAfterSeconds: Math.min(secondsLeft, retryAfterSeconds) };
}

/** A repair that ends early has changed nothing in OVN, but may have cost an outage. */
function withOutage(ending: Ending, { spec, status }: Repair): Ending {
  if (spec.api !== 'Stop' || !status.startedAt) {
    return ending;
  }
  const outage = `It had asked for the API to be stopped since ${status.startedAt}; the API starts again now`;
  return { ...ending, message: `${ending.message}. ${outage}` };
}

/** Stores the final phase. */
function finish({ outcome, message, status }: Ending, now: Date): RepairPlan {
  const [phase] = repairOutcomes[outcome];
  const events: Announcement[] = [
    { reason: `OVNRepair${phase}`, message: `${outcome}: ${message}` },
  ];
  const beyond = status?.beyondApproval?.total;
  if (beyond) {
    const excess = `The utility changed ${objects(beyond)} that the approved report did not show`;
    events.push({
      reason: 'OVNRepairBeyondApproval',
      message: `${excess}; see status.beyondApproval`,
    });
  }
  const step: Step<OwnedOfRepair> = {
    name: 'OVNRepair',
    status: { ...status, phase, reason: outcome, message, finishedAt: timestamp(now) },
    conditions: [verdict('Repaired', `Repair${phase}`, message)],
    events,
  };
  return { steps: [step] };
}

function phaseOf({ status }: Repair): RepairPhase {
  return status.phase ?? 'Waiting';
}
