// What differs from the captures and is no drift: other software, other spellings, other settings.
import { describe, expect, it } from 'vitest';
import { audit } from '#shared/audit/index.ts';
import type { MappingOptions } from '#shared/audit/options.ts';
import { add, drop, insertInto, map, ref, remove, set, setKey, update } from './operations.ts';
import { driftIn, ids, servers, type Site } from './rig.ts';

const { serve } = servers();

const GROUP = `pg_${ids.group.replaceAll('-', '_')}`;
const insert = (table: string, row: object) => ({ op: 'insert', table, row, 'uuid-name': 'row' });
const withOptions = (site: Site, options: MappingOptions) =>
  audit({ ...site.cloud, options }, { settleSeconds: 0 });

it('lists the rows of other software, finds no drift in them, and deletes none', async () => {
  const site = await serve('2026.1-healthy');
  const { northbound } = site;
  const [network, router, group, port] = [
    await site.row('Logical_Switch', `neutron-${ids.network}`),
    await site.row('Logical_Router', `neutron-${ids.router}`),
    await site.row('Port_Group', GROUP),
    await site.row('Logical_Switch_Port', ids.port),
  ];
  const rows = await site.dump();
  const balancer = {
    name: 'lb',
    external_ids: map({ listener_1: '80:pool_1', pool_1: 'member_1_10.2.0.187:80_subnet' }),
  };
  await northbound.transact(
    insert('Load_Balancer', balancer),
    ...[network, router].map((holder) => add(holder, 'load_balancer', ['named-uuid', 'row'])),
    ...rows
      .filter((row) => row.text('logical_ip') === '10.2.0.187')
      .map((row) => update(row, { logical_port: set() })),
  );
  const logged = {
    log: true,
    name: 'neutron-log',
    severity: 'info',
    meter: 'acl_log_meter',
    label: 7,
  };
  await northbound.transact(
    ...insertInto(group, 'acls', 'ACL', {
      ...logged,
      direction: 'to-lport',
      priority: 1001,
      action: 'drop',
      match: `outport == @${GROUP} && ip`,
    }),
    ...rows
      .filter(({ uuid }) => group.list('acls').includes(uuid))
      .map((acl) => update(acl, logged)),
  );
  await northbound.transact(insert('Port_Group', { name: 'pvlan_pg_drop' }));
  await northbound.transact(insert('Logical_Router', { name: 'bgp-lr-node1' }));
  await northbound.transact(
    ...insertInto(network, 'ports', 'Logical_Switch_Port', { name: 'bgp-lsp-a-to-b' }),
  );
  await northbound.transact(
    ...insertInto(router, 'static_routes', 'Logical_Router_Static_Route', {
      ip_prefix: '10.200.0.0/16',
      nexthop: '169.254.100.2',
      external_ids: map({ 'ic-learned-route': 'x' }),
    }),
  );
  await northbound.transact(
    ...insertInto(router, 'ports', 'Logical_Router_Port', {
      name: 'to-transit',
      mac: '02:00:00:00:00:01',
    }),
    insert('Logical_Switch_Port', {
      name: 'from-site',
      options: map({ 'router-port': 'to-transit' }),
    }),
    {
      op: 'insert',
      table: 'Logical_Switch',
      row: {
        name: 'ts1',
        ports: ['named-uuid', 'row'],
        other_config: map({ 'interconn-ts': 'ts1' }),
      },
    },
  );
  await northbound.transact(
    insert('ACL', { direction: 'to-lport', priority: 3000, action: 'allow', match: 'ip' }),
    {
      op: 'insert',
      table: 'Port_Group',
      row: { name: 'handmade', ports: ref(port), acls: ['named-uuid', 'row'] },
    },
  );
  const count = (await site.dump()).length;

  const report = await site.audit();

  expect(driftIn(report)).toEqual([]);
  expect(report.foreign.map(({ table, owner }) => `${table} ${owner ?? 'unknown'}`).sort()).toEqual(
    [
      'ACL security-group logging',
      'Load_Balancer Octavia',
      'Logical_Router BGP',
      'Logical_Router_Port OVN interconnect',
      'Logical_Router_Static_Route OVN interconnect',
      'Logical_Switch OVN interconnect',
      'Logical_Switch_Port BGP',
      'Port_Group PVLAN',
      'Port_Group unknown',
    ],
  );
  expect(report.notCompared).toContainEqual(expect.stringContaining('foreign port group handmade'));
  await site.repair({ only: [] });
  expect(await site.dump()).toHaveLength(count);
});

it("takes a foreign switch's port out of a security group, and leaves the port", async () => {
  const site = await serve('2026.1-healthy');
  await site.northbound.transact(
    insert('Logical_Switch_Port', { name: 'guest' }),
    { op: 'insert', table: 'Logical_Switch', row: { name: 'lab', ports: ['named-uuid', 'row'] } },
    add(await site.row('Port_Group', GROUP), 'ports', ['named-uuid', 'row']),
  );
  expect(await site.drift()).toMatchObject([{ id: ids.group, state: 'foreign', deletions: 0 }]);

  await site.repair();

  expect(await site.drift()).toEqual([]);
  expect((await site.row('Logical_Switch', 'lab')).list('ports')).toHaveLength(1);
});

describe('the same thing in other words', () => {
  const PORT_WITH_PAIRS = 'c5a29c50-dfe7-4e97-86f7-d09eddbd7582';
  const forms: [string, (site: Site) => Promise<unknown>][] = [
    [
      'capitals, zeros and another order in addresses',
      async (site) => {
        const entry = 'FA:16:3E:80:58:43 2001:DB8:B:0000:f816:3eff:fe80:5843 10.2.0.187';
        return site.northbound.transact(
          update(await site.row('Logical_Switch_Port', ids.port), {
            addresses: entry,
            port_security: entry,
          }),
        );
      },
    ],
    [
      'address pairs without the word VRRPv3',
      async (site) => {
        const row = await site.row('Logical_Switch_Port', PORT_WITH_PAIRS);
        const plain = row.list('port_security').map((entry) => entry.replace(/^VRRPv3 \S+ /, ''));
        return site.northbound.transact(update(row, { port_security: set(...plain) }));
      },
    ],
    [
      'a shared ACL that has the tag of a deleted rule',
      (site) => site.sql.query("DELETE FROM securitygrouprules WHERE id LIKE 'dd205a4a%'"),
    ],
    [
      'a protocol by its number',
      (site) =>
        site.sql.query("UPDATE securitygrouprules SET protocol = '6' WHERE protocol = 'tcp'"),
    ],
    [
      "the drop group's priority of 2026.2",
      (site) =>
        site.northbound.transact({
          op: 'update',
          table: 'ACL',
          where: [['action', '==', 'drop']],
          row: { priority: 1000 },
        }),
    ],
    [
      'a VLAN that is in `tag` alone',
      (site) =>
        site.northbound.transact({
          op: 'update',
          table: 'Logical_Switch_Port',
          where: [],
          row: { tag_request: set() },
        }),
    ],
    [
      'a bound port whose address another port allows',
      (site) =>
        site.sql
          .query("INSERT INTO allowedaddresspairs VALUES (?, 'fa:16:3e:80:58:43', '10.2.0.192')", [
            ids.port,
          ])
          .then(async () => {
            const row = await site.row('Logical_Switch_Port', ids.port);
            return site.northbound.transact(
              update(row, { port_security: `${row.text('port_security')} 10.2.0.192` }),
            );
          }),
    ],
    [
      'what OVN and the schedulers write',
      async (site) => {
        const row = await site.row('Logical_Switch_Port', ids.port);
        return site.northbound.transact(
          update(row, { up: false, dynamic_addresses: 'x' }),
          setKey(row, 'external_ids', 'neutron:host_id', 'other'),
          setKey(row, 'external_ids', 'neutron:revision_number', '1'),
          setKey(row, 'options', 'unheard-of', 'true'),
          {
            op: 'update',
            table: 'Logical_Router_Port',
            where: [],
            row: { gateway_chassis: set() },
          },
        );
      },
    ],
    [
      'distributed floating IPs',
      async (site) => {
        const rows = await site.dump();
        await site.sql.query('DELETE FROM qos_fip_policy_bindings');
        return site.northbound.transact(
          ...rows
            .filter(({ table }) => table === 'NB_Global')
            .map((row) => setKey(row, 'external_ids', 'neutron:fip-distributed', 'True')),
          ...rows
            .filter((row) => row.tag('fip_external_mac'))
            .slice(1)
            .map((row) => update(row, { external_mac: row.tag('fip_external_mac') })),
          {
            op: 'update',
            table: 'Logical_Switch',
            where: [['external_ids', 'includes', map({ 'neutron:network_name': 'ext' })]],
            row: { qos_rules: set() },
          },
        );
      },
    ],
  ];

  it.each(forms)('is no finding: %s', async (_what, rewrite) => {
    const site = await serve('2026.1-healthy');
    const usual = await site.audit();
    await rewrite(site);
    expect((await site.audit()).findings).toEqual(usual.findings);
  });
});

describe("Neutron's options", () => {
  const snatRows = async (site: Site) =>
    (await site.dump()).filter((row) => row.text('type') === 'snat');

  it.each([
    ['2026.1-healthy', undefined, ['10.1.0.0/24', '10.2.0.0/24']],
    ['2026.2-healthy', undefined, ['0.0.0.0/0']],
    ['2026.1-healthy', true, ['0.0.0.0/0']],
    ['2026.2-healthy', false, ['10.1.0.0/24', '10.2.0.0/24']],
  ])(
    'decide the form of a rebuilt source NAT in %s, with indirect SNAT %s',
    async (capture, indirectSnat, sources) => {
      const site = await serve(capture);
      site.cloud.options.indirectSnat = indirectSnat;
      const rows = await snatRows(site);
      const routers = (await site.dump()).filter((row) => row.list('nat').length > 0);
      await site.northbound.transact(
        ...routers.flatMap((router) => rows.map((row) => drop(router, 'nat', row))),
      );

      await site.repair();

      expect((await snatRows(site)).map((row) => row.text('logical_ip')).sort()).toEqual(sources);
    },
  );

  it('name the servers of subnets that have none', async () => {
    const site = await serve('2026.1-healthy');
    expect(driftIn(await withOptions(site, { dnsServers: ['127.0.0.1'] }))).toEqual([]);
    expect(
      driftIn(await withOptions(site, { dnsServers: ['192.0.2.1'] })).map(({ object }) => object),
    ).toEqual(['subnet', 'subnet', 'subnet']);
  });

  it('tell whether a bare-metal port must have DHCP', async () => {
    const site = await serve('2026.1-healthy');
    const ports = (await site.dump()).filter((row) => row.tag('vnic_type') === 'baremetal');
    await site.northbound.transact(...ports.map((row) => update(row, { dhcpv4_options: set() })));

    expect(await site.drift()).toEqual([]);
    expect(driftIn(await withOptions(site, { noDhcpForBaremetal: false }))).toMatchObject([
      { id: ports[0]?.name },
    ]);
  });

  it.each([
    [
      'portSecurity',
      async () => [
        { op: 'update', table: 'Logical_Switch_Port', where: [], row: { port_security: set() } },
      ],
      34,
    ],
    [
      'securityGroups',
      async (site: Site) =>
        (await site.dump()).filter((row) => row.tag('security_group_id')).map(remove),
      6,
    ],
  ])(
    'alone can tell whether %s is switched off, if OVN has none anywhere',
    async (option, operations, findings) => {
      const site = await serve('2026.1-healthy');
      await site.northbound.transact(...(await operations(site)));

      expect(await site.drift()).toMatchObject([{ severity: 'security', remedy: 'person' }]);
      expect(await site.repair()).toMatchObject([
        { result: 'refused', message: expect.stringContaining('audit again with that config') },
      ]);
      expect((await withOptions(site, { [option]: false })).verdict).toBe('in-sync');
      expect(driftIn(await withOptions(site, { [option]: true }))).toHaveLength(findings);
    },
  );

  it('leave out a network that has a switch for each segment, and say so', async () => {
    const site = await serve('2026.1-healthy');
    const [network, segment] = [
      'dda31d8d-3de6-4a83-92d2-7a802c4d63ac',
      '15778e7f-017c-45a7-a878-beb7103c25eb',
    ];
    await site.northbound.transact(
      update(await site.row('Logical_Switch', `neutron-${network}`), {
        name: `neutron-${segment}`,
      }),
    );

    const report = await site.audit();

    expect(report).toMatchObject({ verdict: 'in-sync', compared: { network: 6 } });
    expect(report.notCompared).toContainEqual(
      expect.stringContaining(`network ${network} and its ports`),
    );
  });
});
