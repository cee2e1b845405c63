import type { NeutronApi } from '../api.ts';

/** The ids of a network and of its subnets. */
export interface Network {
  id: string;
  subnets: string[];
}

/** The networks that the other topics build on. */
export type Networks = Record<'external' | 'dual' | 'slaac' | 'stateless' | 'noDhcp', Network>;

type Subnet = { cidr: string } & Record<string, unknown>;

/** The fields of a network on a VLAN that Neutron picks. */
export const ON_VLAN = { 'provider:network_type': 'vlan', 'provider:physical_network': 'vlans' };

/** Creates a network with its subnets. */
export async function addNetwork(
  api: NeutronApi,
  fields: { name: string } & Record<string, unknown>,
  ...wanted: Subnet[]
): Promise<Network> {
  const id = await api.create('network', fields);
  const subnets: string[] = [];
  for (const subnet of wanted) {
    const ip_version = subnet.cidr.includes(':') ? 6 : 4;
    subnets.push(await api.create('subnet', { network_id: id, ip_version, ...subnet }));
  }
  return { id, subnets };
}

/** Neutron picks addresses at random, so those that we name must lie outside the pool. */
function pool(start: string, end: string): object {
  return { allocation_pools: [{ start, end }] };
}

function ipv6(cidr: string, mode: string): Subnet {
  return { cidr, ipv6_address_mode: mode, ipv6_ra_mode: mode };
}

/** Networks that nothing else uses, each with one port. */
async function addOddNetworks(api: NeutronApi): Promise<void> {
  const odd = [
    await addNetwork(api, { name: 'no-subnet' }),
    await addNetwork(api, { name: 'down', admin_state_up: false }, { cidr: '10.20.0.0/24' }),
    await addNetwork(api, { name: 'open', port_security_enabled: false }, { cidr: '10.21.0.0/24' }),
    await addNetwork(
      api,
      { name: 'transparent', vlan_transparent: true },
      { cidr: '10.22.0.0/24' },
    ),
    await addNetwork(api, { name: 'no-gateway' }, { cidr: '10.23.0.0/24', gateway_ip: null }),
    await addNetwork(
      api,
      { name: 'no-dns' },
      { cidr: '10.24.0.0/24', dns_nameservers: ['0.0.0.0'] },
    ),
    await addNetwork(api, { name: 'ipv6 "without" a mode, é€' }, { cidr: '2001:db8:25::/64' }),
    await addNetwork(
      api,
      { name: 'segments', segments: [ON_VLAN, { 'provider:network_type': 'geneve' }] },
      { cidr: '10.26.0.0/24' },
    ),
  ];
  for (const { id } of odd) {
    await api.create('port', { network_id: id });
  }
}

/** Subnets that change under their ports. */
async function changeSubnets(api: NeutronApi): Promise<void> {
  const changes: [before: object, after: object][] = [
    [{ enable_dhcp: false }, { enable_dhcp: true }],
    [{}, { enable_dhcp: false }],
    [
      {},
      {
        dns_nameservers: ['192.0.2.55'],
        host_routes: [{ destination: '10.98.0.0/16', nexthop: '10.27.0.8' }],
      },
    ],
    [pool('10.27.0.10', '10.27.0.99'), { gateway_ip: '10.27.0.254' }],
  ];
  for (const [before, after] of changes) {
    const { id, subnets } = await addNetwork(
      api,
      { name: 'changed' },
      { cidr: '10.27.0.0/24', ...before },
    );
    await api.create('port', { network_id: id });
    await api.create('port', { network_id: id, port_security_enabled: false });
    await api.update('subnet', subnets[0] ?? '', after);
    await api.update('network', id, { name: 'renamed', mtu: 1380 });
  }
}

export async function addNetworks(api: NeutronApi, physicalNetwork: string): Promise<Networks> {
  await addOddNetworks(api);
  await changeSubnets(api);
  const flat = { 'provider:network_type': 'flat', 'provider:physical_network': physicalNetwork };
  return {
    external: await addNetwork(
      api,
      { name: 'external', 'router:external': true, ...flat },
      { cidr: '203.0.113.0/24', enable_dhcp: false },
      { cidr: '2001:db8:e::/64', enable_dhcp: false },
    ),
    dual: await addNetwork(
      api,
      { name: 'dual' },
      {
        cidr: '10.1.0.0/24',
        ...pool('10.1.0.2', '10.1.0.199'),
        dns_nameservers: ['192.0.2.54', '192.0.2.53'],
        host_routes: [{ destination: '10.99.0.0/16', nexthop: '10.1.0.9' }],
      },
      {
        ...ipv6('2001:db8:1::/64', 'dhcpv6-stateful'),
        ...pool('2001:db8:1::1000', '2001:db8:1::ffff'),
        dns_nameservers: ['2001:db8::53'],
      },
      { cidr: '10.1.1.0/24', ...pool('10.1.1.2', '10.1.1.199') },
    ),
    slaac: await addNetwork(
      api,
      { name: 'slaac', mtu: 1400 },
      { cidr: '10.2.0.0/24', ...pool('10.2.0.2', '10.2.0.199') },
      ipv6('2001:db8:2::/64', 'slaac'),
    ),
    stateless: await addNetwork(
      api,
      { name: 'stateless', ...ON_VLAN },
      { cidr: '10.3.0.0/24' },
      ipv6('2001:db8:3::/64', 'dhcpv6-stateless'),
    ),
    noDhcp: await addNetwork(api, { name: 'no-dhcp' }, { cidr: '10.4.0.0/24', enable_dhcp: false }),
  };
}
