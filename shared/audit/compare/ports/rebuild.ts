import type { Columns } from '../../../ovsdb/schema.ts';
import type { Comparison } from '../comparison.ts';
import { type Edit, type HandOver, link, newRow, toMaintenance } from '../difference.ts';
import { DROP_GROUP, ovnName, portGroupName } from '../names.ts';
import type { Scope } from '../scope.ts';
import { defined, type WantedDhcp } from './dhcp.ts';
import type { PortFacts } from './facts.ts';
import type { Filters } from './filters.ts';
import { securityGroupsOf } from './groups.ts';
import { labelsOfNewPort } from './labels.ts';
import type { Role } from './role.ts';

/** All that a port's row should hold. */
export interface WantedPort {
  facts: PortFacts;
  role: Role;
  filters: Filters;
  dhcp: WantedDhcp[];
  /** The options for QoS on a physical network. An undefined one must be absent. */
  rates: Record<string, string | undefined>;
  parent: string[];
  vlan: number[];
}

/** The port joins its groups in the same transaction, so it is never unfiltered. */
export function rebuiltPort(
  wanted: WantedPort,
  scope: Scope,
  comparison: Comparison,
): Edit[] | HandOver {
  const { port, vnicType } = wanted.facts;
  const { find } = comparison;
  const home = find.switchOf(port.network_id);
  const gateways = gatewayNodesOf(wanted, comparison);
  // Only the Southbound database tells the node of a port on a DPU.
  if (!home || !gateways || vnicType === 'remote-managed' || !scope.portSecurity) {
    return toMaintenance('ports', port.id);
  }
  const groups = securityGroupsOf(port, comparison).map(portGroupName);
  if (wanted.filters.port_security.length > 0) {
    groups.push(DROP_GROUP);
  }
  const row = newRow('Logical_Switch_Port');
  const columns = { ...columnsOf(wanted, comparison), ha_chassis_group: gateways };
  return [
    ...wanted.dhcp.flatMap(({ edits }) => edits),
    { op: 'insert', row, columns },
    link(home, 'ports', row),
    ...groups.map((group): Edit => ({ op: 'join', row, group })),
  ];
}

function columnsOf(wanted: WantedPort, comparison: Comparison): Columns {
  const { facts, role, filters, dhcp, rates, parent, vlan } = wanted;
  const isMigrating =
    role.options['requested-chassis']?.includes(',') && facts.vifType !== 'vhostuser';
  const strategy = isMigrating ? (comparison.options.activationStrategy ?? 'rarp') : undefined;
  return {
    name: facts.port.id,
    type: role.type,
    options: defined({ ...role.options, ...rates, 'activation-strategy': strategy }),
    enabled: [facts.port.admin_state_up],
    ...filters,
    parent_name: parent,
    tag_request: vlan,
    tag: vlan,
    ...Object.fromEntries(dhcp.map(({ column, reference }) => [column, reference])),
    external_ids: labelsOfNewPort(facts, comparison),
  };
}

/** An external port needs a group of gateway nodes, which only Neutron's scheduler can make. */
function gatewayNodesOf({ facts, role }: WantedPort, { ovn }: Comparison): string[] | undefined {
  if (role.type !== 'external') {
    return [];
  }
  const named = (name: string): string | undefined =>
    ovn.HA_Chassis_Group.all.find((group) => group.name === name)?._uuid;
  const group = named(`neutron-extport-${facts.port.id}`) ?? named(ovnName(facts.port.network_id));
  return group === undefined ? undefined : [group];
}
