// Turns the comparison's differences into a report's findings.
import type { AuditedObject, AuditFinding } from '../api/audit-report.ts';
import type { Difference, Edit, HandOver } from './compare/difference.ts';
import { tags } from './compare/names.ts';
import { bySeverity, shortDigestOf, toPrintable } from './report.ts';

const objectNames: Partial<Record<AuditedObject, string>> = {
  'provider-port': 'the provider port of segment',
  'security-group': 'security group',
  'drop-group': 'the drop group',
  'address-group': 'address group',
  'router-port': 'router port',
  'floating-ip': 'floating IP',
  'port-forwarding': 'the port forwarding of floating IP',
};

/** What puts a difference right. All of its mismatches are edited, or all are handed over. */
export function fixOf({ mismatches }: Difference): Edit[] | HandOver {
  const fixes = mismatches.map(({ fix }) => fix);
  return (
    fixes.find((fix) => !Array.isArray(fix)) ?? fixes.filter((fix) => Array.isArray(fix)).flat()
  );
}

/** The finding for a difference. */
export function findingOf(difference: Difference): AuditFinding {
  const { subject, state, row } = difference;
  const { object, id, parent, project } = subject;
  const mismatches = difference.mismatches.toSorted(bySeverity);
  const { severity = 'tidiness', says = '' } = mismatches[0] ?? {};
  const fields = mismatches.map(({ field, expected, found }) => ({ field, expected, found }));
  const fix = fixOf(difference);
  return {
    // A surplus row that two parents list is a finding in each.
    key: shortDigestOf([object, id, parent, state, row?._uuid, fields]),
    object,
    id: toPrintable(id),
    ...(parent && { parent: toPrintable(parent) }),
    ...(project && { project: toPrintable(project) }),
    state,
    severity,
    summary: toPrintable(`${objectNames[object] ?? object} ${id} ${says}`),
    fields: fields.map(({ field, expected, found }) => ({
      field,
      expected: toPrintable(expected),
      found: toPrintable(found),
    })),
    revision: revisionOf(difference),
    remedy: Array.isArray(fix) ? 'repair' : fix.to,
    deletions: deletesRow(difference) ? 1 : 0,
  };
}

function revisionOf({ subject, row }: Difference): AuditFinding['revision'] {
  const tag = row?.external_ids[tags.revision] ?? '';
  return { neutron: subject.revision, ovn: /^-?\d{1,15}$/.test(tag) ? Number(tag) : undefined };
}

/** A foreign member of a security group only leaves the group. */
function deletesRow({ state, subject, row }: Difference): boolean {
  const isOutsideMember =
    subject.object === 'security-group' && row?._table === 'Logical_Switch_Port';
  return state === 'orphan' || (state === 'foreign' && !isOutsideMember);
}

/** Whether Neutron has yet to mark the object's last change as written to OVN. */
export function isPending({ subject, state }: Difference, lagging: Set<string>): boolean {
  // A provider port is written with its network.
  const ids = subject.object === 'provider-port' ? [subject.id, subject.parent] : [subject.id];
  return state !== 'foreign' && ids.some((id) => id !== undefined && lagging.has(id));
}

/** Whether two findings are the same drift of an object that has not been written in between. */
export function isUnchanged(earlier: AuditFinding | undefined, later: AuditFinding): boolean {
  return (
    earlier?.key === later.key &&
    earlier.revision.neutron === later.revision.neutron &&
    earlier.revision.ovn === later.revision.ovn
  );
}
