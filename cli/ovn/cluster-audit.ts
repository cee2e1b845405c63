// `ovn audit NAME`, and the stored reports of audits. audit/ has the forms that use no cluster.
import type { AuditReport } from '#shared/api/audit-report.ts';
import { AUDIT_ANNOTATION } from '#shared/api/audit-status.ts';
import { inconclusiveReport } from '#shared/audit/report.ts';
import { auditConfigMapName, auditReportIn } from '#shared/ovn/reports/audits.ts';
import { type Cluster, withCluster } from '../cluster.ts';
import { verdictExit } from '../exit-codes.ts';
import { kubectl, renderSuggestion, type Suggestion } from '../suggest.ts';
import { screenOf, sections } from '../terminal/layout.ts';
import { print, serialise } from '../terminal/output.ts';
import { clean } from '../terminal/text.ts';
import { auditLines } from './audit/render.ts';
import { ask, type RequestKind } from './request.ts';
import type { ReportFlags } from './show.ts';

const anAudit: RequestKind = {
  noun: 'audit',
  article: 'an',
  annotation: AUDIT_ANNOTATION,
  answer: 'ovnAuditRequest',
  summary: 'ovnAudit',
  condition: 'OVNAuditInSync',
};

/** Asks the operator for one audit, waits for it, and shows its report. */
export function auditInCluster(
  name: string,
  flags: ReportFlags & { timeout: number },
): Promise<void> {
  return withCluster(flags, async (cluster) => {
    const { ovnAuditRequest: answer } = await ask(anAudit, cluster, name, flags.timeout);
    const report = answer?.report
      ? await storedAudit(cluster, name, answer.report)
      : inconclusiveReport(
          { reason: 'NoResult', message: clean(answer?.message ?? '') },
          new Date(),
        );
    await showAudit(report, cluster, name, flags);
  });
}

/** The audit report with an id, or undefined if there is none. Throws if it is damaged. */
export async function findAudit(
  cluster: Cluster,
  name: string,
  id: string,
): Promise<AuditReport | undefined> {
  const configMap = auditConfigMapName(name, id);
  const { kube, namespace } = cluster;
  const object = await kube.get({ kind: 'ConfigMap', namespace, name: configMap });
  const report = auditReportIn(object);
  if (object && report?.id !== id) {
    throw new Error(
      `ConfigMap ${configMap} is damaged. Audit again:\n${auditCommand(cluster, name)}`,
    );
  }
  return report;
}

/** The same, but if there is none, the error says how to get one. */
export async function storedAudit(
  cluster: Cluster,
  name: string,
  id: string,
): Promise<AuditReport> {
  const report = await findAudit(cluster, name, id);
  if (!report) {
    throw new Error(
      `Neutron "${name}" has no stored audit with the report ${id}. Audit now:\n${auditCommand(cluster, name)}`,
    );
  }
  return report;
}

/** Prints an audit's report, and makes its verdict the exit code. */
export async function showAudit(
  report: AuditReport,
  cluster: Cluster,
  name: string,
  { output, all }: ReportFlags,
): Promise<void> {
  process.exitCode = verdictExit[report.verdict];
  if (output) {
    print([await serialise(report, output)]);
    return;
  }
  const screen = screenOf(process.stdout);
  const next = afterAudit(cluster, name, report);
  print(sections(auditLines(report, screen, { all }), next ? renderSuggestion(next, screen) : []));
}

/** The command that audits now. */
export function auditCommand({ flags }: Pick<Cluster, 'flags'>, name: string): string {
  return kubectl(flags, 'neutron', 'ovn', 'audit', name);
}

function afterAudit(cluster: Cluster, name: string, report: AuditReport): Suggestion | undefined {
  switch (report.verdict) {
    case 'in-sync':
      return undefined;
    case 'inconclusive':
      return {
        text: 'Remove the cause, then audit again:',
        commands: [auditCommand(cluster, name)],
      };
    case 'drift':
      return {
        text: 'To mend this while the API serves (it asks first, and --only ID picks single findings):',
        commands: [kubectl(cluster.flags, 'neutron', 'ovn', 'repair', name, '--report', report.id)],
      };
  }
}
