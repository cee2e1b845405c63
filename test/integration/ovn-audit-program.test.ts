// From the plugin to the rows: the simulated node really runs the bundled program, with its pod's
// config, variables and volumes, against a capture on a real MariaDB and ovsdb-server, over TLS.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { captureFolder, startMariadb, startNorthbound } from '../captures/serve.ts';
import { waitFor } from '../cluster/index.ts';
import { CENTRAL } from '../harness/agent.ts';
import { AuditedSite, withImage } from '../harness/audited-site.ts';
import { CliProcess } from '../harness/cli-process.ts';
import { startSite } from '../harness/index.ts';
import { runProgramPods } from '../harness/program-node.ts';

const CAPTURE = '2026.1-drift-a';
const { drift } = JSON.parse(readFileSync(join(captureFolder(CAPTURE), 'expected.json'), 'utf8'));
const unsecured = drift.find(({ kind }) => kind === 'port-security-off').id;

let mariadb;
beforeAll(async () => {
  mariadb = await startMariadb({ tls: true });
});
afterAll(() => mariadb?.stop());

const pems = ({ ca, cert, key }) => ({
  'ca.crt': readFileSync(ca, 'utf8'),
  'tls.crt': readFileSync(cert, 'utf8'),
  'tls.key': readFileSync(key, 'utf8'),
});

/** Installs a Neutron whose database and OVNCentral are the servers of the capture. */
async function installOn(site, northbound, url) {
  await waitFor(
    'the OVNCentral',
    async () => (await site.get('OVNCentral', CENTRAL)).status?.clientSecretName,
  );
  await site.setSecret('real-ovn', pems(northbound.certificates));
  await site.patch('OVNCentral', CENTRAL, {
    status: { clientSecretName: 'real-ovn', northbound: { internalDbAddress: northbound.address } },
  });
  await site.setSecret('real-db', {
    username: url.username,
    password: decodeURIComponent(url.password),
    ...pems(mariadb.certificates),
  });
  const secret = { name: 'real-db' };
  await site.install({
    ovnAudit: { suspend: true, settleSeconds: 0 },
    database: {
      clusterRef: null,
      host: url.hostname,
      port: Number(url.port),
      database: url.pathname.slice(1),
      secretRef: secret,
      tls: { mode: 'verify-ca', caBundleSecretRef: secret, clientCertSecretRef: secret },
    },
  });
}

test(
  'an audit finds the drift, a repair mends one finding, and an undo brings it back',
  { timeout: 400_000 },
  async ({ onTestFinished }) => {
    await using northbound = await startNorthbound(CAPTURE, { tls: true });
    const url = new URL((await mariadb.load(CAPTURE)).adminUrl);
    const site = await startSite({ ...withImage, onTestFinished });
    const ovn = new AuditedSite(site);
    const logs = runProgramPods(site);
    await installOn(site, northbound, url);
    const cli = (line) => {
      const args = [...line.split(' '), '-n', site.namespace];
      const running = new CliProcess(args, { env: { KUBECONFIG: site.cluster.kubeconfig } });
      onTestFinished(() => void running.child.kill());
      return running.ended();
    };
    const ports = async () => {
      const [{ rows }] = await northbound.transact({
        op: 'select',
        table: 'Logical_Switch_Port',
        where: [],
        columns: ['_uuid', 'name', 'addresses', 'port_security'],
      });
      return Object.fromEntries(rows.map((row) => [row.name, row]));
    };
    const refusal = (pattern) => ({ code: 3, stderr: expect.stringMatching(pattern) });
    const damaged = await ports();

    expect(await cli('ovn repair neutron --yes')).toMatchObject(
      refusal(/has not been audited[^]*--stop-api/),
    );
    const audited = await cli('ovn audit neutron -o json');
    expect(audited.code, audited.stdout + audited.stderr).toBe(1);
    const report = JSON.parse(audited.stdout);
    expect(report.findings).toContainEqual(
      expect.objectContaining({ id: unsecured, severity: 'security' }),
    );
    expect(await ports()).toEqual(damaged);
    expect((await cli('status neutron')).stdout).toMatch(
      /OVN audit +findings: \d+ security[^]*ovn repair neutron/,
    );

    expect(await cli('ovn undo neutron --yes')).toMatchObject(
      refusal(/no OVNRepair with an undo record/),
    );
    expect(await cli(`ovn repair neutron --stop-api --report ${report.id}`)).toMatchObject(
      refusal(/is an audit's/),
    );
    expect(await cli('ovn repair neutron --only nothing --yes')).toMatchObject(refusal(/nothing/));
    const repaired = await cli(`ovn repair neutron --only ${unsecured} --ttl 7d --yes`);
    expect(repaired).toMatchObject({
      code: 0,
      stdout: expect.stringMatching(/Succeeded: Repaired[^]*ovn undo neutron-repair-/),
    });
    const mended = await ports();
    expect(mended[unsecured].port_security).not.toEqual(damaged[unsecured].port_security);
    expect({ ...mended, [unsecured]: damaged[unsecured] }).toEqual(damaged);
    await ovn.followedUp('neutron-repair-.*');
    const newest = JSON.parse((await cli('ovn report neutron -o json')).stdout);
    expect(newest.findings).toEqual(report.findings.filter(({ id }) => id !== unsecured));
    expect(await cli(`ovn report neutron --report ${report.id}`)).toMatchObject({
      code: 1,
      stdout: expect.stringContaining(unsecured),
    });

    expect(await cli('ovn undo neutron --yes')).toMatchObject({
      code: 0,
      stdout: expect.stringContaining('Succeeded: Undone'),
    });
    expect(await ports()).toEqual(damaged);
    await ovn.followedUp('neutron-undo-.*');
    expect((await site.status()).ovnAudit.report).toBe(report.id);
    expect(await cli('ovn undo neutron --yes')).toMatchObject(
      refusal(/has undone the newest repair/),
    );

    const { reports, repairs } = JSON.parse((await cli('ovn history neutron -o json')).stdout);
    expect(new Set(reports.map(({ id }) => id))).toEqual(new Set([report.id, newest.id]));
    expect(repairs).toMatchObject([
      { form: 'targeted', phase: 'Succeeded', expiresAt: expect.any(String) },
      { form: 'undo', undoes: repairs[0].name },
    ]);
    expect((await cli('ovn history neutron')).stdout).toContain(`undo of ${repairs[0].name}`);

    await site.setSecret('real-db', {
      username: url.username,
      password: 'wrong-password',
      ...pems(mariadb.certificates),
    });
    await waitFor('the new password', async () =>
      (await site.secret('neutron-db-connection', 'connection')).includes('wrong-password'),
    );
    expect(await cli('ovn audit neutron')).toMatchObject({
      code: 2,
      stdout: expect.stringContaining('Access denied'),
    });
    expect(logs.join()).not.toMatch(/wrong-password|p@ss|p%40ss|PRIVATE KEY/);
  },
);
