import * as z from 'zod';
import type { DriftSummary } from '#shared/api/ovn-status.ts';
import { neutronStatus } from '#shared/api/status.ts';
import type { DriftReport } from '#shared/api/drift-report.ts';
import { parseStoredReport, reportConfigMapName } from '#shared/ovn/reports/stored.ts';
import { type Cluster, withCluster } from '../cluster.ts';
import { getResource, statusOf } from '../resource.ts';
import { kubectl, type Suggestion } from '../suggest.ts';
import { findAudit, showAudit } from './cluster-audit.ts';
import { type ReportFlags, showReport } from './show.ts';

/**
 * Shows the stored report with the id of `--report`, an audit's or the sync utility's. Without
 * that, it shows the utility's newest one, or else the newest audit's.
 */
export function reportStored(
  name: string,
  flags: ReportFlags & { report?: string },
): Promise<void> {
  return withCluster(flags, async (cluster) => {
    const { drift, ovnAudit } = statusOf(
      await getResource(cluster, 'Neutron', name),
      neutronStatus,
    );
    const id = flags.report ?? drift?.report ?? ovnAudit?.report;
    const audit = id && (await findAudit(cluster, name, id));
    if (audit) {
      return showAudit(audit, cluster, name, flags);
    }
    const stored = await storedReport(cluster, name, id);
    const report = flags.report ? stored : asOfNewestRun(stored, drift);
    return showReport(report, flags, {
      run: runOf(report, drift),
      next: afterReport(cluster, name, report),
    });
  });
}

/** A repair's run leaves the approved report as it is, so only the status has that run's mode. */
export function asOfNewestRun(report: DriftReport, drift: DriftSummary | undefined): DriftReport {
  return drift?.report === report.id ? { ...report, mode: drift.mode } : report;
}

/** The report with an id. If there is none, the error says how to get one. */
export async function storedReport(
  cluster: Cluster,
  name: string,
  id: string | undefined,
): Promise<DriftReport> {
  const missing = (cause: string): Error =>
    new Error(`${cause}. Compare now:\n${checkCommand(cluster, name)}`);
  if (id === undefined) {
    throw missing(`Neutron "${name}" has no drift report yet`);
  }
  const configMap = reportConfigMapName(name, id);
  const object = await cluster.kube.get({
    kind: 'ConfigMap',
    namespace: cluster.namespace,
    name: configMap,
  });
  if (!object) {
    throw missing(`report ${id} of Neutron "${name}" is not stored`);
  }
  const { data } = z.record(z.string(), z.string()).safeParse(object.data);
  const { report, problem } = parseStoredReport(data);
  if (report?.id === id) {
    return report;
  }
  throw missing(`ConfigMap ${configMap} is damaged: ${problem ?? 'it holds another report'}`);
}

/** The command that compares now. */
export function checkCommand({ flags }: Pick<Cluster, 'flags'>, name: string): string {
  return kubectl(flags, 'neutron', 'ovn', 'check', name);
}

/** The newest run, if this is its report. */
export function runOf(
  report: DriftReport,
  drift: DriftSummary | undefined,
): DriftSummary | undefined {
  return drift?.report === report.id && drift.mode === report.mode ? drift : undefined;
}

/** What to do about a report. */
export function afterReport(
  cluster: Cluster,
  name: string,
  report: DriftReport,
): Suggestion | undefined {
  if (report.verdict === 'in-sync') {
    return undefined;
  }
  if (report.verdict === 'inconclusive') {
    return {
      text: 'Remove the cause, then compare again:',
      commands: [checkCommand(cluster, name)],
    };
  }
  if (report.mode === 'repair') {
    return { text: 'To compare again:', commands: [checkCommand(cluster, name)] };
  }
  const repair = kubectl(
    cluster.flags,
    'neutron',
    'ovn',
    'repair',
    name,
    '--stop-api',
    '--report',
    report.id,
  );
  return {
    text: 'To repair this, with the API stopped meanwhile (it asks first):',
    commands: [repair],
  };
}
