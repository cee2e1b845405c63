// A repair changes only what was approved, only while that still holds, and can be taken back.
import { describe, expect, it } from 'vitest';
import { applyRepair, undoRepair } from '#shared/audit/index.ts';
import { parseSqlUrl } from '#shared/audit/sql/url.ts';
import { differencesOf, type Row } from './dump.ts';
import { add, drop, insertInto, map, ref, remove, setKey, update } from './operations.ts';
import { atRequest, behindRelay } from './relay.ts';
import { ids, servers, type Site } from './rig.ts';

const { serve } = servers();

const COMMIT = '"op":"comment"';

const deletePort = (site: Site, id: string) =>
  site.sql.query(
    'DELETE FROM standardattributes WHERE id = (SELECT standard_attr_id FROM ports WHERE id = ?)',
    [id],
  );

describe('what a repair may change', () => {
  it('changes the one row of the one approved finding', async () => {
    const site = await serve('2026.1-drift-a');
    const before = await site.dump();

    expect(await site.repair({ only: [ids.port.toUpperCase()] })).toMatchObject([
      { id: ids.port, result: 'mended' },
    ]);

    const changed = (await site.dump()).filter(
      (row, at) => JSON.stringify(row) !== JSON.stringify(before[at]),
    );
    expect(changed.map(({ name }) => name)).toEqual([ids.port]);
    expect(await site.drift()).toHaveLength(13);
  });

  it('leaves foreign rows unless they are approved as such', async () => {
    const site = await serve('2026.1-drift-a');
    await site.repair({ only: [], deleteForeign: false });

    expect((await site.audit()).findings.map(({ state }) => state)).toEqual(['foreign', 'foreign']);
    await expect(site.plan({ only: ['handmade-tap'], deleteForeign: false })).rejects.toThrow(
      '--delete-foreign',
    );
    await expect(site.plan({ only: ['unheard-of'] })).rejects.toMatchObject({
      reason: 'FindingNotFound',
    });
  });

  it('leaves drift that came after the report', async () => {
    const site = await serve('2026.1-drift-a');
    const report = await site.audit();
    await site.northbound.transact(
      update(await site.row('Logical_Router', `neutron-${ids.router}`), { enabled: false }),
    );

    await site.repair({ report });

    expect(await site.drift()).toMatchObject([{ id: ids.router, fields: [{ field: 'enabled' }] }]);
  });

  it('takes no value from an edited report', async () => {
    const site = await serve('2026.1-drift-a');
    const report = JSON.parse(
      JSON.stringify(await site.audit()).replaceAll('10.2.0.187', '6.6.6.6'),
    );

    await site.repair({ report, only: [ids.port] });

    expect((await site.row('Logical_Switch_Port', ids.port)).text('port_security')).toContain(
      '10.2.0.187',
    );
  });

  it('refuses to delete more than its budget, counting the rows that go with a parent', async () => {
    const site = await serve('2026.1-healthy');
    const id = 'c69b495b-b0d1-41df-8c32-f4c002f75cef';
    await site.northbound.transact(
      update(await site.row('Logical_Router', `neutron-${id}`), {
        name: `neutron-${ids.orphanNetwork}`,
      }),
    );
    await deletePort(site, '008532cf-78ab-4f82-9d3b-8c268faeaab2');
    const only = [ids.orphanNetwork];

    await expect(site.plan({ only, maxDeletions: 2 })).rejects.toThrow(
      'would delete 3 rows, and may delete at most 2',
    );
    expect(await site.repair({ only, maxDeletions: 3 })).toMatchObject([{ result: 'mended' }]);
  });

  it.each([
    [
      "a port of Neutron's",
      async (site: Site) => {
        const port = await site.row('Logical_Switch_Port', ids.port);
        const home = await site.row('Logical_Switch', port.tag('network_name'));
        return [
          add(await site.row('Logical_Switch', `neutron-${ids.orphanNetwork}`), 'ports', ref(port)),
          drop(home, 'ports', port),
        ];
      },
    ],
    [
      'a foreign port',
      async (site: Site) =>
        insertInto(
          await site.row('Logical_Switch', `neutron-${ids.orphanNetwork}`),
          'ports',
          'Logical_Switch_Port',
          { name: 'guest' },
        ),
    ],
  ])(
    'keeps an orphan switch that holds %s, until that is approved too',
    async (_what, operations) => {
      const site = await serve('2026.1-drift-a');
      await site.northbound.transact(...(await operations(site)));
      const before = await site.dump();

      expect(await site.repair({ only: [ids.orphanNetwork] })).toMatchObject([
        { result: 'refused', message: expect.stringContaining('not approved for deletion') },
      ]);
      expect(await site.dump()).toEqual(before);

      await site.repair();
      expect(await site.drift()).toEqual([]);
    },
  );

  it('puts a rebuilt port into groups that the same repair rebuilds', async () => {
    const site = await serve('2026.1-healthy');
    const healthy = await site.dump();
    const port = await site.row('Logical_Switch_Port', ids.missingPort);
    const groups = healthy.filter(
      (row) => row.table === 'Port_Group' && row.list('ports').includes(port.uuid),
    );
    await site.northbound.transact(
      drop(await site.row('Logical_Switch', `neutron-${ids.network}`), 'ports', port),
      ...groups.map(remove),
    );

    await site.repair();

    expect(differencesOf(await site.dump(), healthy)).toEqual([]);
  });

  it("rebuilds a port's own DHCP options from its subnet's", async () => {
    const site = await serve('2026.1-healthy');
    await site.repair({ only: [] });
    const tidy = await site.dump();
    await site.northbound.transact(
      ...tidy.filter((row) => row.key('external_ids', 'port_id')).map(remove),
    );

    expect(await site.repair()).toMatchObject([{ object: 'port', result: 'mended' }]);
    expect(differencesOf(await site.dump(), tidy)).toEqual([]);
  });
});

describe('in a cloud with more features', () => {
  it('logs a rebuilt ACL as the others of its group', async () => {
    const site = await serve('2026.2-varied');
    const rows = await site.dump();
    const loggedIn = (group: Row) =>
      rows.filter(
        (acl) =>
          group.list('acls').includes(acl.uuid) &&
          acl.text('log') === 'true' &&
          acl.text('priority') !== '1001',
      );
    const groups = rows.filter((group) => loggedIn(group).length > 1);
    await site.northbound.transact(
      ...groups.flatMap((group) =>
        loggedIn(group)
          .slice(0, 1)
          .map((acl) => drop(group, 'acls', acl)),
      ),
    );

    expect((await site.repair()).length).toBeGreaterThan(1);

    const logging = (all: Row[]) =>
      all
        .filter(({ table }) => table === 'ACL')
        .map((acl) => ['match', 'log', 'name', 'meter'].map((column) => acl.text(column)).join())
        .sort();
    expect(logging(await site.dump())).toEqual(logging(rows));
  });

  it('gives every virtual port its parents back, a bound one too', async () => {
    const site = await serve('2026.2-varied');
    const rows = await site.dump();
    const virtual = rows.filter((row) => row.text('type') === 'virtual');
    await site.northbound.transact(
      ...virtual.map((row) => setKey(row, 'options', 'virtual-parents', 'stranger')),
    );

    expect(await site.repair()).toHaveLength(virtual.length);

    for (const row of (await site.dump()).filter(({ name }) =>
      virtual.some((port) => port.name === name),
    )) {
      const allowing = await site.sql.query(
        `SELECT id FROM ports JOIN allowedaddresspairs ON port_id = id
         WHERE ip_address = ? AND CONCAT('neutron-', network_id) = ? ORDER BY id`,
        [row.key('options', 'virtual-ip'), row.tag('network_name')],
      );
      expect(row.text('type')).toBe('virtual');
      expect(row.key('options', 'virtual-parents').split(',').sort()).toEqual(
        allowing.map(({ id }) => id),
      );
    }
  });
});

describe('a finding that has moved on', () => {
  const changes: [string, (site: Site) => Promise<unknown>][] = [
    [
      'its field has changed again',
      async (site) =>
        site.northbound.transact(
          update(await site.row('Logical_Switch_Port', ids.port), {
            port_security: 'fa:16:3e:00:00:01',
          }),
        ),
    ],
    [
      'Neutron has written its row',
      async (site) =>
        site.northbound.transact(
          setKey(
            await site.row('Logical_Switch_Port', ids.port),
            'external_ids',
            'neutron:revision_number',
            '5',
          ),
        ),
    ],
    [
      "Neutron's revision has risen",
      (site) =>
        site.sql.query(
          `UPDATE ovn_revision_numbers r JOIN standardattributes a ON a.id = r.standard_attr_id
         SET r.revision_number = 5, a.revision_number = 5 WHERE r.resource_uuid = ?`,
          [ids.port],
        ),
    ],
    [
      'its object was changed with no new revision',
      (site) =>
        site.sql.query(
          'UPDATE portsecuritybindings SET port_security_enabled = 0 WHERE port_id = ?',
          [ids.port],
        ),
    ],
  ];

  it.each(changes)('is overtaken if %s since the report', async (_what, change) => {
    const site = await serve('2026.1-drift-a');
    const report = await site.audit();
    await change(site);
    const before = await site.dump();

    expect(await site.repair({ report, only: [ids.port] })).toMatchObject([
      { result: 'overtaken' },
    ]);
    expect(await site.dump()).toEqual(before);
  });

  it.each(changes)('is overtaken if %s since the plan', async (_what, change) => {
    const site = await serve('2026.1-drift-a');
    const record = await site.plan({ only: [ids.port] });
    await change(site);
    const before = await site.dump();

    expect(await applyRepair(site.cloud, record)).toMatchObject([{ result: 'overtaken' }]);
    expect(await site.dump()).toEqual(before);
  });

  it('is taken back if its port is deleted at the moment of the commit', async () => {
    const site = await serve('2026.1-drift-a');
    const record = await site.plan({ only: [ids.missingPort] });
    const before = await site.dump();
    const cloud = await behindRelay(
      site,
      atRequest(COMMIT, 1, () => deletePort(site, ids.missingPort)),
    );

    expect(await applyRepair(cloud, record)).toMatchObject([
      { result: 'overtaken', message: expect.stringContaining('taken back') },
    ]);
    expect(await site.dump()).toEqual(before);
  });

  it('is mended by only one of two repairs that were planned together', async () => {
    const site = await serve('2026.1-drift-b');
    const [first, second] = [await site.plan(), await site.plan()];
    await applyRepair(site.cloud, first);
    const mended = await site.dump();

    const outcomes = await applyRepair(site.cloud, second);

    expect(outcomes.map(({ result }) => result)).toEqual(second.steps.map(() => 'overtaken'));
    expect(await site.dump()).toEqual(mended);
  });

  it("is not overtaken by another port that joins the port's groups", async () => {
    const site = await serve('2026.1-drift-a');
    const record = await site.plan({ only: [ids.missingPort] });
    const home = await site.row('Logical_Switch', `neutron-${ids.network}`);
    const dropGroup = await site.row('Port_Group', 'neutron_pg_drop');
    await site.northbound.transact(
      ...insertInto(home, 'ports', 'Logical_Switch_Port', { name: 'new' }),
      add(dropGroup, 'ports', ['named-uuid', 'child']),
    );

    expect(await applyRepair(site.cloud, record)).toMatchObject([{ result: 'mended' }]);
  });
});

it('learns that a change was committed when its answer is lost', async () => {
  const site = await serve('2026.1-drift-a');
  const record = await site.plan();
  const cloud = await behindRelay(
    site,
    atRequest(COMMIT, 2, async () => 'lose-answer'),
  );

  const outcomes = await applyRepair(cloud, record);

  expect(outcomes.map(({ result }) => result)).toEqual(record.steps.map(() => 'mended'));
  expect(await site.drift()).toEqual([]);
});

describe('what cannot be rebuilt exactly', () => {
  const resets = (site: Site) =>
    site.sql.query(
      'SELECT resource_uuid, resource_type, revision_number FROM ovn_revision_numbers WHERE revision_number < 0',
    );
  const asNeutron = async (site: Site) => ({
    ...site.cloud,
    sql: await parseSqlUrl(site.sql.adminUrl),
  });

  it("goes to the maintenance task, by the reset of that object's revision alone", async () => {
    const site = await serve('2026.1-healthy');
    const shared = (await site.dump()).filter(
      (row) =>
        row.key('external_ids', 'subnet_id') === ids.subnet && !row.key('external_ids', 'port_id'),
    );
    await site.northbound.transact(...shared.map(remove));
    const before = await site.dump();
    expect(await site.drift()).toMatchObject([{ id: ids.subnet, remedy: 'maintenance' }]);

    const record = await site.plan();
    expect(await resets(site)).toEqual([]);
    expect(await applyRepair(await asNeutron(site), record)).toMatchObject([
      { result: 'handed-over' },
    ]);

    expect(await resets(site)).toEqual([
      { resource_uuid: ids.subnet, resource_type: 'subnets', revision_number: -2 },
    ]);
    expect(await site.dump()).toEqual(before);
    expect(await undoRepair(site.cloud.northbound, record)).toMatchObject([
      { result: 'unchanged' },
    ]);
  });

  it.each([
    ['Logical_Switch', ids.network, ['networks', 'ports']],
    ['Logical_Router', ids.router, ['floatingips', 'router_ports', 'routers']],
  ])('hands over a missing %s with its contents', async (table, id, types) => {
    const site = await serve('2026.1-healthy');
    await site.northbound.transact(remove(await site.row(table, `neutron-${id}`)));
    const findings = await site.drift();
    expect(findings.filter((finding) => finding.id !== id && finding.parent !== id)).toEqual([]);

    await applyRepair(await asNeutron(site), await site.plan());

    expect(new Set((await resets(site)).map(({ resource_type }) => resource_type))).toEqual(
      new Set(types),
    );
  });

  it('goes to the utility if the user may only read', async () => {
    const site = await serve('2026.1-healthy');
    await site.northbound.transact(
      remove(await site.row('Logical_Router', `neutron-${ids.router}`)),
    );

    expect(await site.repair({ only: [ids.router] })).toMatchObject([
      {
        result: 'handed-over',
        message: expect.stringMatching(/needs UPDATE.*neutron-ovn-db-sync-util/),
      },
    ]);
  });
});

describe('an undo', () => {
  it('refuses a row that has changed since, and restores the others', async () => {
    const site = await serve('2026.1-drift-a');
    const record = await site.plan();
    await applyRepair(site.cloud, record);
    const changed = [ids.port, ids.missingPort];
    for (const id of changed) {
      await site.northbound.transact(
        setKey(await site.row('Logical_Switch_Port', id), 'options', 'later', 'true'),
      );
    }

    const outcomes = await undoRepair(site.cloud.northbound, record);

    expect(
      new Set(
        outcomes
          .filter(({ result }) => result !== 'undone')
          .map(({ id, result }) => `${id} ${result}`),
      ),
    ).toEqual(new Set(changed.map((id) => `${id} refused`)));
    expect(await site.drift()).toHaveLength(12);
  });

  it('does not mind that a node has taken a rebuilt port', async () => {
    const site = await serve('2026.1-drift-a');
    const record = await site.plan({ only: [ids.missingPort] });
    await applyRepair(site.cloud, record);
    await site.northbound.transact(
      update(await site.row('Logical_Switch_Port', ids.missingPort), { up: true }),
    );

    expect(await undoRepair(site.cloud.northbound, record)).toMatchObject([{ result: 'undone' }]);
  });

  it('takes back a repair that was cut short, and changes nothing the second time', async () => {
    const site = await serve('2026.1-drift-b');
    const drifted = await site.dump();
    const record = await site.plan();
    await applyRepair(site.cloud, { ...record, steps: record.steps.slice(0, 6) });

    const first = await undoRepair(site.cloud.northbound, record);
    const second = await undoRepair(site.cloud.northbound, record);

    expect(first.map(({ result }) => result).join()).toBe(
      `${'unchanged,'.repeat(9)}${'undone,'.repeat(5)}undone`,
    );
    expect(second.map(({ result }) => result)).toEqual(record.steps.map(() => 'unchanged'));
    expect(await site.dump()).toEqual(drifted);
  });

  it('brings back a whole network that Neutron had lost, with every reference to its ports', async () => {
    const site = await serve('2026.1-healthy');
    await site.sql.query('SET foreign_key_checks = 0');
    for (const table of ['ports', 'subnets']) {
      await site.sql.query(`DELETE FROM ${table} WHERE network_id = ?`, [ids.network]);
    }
    await site.sql.query('DELETE FROM networks WHERE id = ?', [ids.network]);
    await site.sql.query('DELETE FROM ovn_revision_numbers');
    const before = await site.dump();
    const record = await site.plan({ only: [ids.network] });

    await applyRepair(site.cloud, record);
    expect(before.length - (await site.dump()).length).toBe(24);

    await undoRepair(site.cloud.northbound, record);
    expect(await site.dump()).toEqual(before);
  });

  it("refuses another cloud's record", async () => {
    const record = await (await serve('2026.1-drift-a')).plan();
    const other = await serve('2026.2-healthy');
    await expect(undoRepair(other.cloud.northbound, record)).rejects.toThrow(
      'another Northbound database',
    );
  });
});

it('treats the name of a foreign row as text, in SQL, in OVSDB and in the report', async () => {
  const site = await serve('2026.1-healthy');
  const name = `'; DROP TABLE ports; -- "}]} \\ \u001B[2J 🙂`;
  const row = { name, external_ids: map({ ['__proto__']: 'x' }) };
  await site.northbound.transact(
    ...insertInto(
      await site.row('Logical_Switch', `neutron-${ids.network}`),
      'ports',
      'Logical_Switch_Port',
      row,
    ),
  );
  const damaged = await site.dump();

  expect(await site.drift()).toMatchObject([{ id: name.replace('\u001B', '\uFFFD') }]);
  const record = await site.plan();
  expect(await applyRepair(site.cloud, record)).toMatchObject([{ result: 'mended' }]);
  await undoRepair(site.cloud.northbound, record);
  expect(await site.dump()).toEqual(damaged);
});
