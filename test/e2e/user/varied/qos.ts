import type { NeutronApi } from '../api.ts';
import { addNetwork, type Networks, ON_VLAN } from './networks.ts';
import { BOUND } from './ports.ts';
import { addRouter, gatewayOn } from './routers.ts';

type Rule = [type: string, fields: object];

const egress: Rule = ['bandwidth_limit', { max_kbps: 10_000, max_burst_kbps: 800 }];
const ingress: Rule = ['bandwidth_limit', { max_kbps: 20_000, direction: 'ingress' }];
const dscp: Rule = ['dscp_marking', { dscp_mark: 26 }];
const minimum: Rule = ['minimum_bandwidth', { min_kbps: 1000 }];

async function addRule(api: NeutronApi, policy: string, [type, fields]: Rule): Promise<void> {
  await api.create(`${type}_rule`, fields, `qos/policies/${policy}/${type}_rules`);
}

async function addPolicy(api: NeutronApi, ...rules: Rule[]): Promise<{ qos_policy_id: string }> {
  const qos_policy_id = await api.create('policy', { name: 'varied' });
  for (const rule of rules) {
    await addRule(api, qos_policy_id, rule);
  }
  return { qos_policy_id };
}

export async function addQos(api: NeutronApi, { external, stateless }: Networks): Promise<void> {
  const full = await addPolicy(api, egress, ingress, dscp);
  const marking = await addPolicy(api, dscp);
  const guaranteed = await addPolicy(api, egress, ingress, minimum);
  const growing = await addPolicy(api);

  // On ports, which follow their network unless they have a policy of their own.
  const limited = await addNetwork(api, { name: 'limited', ...full }, { cidr: '10.40.0.0/24' });
  const port = (fields = {}): Promise<string> =>
    api.create('port', { network_id: limited.id, ...fields });
  for (const fields of [BOUND, marking, guaranteed, growing]) {
    await port(fields);
  }
  await port({ network_id: stateless.id, ...guaranteed });
  await api.update('port', await port(marking), { qos_policy_id: null });

  // On gateways and floating IPs, which follow the external network likewise.
  const outer = await addNetwork(
    api,
    { name: 'limited-outer', 'router:external': true, ...ON_VLAN, ...full },
    { cidr: '192.0.2.0/24', enable_dhcp: false },
  );
  await addRouter(api, { name: 'limited-by-network', ...gatewayOn(outer) }, limited);
  await addRouter(api, { name: 'limited', ...gatewayOn(external, full) });
  for (const fields of [{}, marking, growing]) {
    await api.create('floatingip', {
      floating_network_id: outer.id,
      port_id: await port(),
      ...fields,
    });
  }

  // A rule and a policy that come after what they apply to.
  await addRule(api, growing.qos_policy_id, ingress);
  const late = await addNetwork(api, { name: 'limited-late' }, { cidr: '10.41.0.0/24' });
  await port({ network_id: late.id });
  await api.update('network', late.id, marking);
}
