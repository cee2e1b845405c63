/** Two things ask for a single audit. Each has its own status field, so neither hides the other. */
import { AUDIT_ANNOTATION } from '#shared/api/audit-status.ts';
import { MAX_CHECK_REQUEST } from '#shared/api/ovn-status.ts';
import type { RepairFacts } from '#shared/ovn/repairs.ts';
import type { Neutron } from '#shared/runtime/shapes.ts';

/** One source of requests. */
export interface RequestSlot {
  field: 'ovnAuditRequest' | 'ovnAuditFollowUp';
  /** The label of its Jobs. */
  purpose: string;
  step: string;
  /** Its newest request. Each new value asks for one audit. */
  request(neutron: Neutron, repairs: RepairFacts[]): string | undefined;
}

export const requestSlots: RequestSlot[] = [
  {
    field: 'ovnAuditRequest',
    purpose: 'audit',
    step: 'OVNAuditRequest',
    request: ({ annotations }) => annotations[AUDIT_ANNOTATION]?.slice(0, MAX_CHECK_REQUEST),
  },
  {
    field: 'ovnAuditFollowUp',
    purpose: 'follow-up',
    step: 'OVNAuditFollowUp',
    request: afterLastRepair,
  },
];

/**
 * A repair that has ended since the newest audit began has made that audit's findings, and their
 * alerts, out of date. A request begins with the repair's time, so that the newest sorts last, and
 * it stands even if the OVNRepair is deleted.
 */
function afterLastRepair({ status }: Neutron, repairs: RepairFacts[]): string | undefined {
  const { ovnAudit, ovnAuditFollowUp } = status;
  const requests = repairs
    .filter(({ changedAt }) => ovnAudit && changedAt && changedAt >= ovnAudit.startedAt)
    .map(({ changedAt, name }) => `${changedAt} OVNRepair ${name}`);
  return [...requests, ovnAuditFollowUp?.request ?? ''].toSorted().at(-1);
}
