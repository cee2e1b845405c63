// A security group is a port group with an ACL for each rule. Two rules that allow the same share
// one ACL, which keeps the tag of the first even after that rule is deleted. So ACLs are matched by
// what they do, and their tags only tell which rule a damaged one belongs to.
import type { Acl, PortGroup } from '../northbound/tables.ts';
import type { Rule, SecurityGroup } from '../sql/neutron.ts';
import type { Comparison } from './comparison.ts';
import {
  connectivity,
  type Edit,
  type Effect,
  insertChild,
  newRow,
  security,
  type Subject,
  subjectOf,
  unlink,
} from './difference.ts';
import { columnMismatch, shown, UNMARKED } from './fields.ts';
import { portGroupName, tags } from './names.ts';
import { aclOf, type AclTerms, describeAcl, loggingOf, stageMismatches } from './rule-match.ts';
import { isTrusted } from './scope.ts';

/** An ACL that a group needs, and the oldest rule that asks for it. */
interface Needed {
  rule: Rule;
  acl: AclTerms;
}

/** Compares a group and its rules. */
export function compareSecurityGroup(group: SecurityGroup, comparison: Comparison): void {
  comparison.count('security-group');
  const subject = subjectOf('security-group', group);
  const needed = neededAcls(group, comparison);
  const row = comparison.find.groupOf(group.id);
  reportOverridingSets(subject, comparison);
  if (!row) {
    const effect = connectivity('is missing from OVN, with its rules and its members');
    const fix = rebuiltGroup(group, [...needed.values()], comparison);
    comparison.missing(subject, { what: `port group ${portGroupName(group.id)}`, ...effect }, fix);
    return;
  }
  comparison.check(subject, row, [columnMismatch(row, 'name', portGroupName(group.id), UNMARKED)]);

  const acls = comparison.ovn.ACL.at(row.acls);
  const strays = new Set(acls.filter((acl) => !needed.has(describeAcl(acl))));
  const present = new Set(acls.map(describeAcl));
  for (const [described, { rule, acl }] of needed) {
    if (!present.has(described)) {
      const damaged = strays
        .values()
        .find(({ external_ids }) => external_ids[tags.rule] === rule.id);
      reportRule({ rule, acl }, row, damaged, comparison);
      if (damaged) {
        strays.delete(damaged);
      }
    }
  }
  for (const acl of strays) {
    reportStray(subject, row, acl, comparison);
  }
}

/** ovn-northd derives the sets `pg_ID_ip4` and `pg_ID_ip6`, unless a row has such a name. */
function reportOverridingSets(group: Subject, comparison: Comparison): void {
  for (const family of ['ip4', 'ip6']) {
    const row = comparison.find.addressSet(`${portGroupName(group.id)}_${family}`);
    if (row) {
      const what = `address set ${row.name} with ${shown(row.addresses)}`;
      const effect = security("has an address set that takes the place of its members' addresses");
      comparison.intruder(group, row, { field: 'addresses', what, ...effect }, [
        { op: 'remove', row },
      ]);
    }
  }
}

function neededAcls(group: SecurityGroup, comparison: Comparison): Map<string, Needed> {
  const rules = comparison.neutron.rulesOf(group.id);
  const newestFirst = rules.toSorted((a, b) => b.standard_attr_id - a.standard_attr_id);
  const needed = new Map<string, Needed>();
  for (const rule of newestFirst) {
    comparison.count('rule');
    const acl = aclOf(rule, group);
    needed.set(describeAcl(acl), { rule, acl });
  }
  return needed;
}

/** A rule whose ACL is missing, or does something else. */
function reportRule(
  needed: Needed,
  group: PortGroup,
  damaged: Acl | undefined,
  comparison: Comparison,
): void {
  const { rule, acl } = needed;
  const subject = subjectOf('rule', rule, rule.security_group_id);
  if (!damaged) {
    const effect = connectivity('is missing from OVN, so what it allows is blocked');
    const siblings = comparison.ovn.ACL.at(group.acls);
    const logging = loggingOf(siblings.find(({ external_ids }) => external_ids[tags.rule]));
    const columns = { ...columnsOf(needed), ...logging };
    const fix = insertChild({ row: group, column: 'acls' }, 'ACL', columns, acl);
    comparison.missing(subject, { what: describeAcl(acl), ...effect }, fix);
    return;
  }
  const effect = allows(damaged)
    ? security('allows other traffic in OVN than it does in Neutron')
    : connectivity('blocks in OVN what it allows in Neutron');
  comparison.check(subject, damaged, [
    columnMismatch(damaged, 'match', acl.match, effect),
    columnMismatch(damaged, 'direction', acl.direction, effect),
    columnMismatch(damaged, 'action', acl.action, effect),
    columnMismatch(damaged, 'priority', acl.priority, effect),
    ...stageMismatches(damaged, effect),
  ]);
}

function columnsOf({ rule, acl }: Needed): AclTerms & Pick<Acl, 'external_ids'> {
  return { ...acl, external_ids: { [tags.rule]: rule.id } };
}

function allows({ action }: Acl): boolean {
  return action !== 'drop' && action !== 'reject';
}

/** An ACL on a port group or a switch of Neutron's that nothing in Neutron asks for. */
export function reportStray(
  subject: Subject,
  holder: Pick<PortGroup, '_table' | '_uuid' | 'name'>,
  acl: Acl,
  comparison: Comparison,
): void {
  const what = describeAcl(acl);
  const fix = [unlink(holder, 'acls', acl)];
  const effectOf = (says: string): Effect => (allows(acl) ? security(says) : connectivity(says));
  const does = allows(acl) ? 'allows' : 'blocks';
  const ruleId = acl.external_ids[tags.rule];
  if (isLoggingAcl(acl, holder.name)) {
    comparison.bystander(acl, what, 'security-group logging');
  } else if (ruleId) {
    const ofRule: Subject = {
      object: 'rule',
      id: ruleId,
      parent: subject.id,
      project: subject.project,
    };
    const effect = effectOf(
      `has an ACL in OVN that Neutron no longer asks for, and that ${does} traffic`,
    );
    comparison.orphan(ofRule, acl, { what, ...effect }, fix);
  } else {
    const effect = effectOf(
      `has an ACL that Neutron did not make, and that ${does} (${acl.match})`,
    );
    comparison.intruder(subject, acl, { field: 'foreign-acl', what, ...effect }, fix);
  }
}

/** To log what a group drops, 2026.2 drops it in the group, just before the drop group would. */
function isLoggingAcl({ action, priority, match }: Acl, groupName: string): boolean {
  const allOfGroup = [`inport == @${groupName} && ip`, `outport == @${groupName} && ip`];
  return action === 'drop' && priority === 1001 && allOfGroup.includes(match);
}

function rebuiltGroup(
  group: SecurityGroup,
  needed: Needed[],
  { neutron, find }: Comparison,
): Edit[] {
  const acls = needed.map(
    (one) => ({ op: 'insert', row: newRow('ACL'), columns: columnsOf(one) }) as const,
  );
  const members = neutron
    .membersOf(group.id)
    .flatMap(({ port_id }) => neutron.ports.get(port_id) ?? []);
  const ports = members
    .filter((port) => !isTrusted(port))
    .flatMap(({ id }) => find.switchPort(id) ?? []);
  const columns = {
    name: portGroupName(group.id),
    external_ids: { [tags.securityGroup]: group.id },
    acls: acls.map(({ row }) => row._uuid),
    ports: ports.map(({ _uuid }) => _uuid),
  };
  return [...acls, { op: 'insert', row: newRow('Port_Group'), columns }];
}
