import { verdict } from '#shared/api/conditions.ts';
import { judgeJobStart } from '#shared/jobs/job-trouble.ts';
import {
  deleteReport,
  reportConfigMapName,
  reportMetadata,
  storeReport,
} from '#shared/ovn/reports/stored.ts';
import { describeReport } from '#shared/ovn/reports/wording.ts';
import { LOG_RETRY_SECONDS, worthRetrying } from '#shared/ovn/run-log.ts';
import type { Plan, Step } from '#shared/runtime/plan.ts';
import { checkStep } from '../check/step.ts';
import type { Owned } from '../definition.ts';
import { KEPT_REPORTS, type ObservedDrift, type Unread } from './observe.ts';
import { driftEvents, driftSummary } from './summary.ts';

const reasons = {
  'in-sync': 'InSync',
  drift: 'DriftDetected',
  inconclusive: 'Inconclusive',
} as const;

/** Reports on each ended run in turn. With none left, it runs the check and drops old reports. */
export function decideDrift(observed: ObservedDrift, now: Date): Plan<Owned> {
  const { unread } = observed;
  if (!unread) {
    const { message, wakeAfterSeconds } = judgeJobStart(observed.checkStart, now);
    return {
      steps: [checkStep({ ...observed, jobWaitsFor: message }), tidyStep(observed)],
      wakeAfterSeconds,
    };
  }
  if (worthRetrying(unread.log, unread.job, now)) {
    return { steps: [], wakeAfterSeconds: LOG_RETRY_SECONDS };
  }
  return { steps: [reportStep(observed, unread)] };
}

/** Stores a run's report. If the run is the check's, the same status write answers the check. */
function reportStep(observed: ObservedDrift, unread: Unread): Step<Owned> {
  const { neutron } = observed;
  const { report } = unread.log;
  const { drift: before, ovnCheck } = neutron.status;
  const message = describeReport(report);
  const drift = driftSummary(observed, unread);

  const status: Owned = { drift };
  if (ovnCheck?.uid === unread.job.uid) {
    status.ovnCheck = {
      ...ovnCheck,
      phase: 'Finished',
      message,
      verdict: report.verdict,
      report: report.id,
    };
  }
  return {
    name: 'OVNDrift',
    writes: [
      storeReport(
        drift.configMap,
        unread.approved ?? report,
        neutron.namespace,
        reportMetadata(neutron.name, drift.time),
      ),
    ],
    onError: verdict(
      'OVNInSync',
      'Inconclusive',
      `The report of Job ${unread.job.name} cannot be stored`,
    ),
    status,
    conditions: [verdict('OVNInSync', reasons[report.verdict], message)],
    events: driftEvents(before?.lastConclusive, drift.lastConclusive, message),
  };
}

/**
 * Deletes the older reports, except those that the status or an unfinished repair names, and takes
 * over the others after a restore.
 */
function tidyStep({ neutron, stored, approved, unmarked = [] }: ObservedDrift): Step<Owned> {
  const { drift } = neutron.status;
  const inUse = [drift?.report, drift?.lastConclusive?.report, ...approved]
    .filter((id) => id !== undefined)
    .map((id) => reportConfigMapName(neutron.name, id));
  const surplus = stored.slice(KEPT_REPORTS).filter((name) => !inUse.includes(name));
  const deletions = surplus.map((name) => deleteReport(name, neutron.namespace));
  const markings = unmarked
    .filter(({ name }) => !surplus.includes(name))
    .map(({ name, report, time }) =>
      storeReport(name, report, neutron.namespace, reportMetadata(neutron.name, time)),
    );
  return { name: 'OVNDriftReports', writes: [...deletions, ...markings] };
}
