// Rows that are gone come back, and real Neutron then works with them.
import assert from 'node:assert/strict';
import { sql } from '../cloud/mariadb.ts';
import { NeutronApi } from '../user/api.ts';
import { audit, ensureAudited, repair, serious } from '../user/audited.ts';
import { eventually, inCloud } from '../user/cluster.ts';
import { example } from '../user/neutron.ts';
import { nbctl } from '../user/tenant.ts';

/** A deleted port is rebuilt by the repair, and takes an update and a deletion by the API. */
async function rebuildPort(api: NeutronApi): Promise<void> {
  const [network] = await api.list('network', 'name=back');
  const port = await api.create('port', { name: 'lost', network_id: network?.id });
  const columns = '--columns=addresses,port_security,dhcpv4_options,enabled,type,external_ids';
  const row = (): Promise<string> => nbctl(columns, 'list', 'Logical_Switch_Port', port);
  const before = await row();
  await nbctl('lsp-del', port);

  const report = await audit('drift');
  const findings = serious(report);
  assert.deepEqual(
    findings.map(({ id, state, remedy }) => [id, state, remedy]),
    [[port, 'missing', 'repair']],
  );
  await repair(report, [port]);
  assert.equal(await row(), before);

  await api.update('port', port, { allowed_address_pairs: [{ ip_address: '10.77.0.0/24' }] });
  assert.match(await nbctl('lsp-get-port-security', port), /10\.77\.0\.0\/24/);
  await audit('in-sync');
  await api.remove('port', port);
  assert(!(await nbctl('show')).includes(port), 'Neutron did not delete the rebuilt row');
}

/** The maintenance worker acts as it starts, on objects that are older than a minute. */
async function runMaintenance(): Promise<void> {
  const none = async (condition: string): Promise<boolean> =>
    Number(
      await sql(
        `SELECT COUNT(*) FROM neutron.ovn_revision_numbers WHERE revision_number < 0 AND ${condition}`,
      ),
    ) === 0;
  await eventually('the objects to be old enough', () =>
    none('created_at > UTC_TIMESTAMP() - INTERVAL 62 SECOND'),
  );
  await inCloud('delete', 'pod', '--selector=app.kubernetes.io/component=ovn-maintenance-worker');
  await example.settled();
  await eventually('the maintenance worker to write every object', () => none('TRUE'));
}

/** A deleted router and network are handed over, and a second repair mends what that leaves. */
async function handOver(api: NeutronApi): Promise<void> {
  const [router] = await api.list('router', 'name=gateway');
  const [network] = await api.list('network', 'name=back');
  assert(router && network);
  await nbctl('lr-del', `neutron-${router.id}`, '--', 'ls-del', `neutron-${network.id}`);

  const report = await audit('drift');
  for (const { id } of [router, network]) {
    const finding = report.findings.find((each) => each.id === id);
    assert.deepEqual([finding?.state, finding?.remedy], ['missing', 'maintenance']);
  }
  await repair(
    report,
    serious(report).map(({ key }) => key),
  );
  await runMaintenance();

  // The worker restores a router without its routes.
  const rest = await audit('drift');
  assert.deepEqual(
    serious(rest).map(({ id, remedy }) => [id, remedy]),
    [[router.id, 'repair']],
  );
  await repair(rest, [router.id]);
  await audit('in-sync');
}

/** The repair gets a deleted port, router and network back, by itself or through Neutron. */
export async function rebuild(): Promise<void> {
  await ensureAudited();
  const api = new NeutronApi(example.name);
  await rebuildPort(api);
  await handOver(api);
}
