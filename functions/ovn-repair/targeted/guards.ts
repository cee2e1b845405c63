/** What ends a targeted repair or an undo early, beyond what ends every repair. */
import { approvedFindings, RepairRefused } from '#shared/audit/approval.ts';
import { NO_IMAGE } from '#shared/ovn/job/template.ts';
import { end, type Ending } from '../repair/move.ts';
import type { OpenRepair } from '../repair/observed.ts';

/** In the order in which they are asked, until the Job that changes OVN is claimed. */
export const targetedGuards = [
  approvedAuditIsStored,
  approvalNamesFindings,
  originCanBeUndone,
  planIsMade,
  undoRecordIsStored,
  imageIsKnown,
];

/** The record may go between the claim and the start, and no row may change without it. */
export function undoRecordOutlastsClaim(open: OpenRepair): Ending | undefined {
  const claimed = open.repair.status.steps?.repair?.uid;
  const job = open.targeted && open.jobs.find(({ uid }) => uid === claimed);
  return job?.unstarted ? undoRecordIsStored(open) : undefined;
}

function approvedAuditIsStored({ repair, neutron, targeted }: OpenRepair): Ending | undefined {
  const { approvedReport: id, undoes } = repair.spec;
  // Once its Job is claimed, that has a copy of the report.
  if (undoes || repair.status.steps?.compare) {
    return undefined;
  }
  if (targeted?.audit?.id !== id) {
    return end(
      'ReportNotFound',
      `Neutron ${neutron.name} has no stored audit with the report ${id}; audit again, and approve the new report. ` +
        "To approve a report of Neutron's sync utility, set spec.api",
    );
  }
  return undefined;
}

/** The Job would say the same, but only once the repair has had its turn. */
function approvalNamesFindings({ repair, targeted }: OpenRepair): Ending | undefined {
  const { only, deleteForeign = false } = repair.spec;
  const report = targeted?.audit;
  if (!report) {
    return undefined;
  }
  try {
    if (approvedFindings({ report, only, deleteForeign }).length > 0) {
      return undefined;
    }
  } catch (error) {
    if (error instanceof RepairRefused) {
      return end(error.reason, error.message.replace('--delete-foreign', 'spec.deleteForeign'));
    }
    throw error;
  }
  const rest =
    report.findings.length > 0 ? ' but foreign rows, which only spec.deleteForeign deletes' : '';
  return end('NothingToRepair', `Report ${report.id} has no findings${rest}`);
}

function originCanBeUndone({ repair, neutron, targeted }: OpenRepair): Ending | undefined {
  const { undoes, approvedReport } = repair.spec;
  if (!undoes) {
    return undefined;
  }
  const origin = targeted?.origin;
  const refuse = (cause: string): Ending => end('CannotUndo', `OVNRepair ${undoes} ${cause}`);
  if (!origin) {
    return refuse(`does not exist, or is not one of Neutron ${neutron.name}`);
  }
  if (origin.approvedReport !== approvedReport) {
    return refuse(`approved report ${origin.approvedReport}, not ${approvedReport}`);
  }
  if (!origin.finished) {
    return refuse('has not ended yet');
  }
  if (!origin.undoRecord) {
    return refuse(
      "has no undo record. Only a repair of an audit's findings that got to plan has one",
    );
  }
  return origin.changedAt ? undefined : refuse('ended before it changed anything');
}

function planIsMade({ repair }: OpenRepair): Ending | undefined {
  const record = repair.status.steps?.compare;
  return record?.result === 'lost'
    ? end('ComparisonInconclusive', `Job ${record.job} was deleted or suspended`)
    : undefined;
}

function undoRecordIsStored({ repair, targeted }: OpenRepair): Ending | undefined {
  const record = targeted?.origin?.undoRecord ?? repair.status.undoRecord;
  if (!record || targeted?.undoText !== undefined) {
    return undefined;
  }
  return end(
    'UndoRecordMissing',
    `The undo record in ConfigMap ${record.configMap} was deleted or changed`,
  );
}

function imageIsKnown({ targeted }: OpenRepair): Ending | undefined {
  return targeted?.image ? undefined : end('ImageUnknown', NO_IMAGE);
}
