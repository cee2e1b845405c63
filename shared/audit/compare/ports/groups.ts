// A port is a member of each of its security groups' port groups. With port security it is also a
// member of the drop group, which blocks all that no rule allows.
import type { PortGroup, SwitchPort } from '../../northbound/tables.ts';
import type { Port } from '../../sql/neutron.ts';
import type { Comparison } from '../comparison.ts';
import { connectivity, link, type Mismatch, security, unlink } from '../difference.ts';
import { sameMembers, shown } from '../fields.ts';
import { DROP_GROUP, idInGroupName, tags } from '../names.ts';
import { isTrusted } from '../scope.ts';

/** The ids of the security groups that apply to a port. */
export function securityGroupsOf(port: Port, { neutron }: Comparison): string[] {
  const bindings = isTrusted(port) ? [] : neutron.groupsOf(port.id);
  return bindings.map(({ security_group_id }) => security_group_id).sort();
}

/** Their port groups. One that is missing is its own finding, members and all. */
function portGroupsOf(port: Port, comparison: Comparison): PortGroup[] {
  return securityGroupsOf(port, comparison).flatMap((id) => comparison.find.groupOf(id) ?? []);
}

/** The security group that a port group stands for. A renamed one tells by its tag. */
function idOf({ name, external_ids }: PortGroup): string {
  return idInGroupName(name) ?? external_ids[tags.securityGroup] ?? '';
}

/** Compares the security groups that hold a port. */
export function groupsMismatch(
  row: SwitchPort,
  port: Port,
  comparison: Comparison,
): Mismatch | undefined {
  const expected = portGroupsOf(port, comparison);
  const { find, neutron } = comparison;
  const found = find.groupsListing(row).filter((group) => {
    const id = idOf(group);
    return neutron.securityGroups.has(id) && find.groupOf(id) === group;
  });
  if (sameMembers(found, expected)) {
    return undefined;
  }
  const left = expected.filter((group) => !found.includes(group));
  const joined = found.filter((group) => !expected.includes(group));
  const says =
    joined.length > 0
      ? `has the rules of security group ${shown(joined.map(idOf))}, which is not its own`
      : `is outside its security group ${shown(left.map(idOf))}`;
  return {
    field: 'security_groups',
    expected: shown(expected.map(idOf)),
    found: shown(found.map(idOf)),
    ...security(says),
    fix: [
      ...left.map((group) => link(group, 'ports', row)),
      ...joined.map((group) => unlink(group, 'ports', row)),
    ],
  };
}

/** Compares whether the drop group holds a port. */
export function dropGroupMismatch(
  row: SwitchPort,
  secured: boolean,
  { find }: Comparison,
): Mismatch | undefined {
  const group = find.portGroup(DROP_GROUP);
  if (!group || find.groupsListing(row).includes(group) === secured) {
    return undefined;
  }
  const field = 'drop_group';
  if (secured) {
    const effect = security('accepts all traffic, whatever its security groups say');
    return {
      field,
      expected: DROP_GROUP,
      found: 'none',
      ...effect,
      fix: [link(group, 'ports', row)],
    };
  }
  const effect = connectivity('has its traffic dropped, although it has no port security');
  return {
    field,
    expected: 'none',
    found: DROP_GROUP,
    ...effect,
    fix: [unlink(group, 'ports', row)],
  };
}
