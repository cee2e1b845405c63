// Plans a repair, and writes nothing. A report only says which findings are approved: what is
// changed follows from a fresh look, so no report, however it was edited, can dictate a change.
import type { AuditedObject, AuditFinding } from '../../api/audit-report.ts';
import type { RepairOutcome, RepairStep, UndoRecord } from '../../api/undo-record.ts';
import { type Approval, approvedFindings, RepairRefused } from '../approval.ts';
import type { Cloud } from '../cloud.ts';
import { Doubt } from '../doubt.ts';
import { fixOf, isUnchanged } from '../findings.ts';
import { isConfirmed, type Look, look, settled, type Sighting } from '../look.ts';
import { readFingerprint } from '../sql/fingerprint.ts';
import { Draft, Obstacle } from './draft.ts';
import { outcomeOf, RUN_THE_UTILITY } from './outcomes.ts';

/** An approval, with the repair's limits. */
export interface RepairTerms extends Approval {
  maxDeletions: number;
  settleSeconds: number;
}

type Plan = Pick<UndoRecord, 'northbound' | 'steps' | 'left'>;

/**
 * The undo record of the repair that these terms allow. It throws `RepairRefused` if they allow
 * none.
 */
export async function planRepair(cloud: Cloud, terms: RepairTerms): Promise<UndoRecord> {
  const approved = approvedFindings(terms);
  const plan =
    approved.length > 0
      ? await planFor(approved, cloud, terms.settleSeconds)
      : { steps: [], left: [] };
  const deletions = plan.steps
    .flatMap(({ changes }) => changes)
    .filter(({ op }) => op === 'delete').length;
  if (deletions > terms.maxDeletions) {
    throw new RepairRefused(
      'TooManyDeletions',
      `The repair would delete ${deletions} rows, and may delete at most ${terms.maxDeletions}`,
    );
  }
  return {
    kind: 'OVNUndo',
    version: 1,
    report: terms.report.id,
    time: new Date().toISOString(),
    ...plan,
  };
}

async function planFor(
  approved: AuditFinding[],
  cloud: Cloud,
  settleSeconds: number,
): Promise<Plan> {
  const findingsOf = ({ sightings }: Look): AuditFinding[] =>
    [...sightings.values()].map(({ finding }) => finding);
  try {
    const first = settleSeconds > 0 ? await look(cloud, 'compared', findingsOf) : approved;
    const earlier = await settled(first, settleSeconds);
    return await look(cloud, 'whole', (seen) => planFrom(seen, approved, earlier));
  } catch (error) {
    if (error instanceof Doubt) {
      throw new RepairRefused('ComparisonInconclusive', `${error.message} (${error.reason})`);
    }
    throw error;
  }
}

async function planFrom(
  seen: Look,
  approved: AuditFinding[],
  earlier: Map<string, AuditFinding>,
): Promise<Plan> {
  const plan: Plan = {
    northbound: seen.comparison.ovn.NB_Global.all[0]?._uuid,
    steps: [],
    left: [],
  };
  const draft = new Draft(seen.snapshot, seen.comparison.kept);
  const current: Sighting[] = [];
  for (const finding of new Map(approved.map((one) => [one.key, one])).values()) {
    const sighting = seen.sightings.get(finding.key);
    if (sighting && isAsApproved(sighting.finding, finding) && isConfirmed(sighting, earlier)) {
      current.push(sighting);
    } else {
      plan.left.push(outcomeOf(finding, 'overtaken', whyOvertaken(sighting)));
    }
  }
  for (const sighting of current.sort((a, b) => turnOf(a) - turnOf(b))) {
    const planned = await stepFor(sighting, draft, seen);
    if ('result' in planned) {
      plan.left.push(planned);
    } else {
      plan.steps.push(planned);
    }
  }
  return plan;
}

function isAsApproved(found: AuditFinding, approved: AuditFinding): boolean {
  return isUnchanged(approved, found) && found.state === approved.state;
}

function whyOvertaken(sighting: Sighting | undefined): string {
  if (!sighting) {
    return 'It is gone, or no longer as the report has it.';
  }
  return sighting.pending
    ? "Neutron has yet to write the object's last change."
    : 'The object has been written since the audit.';
}

/** The objects whose rows hold or serve those of others. */
const holders = new Set<AuditedObject>([
  'network',
  'router',
  'subnet',
  'security-group',
  'drop-group',
  'address-group',
]);

/**
 * Surplus rows go first, as they may stand in the way. Groups are rebuilt before their members. An
 * orphan switch, router or DHCP row goes last, when no row depends on it any more.
 */
function turnOf({ finding, difference }: Sighting): number {
  const { state, object, fields } = finding;
  const isHolder = holders.has(object);
  if (state === 'orphan' || state === 'foreign') {
    const isWhole = isHolder && fields[0]?.field === 'orphan';
    return isWhole || difference.row?._table === 'DHCP_Options' ? 3 : 0;
  }
  return isHolder ? 1 : 2;
}

async function stepFor(
  { difference, finding }: Sighting,
  draft: Draft,
  { sql }: Look,
): Promise<RepairStep | RepairOutcome> {
  const { key, object, id, parent, summary } = finding;
  const fingerprint = await readFingerprint(sql, finding);
  const step = { key, object, id, parent, summary, fingerprint };
  const fix = fixOf(difference);
  if (Array.isArray(fix)) {
    try {
      return { ...step, changes: draft.step(fix, difference.row) };
    } catch (error) {
      if (error instanceof Obstacle) {
        return outcomeOf(finding, 'refused', `It stays, because ${error.message}.`);
      }
      throw error;
    }
  }
  switch (fix.to) {
    case 'maintenance':
      return { ...step, changes: [], handOver: { type: fix.type, id: fix.id } };
    case 'utility':
      return outcomeOf(finding, 'handed-over', `It cannot be rebuilt exactly. ${RUN_THE_UTILITY}`);
    case 'person':
      return outcomeOf(finding, 'refused', fix.advice);
  }
}
