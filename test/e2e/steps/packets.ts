// Real packets between two ports that the API has made, through ovn-controller and Open vSwitch.
import assert from 'node:assert/strict';
import * as z from 'zod';
import { network } from '../node/network.ts';
import { applyAgent, awaitAgent, rewriteMetadataPorts } from '../user/agent.ts';
import { eventually } from '../user/cluster.ts';
import { Instance } from '../user/instance.ts';
import { boot, ensureInstances, left, right, showPort } from '../user/instances.ts';
import { example } from '../user/neutron.ts';
import { OpenStack } from '../user/openstack.ts';
import { upgrade } from './upgrade.ts';

/** Two ports in the default security group reach each other. */
export async function ping(): Promise<void> {
  await ensureInstances();
  await eventually('left to reach right', () => left.reaches(right));
  await eventually('right to reach left', () => right.reaches(left));
}

/** A group that admits only HTTPS blocks the ping in one direction, and a rule allows it again. */
export async function securityGroup(): Promise<void> {
  await ensureInstances();
  using client = new OpenStack(example.name);
  await client.run(`port set ${left.name} --security-group web`);
  await client.run(`port set ${right.name} --no-security-group --security-group web`);
  await eventually('the group to block the ping', async () => !(await left.reaches(right)));
  const allow = (from: Instance): Promise<string> =>
    client.id(`security group rule create web --protocol icmp --remote-ip ${from.address}/32`);

  // This shows that the link works, and that a rule admits only whom it names.
  await allow(right);
  await eventually('a rule to allow the opposite direction', () => right.reaches(left));
  assert.equal(await left.reaches(right), false);

  await allow(left);
  await eventually('a rule to allow the ping', () => left.reaches(right));
}

async function serveMetadata(release: string): Promise<void> {
  await applyAgent(release, { host: network.node });
  await awaitAgent(release);
  using client = new OpenStack(example.name);
  for (const instance of [left, right]) {
    const { project_id } = await showPort(client, instance.name);
    const answer = await eventually(`the metadata of ${instance.name}`, async () =>
      z.looseObject({}).parse(await instance.metadata()),
    );
    assert.deepEqual(answer, { uuid: instance.id, project_id, address: instance.address });
  }
  await eventually('Neutron to list both agents as alive', async () => {
    const agents = await client.rows('network agent list');
    assert.deepEqual(Object.fromEntries(agents.map((row) => [row['Agent Type'], row.Alive])), {
      'OVN Controller agent': true,
      'OVN Metadata agent': true,
    });
    return true;
  });
}

/**
 * Each instance gets its own metadata, through our agent, from a Nova that checks the signature.
 */
export async function metadata(): Promise<void> {
  await ensureInstances();
  await serveMetadata((await example.status()).installedRelease ?? '');
}

/** No ping is lost while Neutron and then its agent are upgraded. Nova is still told afterwards. */
export async function pingThroughUpgrade(): Promise<void> {
  await ping();
  using client = new OpenStack(example.name);
  await left.pingThroughout(right, async () => {
    await upgrade();
    await rewriteMetadataPorts(client);
    await serveMetadata('2026.2');
  });
  const late = new Instance('late', '33333333-3333-4333-8333-333333333333', '192.168.0.13');
  await boot(client, late);
  await eventually('a port of the new release to reach an old one', () => late.reaches(left));
}
