/**
 * A report is stored in a ConfigMap beside its Neutron, under a name that follows from its id.
 * Whoever compares stores one, and a repair finds the approved one by that id alone.
 */
import * as z from 'zod';
// Through `z.core`, a bundle would get all of zod, with every locale.
import { toDotPath } from 'zod/v4/core';
import type { AuditReport } from '../../api/audit-report.ts';
import {
  type DriftReport,
  driftReportSchema,
  type Finding,
  sumOf,
} from '../../api/drift-report.ts';
import { annotationKeys, appLabels } from '../../api/names.ts';
import type { Ownership } from '../../runtime/ownership.ts';
import type { Body, Write } from '../../runtime/plan.ts';
import type { Reader } from '../../runtime/read/reader.ts';
import { oldestFirst } from '../age.ts';

/** The key of a report in its ConfigMap. */
export const reportKey = 'report.json';

/** The component label of the sync utility's reports. */
export const DRIFT_REPORTS = 'ovn-drift-report';

/** A ConfigMap holds 1 MiB; this leaves room for its metadata. */
export const maxStoredBytes = 900 * 1024;

/** A report's two counts of omissions gain digits when it is cut. */
const SPARE_BYTES = 32;

/** The ConfigMap of a report. It is in the Neutron's namespace and cluster, wherever pods run. */
export function reportConfigMapName(neutron: string, reportId: string): string {
  return `${neutron}-ovn-report-${reportId}`;
}

/** Stores a report beside the resource, so that reading it needs no access to a target cluster. */
export function storeReport(
  name: string,
  report: DriftReport | AuditReport,
  namespace: string,
  metadata: Body['metadata'] = {},
): Write {
  const body = { metadata, data: { [reportKey]: JSON.stringify(report) } };
  return { op: 'apply', kind: 'ConfigMap', name, place: { namespace }, body };
}

/** Deletes a stored report. */
export function deleteReport(name: string, namespace: string): Write {
  return { op: 'delete', kind: 'ConfigMap', name, place: { namespace } };
}

/** The ConfigMap of one of a Neutron's reports. */
export interface ListedReport {
  name: string;
  /** When its run ended. Unset if the first release stored it. */
  time?: string;
  ownership: Ownership;
}

/** Marks a ConfigMap as a Neutron's report. It holds its own time, as a restore resets its age. */
export function reportMetadata(
  neutron: string,
  time: string | undefined,
  component = DRIFT_REPORTS,
): Body['metadata'] {
  const annotations = time ? { [annotationKeys.reportTime]: time } : undefined;
  return { labels: reportLabels(neutron, component), annotations };
}

/** A Neutron's reports, newest first. */
export async function listReports(
  neutron: string,
  reader: Reader,
  component = DRIFT_REPORTS,
): Promise<ListedReport[]> {
  const configMaps = await reader.listMetadata(
    'ConfigMap',
    reportLabels(neutron, component),
    reader.beside,
  );
  const reports = oldestFirst(configMaps).map((configMap) => ({
    name: configMap.metadata.name,
    time: configMap.metadata.annotations?.[annotationKeys.reportTime],
    ownership: reader.ownership(configMap, reader.beside),
  }));
  return reports.toSorted((a, b) => (a.time ?? '').localeCompare(b.time ?? '')).toReversed();
}

/** The labels of a Neutron's reports of one sort. */
export function reportLabels(neutron: string, component: string): Record<string, string> {
  return appLabels({ kind: 'Neutron', name: neutron }, component);
}

/** The report in a ConfigMap beside the resource, unless it is gone or damaged. */
export async function observeReport(
  configMap: string,
  reader: Reader,
): Promise<DriftReport | undefined> {
  const object = await reader.get('ConfigMap', configMap, reader.beside);
  const { data } = z.record(z.string(), z.string()).safeParse(object?.data);
  return parseStoredReport(data).report;
}

/** The report in a ConfigMap's data, or why there is none. */
export function parseStoredReport(
  data: Readonly<Record<string, string>> | undefined,
): { report: DriftReport; problem?: undefined } | { report?: undefined; problem: string } {
  let json: unknown;
  try {
    json = JSON.parse(data?.[reportKey] ?? '');
  } catch {
    return { problem: `${reportKey} is missing or is not JSON` };
  }
  const parsed = driftReportSchema.safeParse(json);
  if (parsed.success) {
    return { report: parsed.data };
  }
  const field = toDotPath(parsed.error.issues[0]?.path ?? []);
  return { problem: `${reportKey} is not a report of version 1: see its field "${field}"` };
}

/**
 * The report with as many findings as fit into `maxBytes` of JSON, deletions first. Warnings get a
 * quarter of the room at most. The id and the totals stay exact.
 */
export function cutToFit(report: DriftReport, maxBytes = maxStoredBytes): DriftReport {
  if (bytesOf(report) <= maxBytes) {
    return report;
  }
  const room = maxBytes - bytesOf({ ...report, findings: [], warnings: [] }) - SPARE_BYTES;
  const warnings = fitting(report.warnings, room / 4);
  const findings = fitting(deletionsFirst(report.findings), room - bytesOf(warnings));
  return {
    ...report,
    findings,
    omittedFindings: report.omittedFindings + report.findings.length - findings.length,
    warnings,
    omittedWarnings: report.omittedWarnings + sumOf(report.warnings.slice(warnings.length)),
  };
}

function deletionsFirst(findings: Finding[]): Finding[] {
  const deletions = findings.filter(({ action }) => action === 'delete');
  const others = findings.filter(({ action }) => action !== 'delete');
  return [...deletions, ...others];
}

/** The first items that fit into `maxBytes`, with a comma after each. */
export function fitting<Item>(items: Item[], maxBytes: number): Item[] {
  let used = 0;
  for (const [index, item] of items.entries()) {
    used += bytesOf(item) + 1;
    if (used > maxBytes) {
      return items.slice(0, index);
    }
  }
  return items;
}

/** The size of a value as JSON. */
export function bytesOf(value: unknown): number {
  return Buffer.byteLength(JSON.stringify(value));
}
