// What Neutron's switches, routers and groups hold beyond what its objects have claimed.
import type { LogicalRouter, OvnRow, Switch, SwitchPort } from '../northbound/tables.ts';
import type { Comparison } from './comparison.ts';
import { connectivity, security, type Subject, subjectOf, unlink } from './difference.ts';
import { shown } from './fields.ts';
import { qosOwnerOf } from './lookups.ts';
import { hasNeutronTag, idAfter, madeFor, tags } from './names.ts';
import { ownerOf } from './other-software.ts';
import { describeQos } from './qos.ts';
import { describeAcl } from './rule-match.ts';
import { reportStray } from './security-groups.ts';

/** Reports the surplus in every switch and router that Neutron made, and in its groups. */
export function reportContents(comparison: Comparison): void {
  const { neutron, ovn, find } = comparison;
  // Reporting a row claims it, but each further parent that lists it must report it too.
  const ports = new Set([
    ...comparison.unclaimed(ovn.Logical_Switch_Port.all),
    ...comparison.unclaimed(ovn.Logical_Router_Port.all),
  ]);
  reportSwitches(ports, comparison);
  for (const router of neutron.routers.values()) {
    const row = find.routerOf(router.id);
    if (row) {
      reportRouter(subjectOf('router', router), row, ports, comparison);
    }
  }
  comparison.unclaimed(ovn.Logical_Router.all).forEach((row) => keepKnownRows(row, comparison));
  reportOutsideMembers(comparison);
}

function reportSwitches(surplusPorts: Set<OvnRow>, comparison: Comparison): void {
  const { neutron, ovn, find } = comparison;
  const networkOf = new Map(
    neutron.networks.values().map((network) => [find.switchOf(network.id), network]),
  );
  for (const row of ovn.Logical_Switch.all) {
    const network = networkOf.get(row) ?? neutron.networks.get(idAfter('neutron-', row.name) ?? '');
    const id = network?.id ?? madeFor('neutron-', row);
    if (id !== undefined && !neutron.segments.has(id)) {
      const subject: Subject = network ? subjectOf('network', network) : { object: 'network', id };
      reportSwitch(subject, row, surplusPorts, comparison);
    }
  }
}

function reportSwitch(
  network: Subject,
  row: Switch,
  surplusPorts: Set<OvnRow>,
  comparison: Comparison,
): void {
  const { ovn } = comparison;
  for (const port of ovn.Logical_Switch_Port.at(row.ports).filter((found) =>
    surplusPorts.has(found),
  )) {
    reportPort(network, row, port, comparison);
  }
  for (const acl of ovn.ACL.at(row.acls)) {
    const owner = ownerOf(acl);
    if (owner) {
      comparison.bystander(acl, describeAcl(acl), owner);
    } else {
      reportStray(network, row, acl, comparison);
    }
  }
  for (const qos of ovn.QoS.at(row.qos_rules).filter((found) => !qosOwnerOf(found))) {
    const surplus = {
      field: 'qos',
      what: describeQos(qos),
      ...connectivity('has a QoS rule that Neutron did not make'),
    };
    comparison.intruder(network, qos, surplus, [unlink(row, 'qos_rules', qos)]);
  }
}

function reportPort(network: Subject, home: Switch, row: SwitchPort, comparison: Comparison): void {
  const what = `port ${row.name} with the addresses ${shown(row.addresses)}`;
  const fix = [unlink(home, 'ports', row)];
  const parent = network.id;
  const segmentId = idAfter('provnet-', row.name);
  const owner = ownerOf(row);
  if (segmentId) {
    const effect = security(
      'is gone from Neutron, but still connects its network to a physical one',
    );
    comparison.orphan(
      { object: 'provider-port', id: segmentId, parent, project: network.project },
      row,
      { what, ...effect },
      fix,
    );
  } else if (madeFor('', row)) {
    const project = row.external_ids[tags.project];
    const effect = connectivity('is gone from Neutron, but still holds its addresses in OVN');
    comparison.orphan(
      { object: 'port', id: row.name, parent, project },
      row,
      { what, ...effect },
      fix,
    );
  } else if (owner) {
    comparison.bystander(row, row.name, owner);
  } else {
    const effect = security(`was not made by Neutron, and has access to network ${parent}`);
    comparison.intruder(
      { object: 'port', id: row.name, parent, project: network.project },
      row,
      { what, ...effect },
      fix,
    );
  }
}

function reportRouter(
  router: Subject,
  row: LogicalRouter,
  surplusPorts: Set<OvnRow>,
  comparison: Comparison,
): void {
  const { ovn } = comparison;
  for (const port of ovn.Logical_Router_Port.at(row.ports).filter((found) =>
    surplusPorts.has(found),
  )) {
    const id = madeFor('lrp-', port);
    const owner = comparison.others.ownerOfRouterPort(port);
    const subject: Subject = {
      object: 'router-port',
      id: id ?? port.name,
      parent: router.id,
      project: router.project,
    };
    const what = `router port ${port.name} with the addresses ${shown(port.networks)}`;
    const fix = [unlink(row, 'ports', port)];
    if (id) {
      comparison.orphan(
        subject,
        port,
        { what, ...connectivity('is gone from Neutron, but its router still has it in OVN') },
        fix,
      );
    } else if (owner) {
      comparison.bystander(port, port.name, owner);
    } else {
      comparison.intruder(
        subject,
        port,
        { what, ...security(`was not made by Neutron, and has access to router ${router.id}`) },
        fix,
      );
    }
  }
  for (const policy of ovn.Logical_Router_Policy.at(row.policies)) {
    const action = [policy.action, ...policy.nexthops].join(' ');
    const what = `${action} (${policy.match}) at priority ${policy.priority}`;
    const owner = ownerOf(policy) ?? (hasNeutronTag(policy) ? "a plugin of Neutron's" : undefined);
    if (owner) {
      comparison.bystander(policy, what, owner);
    } else {
      const effect = security(`has a routing policy that Neutron did not make: ${what}`);
      comparison.intruder(router, policy, { field: 'policies', what, ...effect }, [
        unlink(row, 'policies', policy),
      ]);
    }
  }
}

/** The rows of known software must not go with an orphan router. */
function keepKnownRows(router: LogicalRouter, comparison: Comparison): void {
  const { ovn, others } = comparison;
  comparison.keep(
    ...ovn.Logical_Router_Port.at(router.ports).filter((port) => others.ownerOfRouterPort(port)),
    ...ovn.Logical_Router_Static_Route.at(router.static_routes).filter(ownerOf),
    ...ovn.Logical_Router_Policy.at(router.policies).filter(ownerOf),
  );
}

/** A member's address passes every rule that names the group as its remote end. */
function reportOutsideMembers(comparison: Comparison): void {
  const { neutron, ovn, find } = comparison;
  const reported = new Set(comparison.differences.map(({ row }) => row));
  for (const group of neutron.securityGroups.values()) {
    const row = find.groupOf(group.id);
    const members = comparison.unclaimed(ovn.Logical_Switch_Port.at(row?.ports ?? []));
    for (const member of members.filter((port) => !reported.has(port))) {
      const effect = security(`counts ${member.name} as a member, which is no port of Neutron's`);
      const fix = row ? [unlink(row, 'ports', member)] : [];
      comparison.intruder(
        subjectOf('security-group', group),
        member,
        { field: 'ports', what: member.name, ...effect },
        fix,
      );
    }
  }
}
