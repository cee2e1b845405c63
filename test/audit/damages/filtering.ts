// Damages to security groups, their rules and their address groups.
import type { Row } from '../dump.ts';
import { add, drop, insertInto, map, ref, remove, set, update } from '../operations.ts';
import { type Damage, damageOf, type Healthy, type Kind, strangerBeside } from './damage.ts';

const ofPort = damageOf('port');
const ofGroup = damageOf('security-group');
const ofRule = damageOf('rule');
const ofDropGroup = damageOf('drop-group');
const ofAddresses = damageOf('address-group');

const DROP_GROUP = 'neutron_pg_drop';

function groups(cloud: Healthy): Row[] {
  return cloud.all('Port_Group', (row) => row.tag('security_group_id'));
}

function dropGroup(cloud: Healthy): Row[] {
  return cloud.all('Port_Group', ({ name }) => name === DROP_GROUP);
}

function withContents(cloud: Healthy, group: Row): Row[] {
  return [group, ...cloud.in(group, 'ports'), ...cloud.in(group, 'acls')];
}

/** Changes each rule's ACL. */
function changingRules(
  severity: Damage['severity'],
  change: (acl: Row, group: Row) => object,
): Kind {
  return (cloud) =>
    cloud
      .children('Port_Group', 'acls', (acl) => acl.tag('security_group_rule_id'))
      .map(([acl, group]) =>
        ofRule(acl.tag('security_group_rule_id'), severity, [acl], change(acl, group)),
      );
}

function allowAll(group: Row, tags: Record<string, string>): object[] {
  const match = `outport == @${group.name} && ip`;
  const acl = {
    direction: 'to-lport',
    priority: 2000,
    action: 'allow',
    match,
    external_ids: map(tags),
  };
  return insertInto(group, 'acls', 'ACL', acl);
}

export const filteringDamages: Record<string, Kind> = {
  'a port out of its group': (cloud) =>
    cloud
      .children('Port_Group', 'ports')
      .map(([port, group]) => ofPort(port.name, 'security', [port], drop(group, 'ports', port))),
  'a port in another group': (cloud) =>
    groups(cloud).flatMap((group) =>
      cloud
        .all(
          'Logical_Switch_Port',
          (port) => port.text('port_security') && !group.list('ports').includes(port.uuid),
        )
        .map((port) =>
          ofPort(port.name, 'security', [port, group], add(group, 'ports', ref(port))),
        ),
    ),

  'a deleted rule': changingRules('connectivity', (acl, group) => drop(group, 'acls', acl)),
  'a widened rule': changingRules('security', (acl) =>
    update(acl, { match: `${acl.text('match')} || ip` }),
  ),
  'a rule that drops': changingRules('connectivity', (acl) => update(acl, { action: 'drop' })),
  'a rule of another priority': changingRules('security', (acl) => update(acl, { priority: 5 })),
  'a rule in another tier': changingRules('security', (acl) => update(acl, { tier: 2 })),
  'an orphan rule': (cloud) =>
    groups(cloud).map((group) => {
      const id = strangerBeside(group);
      return ofRule(
        id,
        'security',
        [group],
        ...allowAll(group, { 'neutron:security_group_rule_id': id }),
      );
    }),
  'an allow-all ACL': (cloud) =>
    groups(cloud).map((group) =>
      ofGroup(group.tag('security_group_id'), 'security', [group], ...allowAll(group, {})),
    ),
  'a deleted group': (cloud) =>
    groups(cloud).map((group) =>
      ofGroup(
        group.tag('security_group_id'),
        'connectivity',
        withContents(cloud, group),
        remove(group),
      ),
    ),

  'a deleted drop ACL': (cloud) =>
    dropGroup(cloud).flatMap((group) =>
      cloud
        .in(group, 'acls')
        .map((acl) => ofDropGroup(DROP_GROUP, 'security', [group], drop(group, 'acls', acl))),
    ),
  'a drop ACL that allows': (cloud) =>
    dropGroup(cloud).flatMap((group) =>
      cloud
        .in(group, 'acls')
        .map((acl) =>
          ofDropGroup(DROP_GROUP, 'security', [group], update(acl, { action: 'allow' })),
        ),
    ),
  'a deleted drop group': (cloud) =>
    dropGroup(cloud).map((group) =>
      ofDropGroup(DROP_GROUP, 'security', withContents(cloud, group), remove(group)),
    ),

  'a widened address group': (cloud) =>
    cloud
      .all('Address_Set')
      .map((row) =>
        ofAddresses(
          row.tag('address_group_id'),
          'security',
          [row],
          add(row, 'addresses', '0.0.0.0/0'),
        ),
      ),
  'an emptied address group': (cloud) =>
    cloud
      .all('Address_Set', (row) => row.text('addresses'))
      .map((row) =>
        ofAddresses(
          row.tag('address_group_id'),
          'connectivity',
          [row],
          update(row, { addresses: set() }),
        ),
      ),
  'a deleted address set': (cloud) =>
    cloud
      .all('Address_Set')
      .map((row) => ofAddresses(row.tag('address_group_id'), 'connectivity', [row], remove(row))),
};
