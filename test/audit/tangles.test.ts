// Damage that gives several findings, or in which a careless repair would harm a row beside it.
import { describe, expect, it } from 'vitest';
import { applyRepair, undoRepair } from '#shared/audit/index.ts';
import { parseRemotes } from '#shared/ovsdb/address.ts';
import { differencesOf } from './dump.ts';
import { add, insertInto, map, ref, update } from './operations.ts';
import { driftIn, ids, servers, type Site } from './rig.ts';

const { serve } = servers();

const GONE = '00000000-0000-4000-8000-000000000001';

/** An object without a row there does not lag, so none of its differences is pending. */
const NOTHING_LAGS = 'DELETE FROM ovn_revision_numbers';

/** One repair must give back the healthy cloud, and its undo the damaged one. */
async function expectOneRepairFor(site: Site, operations: object[]) {
  const healthy = await site.dump();
  await site.northbound.transact(...operations);
  const damaged = await site.dump();
  const report = await site.audit();
  expect(report.verdict).toBe('drift');

  const record = await site.plan({ report });
  await applyRepair(site.cloud, record);
  expect(differencesOf(await site.dump(), healthy)).toEqual([]);

  await undoRepair(site.cloud.northbound, record);
  expect(await site.dump()).toEqual(damaged);
}

const orphanTags = map({ 'neutron:security_group_rule_id': GONE, 'neutron:revision_number': '1' });
const allowAll = { direction: 'to-lport', priority: 1002, action: 'allow', match: 'ip' };

it.each([
  [
    'an orphan port',
    'Logical_Switch',
    'ports',
    'Logical_Switch_Port',
    { name: GONE, external_ids: orphanTags },
  ],
  ['a foreign port', 'Logical_Switch', 'ports', 'Logical_Switch_Port', { name: 'tap' }],
  ['a foreign router port', 'Logical_Router', 'ports', 'Logical_Router_Port', { name: 'side' }],
  ['an orphan ACL', 'Port_Group', 'acls', 'ACL', { ...allowAll, external_ids: orphanTags }],
])(
  'takes %s out of all parents that list it, in one repair',
  async (_what, parentTable, column, table, row) => {
    const site = await serve('2026.1-healthy');
    const parents = (await site.dump()).filter((found) => found.table === parentTable).slice(0, 2);
    await expectOneRepairFor(site, [
      { op: 'insert', table, row, 'uuid-name': 'child' },
      ...parents.map((parent) => add(parent, column, ['named-uuid', 'child'])),
    ]);
  },
);

it('counts source NAT for a subnet that has left its router as drift', async () => {
  const site = await serve('2026.1-healthy');
  const router = await site.row('Logical_Router', `neutron-${ids.router}`);
  const snat = (await site.dump()).find((row) => row.text('type') === 'snat');
  const row = { type: 'snat', external_ip: snat?.text('external_ip'), logical_ip: '10.99.0.0/24' };
  await expectOneRepairFor(site, insertInto(router, 'nat', 'NAT', row));
});

it("keeps a copy of a subnet's DHCP options until no port depends on it", async () => {
  const site = await serve('2026.1-healthy');
  const healthy = await site.dump();
  const port = await site.row('Logical_Switch_Port', ids.port);
  const shared = healthy.find(({ uuid }) => uuid === port.text('dhcpv4_options'));
  const subnet = shared?.key('external_ids', 'subnet_id') ?? '';
  const row = { cidr: shared?.text('cidr'), external_ids: map({ subnet_id: subnet }) };
  await site.northbound.transact(
    { op: 'insert', table: 'DHCP_Options', uuid: GONE, row },
    update(port, { dhcpv4_options: ref({ uuid: GONE }) }),
  );
  const damaged = await site.dump();
  expect((await site.drift()).map(({ id }) => id)).toEqual([ids.port, subnet]);

  expect(await site.repair({ only: [subnet] })).toMatchObject([{ result: 'refused' }]);
  expect(await site.dump()).toEqual(damaged);

  await site.repair();
  expect(await site.dump()).toEqual(healthy);
});

it('leaves an orphan router that holds a route of known software', async () => {
  const site = await serve('2026.1-healthy');
  const route = {
    ip_prefix: '10.200.0.0/16',
    nexthop: '169.254.100.2',
    external_ids: map({ 'ic-learned-route': 'x' }),
  };
  const router = {
    name: `neutron-${GONE}`,
    external_ids: map({ 'neutron:router_name': 'gone' }),
    static_routes: ['named-uuid', 'route'],
  };
  await site.northbound.transact(
    { op: 'insert', table: 'Logical_Router_Static_Route', row: route, 'uuid-name': 'route' },
    { op: 'insert', table: 'Logical_Router', row: router },
  );
  const damaged = await site.dump();

  expect(driftIn(await site.audit())).toMatchObject([{ id: GONE, state: 'orphan' }]);
  expect(await site.repair()).toMatchObject([{ result: 'refused' }]);
  expect(await site.dump()).toEqual(damaged);
});

describe("a change in Neutron's database alone, as after a restore", () => {
  const dropPorts = (condition: string) => `DELETE FROM ports WHERE ${condition}`;
  const changes: [string, string[]][] = [
    ['no rules', ['DELETE FROM securitygrouprules']],
    ['stateless groups', ['UPDATE securitygroups SET stateful = 1 - stateful']],
    [
      'a group that is gone',
      [
        `DELETE FROM securitygroupportbindings WHERE security_group_id = '${ids.group}'`,
        `DELETE FROM securitygroups WHERE id = '${ids.group}'`,
      ],
    ],
    [
      'port security the other way',
      ['UPDATE portsecuritybindings SET port_security_enabled = 1 - port_security_enabled'],
    ],
    ['no address pairs', ['DELETE FROM allowedaddresspairs']],
    [
      'no trunks',
      [
        'DELETE FROM subports',
        "UPDATE ml2_port_bindings SET profile = '' WHERE profile LIKE '%parent_name%'",
      ],
    ],
    ['no DHCP', ['UPDATE subnets SET enable_dhcp = 0']],
    ['no DHCP options of ports', ['DELETE FROM extradhcpopts']],
    ['no boot file', ["DELETE FROM extradhcpopts WHERE opt_name = 'bootfile-name'"]],
    [
      'other MTUs and VLANs',
      [
        'UPDATE networks SET mtu = 1300',
        'UPDATE networksegments SET segmentation_id = segmentation_id + 7',
      ],
    ],
    ['source NAT the other way', ['UPDATE routers SET enable_snat = 1 - enable_snat']],
    ['no floating IPs', ['DELETE FROM floatingips']],
    ['no router interfaces', [dropPorts("device_owner = 'network:router_interface'")]],
    [
      'no gateways',
      [
        'DELETE FROM floatingips',
        'UPDATE routers SET gw_port_id = NULL',
        dropPorts("device_owner = 'network:router_gateway'"),
      ],
    ],
    [
      'no routers',
      [
        'DELETE FROM floatingips',
        'DELETE FROM routers',
        dropPorts("device_owner LIKE 'network:router%'"),
      ],
    ],
    [
      'no instances',
      [
        'DELETE FROM floatingips',
        'DELETE FROM trunks',
        dropPorts("device_owner NOT LIKE 'network:%'"),
      ],
    ],
  ];

  it.each(changes)(
    'is drift that one repair ends, and its undo brings back: %s',
    async (_what, statements) => {
      const site = await serve('2026.1-healthy');
      for (const statement of [...statements, NOTHING_LAGS]) {
        await site.sql.query(statement);
      }
      const drifted = await site.dump();
      expect(await site.drift()).not.toEqual([]);

      const record = await site.plan({ only: [] });
      const outcomes = await applyRepair(site.cloud, record);
      expect(outcomes.filter(({ result }) => result !== 'mended')).toEqual([]);
      expect((await site.audit()).findings).toEqual([]);

      await undoRepair(site.cloud.northbound, record);
      expect(await site.dump()).toEqual(drifted);
    },
  );
});

it('does not quote a database URL that was given as the Northbound address', () => {
  const swapped = () => parseRemotes('mysql+pymysql://neutron:se,cret@db/neutron');
  expect(swapped).toThrow('is a URL');
  expect(swapped).not.toThrow(/neutron:se|cret/);
});
