import type { NeutronApi } from '../api.ts';
import { addNetwork, type Network, type Networks, ON_VLAN } from './networks.ts';
import { BOUND } from './ports.ts';

/** Creates a router with an interface in each subnet of these networks. */
export async function addRouter(
  api: NeutronApi,
  fields: object,
  ...inner: Network[]
): Promise<string> {
  const router = await api.create('router', fields);
  for (const subnet_id of inner.flatMap(({ subnets }) => subnets)) {
    await api.act('router', router, 'add_router_interface', { subnet_id });
  }
  return router;
}

/** The fields of a router with a gateway on this network. */
export function gatewayOn({ id }: Network, fields = {}): object {
  return { external_gateway_info: { network_id: id, ...fields } };
}

async function addFloatingIps(api: NeutronApi, { external, slaac }: Networks): Promise<void> {
  const floatingIp = (port_id?: string): Promise<string> =>
    api.create('floatingip', { floating_network_id: external.id, port_id });
  const port = (fields = {}): Promise<string> =>
    api.create('port', { network_id: slaac.id, ...fields });
  await floatingIp();
  await floatingIp(await port(BOUND));
  await api.update('floatingip', await floatingIp(await port()), { port_id: await port() });
  await api.update('floatingip', await floatingIp(await port()), { port_id: null });

  const internal_ip_address = '10.2.0.250';
  const internal_port_id = await port({ fixed_ips: [{ ip_address: internal_ip_address }] });
  const forwardings = [
    { protocol: 'tcp', external_port: 2222, internal_port: 22 },
    { protocol: 'tcp', external_port: 8443, internal_port: 443 },
    { protocol: 'udp', external_port: 53, internal_port: 53 },
    { protocol: 'udp', external_port_range: '6000:6002', internal_port_range: '7000:7002' },
    { protocol: 'tcp', external_port_range: '9000:9001', internal_port_range: '90' },
  ];
  const path = `floatingips/${await floatingIp()}/port_forwardings`;
  for (const fields of forwardings) {
    await api.create('port_forwarding', { internal_port_id, internal_ip_address, ...fields }, path);
  }
}

/** Routers with no gateway, with two, with one on a tunnelled network, and with one no longer. */
async function addOddRouters(api: NeutronApi, { external }: Networks): Promise<void> {
  const inner = (): Promise<Network> =>
    addNetwork(api, { name: 'routed' }, { cidr: '10.30.0.0/24' });
  const outer = (cidr: string, fields = {}): Promise<Network> =>
    addNetwork(
      api,
      { name: 'outer', 'router:external': true, ...fields },
      { cidr, enable_dhcp: false },
    );

  await addRouter(api, { name: 'down', admin_state_up: false }, await inner());
  await addRouter(
    api,
    { name: 'tunnelled', ...gatewayOn(await outer('198.51.100.0/25')) },
    await inner(),
  );

  const former = await addRouter(
    api,
    { name: 'former-gateway', ...gatewayOn(external) },
    await inner(),
  );
  await api.update('router', former, { external_gateway_info: {} });
  const noSnat = await addRouter(
    api,
    { name: 'former-snat', ...gatewayOn(external) },
    await inner(),
  );
  await api.update('router', noSnat, gatewayOn(external, { enable_snat: false }));

  const second = await outer('198.51.100.128/25', ON_VLAN);
  for (const enable_default_route_ecmp of [false, true]) {
    const fields = { name: 'two-gateways', enable_default_route_ecmp, ...gatewayOn(external) };
    const router = await addRouter(api, fields, await inner());
    const external_gateways = [{ network_id: second.id }];
    await api.act('router', router, 'add_external_gateways', { router: { external_gateways } });
  }
}

export async function addRouters(api: NeutronApi, networks: Networks): Promise<void> {
  const { external, dual, slaac, stateless, noDhcp } = networks;
  const main = await addRouter(api, { name: 'main', ...gatewayOn(external) }, dual, slaac, noDhcp);
  const routes = [
    { destination: '172.16.0.0/16', nexthop: '10.1.0.9' },
    { destination: '172.16.0.0/16', nexthop: '10.2.0.9' },
    { destination: '0.0.0.0/0', nexthop: '10.1.0.9' },
    { destination: '2001:db8:99::/48', nexthop: '2001:db8:1::9' },
  ];
  await api.update('router', main, { routes });
  await addFloatingIps(api, networks);
  // Interfaces that come and go after the port forwardings.
  await api.act('router', main, 'remove_router_interface', { subnet_id: noDhcp.subnets[0] });
  const late = await addNetwork(api, { name: 'late' }, { cidr: '10.31.0.0/24' });
  const port_id = await api.create('port', { network_id: late.id });
  await api.act('router', main, 'add_router_interface', { port_id });
  await api.update('network', slaac.id, { mtu: 1350 });

  await addRouter(
    api,
    { name: 'no-snat', ...gatewayOn(external, { enable_snat: false }) },
    stateless,
  );
  await addOddRouters(api, networks);
}
