// Two instances on the tenant's network `front`, on a chassis that forwards packets.
import assert from 'node:assert/strict';
import * as z from 'zod';
import { startForwardingChassis } from '../cloud/chassis.ts';
import { novaEvents, startNova } from '../cloud/nova.ts';
import { eventually } from './cluster.ts';
import { Instance } from './instance.ts';
import { example, small } from './neutron.ts';
import { OpenStack } from './openstack.ts';
import { ensureTenant } from './tenant.ts';

export const left = new Instance('left', '11111111-1111-4111-8111-111111111111', '192.168.0.11');
export const right = new Instance('right', '22222222-2222-4222-8222-222222222222', '192.168.0.12');

const portFields = z.object({
  id: z.string(),
  project_id: z.string(),
  mac_address: z.string(),
  status: z.string(),
  fixed_ips: z.tuple([z.object({ ip_address: z.string() })]),
});

export async function showPort(
  client: OpenStack,
  port: string,
): Promise<z.output<typeof portFields>> {
  return portFields.parse(await client.data(`port show ${port}`));
}

/** Nova must be told that the port is up, since it starts an instance only then. */
export async function boot(client: OpenStack, instance: Instance): Promise<void> {
  const { name, id, address } = instance;
  const [proxy = ''] = await client.ids(
    'port',
    '--network front --device-owner network:distributed',
  );
  const [{ ip_address: proxyAddress }] = (await showPort(client, proxy)).fixed_ips;
  await client.id(
    `port create ${name} --network front --fixed-ip ip-address=${address} --host e2e --device ${id} --device-owner compute:nova`,
  );
  const port = await showPort(client, name);
  assert.equal(port.status, 'DOWN');
  await instance.plug(port.id, port.mac_address, proxyAddress);
  const told = await eventually(`Nova to be told of the port ${name}`, async () =>
    novaEvents().find((event) => event.tag === port.id && event.name === 'network-vif-plugged'),
  );
  assert.deepEqual([told.server_uuid, told.user], [id, 'neutron-nova']);
  assert.equal((await showPort(client, name)).status, 'ACTIVE');
}

/** Makes sure that both run. `changes` apply only if the example has to be created. */
export async function ensureInstances(changes: object = {}): Promise<void> {
  if (right.plugged) {
    return;
  }
  await Promise.all([startNova(), startForwardingChassis()]);
  const nova = { serviceUser: { secretRef: { name: 'neutron-nova' } } };
  await ensureTenant({ ...small, nova, ...changes });
  using client = new OpenStack(example.name);
  await boot(client, left);
  await boot(client, right);
}
