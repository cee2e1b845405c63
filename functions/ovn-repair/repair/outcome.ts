import type { DriftReport } from '#shared/api/drift-report.ts';
import {
  type DriftExcerpt,
  MAX_LISTED_FINDINGS,
  type RepairStatus,
  type StepRecord,
} from '#shared/api/repair.ts';
import { withLastError } from '#shared/jobs/job-trouble.ts';
import {
  countsOf,
  type Drift,
  driftBeyondApproval,
  driftOf,
  mendedDrift,
  sizeOf,
} from '#shared/ovn/reports/compare.ts';
import { describeReport, objects } from '#shared/ovn/reports/wording.ts';
import { targetedOutcome } from '../targeted/outcome.ts';
import { end, type Ending } from './move.ts';
import type { OpenRepair } from './observed.ts';

/** What the reports show of a repair's work. A part is unset if a report for it is lacking. */
type Balance = Pick<RepairStatus, 'mended' | 'remaining' | 'beyondApproval'>;

/** How a repair ends once its repair Job has, and the comparison after it has too or cannot run. */
export function outcomeOf(open: OpenRepair, repairJob = open.repair.status.steps?.repair): Ending {
  return open.targeted ? targetedOutcome(open.repair, repairJob) : utilityOutcome(open, repairJob);
}

function utilityOutcome(open: OpenRepair, repairJob: StepRecord | undefined): Ending {
  const succeeded = repairJob?.result === 'succeeded';
  const balance = balanceOf(open, succeeded);
  const summary = summarize(balance, open.reports);
  if (!succeeded) {
    return end('RepairFailed', `${describeFailure(repairJob)}. ${summary}`, balance);
  }
  if (!balance.remaining) {
    return end('NotVerified', `Job ${repairJob.job} succeeded. ${summary}`, balance);
  }
  if (balance.remaining.total > 0) {
    return end('DriftRemains', summary, balance);
  }
  return end(
    balance.beyondApproval?.total ? 'RepairedBeyondApproval' : 'Repaired',
    summary,
    balance,
  );
}

/** Some drift, cut to a size that suits a status. */
export function excerptOf(drift: Drift): DriftExcerpt {
  const listed = drift.findings.slice(0, MAX_LISTED_FINDINGS);
  const unlisted = drift.findings.slice(MAX_LISTED_FINDINGS);
  return {
    total: sizeOf(drift),
    findings: listed.map(({ kind, id, missingFrom, parent }) => ({
      kind,
      id,
      missingFrom,
      parent,
    })),
    counts: countsOf({ findings: unlisted, counts: drift.counts }),
  };
}

function balanceOf({ approved, reports }: OpenRepair, succeeded: boolean): Balance {
  const { compare: before, repair: during, verify: after } = reports;
  const balance: Balance = {};
  if (isConclusive(after)) {
    const ranWhole = succeeded && isConclusive(during);
    balance.mended = before && excerptOf(mendedDrift(before, after));
    balance.remaining = excerptOf(ranWhole ? withoutPortDhcp(driftOf(after)) : driftOf(after));
  }
  const announced = approved ?? before;
  if (announced && during) {
    balance.beyondApproval = excerptOf(driftBeyondApproval(announced, during));
  }
  return balance;
}

function describeFailure(repairJob: StepRecord | undefined): string {
  const fate = repairJob?.result === 'lost' ? 'was deleted or suspended' : 'failed';
  return withLastError(`Job ${repairJob?.job} ${fate}, and is not run again`, repairJob?.error);
}

function summarize(
  { mended, remaining, beyondApproval }: Balance,
  reports: OpenRepair['reports'],
): string {
  const sentences: string[] = [];
  if (remaining) {
    sentences.push(`Mended: ${objects(mended?.total ?? 0)}`, `Remaining: ${remaining.total}`);
  } else {
    sentences.push(
      reports.verify ? describeReport(reports.verify) : 'The comparison after it could not run',
    );
  }
  if (beyondApproval?.total) {
    sentences.push(`Beyond the approved report: ${beyondApproval.total}`);
  }
  if (!isConclusive(reports.repair)) {
    sentences.push("The repair's own log is incomplete, so it may have done more");
  }
  return sentences.join('. ');
}

/**
 * A comparison reports every port that has DHCP options of its own. A whole repair deletes the
 * unused ones, so those that it has left are in use, and are no drift.
 */
function withoutPortDhcp({ findings, counts }: Drift): Drift {
  const isOther = ({ kind }: { kind: string }): boolean => kind !== 'port-dhcp';
  return { findings: findings.filter(isOther), counts: counts.filter(isOther) };
}

function isConclusive(
  report: DriftReport | undefined,
): report is DriftReport & { verdict: 'in-sync' | 'drift' } {
  return report !== undefined && report.verdict !== 'inconclusive';
}
