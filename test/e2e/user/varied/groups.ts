import type { NeutronApi } from '../api.ts';
import type { Networks } from './networks.ts';

const ports = (port_range_min: number, port_range_max?: number): object => ({
  port_range_min,
  port_range_max,
});

const V6 = { ethertype: 'IPv6' };

const rules = [
  { protocol: 'tcp', ...ports(22, 22), remote_ip_prefix: '0.0.0.0/0' },
  { protocol: '6', ...ports(8000, 8080) },
  { protocol: 'tcp', ...ports(1, 65_535), remote_ip_prefix: '192.0.2.9' },
  { protocol: 'udp', direction: 'egress', ...ports(53, 53), remote_ip_prefix: '192.0.2.53/32' },
  { protocol: 'udp' },
  { protocol: 'sctp', ...ports(9, 10) },
  { protocol: 'dccp', ...ports(9, 10) },
  { protocol: 'udplite', ...ports(9, 9) },
  { protocol: 'icmp', ...ports(0, 0) },
  { protocol: '1', ...ports(8) },
  { protocol: 'icmp', ...V6 },
  { protocol: 'ipv6-icmp', ...V6, ...ports(128, 0) },
  { protocol: '58', ...V6, ...ports(129), remote_ip_prefix: '2001:DB8:0:0::1/64' },
  { protocol: 'ipv6-frag', ...V6, remote_ip_prefix: '::/0' },
  { protocol: 'vrrp' },
  { protocol: 'ipip' },
  { protocol: '47' },
  { protocol: '253' },
  { protocol: '0', remote_ip_prefix: '10.8.0.0/24' },
  // These two share one ACL.
  { remote_ip_prefix: '10.7.0.1/24' },
  { remote_ip_prefix: '10.7.0.2/24' },
];

async function addAddressGroups(api: NeutronApi): Promise<string[]> {
  const addresses = ['192.0.2.0/28', '192.0.2.77/32', '192.0.2.130/25', '2001:db8:f::/64'];
  const full = await api.create('address_group', { name: 'full', addresses });
  await api.act('address_group', full, 'add_addresses', { addresses: ['198.51.100.0/24'] });
  await api.act('address_group', full, 'remove_addresses', { addresses: ['192.0.2.0/28'] });
  return [full, await api.create('address_group', { name: 'empty' })];
}

export async function addGroups(api: NeutronApi, { dual }: Networks): Promise<void> {
  const group = (name: string, fields = {}): Promise<string> =>
    api.create('security_group', { name, ...fields });
  const rule = (security_group_id: string, fields: object): Promise<string> =>
    api.create('security_group_rule', { security_group_id, direction: 'ingress', ...fields });
  const port = (...security_groups: string[]): Promise<string> =>
    api.create('port', { network_id: dual.id, security_groups });

  const many = await group('many');
  for (const fields of rules) {
    await rule(many, fields);
  }

  const remote = await group('remote');
  await rule(remote, { remote_group_id: many });
  await rule(remote, { remote_group_id: remote, direction: 'egress', ...V6 });
  for (const remote_address_group_id of await addAddressGroups(api)) {
    await rule(remote, { remote_address_group_id, protocol: 'tcp' });
    await rule(remote, { remote_address_group_id, direction: 'egress', ...V6 });
  }
  // The ACL stays for the second rule, with the id of the first.
  const first = await rule(remote, { remote_ip_prefix: '10.9.0.1/24' });
  await rule(remote, { remote_ip_prefix: '10.9.0.2/24' });
  await api.remove('security_group_rule', first);
  await api.update('port', await port(many), { security_groups: [remote] });
  await port(many, remote);

  const stateless = await group('stateless', { stateful: false });
  await rule(stateless, { protocol: 'tcp', ...ports(80, 80) });
  await port(stateless);
  await api.update('security_group', await group('made-stateless'), { stateful: false });

  const logged = await group('logged');
  await port(logged);
  const log = { resource_type: 'security_group', resource_id: logged, event: 'ALL' };
  await api.create('log', log, 'log/logs');
  await rule(logged, { protocol: 'icmp' });
}
