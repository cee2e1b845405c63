// The captures of real clouds, each with what was really done to it.
import { readFileSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import { auditReportSchema } from '#shared/api/audit-report.ts';
import { applyRepair, undoRepair } from '#shared/audit/index.ts';
import { captureFolder } from '../captures/serve.ts';
import { differencesOf } from './dump.ts';
import { driftIn, ids, servers } from './rig.ts';

const { serve } = servers();

const read = (path: string) => JSON.parse(readFileSync(captureFolder(path), 'utf8'));
const names = (entries: { object: string; id: string }[]) =>
  entries.map(({ object, id }) => `${object} ${id}`).sort();

describe.each([
  '2026.1-healthy',
  '2026.2-healthy',
  '2026.1-drift-a',
  '2026.1-drift-b',
  '2026.1-varied',
  '2026.2-varied',
])('%s', (capture) => {
  it('shows all of its drift, and nothing beyond what Neutron left', async () => {
    const { drift, leftByNeutron } = read(`${capture}/expected.json`);
    const site = await serve(capture);
    const before = await site.dump();

    const report = auditReportSchema.parse(await site.audit());

    expect(names(driftIn(report))).toEqual(names(drift));
    expect(names(report.findings.filter(({ severity }) => severity === 'tidiness'))).toEqual(
      names(leftByNeutron),
    );
    expect(report).toMatchObject({ verdict: drift.length > 0 ? 'drift' : 'in-sync', pending: [] });
    const [counted] = await site.sql.query(`SELECT
      (SELECT COUNT(*) FROM networks) network, (SELECT COUNT(*) FROM routers) router,
      (SELECT COUNT(*) FROM ports WHERE device_owner <> 'network:floatingip') port,
      (SELECT COUNT(*) FROM securitygrouprules) rule`);
    expect(report.compared).toMatchObject({ ...counted });
    expect(await site.dump()).toEqual(before);
  });
});

it.each(['2026.1-drift-a', '2026.1-drift-b'])(
  'repairs %s into the healthy capture, and undoes that',
  async (capture) => {
    const healthy = await (await serve('2026.1-healthy')).dump();
    const site = await serve(capture);
    const drifted = await site.dump();

    const record = await site.plan();
    const outcomes = await applyRepair(site.cloud, record);

    expect(new Set(outcomes.map(({ result }) => result))).toEqual(new Set(['mended']));
    expect(differencesOf(await site.dump(), healthy)).toEqual([]);
    await undoRepair(site.cloud.northbound, record);
    expect(await site.dump()).toEqual(drifted);
  },
);

it('tells the worst first, with each field as expected and as found', async () => {
  const { findings } = await (await serve('2026.1-drift-a')).audit();

  expect([...new Set(findings.map(({ severity }) => severity))]).toEqual([
    'security',
    'connectivity',
    'tidiness',
  ]);
  expect(findings.find(({ id }) => id === ids.port)).toEqual({
    key: expect.any(String),
    object: 'port',
    id: ids.port,
    parent: 'bd709554-5d26-4e41-968a-a5820cdafd68',
    project: 'a1b2c3d4e5f60718293a4b5c6d7e8f90',
    state: 'differs',
    severity: 'security',
    summary: `port ${ids.port} accepts any source address`,
    fields: [
      {
        field: 'port_security',
        expected: 'fa:16:3e:80:58:43 10.2.0.187 2001:db8:b:0:f816:3eff:fe80:5843',
        found: 'none',
      },
    ],
    revision: { neutron: 4, ovn: 4 },
    remedy: 'repair',
    deletions: 0,
  });
});

it("names a gateway's switch port that was made a plain port", async () => {
  const operation = read('router-peer-a.json');
  const site = await serve('2026.1-healthy');
  await site.northbound.transact(operation);

  expect(await site.drift()).toMatchObject([
    {
      id: operation.where[0][2],
      summary: expect.stringContaining('no longer connects its network to its router'),
    },
  ]);
});

it('finds a cloud without any rule in sync', async () => {
  const site = await serve('2026.1-healthy');
  await site.sql.query('DELETE FROM securitygrouprules');
  const ofNeutronsGroups = [['name', '!=', 'neutron_pg_drop']];
  await site.northbound.transact({
    op: 'update',
    table: 'Port_Group',
    where: ofNeutronsGroups,
    row: { acls: ['set', []] },
  });

  expect(await site.audit()).toMatchObject({
    verdict: 'in-sync',
    compared: { 'security-group': 6 },
  });
});

it('names a port that is up in OVN and DOWN in Neutron, as something that it does not compare', async () => {
  const site = await serve('2026.1-healthy');
  await site.sql.query("UPDATE ports SET status = 'DOWN' WHERE id = ?", [ids.port]);

  const { verdict, notCompared } = await site.audit();

  expect(verdict).toBe('in-sync');
  expect(notCompared).toContainEqual(
    expect.stringContaining(`up in OVN and DOWN in Neutron: ${ids.port}`),
  );
});
