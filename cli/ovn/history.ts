// `ovn history`: the reports and the repairs that a Neutron still has.
import { repairSpec, repairStatus } from '#shared/api/repair.ts';
import { annotationKeys } from '#shared/api/names.ts';
import { type KubeObject, selectorOf, valueAt } from '#shared/kube/object.ts';
import { AUDIT_REPORTS, auditReportIn, describeAudit } from '#shared/ovn/reports/audits.ts';
import {
  DRIFT_REPORTS,
  parseStoredReport,
  reportKey,
  reportLabels,
} from '#shared/ovn/reports/stored.ts';
import { describeReport } from '#shared/ovn/reports/wording.ts';
import { type Cluster, withCluster } from '../cluster.ts';
import type { ClusterFlags, OutputFlags } from '../flags.ts';
import { getResource, statusOf } from '../resource.ts';
import { age, type Screen, screenOf, sections, table } from '../terminal/layout.ts';
import { print, serialise } from '../terminal/output.ts';
import { clean } from '../terminal/text.ts';
import { repairsOf } from './repairs.ts';

interface PastReport {
  id: string;
  source: 'audit' | 'utility';
  verdict: string;
  /** When the last run with this result ended. */
  time: string;
  summary: string;
}

interface PastRepair {
  name: string;
  form: 'targeted' | 'undo' | 'utility';
  report: string;
  undoes?: string;
  phase?: string;
  reason?: string;
  time: string;
  /** The ConfigMap of its undo record. */
  undoRecord?: string;
  expiresAt?: string;
}

/** Lists a Neutron's stored reports and its OVNRepairs, the oldest first. */
export function history(name: string, flags: ClusterFlags & OutputFlags): Promise<void> {
  return withCluster(flags, async (cluster) => {
    const neutron = await getResource(cluster, 'Neutron', name);
    const [audits, comparisons, { items }] = await Promise.all([
      reportConfigMaps(cluster, name, AUDIT_REPORTS),
      reportConfigMaps(cluster, name, DRIFT_REPORTS),
      cluster.kube.list({ kind: 'OVNRepair', namespace: cluster.namespace }),
    ]);
    const reports = [...audits.flatMap(pastAudit), ...comparisons.flatMap(pastComparison)].toSorted(
      (a, b) => a.time.localeCompare(b.time),
    );
    const repairs = repairsOf(neutron, items).map(pastRepair);
    const screen = screenOf(process.stdout);
    print(
      flags.output
        ? [await serialise({ reports, repairs }, flags.output)]
        : sections(reportTable(reports, screen), repairTable(repairs, screen)),
    );
  });
}

async function reportConfigMaps(
  { kube, namespace }: Cluster,
  name: string,
  component: string,
): Promise<KubeObject[]> {
  const labelSelector = selectorOf(reportLabels(name, component));
  return (await kube.list({ kind: 'ConfigMap', namespace, labelSelector })).items;
}

function timeOf({ metadata }: KubeObject): string {
  return metadata.annotations?.[annotationKeys.reportTime] ?? metadata.creationTimestamp;
}

function pastAudit(configMap: KubeObject): PastReport[] {
  const report = auditReportIn(configMap);
  if (!report) {
    return [];
  }
  const { id, verdict } = report;
  return [
    { id, source: 'audit', verdict, time: timeOf(configMap), summary: describeAudit(report) },
  ];
}

function pastComparison(configMap: KubeObject): PastReport[] {
  const { report } = parseStoredReport({
    [reportKey]: String(valueAt(configMap, 'data', reportKey)),
  });
  if (!report) {
    return [];
  }
  const { id, verdict } = report;
  return [
    { id, source: 'utility', verdict, time: timeOf(configMap), summary: describeReport(report) },
  ];
}

function pastRepair(repair: KubeObject): PastRepair {
  const {
    api,
    undoes,
    approvedReport,
    ttlSecondsAfterFinished: ttl,
  } = repairSpec.parse(repair.spec);
  const { phase, reason, finishedAt, undoRecord } = statusOf(repair, repairStatus);
  const targetedForm = undoes ? 'undo' : 'targeted';
  const expiry =
    finishedAt && ttl !== undefined ? new Date(Date.parse(finishedAt) + ttl * 1000) : undefined;
  return {
    name: repair.metadata.name,
    form: api ? 'utility' : targetedForm,
    report: approvedReport,
    undoes,
    phase,
    reason,
    time: finishedAt ?? repair.metadata.creationTimestamp,
    undoRecord: undoRecord?.configMap,
    expiresAt: expiry?.toISOString(),
  };
}

function reportTable(reports: PastReport[], screen: Screen): string[] {
  const rows = reports.map(({ id, source, verdict, time, summary }) => [
    id,
    source,
    verdict,
    age(time, screen.now),
    summary,
  ]);
  return listing('reports', ['REPORT', 'SOURCE', 'VERDICT', 'AGE', 'SUMMARY'], rows, screen);
}

function repairTable(repairs: PastRepair[], screen: Screen): string[] {
  const rows = repairs.map(
    ({ name, form, undoes, report, phase = '', reason = '', time, expiresAt = 'never' }) => [
      name,
      undoes ? `undo of ${undoes}` : form,
      report,
      phase,
      reason,
      age(time, screen.now),
      expiresAt,
    ],
  );
  return listing(
    'repairs',
    ['OVNREPAIR', 'FORM', 'REPORT', 'PHASE', 'REASON', 'AGE', 'EXPIRES'],
    rows,
    screen,
  );
}

function listing(noun: string, titles: string[], rows: string[][], { paint }: Screen): string[] {
  if (rows.length === 0) {
    return [`No ${noun} are stored.`];
  }
  return table([
    titles.map((title) => paint('dim', title)),
    ...rows.map((row) => row.map((cell) => clean(cell))),
  ]);
}
