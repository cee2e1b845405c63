import { type RepairSpec, repairSpec } from '#shared/api/repair.ts';
import type { DriftSummary } from '#shared/api/ovn-status.ts';
import { neutronStatus } from '#shared/api/status.ts';
import { type DriftReport, repairEffects } from '#shared/api/drift-report.ts';
import { messageOf } from '#shared/kube/errors.ts';
import type { KubeObject } from '#shared/kube/object.ts';
import { type Cluster, withCluster } from '../cluster.ts';
import { getResource, requireActive, statusOf } from '../resource.ts';
import { counted, screenOf, sections } from '../terminal/layout.ts';
import { print } from '../terminal/output.ts';
import { agreed, requireAllEnded, startRepair, streamForTerms, unfinishedOf } from './agree.ts';
import { findAudit } from './cluster-audit.ts';
import { followRepair } from './follow-repair.ts';
import { renderTerms } from './render-repair.ts';
import { renderReport } from './render.ts';
import { repairsOf } from './repairs.ts';
import { showReport } from './show.ts';
import { asOfNewestRun, checkCommand, runOf, storedReport } from './stored.ts';
import { targetedApproval, type TargetedFlags, WITH_THE_UTILITY } from './targeted-repair.ts';

/** The flags of `ovn repair NAME`. */
export interface RepairFlags extends TargetedFlags {
  stopApi?: boolean;
  live?: boolean;
  skipBackup?: boolean;
  follow?: boolean;
}

/**
 * Shows a report, asks, creates an OVNRepair that approves it, and follows that. The report is the
 * sync utility's if the flags say what becomes of the API, and otherwise an audit's.
 */
export async function repair(name: string, flags: RepairFlags): Promise<void> {
  const withUtility = flags.stopApi === true || flags.live === true;
  requireMatchingFlags(withUtility, flags);
  let isReached = false;
  const running = withCluster(flags, async (cluster) => {
    const neutron = await getResource(cluster, 'Neutron', name);
    isReached = true;
    const { items } = await cluster.kube.list({ kind: 'OVNRepair', namespace: cluster.namespace });
    const repairs = repairsOf(neutron, items);
    if (flags.follow) {
      return followNewest(cluster, neutron, repairs, flags);
    }
    requireAllEnded(cluster, name, repairs);
    requireActive(neutron);
    const spec = await (withUtility ? approval : targetedApproval)(cluster, neutron, flags);
    return spec && startRepair(cluster, neutron, spec, flags);
  });
  await running.catch((error: unknown) => {
    const mayLackAChoice = !isReached && !withUtility && !flags.follow;
    const cause = `no audit's report can be read: ${messageOf(error)}`;
    throw mayLackAChoice ? new Error(`${cause}\n${WITH_THE_UTILITY}`) : error;
  });
}

function requireMatchingFlags(
  withUtility: boolean,
  { only = [], deleteForeign, skipBackup }: RepairFlags,
): void {
  if (withUtility && (only.length > 0 || deleteForeign)) {
    throw new Error(
      "--only and --delete-foreign are for an audit's report, whose repair stops nothing; leave out --stop-api and --live",
    );
  }
  if (!withUtility && skipBackup) {
    throw new Error(`--skip-backup is for the sync utility. ${WITH_THE_UTILITY}`);
  }
}

function followNewest(
  cluster: Cluster,
  neutron: KubeObject,
  repairs: KubeObject[],
  flags: RepairFlags,
): Promise<void> {
  const followed = unfinishedOf(repairs) ?? repairs.at(-1);
  if (!followed) {
    throw new Error(`Neutron "${neutron.metadata.name}" has no OVNRepair to follow`);
  }
  return followRepair(cluster, neutron, () => Promise.resolve(followed), flags);
}

/** The repair with the sync utility that the user has agreed to, if any. */
async function approval(
  cluster: Cluster,
  neutron: KubeObject,
  flags: RepairFlags,
): Promise<RepairSpec | undefined> {
  const { name } = neutron.metadata;
  const { drift } = statusOf(neutron, neutronStatus);
  const report = await reportToApprove(cluster, name, flags.report, drift);
  const run = runOf(report, drift);
  if (report.verdict === 'in-sync') {
    const next = {
      text: 'Nothing to repair. To compare again:',
      commands: [checkCommand(cluster, name)],
    };
    await showReport(report, flags, { run, next });
    return undefined;
  }
  const spec = specFor(name, report, flags);
  const objection = objectionTo(report, spec, checkCommand(cluster, name));
  const stream = streamForTerms(flags);
  const screen = screenOf(stream);
  const findings = renderReport(report, screen, { run, all: flags.all });
  const terms = objection ? [] : renderTerms(spec, cluster, screen);
  print([...sections(findings, terms), ''], stream);
  if (objection) {
    throw new Error(objection);
  }
  return (await agreed(flags, 'Repair now?', 'approve the report')) ? spec : undefined;
}

async function reportToApprove(
  cluster: Cluster,
  name: string,
  id: string | undefined,
  drift: DriftSummary | undefined,
): Promise<DriftReport> {
  if (id !== undefined && (await findAudit(cluster, name, id))) {
    throw new Error(
      `report ${id} is an audit's, whose repair stops nothing; leave out --stop-api and --live`,
    );
  }
  return asOfNewestRun(await storedReport(cluster, name, id ?? drift?.report), drift);
}

function specFor(name: string, report: DriftReport, flags: RepairFlags): RepairSpec {
  return repairSpec.parse({
    neutronRef: { name },
    approvedReport: report.id,
    api: flags.live ? 'Live' : 'Stop',
    maxDeletions: flags.maxDeletions,
    skipBackup: flags.skipBackup,
    deadlineSeconds: flags.deadline,
    ttlSecondsAfterFinished: flags.ttl,
  });
}

/** Saying so now spares the API a stop that ends in a refusal. */
function objectionTo(
  report: DriftReport,
  { maxDeletions }: RepairSpec,
  check: string,
): string | undefined {
  if (report.verdict === 'inconclusive') {
    return `an inconclusive report cannot be approved. Compare again:\n${check}`;
  }
  if (report.mode === 'repair') {
    return `this report shows the state before an earlier repair. Compare again:\n${check}`;
  }
  const deletions = repairEffects(report).delete;
  if (deletions <= maxDeletions) {
    return undefined;
  }
  return (
    `the repair would delete ${counted(deletions, 'object')}, and at most ${maxDeletions} may go.\n` +
    'Make sure that Neutron uses the right database: against an empty one the utility deletes everything.\n' +
    `Then add --max-deletions ${deletions}.`
  );
}
