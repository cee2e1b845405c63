import assert from 'node:assert/strict';
import { run } from '../host/command.ts';
import { inCloud } from './cluster.ts';
import { example } from './neutron.ts';
import { OpenStack } from './openstack.ts';

/** Each kind of Neutron's, with the Northbound table whose rows name its ids. */
const tables = {
  network: 'Logical_Switch',
  subnet: 'DHCP_Options',
  port: 'Logical_Switch_Port',
  router: 'Logical_Router',
  'security group': 'Port_Group',
  'security group rule': 'ACL',
};

/** The ids of each kind. */
export type Inventory = Record<string, string[]>;

/** Runs ovn-nbctl on the example's Northbound database. */
export async function nbctl(...args: string[]): Promise<string> {
  return (await run('ovn-nbctl', args)).trim();
}

/** Every row of that database. */
export async function northboundDump(): Promise<string[]> {
  const dump = ['ovsdb-client', '--format=csv', 'dump', 'unix:/run/ovn/ovnnb_db.sock'];
  return (await inCloud('exec', 'deployment/ovn-nb', '--', ...dump)).split('\n');
}

export async function inventory(client: OpenStack): Promise<Inventory> {
  const found: Inventory = {};
  for (const kind of Object.keys(tables)) {
    found[kind] = await client.ids(kind);
  }
  return found;
}

/** Asserts that there are objects of every kind, and that OVN has each. */
export async function assertInOvn(objects: Inventory): Promise<void> {
  for (const [kind, table] of Object.entries(tables)) {
    const rows = await nbctl('list', table);
    const ids = objects[kind] ?? [];
    assert.notEqual(ids.length, 0, `Neutron has no ${kind}`);
    for (const id of ids) {
      assert(rows.includes(id), `OVN lacks the ${kind} ${id}`);
    }
  }
}

async function populate(client: OpenStack): Promise<void> {
  await client.id('router create gateway');
  await client.id('security group create web');
  await client.id('security group rule create web --protocol tcp --dst-port 443');
  for (const [at, name] of ['front', 'back'].entries()) {
    await client.id(`network create ${name}`);
    // Neutron picks addresses at random, and the instances' own lie below the pool.
    const range = `--subnet-range 192.168.${at}.0/24`;
    const pool = `--allocation-pool start=192.168.${at}.100,end=192.168.${at}.254`;
    await client.id(`subnet create ${name} --network ${name} ${range} ${pool}`);
    await client.run(`router add subnet gateway ${name}`);
    await client.id(`port create ${name} --network ${name} --security-group web`);
    // A subnet leaves its network's revision behind in OVN, which the maintenance worker would mend
    // at any moment.
    await client.run(`network set ${name} --description ${name}`);
  }
  await client.run('router set gateway --route destination=198.51.100.0/24,gateway=192.168.0.9');
}

/**
 * Makes sure that the example runs and has a small tenant, so that each step can run alone.
 * `changes` apply only if it has to be created.
 */
export async function ensureTenant(changes: object = {}): Promise<void> {
  if (!(await example.exists())) {
    await example.create(changes);
  }
  await example.settled();
  using client = new OpenStack(example.name);
  if ((await client.ids('router')).length === 0) {
    await populate(client);
  }
}
