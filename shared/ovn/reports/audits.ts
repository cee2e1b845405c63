/** An audit's report is stored as the sync utility's is, under a name and a label of its own. */
import { type AuditReport, auditReportSchema } from '../../api/audit-report.ts';
import { parseOrNothing } from '../../kube/errors.ts';
import { type KubeObject, valueAt } from '../../kube/object.ts';
import type { Reader } from '../../runtime/read/reader.ts';
import { reportKey } from './stored.ts';

/** The component label of the ConfigMaps. */
export const AUDIT_REPORTS = 'ovn-audit-report';

const MAX_QUOTED = 300;

/** The ConfigMap of an audit's report. It is beside the Neutron, wherever pods run. */
export function auditConfigMapName(neutron: string, reportId: string): string {
  return `${neutron}-ovn-audit-${reportId}`;
}

/** The report in a ConfigMap beside the resource, unless it is gone or damaged. */
export async function observeAuditReport(
  configMap: string,
  reader: Reader,
): Promise<AuditReport | undefined> {
  return auditReportIn(await reader.get('ConfigMap', configMap, reader.beside));
}

/** The report that a ConfigMap holds, if it holds a whole one. */
export function auditReportIn(configMap: KubeObject | undefined): AuditReport | undefined {
  const json = valueAt(configMap, 'data', reportKey);
  return typeof json === 'string'
    ? auditReportSchema.safeParse(parseOrNothing(json)).data
    : undefined;
}

/** A report in a sentence or two. */
export function describeAudit({ id, verdict, doubt, totals, findings }: AuditReport): string {
  if (verdict === 'inconclusive') {
    return doubt?.message ?? 'The audit proves nothing';
  }
  const counts = (['security', 'connectivity', 'tidiness', 'pending'] as const)
    .filter((kind) => totals[kind] > 0)
    .map((kind) => `${totals[kind]} ${kind}`)
    .join(', ');
  if (verdict === 'in-sync') {
    const agreement = 'Neutron and the OVN Northbound database agree';
    return counts ? `${agreement}, apart from findings of no effect yet: ${counts}` : agreement;
  }
  const worst = findings[0] ? `. The worst: ${findings[0].summary.slice(0, MAX_QUOTED)}` : '';
  return `Findings of report ${id}: ${counts}${worst}`;
}
