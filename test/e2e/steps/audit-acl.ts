// The audit and the repair in the cluster, as Jobs from our own image, judged by real packets.
import assert from 'node:assert/strict';
import { NeutronApi } from '../user/api.ts';
import { audit, ensureAudited, serious } from '../user/audited.ts';
import { whilePortsChange } from '../user/churn.ts';
import { eventually } from '../user/cluster.ts';
import { left, right } from '../user/instances.ts';
import { example } from '../user/neutron.ts';
import { plugin } from '../user/plugin.ts';
import { nbctl } from '../user/tenant.ts';

/** Puts `right` into a new group, which admits nothing. Returns the group. */
async function shutIn(api: NeutronApi): Promise<string> {
  const [port] = await api.list('port', `name=${right.name}`);
  const group = await api.create('security_group', { name: 'closed' });
  await api.update('port', port?.id ?? '', { security_groups: [group] });
  return group;
}

async function pingIs(state: 'answered' | 'blocked'): Promise<void> {
  const wanted = state === 'answered';
  await eventually(`the ping to be ${state}`, async () => (await left.reaches(right)) === wanted);
}

async function podNames(): Promise<string[]> {
  const pods = await example.children('pods');
  const serving = pods.filter(
    ({ metadata }) => metadata.ownerReferences?.[0]?.kind === 'ReplicaSet',
  );
  return serving.map(({ metadata }) => metadata.name);
}

/**
 * A hand-made ACL lets a blocked ping through. A scheduled audit raises that, an audit on request
 * names it, and the repair blocks the ping again while the API serves. The undo brings it back.
 */
export async function allowAll(): Promise<void> {
  await ensureAudited();
  const group = await shutIn(new NeutronApi(example.name));
  await pingIs('blocked');
  await audit('in-sync', example.name);
  const pods = await podNames();

  const portGroup = `pg_${group.replaceAll('-', '_')}`;
  const match = `outport == @${portGroup} && ip4`;
  await nbctl('acl-add', portGroup, 'to-lport', '1002', match, 'allow-related');
  await pingIs('answered');

  await example.edit({ ovnAudit: { schedule: '* * * * *' } });
  await example.until('OVNAuditInSync', 'SecurityDrift');
  await example.edit({ ovnAudit: { schedule: '0 0 29 2 *' } });
  const findings = serious(await audit('drift', example.name));
  assert.deepEqual(
    findings.map(({ object, id, state, severity }) => ({ object, id, state, severity })),
    [{ object: 'security-group', id: group, state: 'foreign', severity: 'security' }],
  );

  const repair = async (): Promise<void> => {
    await plugin(['ovn', 'repair', example.name, `--only=${group}`, '--delete-foreign', '--yes']);
    await pingIs('blocked');
    await example.until('OVNAuditInSync', 'AuditInSync');
  };
  await whilePortsChange('The repair', repair);

  await plugin(['ovn', 'undo', example.name, '--yes']);
  await pingIs('answered');
  await example.until('OVNAuditInSync', 'SecurityDrift');
  await repair();
  assert.deepEqual(await podNames(), pods);
}
