import * as z from 'zod';
import { parseOrNothing } from '../../../kube/errors.ts';
import type { Port, Subnet } from '../../sql/neutron.ts';
import type { Comparison } from '../comparison.ts';
import { isSecured } from '../scope.ts';

const optionalText = z.string().optional().catch(undefined);

/** A binding's profile is JSON that an administrator may fill with anything. */
const profileSchema = z
  .object({
    capabilities: z.array(z.string()).optional().catch(undefined),
    migrating_to: optionalText,
    parent_name: optionalText,
    tag: z.coerce.number().optional().catch(undefined),
    'vtep-physical-switch': optionalText,
    'vtep-logical-switch': optionalText,
  })
  .catch({});

/** A port with all that Neutron's other tables say of it. */
export interface PortFacts {
  port: Port;
  fixedIps: { address: string; subnet: Subnet }[];
  secured: boolean;
  /** Whether a node has taken the port. */
  bound: boolean;
  host: string;
  vifType: string;
  vnicType: string;
  profile: z.output<typeof profileSchema>;
}

const NO_BINDING = { host: '', vif_type: 'unbound', vnic_type: 'normal', profile: '' };

/** Gathers them. */
export function factsOf(port: Port, comparison: Comparison): PortFacts {
  const { neutron } = comparison;
  const binding = neutron.bindings.get(port.id) ?? NO_BINDING;
  const fixedIps = neutron.fixedIpsOf(port.id).flatMap(({ ip_address, subnet_id }) => {
    const subnet = neutron.subnets.get(subnet_id);
    return subnet ? { address: ip_address, subnet } : [];
  });
  return {
    port,
    fixedIps: fixedIps.sort((a, b) => (a.address < b.address ? -1 : 1)),
    secured: isSecured(port, comparison),
    bound: binding.vif_type !== 'unbound',
    host: binding.host,
    vifType: binding.vif_type,
    vnicType: binding.vnic_type,
    profile: binding.profile ? profileSchema.parse(parseOrNothing(binding.profile)) : {},
  };
}

/** Ports of Neutron's own devices get neither DHCP nor QoS. */
export function isNetworkDevice({ device_owner }: Port): boolean {
  return /^(network|neutron):/.test(device_owner);
}

/** Whether the port's traffic bypasses OVN's switch on its node, as with SR-IOV and bare metal. */
export function isExternal({ vnicType, profile }: PortFacts): boolean {
  const bypasses = ['direct', 'direct-physical', 'macvtap', 'baremetal'].includes(vnicType);
  return bypasses && !profile.capabilities?.includes('switchdev');
}

/** The port's addresses, each with the length of its subnet's prefix. */
export function cidrsOf({ fixedIps }: PortFacts): string[] {
  return fixedIps.map(({ address, subnet }) => `${address}/${subnet.cidr.split('/')[1]}`);
}
