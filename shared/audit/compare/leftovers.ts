// The rows that stand by themselves and that no object of Neutron's has claimed. One with Neutron's
// tags is an orphan. Any other belongs to other software, and is only listed.
import type { AuditedObject } from '../../api/audit-report.ts';
import type { LogicalRouter, OvnRow, PortGroup, Switch } from '../northbound/tables.ts';
import type { Comparison } from './comparison.ts';
import { connectivity, type Effect, security, tidiness, unlink } from './difference.ts';
import { shown } from './fields.ts';
import { qosOwnerOf } from './lookups.ts';
import { idAfter, madeFor, portGroupName, tags } from './names.ts';
import { ownerOf } from './other-software.ts';
import { describeDhcp } from './ports/dhcp.ts';
import { describeQos } from './qos.ts';
import { describeNat } from './routers/nat.ts';
import { FORWARDING_OWNER } from './routers/port-forwardings.ts';
import { hasDhcp } from './subnets.ts';

const UNWANTED = 'has a row in OVN that Neutron no longer asks for';

/** Reports them all. */
export function reportLeftovers(comparison: Comparison): void {
  const { neutron, ovn } = comparison;
  const sort = (
    row: OvnRow & { name: string },
    object: AuditedObject,
    id: string | undefined,
    effect: Effect,
  ): void => {
    if (id === undefined) {
      comparison.bystander(row, row.name, ownerOf(row));
    } else {
      const what = `${row._table} ${row.name}`;
      comparison.orphan({ object, id }, row, { what, ...effect }, [{ op: 'remove', row }]);
    }
  };
  for (const row of comparison.unclaimed(ovn.Logical_Switch.all)) {
    sort(row, 'network', objectIdOf(row, neutron.networks), connectivity(UNWANTED));
  }
  for (const row of comparison.unclaimed(ovn.Logical_Router.all)) {
    sort(row, 'router', objectIdOf(row, neutron.routers), connectivity(UNWANTED));
  }
  for (const row of comparison.unclaimed(ovn.Port_Group.all)) {
    const effect =
      row.ports.length > 0
        ? security('is gone from Neutron, but its rules still apply to ports')
        : connectivity(UNWANTED);
    sort(row, 'security-group', securityGroupIdOf(row), effect);
  }
  for (const row of comparison.unclaimed(ovn.Address_Set.all)) {
    sort(row, 'address-group', row.external_ids[tags.addressGroup], connectivity(UNWANTED));
  }
  for (const row of comparison.unclaimed(ovn.Load_Balancer.all)) {
    const forwards = row.external_ids[tags.deviceOwner] === FORWARDING_OWNER;
    const effect = security(`still forwards ${shown(row.vips)}, which Neutron no longer asks for`);
    sort(row, 'port-forwarding', forwards ? row.external_ids[tags.floatingIp] : undefined, effect);
  }
  reportDhcpRows(comparison);
  reportFloatingIps(comparison);
  reportQosRows(comparison);
}

/** Even without tags, a second row of an object's name keeps Neutron from finding the first. */
function objectIdOf(
  row: Switch | LogicalRouter,
  existing: Map<string, unknown>,
): string | undefined {
  const id = idAfter('neutron-', row.name) ?? '';
  return existing.has(id) ? id : madeFor('neutron-', row);
}

function securityGroupIdOf({ name, external_ids }: PortGroup): string | undefined {
  const id = external_ids[tags.securityGroup];
  return id !== undefined && name === portGroupName(id) ? id : undefined;
}

function reportDhcpRows(comparison: Comparison): void {
  for (const row of comparison.unclaimed(comparison.ovn.DHCP_Options.all)) {
    const { subnet_id, port_id } = row.external_ids;
    const what = describeDhcp(row);
    // While its subnet has DHCP, the ports that use this row must first be given the right one.
    const subnet = comparison.neutron.subnets.get(subnet_id ?? '');
    const fix = [{ op: 'remove', row, unlessUsed: subnet && hasDhcp(subnet) } as const];
    if (!subnet_id) {
      comparison.bystander(row, row.cidr, ownerOf(row));
    } else if (port_id) {
      // If the port still refers to the row, that is a finding of its own.
      const effect = tidiness('has DHCP options of its own in OVN that it no longer needs');
      comparison.orphan({ object: 'port', id: port_id }, row, { what, ...effect }, fix);
    } else {
      const subject = {
        object: 'subnet',
        id: subnet_id,
        parent: row.external_ids[tags.network],
      } as const;
      comparison.orphan(subject, row, { what, ...connectivity(UNWANTED) }, fix);
    }
  }
}

function reportFloatingIps(comparison: Comparison): void {
  for (const row of comparison.unclaimed(comparison.ovn.NAT.all)) {
    const id = row.external_ids[tags.floatingIp];
    const routers = comparison.find.routersListing(row);
    const parent = routers.map((router) => madeFor('neutron-', router)).find(Boolean);
    if (id && parent) {
      const effect = security(
        `still leads ${row.external_ip} to ${row.logical_ip}, which Neutron no longer asks for`,
      );
      const fix = routers.map((router) => unlink(router, 'nat', row));
      comparison.orphan(
        { object: 'floating-ip', id, parent },
        row,
        { what: describeNat(row), ...effect },
        fix,
      );
    }
  }
}

/** The rows of an object that is gone, or that has left the gateway, usually match no traffic. */
function reportQosRows(comparison: Comparison): void {
  const reported = new Set(comparison.differences.map(({ row }) => row));
  for (const row of comparison.unclaimed(comparison.ovn.QoS.all)) {
    const subject = qosOwnerOf(row);
    if (subject && !reported.has(row)) {
      const fix = comparison.find
        .switchesListing(row)
        .map((parent) => unlink(parent, 'qos_rules', row));
      const hitsOthers = subject.object === 'port' && !row.match.includes(subject.id);
      const effect = hitsOthers ? connectivity(UNWANTED) : tidiness(UNWANTED);
      comparison.orphan(subject, row, { field: 'qos', what: describeQos(row), ...effect }, fix);
    }
  }
}
