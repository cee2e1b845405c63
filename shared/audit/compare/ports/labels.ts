// A port's tags. Neutron's next update of the port relies on them, and so does the metadata agent.
import type { SwitchPort } from '../../northbound/tables.ts';
import { normalised, wordsOf } from '../addresses.ts';
import type { Comparison } from '../comparison.ts';
import { connectivity, type Mismatch, security } from '../difference.ts';
import { keyMismatch, sameMembers, WRONG_LABEL } from '../fields.ts';
import { ovnName, tags } from '../names.ts';
import { cidrsOf, type PortFacts } from './facts.ts';
import { securityGroupsOf } from './groups.ts';
import type { Role } from './role.ts';

const OTHER_IDENTITY = security("gets another instance's metadata");
const NO_METADATA = connectivity('no longer serves metadata at its address');

/** The agent finds a network's metadata port by its owner, and listens on its addresses. */
const READ_BY_METADATA_AGENT = new Set([tags.deviceOwner, 'neutron:cidrs']);

/** The tags that are compared. */
function comparedLabels(facts: PortFacts, comparison: Comparison): Record<string, string> {
  const { port } = facts;
  return {
    'neutron:port_name': port.name,
    'neutron:device_id': port.device_id,
    'neutron:device_owner': port.device_owner,
    'neutron:project_id': port.project_id,
    'neutron:network_name': ovnName(port.network_id),
    'neutron:cidrs': cidrsOf(facts).join(' '),
    'neutron:security_group_ids': securityGroupsOf(port, comparison).join(' '),
  };
}

/** Compares them. */
export function labelMismatches(
  row: SwitchPort,
  facts: PortFacts,
  role: Role,
  comparison: Comparison,
): (Mismatch | undefined)[] {
  const isInstance = facts.port.device_owner.startsWith('compute:');
  const differing = Object.entries(comparedLabels(facts, comparison)).filter(
    ([key, expected]) => !sameLabel(key, row.external_ids[key] ?? '', expected),
  );
  return differing.map(([key, expected]) => {
    if (isInstance && (key === 'neutron:device_id' || key === tags.project)) {
      return keyMismatch(row, 'external_ids', key, expected, OTHER_IDENTITY);
    }
    const placesMetadata = role.type === 'localport' && READ_BY_METADATA_AGENT.has(key);
    return keyMismatch(
      row,
      'external_ids',
      key,
      expected,
      placesMetadata ? NO_METADATA : WRONG_LABEL,
    );
  });
}

function sameLabel(key: string, found: string, expected: string): boolean {
  if (found === expected) {
    return true;
  }
  const isList = key === 'neutron:cidrs' || key === 'neutron:security_group_ids';
  return isList && sameMembers(wordsOf(found).map(normalised), wordsOf(expected).map(normalised));
}

/** All tags of a port that is rebuilt. */
export function labelsOfNewPort(facts: PortFacts, comparison: Comparison): Record<string, string> {
  const { neutron } = comparison;
  const addressScope = (version: number): string => {
    const subnets = facts.fixedIps.map(({ subnet }) => subnet);
    const pools = subnets
      .filter(({ ip_version }) => ip_version === version)
      .map(({ subnetpool_id }) => neutron.subnetPools.get(subnetpool_id ?? ''));
    return pools.findLast((pool) => pool?.address_scope_id)?.address_scope_id ?? '';
  };
  const labels: Record<string, string> = {
    ...comparedLabels(facts, comparison),
    [tags.revision]: String(facts.port.revision_number),
    'neutron:vnic_type': facts.vnicType,
    'neutron:port_capabilities': facts.profile.capabilities?.join(';') ?? '',
    'neutron:mtu': mtuLabel(facts, comparison),
    'neutron:subnet_pool_addr_scope4': addressScope(4),
    'neutron:subnet_pool_addr_scope6': addressScope(6),
  };
  const [floatingIp] = neutron.floatingIpsOf(facts.port.id);
  if (floatingIp) {
    labels['neutron:port_fip'] = floatingIp.floating_ip_address;
  }
  return labels;
}

/** From 2026.2, the metadata agent takes its interface's MTU from its port. */
function mtuLabel({ port }: PortFacts, { neutron }: Comparison): string {
  const isLabelled = neutron.release !== '2026.1' && port.device_owner === 'network:distributed';
  return isLabelled ? String(neutron.networks.get(port.network_id)?.mtu) : '';
}
