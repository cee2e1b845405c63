// Which findings of a report a repair may touch. This file needs no database client either.
import type { AuditFinding, AuditReport } from '../api/audit-report.ts';

/** What a person has approved. */
export interface Approval {
  report: AuditReport;
  /** The ids or keys of some findings. Without any, all are approved. */
  only?: string[];
  deleteForeign: boolean;
}

type RefusalReason =
  | 'ReportInconclusive'
  | 'ComparisonInconclusive'
  | 'TooManyDeletions'
  | 'FindingNotFound';

/** A repair that has not begun, and will not. */
export class RepairRefused extends Error {
  readonly reason: RefusalReason;

  constructor(reason: RefusalReason, message: string) {
    super(message);
    this.reason = reason;
  }
}

/** The approved findings. It refuses an approval that names what it cannot have. */
export function approvedFindings({ report, only = [], deleteForeign }: Approval): AuditFinding[] {
  if (report.verdict === 'inconclusive') {
    throw new RepairRefused(
      'ReportInconclusive',
      `Report ${report.id} is inconclusive, so it names nothing to repair: ${report.doubt?.message}`,
    );
  }
  const eligible = report.findings.filter(({ state }) => deleteForeign || state !== 'foreign');
  const unmatched = only.find((name) => !eligible.some(isNamed(name)));
  if (unmatched !== undefined) {
    throw new RepairRefused('FindingNotFound', whyUnmatched(unmatched, report));
  }
  const tests = only.map(isNamed);
  return eligible.filter((finding) => only.length === 0 || tests.some((test) => test(finding)));
}

function isNamed(name: string): (finding: AuditFinding) => boolean {
  // A uuid may be typed in capitals. A foreign port's name is taken as it is.
  const spellings = /^[\da-f-]+$/i.test(name) ? [name, name.toLowerCase()] : [name];
  return ({ id, key }) => spellings.includes(id) || spellings.includes(key);
}

function whyUnmatched(name: string, report: AuditReport): string {
  if (report.findings.some(isNamed(name))) {
    return `The finding on ${name} is a foreign row, which is deleted only with --delete-foreign`;
  }
  if (report.pending.some(isNamed(name))) {
    return `The finding on ${name} is pending: Neutron has yet to write that object's last change`;
  }
  return `Report ${report.id} has no finding with the id or key ${name}`;
}
