// A change that Neutron is just writing is no drift.
import { expect, it } from 'vitest';
import { audit } from '#shared/audit/index.ts';
import { set, update } from './operations.ts';
import { atRequest, behindRelay } from './relay.ts';
import { driftIn, ids, servers } from './rig.ts';

const { serve } = servers();

const READ = '"table":"Logical_Switch_Port"';
const settling = { settleSeconds: 0.001 };

async function withPort() {
  const site = await serve('2026.1-healthy');
  const port = await site.row('Logical_Switch_Port', ids.port);
  const filterTo = (...entries: string[]) =>
    site.northbound.transact(update(port, { port_security: set(...entries) }));
  return { site, port, filterTo };
}

it('counts a difference that both looks show', async () => {
  const { site, filterTo } = await withPort();
  await filterTo();
  expect(driftIn(await audit(site.cloud, settling))).toMatchObject([{ id: ids.port }]);
});

it('passes over one that is gone by the second look', async () => {
  const { site, port, filterTo } = await withPort();
  await filterTo();
  const cloud = await behindRelay(
    site,
    atRequest(READ, 2, () => filterTo(...port.list('port_security'))),
  );
  expect(await audit(cloud, settling)).toMatchObject({ verdict: 'in-sync', pending: [] });
});

it('passes over one that only the second look shows', async () => {
  const { site, filterTo } = await withPort();
  const cloud = await behindRelay(site, atRequest(READ, 2, filterTo));
  expect(await audit(cloud, settling)).toMatchObject({ verdict: 'in-sync', pending: [] });
  expect(await site.drift()).toHaveLength(1);
});

it('calls it pending if the object was written between the looks', async () => {
  const { site, filterTo } = await withPort();
  await filterTo();
  const write = () =>
    site.sql.query(
      `UPDATE ovn_revision_numbers r JOIN standardattributes a ON a.id = r.standard_attr_id
       SET r.revision_number = 9, a.revision_number = 9 WHERE r.resource_uuid = ?`,
      [ids.port],
    );
  const cloud = await behindRelay(site, atRequest(READ, 1, write));
  expect(await audit(cloud, settling)).toMatchObject({
    verdict: 'in-sync',
    pending: [{ id: ids.port }],
  });
});

it("calls it pending while Neutron's revision lags, and repairs none of that", async () => {
  const { site, filterTo } = await withPort();
  await filterTo();
  const approved = await site.audit();
  await site.sql.query(
    'UPDATE ovn_revision_numbers SET revision_number = -1 WHERE resource_uuid = ?',
    [ids.port],
  );
  const before = await site.dump();

  const report = await site.audit();

  expect(report).toMatchObject({
    verdict: 'in-sync',
    totals: { security: 0, pending: 1 },
    pending: [{ id: ids.port }],
  });
  await expect(site.plan({ report, only: [ids.port] })).rejects.toThrow('is pending');
  expect(await site.repair({ report: approved })).toMatchObject([{ result: 'overtaken' }]);
  expect(await site.dump()).toEqual(before);
});

it('calls the row of a port that is being deleted pending, and an orphan once Neutron has forgotten it', async () => {
  const site = await serve('2026.1-healthy');
  const id = ids.missingPort;
  await site.sql.query(
    'DELETE FROM standardattributes WHERE id = (SELECT standard_attr_id FROM ports WHERE id = ?)',
    [id],
  );
  expect(await site.audit()).toMatchObject({
    verdict: 'in-sync',
    pending: [{ id, state: 'orphan' }],
  });

  await site.sql.query('DELETE FROM ovn_revision_numbers WHERE resource_uuid = ?', [id]);
  expect(await site.drift()).toMatchObject([{ id, state: 'orphan', parent: ids.network }]);
});
