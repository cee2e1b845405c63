import type { NeutronApi } from '../api.ts';
import type { Networks } from './networks.ts';

/** The fields of an instance's port on the environment's chassis. */
export const BOUND = { device_owner: 'compute:nova', device_id: 'vm', 'binding:host_id': 'e2e' };

const at = (...addresses: string[]): object => ({
  fixed_ips: addresses.map((ip_address) => ({ ip_address })),
});

const allowing = (...addresses: string[]): object => ({
  allowed_address_pairs: addresses.map((ip_address) => ({ ip_address })),
});

const dhcp = (options: Record<string, string>, ip_version = 4): object => ({
  extra_dhcp_opts: Object.entries(options).map(([opt_name, opt_value]) => ({
    opt_name,
    opt_value,
    ip_version,
  })),
});

const vrrp = { ip_address: '10.1.0.230', mac_address: '00:00:5E:00:01:07' };

/** The ports of the network `dual`, by name. */
const kinds: Record<string, object> = {
  plain: {},
  bound: BOUND,
  migrating: { ...BOUND, 'binding:profile': { migrating_to: 'other' } },
  'on-unknown-host': { ...BOUND, 'binding:host_id': 'unknown' },
  down: { admin_state_up: false },
  open: { port_security_enabled: false },
  'no-group': { security_groups: [] },
  'no-address': at(),
  'many-addresses': at('10.1.0.200', '10.1.0.201', '10.1.1.200', '2001:db8:1::200'),
  'upper-case': { mac_address: 'FA:16:3E:AB:CD:EF', ...allowing('2001:DB8:0:0::9') },
  pairs: allowing('10.50.0.0/24', '10.50.1.1', '0.0.0.0/0', '2001:db8:50::/64'),
  'other-mac': { allowed_address_pairs: [vrrp, { ...vrrp, ip_address: '10.1.0.231' }] },
  virtual: at('10.1.0.240'),
  'first-parent': { ...BOUND, ...allowing('10.1.0.240', '10.1.0.241') },
  'second-parent': allowing('10.1.0.240'),
  'virtual-after-parent': at('10.1.0.241'),
  'virtual-ipv6': at('2001:db8:1::240'),
  'ipv6-parent': allowing('2001:db8:1::240'),
  'bound-and-allowed': { ...BOUND, ...at('10.1.0.242') },
  'not-virtual': at('10.1.0.243'),
  'no-parent': allowing('10.1.0.242', '10.1.0.243/32'),
  pxe: dhcp({
    'bootfile-name': 'pxelinux.0',
    'tftp-server': '10.1.0.5',
    'server-ip-address': '10.1.0.5',
  }),
  'pxe-by-number': dhcp({
    67: 'undionly.kpxe',
    66: 'boot.example',
    150: '10.1.0.5',
    210: '/boot/',
  }),
  ipxe: dhcp({ 'tag:ipxe,67': 'http://boot.example/ipxe', 'tag:!ipxe,67': 'undionly.kpxe' }),
  'pxe-ipv6': dhcp(
    { 'bootfile-url': 'tftp://[2001:db8:1::5]/boot.efi', 'dns-server': '2001:db8::54' },
    6,
  ),
  'own-options': dhcp({
    'classless-static-route': '10.60.0.0/16,10.1.0.7',
    mtu: '1300',
    router: '10.1.0.7',
    'dns-server': '192.0.2.9',
    'domain-search': 'a.example,b.example',
  }),
  'dhcp-disabled': dhcp({ dhcp_disabled: 'true' }),
  direct: { 'binding:vnic_type': 'direct' },
  macvtap: { 'binding:vnic_type': 'macvtap' },
  'direct-physical': { 'binding:vnic_type': 'direct-physical' },
  switchdev: { 'binding:vnic_type': 'direct', 'binding:profile': { capabilities: ['switchdev'] } },
  baremetal: { 'binding:vnic_type': 'baremetal', ...dhcp({ 'bootfile-name': 'ipxe.efi' }) },
  'dhcp-agent': { device_owner: 'network:dhcp', device_id: 'reserved_dhcp_port' },
  'ovn-lb-vip-1': {},
  'health-monitor': { device_owner: 'ovn-lb-hm:distributed', port_security_enabled: false },
};

/** Ports that are created with the first fields, and then updated with the second. */
const changes: Record<string, [object, object]> = {
  opened: [{}, { port_security_enabled: false, security_groups: [] }],
  closed: [{ port_security_enabled: false }, { port_security_enabled: true }],
  moved: [at('10.1.0.210'), at('10.1.1.210')],
  'new-mac': [{}, { mac_address: 'fa:16:3e:00:00:01' }],
  unbound: [BOUND, { device_owner: '', device_id: '', 'binding:host_id': '' }],
  'late-pxe': [BOUND, dhcp({ 'bootfile-name': 'late.0' })],
  'late-parent': [{}, allowing('10.1.0.241')],
  'former-parent': [allowing('10.1.0.243'), allowing()],
};

async function addTrunk(api: NeutronApi, { dual, slaac, noDhcp }: Networks): Promise<void> {
  const subport = async (network_id: string, segmentation_id: number): Promise<object> => ({
    port_id: await api.create('port', { name: 'subport', network_id }),
    segmentation_type: 'vlan',
    segmentation_id,
  });
  for (const parent of [BOUND, {}]) {
    const port_id = await api.create('port', { name: 'trunk', network_id: dual.id, ...parent });
    const former = await subport(slaac.id, 200);
    const trunk = await api.create('trunk', {
      port_id,
      sub_ports: [former, await subport(slaac.id, 201)],
    });
    await api.act('trunk', trunk, 'add_subports', { sub_ports: [await subport(noDhcp.id, 202)] });
    await api.act('trunk', trunk, 'remove_subports', { sub_ports: [former] });
  }
}

export async function addPorts(api: NeutronApi, networks: Networks): Promise<void> {
  const { dual, ...others } = networks;
  for (const [name, fields] of Object.entries(kinds)) {
    await api.create('port', { name, network_id: dual.id, ...fields });
  }
  for (const [name, [before, after]] of Object.entries(changes)) {
    const id = await api.create('port', { name, network_id: dual.id, ...before });
    await api.update('port', id, after);
  }
  for (const { id } of Object.values(others)) {
    await api.create('port', { network_id: id, ...BOUND });
    await api.create('port', { network_id: id, port_security_enabled: false });
  }
  await addTrunk(api, networks);
}
