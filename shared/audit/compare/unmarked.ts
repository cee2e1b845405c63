// Recognises a row of Neutron's that has lost its name or its tag. Such a row often still carries
// traffic, so it must be put right where it is. To take it for missing would build a second one
// beside it, or cut its ports off until Neutron has.
import type { Northbound } from '../northbound/index.ts';
import type { DhcpRow, LogicalRouter, OvnRow, PortGroup, Switch } from '../northbound/tables.ts';
import type { Neutron } from '../sql/neutron.ts';
import { sameAddress } from './addresses.ts';
import { hasNeutronTag, idAfter, idInGroupName, tags } from './names.ts';
import { ownerOf } from './other-software.ts';

/** The name that a renamed switch had. Its ports repeat that in a tag. */
export function formerSwitchName(row: Switch, ovn: Northbound): string | undefined {
  return isRenamed(row)
    ? commonTag(ovn.Logical_Switch_Port.at(row.ports), tags.networkName)
    : undefined;
}

/** The name that a renamed router had. Its ports repeat that in a tag. */
export function formerRouterName(row: LogicalRouter, ovn: Northbound): string | undefined {
  return isRenamed(row)
    ? commonTag(ovn.Logical_Router_Port.at(row.ports), tags.routerName)
    : undefined;
}

function isRenamed(row: Switch | LogicalRouter): boolean {
  return !idAfter('neutron-', row.name) && hasNeutronTag(row) && !ownerOf(row);
}

/** The value of a tag that most of these rows agree on. A port may have strayed in among them. */
function commonTag(rows: OvnRow[], tag: string): string | undefined {
  const values = rows.flatMap(({ external_ids }) => external_ids[tag] ?? []);
  const votes = Map.groupBy(values, (value) => value);
  return votes.values().find((same) => same.length > values.length / 2)?.[0];
}

/** The security group that a port group's tag names, if its own name tells of none. */
export function groupOfRenamed(row: PortGroup): string | undefined {
  return idInGroupName(row.name) || ownerOf(row) ? undefined : row.external_ids[tags.securityGroup];
}

/** The subnet of an untagged DHCP row: the one with its prefix, whose ports refer to it. */
export function subnetOfUntagged(
  row: DhcpRow,
  users: { name: string }[],
  neutron: Neutron,
): string | undefined {
  if (row.external_ids.subnet_id || row.external_ids.port_id) {
    return undefined;
  }
  return users
    .flatMap(({ name }) => neutron.fixedIpsOf(name))
    .map(({ subnet_id }) => subnet_id)
    .find((id) => sameAddress(neutron.subnets.get(id)?.cidr ?? '', row.cidr));
}
