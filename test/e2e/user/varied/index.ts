/**
 * A cloud with as many kinds of objects as Neutron maps to OVN, made and then changed through the
 * API. Nothing here touches OVN, so an audit has to find it in sync. Each file adds one topic.
 */
import type { NeutronApi } from '../api.ts';
import { addGroups } from './groups.ts';
import { addNetworks } from './networks.ts';
import { addPorts } from './ports.ts';
import { addQos } from './qos.ts';
import { addRouters } from './routers.ts';

const unlimited = ['network', 'subnet', 'port', 'router', 'security_group', 'security_group_rule'];

/** What the Neutron's spec needs for it. */
export const variedSpec = {
  servicePlugins: ['qos', 'trunk', 'port_forwarding', 'log'],
  ml2: { typeDrivers: ['vlan'] },
  // By default only Nova may write a binding's profile.
  policyOverrides: { rules: { 'create_port:binding:profile': 'role:admin' } },
  extraConfig: {
    DEFAULT: { vlan_transparent: 'true' },
    ml2_type_vlan: { network_vlan_ranges: 'vlans:100:199' },
    quotas: Object.fromEntries(unlimited.map((kind) => [`quota_${kind}`, '-1'])),
  },
};

/** Builds it, with its flat network on this physical network, which no other may use. */
export async function buildVariedCloud(api: NeutronApi, physicalNetwork: string): Promise<void> {
  const networks = await addNetworks(api, physicalNetwork);
  await addPorts(api, networks);
  await addGroups(api, networks);
  await addRouters(api, networks);
  await addQos(api, networks);
}
