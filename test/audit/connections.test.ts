// Reaching both databases, and what an audit says when it cannot trust what it reaches.
import { describe, expect, it } from 'vitest';
import { cloudOf, type Overrides } from '#shared/audit/cloud.ts';
import { applyRepair, audit, undoRepair } from '#shared/audit/index.ts';
import { startMariadb, startNorthbound } from '../captures/serve.ts';
import { waitFor } from '../cluster/wait.ts';
import { servers, Site } from './rig.ts';

const { serve, mariadb } = servers();

const auditOf = async (addresses: Overrides) =>
  audit(await cloudOf(() => undefined, addresses), { settleSeconds: 0 });

describe('over TLS', () => {
  it('reads both databases, and trusts only the CAs that it is given', async () => {
    await using secured = await startMariadb({ tls: true });
    await using northbound = await startNorthbound('2026.1-healthy', { tls: true });
    const { url } = await secured.load('2026.1-healthy');
    const { key, cert, ca } = northbound.certificates ?? { key: '', cert: '', ca: '' };
    const addresses = {
      sql: url,
      northbound: northbound.address,
      privateKey: key,
      certificate: cert,
      caCert: ca,
    };
    const otherSqlCa = new URL(url);
    otherSqlCa.searchParams.set('ssl_ca', ca);
    otherSqlCa.searchParams.set('ssl_check_hostname', 'false');
    const unverified = new URL(url);
    unverified.searchParams.delete('ssl_ca');

    expect((await auditOf(addresses)).verdict).toBe('in-sync');
    expect((await auditOf({ ...addresses, sql: unverified.href })).verdict).toBe('in-sync');
    expect((await auditOf({ ...addresses, sql: otherSqlCa.href })).doubt).toMatchObject({
      reason: 'SQLUnreachable',
      message: expect.stringContaining('certificate'),
    });
    expect((await auditOf({ ...addresses, caCert: secured.certificates?.ca })).doubt).toMatchObject(
      { reason: 'OVNUnreachable', message: expect.stringContaining('certificate') },
    );
  });
});

it('logs in with a password beyond ASCII, spelled as PyMySQL needs it', async () => {
  const site = await serve('2026.1-healthy');
  await site.sql.query("CREATE USER accented IDENTIFIED BY 'é€'");
  await site.sql.query('GRANT SELECT ON *.* TO accented');
  const sql = `mysql+pymysql://accented:%C3%83%C2%A9%C3%A2%C2%82%C2%AC@127.0.0.1:${mariadb().port}/${site.sql.name}`;

  expect((await auditOf({ sql, northbound: site.northbound.address })).verdict).toBe('in-sync');
});

describe('a clustered Northbound', () => {
  it('is repaired through its leader, also a new one, and is not trusted without a quorum', async () => {
    await using northbound = await startNorthbound('2026.1-drift-a', { members: 3 });
    const site = await Site.of(await mariadb().load('2026.1-drift-a'), northbound);
    const drifted = await site.dump();
    // A starved machine can hold an election at any time.
    const conclusive = () =>
      waitFor('a conclusive audit', async () => {
        const report = await site.audit();
        return report.verdict !== 'inconclusive' && report;
      });
    const report = await conclusive();
    const record = await site.plan({ report });
    await applyRepair(site.cloud, record);

    await (await northbound.leader()).stop();
    expect((await conclusive()).verdict).toBe('in-sync');
    await undoRepair(site.cloud.northbound, record);
    expect(await site.dump()).toEqual(drifted);
    expect((await conclusive()).id).toBe(report.id);

    await (await northbound.leader()).stop();
    expect((await site.audit()).doubt).toMatchObject({
      reason: 'OVNUnreachable',
      message: expect.stringMatching(/its cluster/),
    });
  });
});

describe('an audit is inconclusive, and a repair refused,', () => {
  const cases: [string, (site: Site) => Promise<unknown>, string, string][] = [
    [
      'on a later schema',
      (site) =>
        site.sql.query(
          "UPDATE alembic_version SET version_num = 'f00f00f00f00' WHERE version_num = 'b1bca967e19d'",
        ),
      'UnknownSchema',
      'f00f00f00f00',
    ],
    [
      'on a later contract',
      (site) =>
        site.sql.query(
          "UPDATE alembic_version SET version_num = 'f00f00f00f00' WHERE version_num = '5c85685d616d'",
        ),
      'UnknownSchema',
      'f00f00f00f00',
    ],
    [
      'without a column',
      (site) => site.sql.query('ALTER TABLE ports RENAME COLUMN mac_address TO mac'),
      'UnknownSchema',
      'mac_address',
    ],
    [
      'with a column of another type',
      (site) => site.sql.query('ALTER TABLE networks MODIFY mtu TEXT'),
      'UnknownSchema',
      'mtu of networks',
    ],
    [
      'without a table',
      (site) => site.sql.query('DROP TABLE alembic_version'),
      'UnknownSchema',
      'alembic_version',
    ],
    [
      'on an empty database',
      async (site) => {
        await site.sql.query('SET foreign_key_checks = 0');
        await site.sql.query('DELETE FROM standardattributes');
      },
      'DifferentClouds',
      'It is empty',
    ],
    [
      "on another cloud's database",
      async (site) => {
        site.cloud.sql = (await serve('2026.2-healthy')).cloud.sql;
      },
      'DifferentClouds',
      'another cloud',
    ],
    [
      'with a wrong password',
      async (site) => (site.cloud.sql.password = 'hunter2'),
      'SQLUnreachable',
      'Access denied',
    ],
    [
      'with the Northbound down',
      (site) => site.northbound.stop(),
      'OVNUnreachable',
      'ECONNREFUSED',
    ],
  ];

  it.each(cases)('%s', async (_when, change, reason, cause) => {
    const site = await serve('2026.1-drift-a');
    const approved = await site.audit();
    await change(site);

    const report = await site.audit();

    expect(report).toMatchObject({
      verdict: 'inconclusive',
      findings: [],
      doubt: { reason, message: expect.stringContaining(cause) },
    });
    expect(JSON.stringify(report)).not.toContain(site.cloud.sql.password);
    await expect(site.plan({ report })).rejects.toMatchObject({ reason: 'ReportInconclusive' });
    await expect(site.plan({ report: approved })).rejects.toMatchObject({
      reason: 'ComparisonInconclusive',
    });
  });
});

it('says so when the address leads to something that is no OVSDB server', async () => {
  const { url } = await mariadb().load('2026.1-healthy');
  const { doubt } = await auditOf({ sql: url, northbound: `tcp:127.0.0.1:${mariadb().port}` });
  expect(doubt).toMatchObject({
    reason: 'OVNUnreachable',
    message: expect.stringContaining(`tcp:127.0.0.1:${mariadb().port}`),
  });
});
