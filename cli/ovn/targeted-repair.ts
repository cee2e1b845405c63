// The approval of an audit's report: `ovn repair NAME` without --stop-api or --live.
import type { AuditFinding, AuditReport } from '#shared/api/audit-report.ts';
import { MAX_ONLY, type RepairSpec, repairSpec } from '#shared/api/repair.ts';
import { neutronStatus } from '#shared/api/status.ts';
import { approvedFindings } from '#shared/audit/approval.ts';
import type { KubeObject } from '#shared/kube/object.ts';
import { describeIssues } from '#shared/runtime/settings.ts';
import type { Cluster } from '../cluster.ts';
import { statusOf } from '../resource.ts';
import { counted, type Screen, screenOf, sections, table } from '../terminal/layout.ts';
import { print } from '../terminal/output.ts';
import { agreed, type ConsentFlags, streamForTerms } from './agree.ts';
import { auditLines } from './audit/render.ts';
import { auditCommand, findAudit, showAudit } from './cluster-audit.ts';
import type { ReportFlags } from './show.ts';

/** The flags with which an audit's report is approved. */
export interface TargetedFlags extends ReportFlags, ConsentFlags {
  report?: string;
  only?: string[];
  deleteForeign?: boolean;
  maxDeletions?: number;
  /** In seconds. */
  deadline?: number;
}

/** How to repair when there is no audit's report. */
export const WITH_THE_UTILITY = `To repair with Neutron's sync utility instead, choose what happens to the API meanwhile:
--stop-api  scales the API and the maintenance worker to zero until it ends. Existing networks keep working.
--live      leaves them running. The utility can then delete, from OVN, a port that is created during its run.`;

/** The targeted repair that the user has agreed to, if any. */
export async function targetedApproval(
  cluster: Cluster,
  neutron: KubeObject,
  flags: TargetedFlags,
): Promise<RepairSpec | undefined> {
  const { name } = neutron.metadata;
  const report = await reportToApprove(cluster, neutron, flags);
  if (report.findings.length === 0 && !flags.only?.length) {
    await showAudit(report, cluster, name, flags);
    print(['Nothing to repair.'], process.stderr);
    return undefined;
  }
  const spec = specFor(name, report, flags);
  const findings = approvedFindings({
    report,
    only: spec.only,
    deleteForeign: spec.deleteForeign === true,
  });
  if (findings.length === 0) {
    throw new Error(
      `report ${report.id} has only foreign rows. To delete them, add --delete-foreign`,
    );
  }
  const stream = streamForTerms(flags);
  const screen = screenOf(stream);
  print(
    [
      ...sections(auditLines(report, screen, flags), renderTerms(spec, findings, cluster, screen)),
      '',
    ],
    stream,
  );
  requireWithinBudget(findings, spec);
  return (await agreed(flags, 'Repair now?', 'approve the findings')) ? spec : undefined;
}

async function reportToApprove(
  cluster: Cluster,
  neutron: KubeObject,
  flags: TargetedFlags,
): Promise<AuditReport> {
  const { name } = neutron.metadata;
  const id = flags.report ?? statusOf(neutron, neutronStatus).ovnAudit?.report;
  const report = id === undefined ? undefined : await findAudit(cluster, name, id);
  const audit = auditCommand(cluster, name);
  if (!report) {
    const lacks =
      id === undefined ? 'has not been audited' : `has no stored audit with the report ${id}`;
    throw new Error(`Neutron "${name}" ${lacks}. Audit now:\n${audit}\n${WITH_THE_UTILITY}`);
  }
  if (report.verdict === 'inconclusive') {
    throw new Error(`an inconclusive report cannot be approved. Audit again:\n${audit}`);
  }
  return report;
}

function specFor(name: string, report: AuditReport, flags: TargetedFlags): RepairSpec {
  const parsed = repairSpec.safeParse({
    neutronRef: { name },
    approvedReport: report.id,
    only: flags.only?.length ? flags.only : undefined,
    deleteForeign: flags.deleteForeign,
    maxDeletions: flags.maxDeletions,
    deadlineSeconds: flags.deadline,
    ttlSecondsAfterFinished: flags.ttl,
  });
  if (!parsed.success) {
    const problem = describeIssues(parsed.error, 'spec');
    throw new Error(`${problem}. --only takes up to ${MAX_ONLY} ids or keys`);
  }
  return parsed.data;
}

function deletionsOf(findings: AuditFinding[]): number {
  return findings.reduce((sum, { deletions }) => sum + deletions, 0);
}

function requireWithinBudget(findings: AuditFinding[], { maxDeletions }: RepairSpec): void {
  const deletions = deletionsOf(findings);
  if (deletions > maxDeletions) {
    throw new Error(
      `the repair would delete ${counted(deletions, 'row')}, and at most ${maxDeletions} may go.\n` +
        `Make sure that Neutron uses the right database. Then add --max-deletions ${deletions}.`,
    );
  }
}

function renderTerms(
  spec: RepairSpec,
  findings: AuditFinding[],
  { namespace, kube }: Cluster,
  { paint }: Screen,
): string[] {
  const title = `Repair of Neutron ${namespace}/${spec.neutronRef.name} on ${kube.connection.server}`;
  const chosen = spec.only ? findings.map(({ summary }) => ['', summary]) : [];
  return [
    paint('bold', title),
    ...table([
      ['Mends', `${counted(findings.length, 'finding')} of report ${spec.approvedReport}`],
      ...chosen,
      ['Deletes', counted(deletionsOf(findings), 'row')],
      [
        'Foreign rows',
        spec.deleteForeign
          ? paint('yellow', 'are deleted')
          : 'stay, unless you add --delete-foreign',
      ],
      ['API', 'keeps running; a finding that has moved on is left alone'],
      ['Way back', 'an undo record is stored before the first change'],
    ]),
  ];
}
