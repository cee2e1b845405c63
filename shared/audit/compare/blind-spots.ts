// What `in-sync` does not cover. Each report says so.
import type { Comparison } from './comparison.ts';
import { shown } from './fields.ts';

const ALWAYS = [
  'the Southbound database, the flows on each node, and whether ovn-northd runs',
  'which nodes serve each gateway and external port',
  'DNS records, BFD sessions, port mirrors, and which ACLs are logged',
  "options that come from Neutron's config alone, such as lease times and IGMP",
  "OVN's global options, and on which node a router forwards to a physical network",
];

const NAMED_PORTS = 10;

/** The states that no audit compares, with what this cloud shows of them. */
export function blindSpots(comparison: Comparison): string[] {
  return [...ALWAYS, portStatus(comparison), ...groupsOfOthers(comparison)];
}

/** A status flows from OVN to Neutron, so no change of the Northbound database could mend it. */
function portStatus({ neutron, find }: Comparison): string {
  const down = neutron.ports
    .values()
    .filter(
      (port) =>
        port.status === 'DOWN' && port.admin_state_up && port.device_owner.startsWith('compute:'),
    );
  const ids = down
    .map(({ id }) => id)
    .filter((id) => find.switchPort(id)?.up[0])
    .toArray()
    .sort();
  const status = 'the status of ports and floating IPs';
  if (ids.length === 0) {
    return status;
  }
  const more = ids.length > NAMED_PORTS ? `, and ${ids.length - NAMED_PORTS} more` : '';
  return `${status}. These ports of instances are up in OVN and DOWN in Neutron: ${shown(ids.slice(0, NAMED_PORTS))}${more}`;
}

/** Such a group's ACLs can overrule a port's security groups. */
function groupsOfOthers({ neutron, ovn, foreign }: Comparison): string[] {
  const names = new Set(
    foreign.filter(({ table }) => table === 'Port_Group').map(({ name }) => name),
  );
  const overruling = ovn.Port_Group.all.filter(
    ({ name, acls, ports }) =>
      names.has(name) &&
      acls.length > 0 &&
      ovn.Logical_Switch_Port.at(ports).some((port) => neutron.ports.has(port.name)),
  );
  return overruling.map(
    ({ name }) => `the ACLs of the foreign port group ${name}, which apply to ports of Neutron's`,
  );
}
