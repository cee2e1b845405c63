// The port group whose two ACLs drop all traffic that no security group allows.
import type { Acl } from '../northbound/tables.ts';
import type { Comparison } from './comparison.ts';
import { type Edit, insertChild, newRow, security, type Subject } from './difference.ts';
import { columnMismatch } from './fields.ts';
import { DROP_GROUP } from './names.ts';
import { type AclTerms, describeAcl, loggingOf, stageMismatches } from './rule-match.ts';
import { isSecured } from './scope.ts';
import { reportStray } from './security-groups.ts';

const subject: Subject = { object: 'drop-group', id: DROP_GROUP };

/** Neutron's maintenance task changes the priority some time after an upgrade, so both pass. */
const priorities = { '2026.1': 1001, '2026.2': 1000 };

const OPEN = security('no longer drops the traffic that no security group allows');

/** Compares the group's ACLs. Its members are compared with each port. */
export function compareDropGroup(comparison: Comparison): void {
  comparison.count('drop-group');
  const row = comparison.find.portGroup(DROP_GROUP);
  if (!row) {
    reportMissingGroup(comparison);
    return;
  }
  comparison.keep(row);
  const acls = comparison.ovn.ACL.at(row.acls);
  const usualPriority = acls.find(isDropAcl)?.priority ?? priorities[comparison.neutron.release];
  const wantedAcls = dropAcls(usualPriority);
  comparison.keep(...acls.filter(isDropAcl));

  for (const wanted of wantedAcls) {
    if (acls.some((acl) => isDropAcl(acl) && acl.direction === wanted.direction)) {
      continue;
    }
    // These ACLs have no tags, so one that differs in a single column counts as the damaged one.
    const damaged = comparison.unclaimed(acls).find((acl) => differingColumns(acl, wanted) <= 1);
    if (damaged) {
      comparison.check(subject, damaged, [
        ...TERMS.map((column) => columnMismatch(damaged, column, wanted[column], OPEN)),
        ...stageMismatches(damaged, OPEN),
      ]);
    } else {
      const columns = { ...wanted, ...loggingOf(acls.find(isDropAcl)) };
      const fix = insertChild({ row, column: 'acls' }, 'ACL', columns, wanted);
      comparison.missing(subject, { field: 'acls', what: describeAcl(wanted), ...OPEN }, fix);
    }
  }
  for (const acl of comparison.unclaimed(acls)) {
    reportStray(subject, row, acl, comparison);
  }
}

const TERMS = ['direction', 'priority', 'action', 'match'] as const;

function differingColumns(acl: Acl, wanted: AclTerms): number {
  return TERMS.filter((column) => acl[column] !== wanted[column]).length;
}

function dropAcls(priority: number): AclTerms[] {
  return [
    { direction: 'to-lport', priority, action: 'drop', match: `outport == @${DROP_GROUP} && ip` },
    { direction: 'from-lport', priority, action: 'drop', match: `inport == @${DROP_GROUP} && ip` },
  ];
}

function isDropAcl(acl: Acl): boolean {
  const forms = Object.values(priorities).flatMap(dropAcls);
  return forms.some((form) => describeAcl(form) === describeAcl(acl));
}

function reportMissingGroup(comparison: Comparison): void {
  const { neutron, find } = comparison;
  const secured = [...neutron.ports.values()].filter((port) => isSecured(port, comparison));
  // Neutron makes the group when it starts. A cloud on which it has never run needs none.
  if (secured.length === 0) {
    return;
  }
  const acls = dropAcls(priorities[neutron.release]).map(
    (columns) => ({ op: 'insert', row: newRow('ACL'), columns }) as const,
  );
  const columns = {
    name: DROP_GROUP,
    acls: acls.map(({ row }) => row._uuid),
    ports: secured.flatMap(({ id }) => find.switchPort(id)?._uuid ?? []),
  };
  const fix: Edit[] = [...acls, { op: 'insert', row: newRow('Port_Group'), columns }];
  const effect = security('is missing, so every port accepts all traffic');
  comparison.missing(subject, { what: `port group ${DROP_GROUP}`, ...effect }, fix);
}
