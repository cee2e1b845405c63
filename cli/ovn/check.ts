import { CHECK_ANNOTATION } from '#shared/api/ovn-status.ts';
import { missingLogReport } from '#shared/ovn/sync-log/index.ts';
import { withCluster } from '../cluster.ts';
import { ask, type RequestKind } from './request.ts';
import { type ReportFlags, showReport } from './show.ts';
import { afterReport, runOf, storedReport } from './stored.ts';

/** The flags of `ovn check`. */
export interface CheckFlags extends ReportFlags {
  /** In seconds. */
  timeout: number;
}

const comparison: RequestKind = {
  noun: 'comparison',
  article: 'a',
  annotation: CHECK_ANNOTATION,
  answer: 'ovnCheck',
  summary: 'drift',
  condition: 'OVNInSync',
};

/** Asks the operator for one comparison, waits for it, and shows its report. */
export function check(name: string, flags: CheckFlags): Promise<void> {
  return withCluster(flags, async (cluster) => {
    const { ovnCheck, drift } = await ask(comparison, cluster, name, flags.timeout);
    const report = ovnCheck?.report
      ? await storedReport(cluster, name, ovnCheck.report)
      : missingLogReport(ovnCheck?.message);
    await showReport(report, flags, {
      run: runOf(report, drift),
      next: afterReport(cluster, name, report),
    });
  });
}
