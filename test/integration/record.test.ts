import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, describe, test } from 'vitest';
import { annotationKeys } from '#shared/api/names.ts';
import { settingsFrom } from '#shared/runtime/settings.ts';
import { fail, scheduledRun, waitFor } from '../cluster/index.ts';
import { syncLog } from '../fixtures/ovn-sync-logs/logs.ts';
import { release, startSite } from '../harness/index.ts';
import { recordsIn, replayed } from '../harness/recordings.ts';

const folder = mkdtempSync(join(tmpdir(), 'record-test-'));
afterAll(() => rmSync(folder, { recursive: true }));

const cli = (...args) =>
  new Promise((resolve) =>
    execFile(process.execPath, ['cli/main.ts', ...args], (error, stdout, stderr) =>
      resolve({ code: error?.code ?? 0, stdout, stderr }),
    ),
  );

/**
 * Its middle survives any escaping, so one search finds it raw, URL-encoded, or escaped for JSON or
 * oslo.config.
 */
const MARK = 'Zq7PLANTEDx9Kw';
const planted = (name) => `p@ss/$"${MARK}-${name}`;

/** The mark in base64, at each of the three offsets that it can have within a longer value. */
const encodedMarks = [0, 1, 2].map((offset) =>
  Buffer.from('x'.repeat(offset) + MARK)
    .toString('base64')
    .slice(4, -4),
);

describe.concurrent('recording', () => {
  test('holds no Secret value through an install, a rotation and failures, and replays from a log', async ({
    expect,
    onTestFinished,
  }) => {
    const site = await startSite({
      onTestFinished,
      settings: { record: settingsFrom({ RECORD: 'true' }).record },
    });
    const plant = async (round) => {
      const value = (name) => planted(`${name}-${round}`);
      await site.setSecret('neutron-db', { username: value('user'), password: value('database') });
      await site.setSecret('keystone-admin', { password: value('keystone') });
      await site.setSecret('nova-user', { password: value('nova') });
      await site.setSecret('neutron-dbsync-messaging', {
        transport_url: `rabbit://neutron:${encodeURIComponent(value('broker'))}@mq:5672/`,
      });
      await site.patch('Secret', 'neutron-dbsync-ovn-client', {
        stringData: { 'tls.key': value('ovn') },
      });
    };
    await site.exists('Secret', 'neutron-dbsync-ovn-client');
    await plant(1);
    await site.install({
      nova: { serviceUser: { secretRef: { name: 'nova-user' } } },
      ovnDBSync: { schedule: '0 0 29 2 *' },
    });
    await plant(2);
    await waitFor('the rotation', async () =>
      (await site.secret('neutron-ovn-client', 'tls.key')).endsWith('ovn-2'),
    );
    const url = await site.secret('neutron-db-connection', 'connection');
    expect(url).toContain(encodeURIComponent(planted('database-2')));

    site.script(({ job }) => job && fail(1, syncLog([`Can't connect to ${url}`])));
    await scheduledRun(site.cluster, site.namespace, 'neutron-ovn-db-sync');
    await site.until('OVNDBSyncReady', 'OVNDBSyncJobFailed');
    await waitFor('the report', async () => (await site.status()).drift);
    await site.cluster.apply({
      kind: 'OVNRepair',
      metadata: { namespace: site.namespace, name: 'fix' },
      spec: { neutronRef: { name: site.name }, approvedReport: '0'.repeat(12), api: 'Stop' },
    });
    await waitFor(
      'an answer to the repair',
      async () => (await site.get('OVNRepair', 'fix')).status,
    );
    await site.edit(release('2026.2'));
    await site.until('DatabaseReady', 'ExpandFailed');
    await site.setSecret('neutron-dbsync-messaging', {
      transport_url: `amqp://${planted('malformed')}`,
    });
    await site.until('SecretsReady', 'WaitingForMessagingCredentials');
    await site.operator.stop();

    const log = site.operator.logs
      .map((line) => `[pod/neutron-gate-00001/gate] 2027-01-05T10:00:00.123456789Z ${line}`)
      .join('');
    const file = join(folder, 'pods.log');
    writeFileSync(file, log);
    const { events, decisions } = await recordsIn(file);
    expect(new Set(decisions.map((record) => record.function))).toEqual(
      new Set([
        'finalizer',
        'config',
        'gate',
        'upgrade',
        'workloads',
        'access',
        'ovn-sync',
        'ovn-repair',
      ]),
    );
    expect(events.map((record) => record.event.id)).toEqual(
      expect.arrayContaining(decisions.map((record) => record.eventId)),
    );
    expect(log).toContain("Can't connect to mysql+pymysql://neutron:***@");
    for (const form of [MARK, ...encodedMarks, Buffer.from(MARK).toString('hex')]) {
      expect(log.split('\n').filter((line) => line.includes(form))).toEqual([]);
    }

    expect(await replayed(file)).toEqual({
      ok: true,
      lines: [`${file}: ${decisions.length} decisions, ${decisions.length} the same`],
    });
  });

  test('is switched on and off for one resource by its annotation', async ({
    expect,
    onTestFinished,
  }) => {
    const site = await startSite({ onTestFinished });
    const recorded = () => site.operator.logs.filter((line) => line.includes('neutronRecord'));
    const annotate = (value) =>
      site.patch('Neutron', 'neutron', {
        metadata: { annotations: { [annotationKeys.record]: value } },
      });
    const scale = async (replicas) => {
      await site.edit({ deployment: { replicas } });
      await waitFor(
        'the replicas',
        async () => (await site.get('Deployment', 'neutron')).spec.replicas === replicas,
      );
      await site.events();
    };
    await site.install();
    expect(recorded()).toEqual([]);

    await annotate('true');
    await scale(5);
    await annotate(null);
    await scale(6);
    // A call that began with the annotation records to its end.
    await site.operator.idle();
    const lines = recorded();
    await scale(7);
    expect(recorded()).toEqual(lines);

    const file = join(folder, 'annotated.log');
    writeFileSync(file, lines.join(''));
    const { events, decisions } = await recordsIn(file);
    expect(events.map((record) => record.event.id)).toEqual(
      expect.arrayContaining(decisions.map((record) => record.eventId)),
    );
    expect((await replayed(file)).ok).toBe(true);
    const { stdout } = await cli(
      'replay',
      file,
      '--timeline',
      '--resource=neutron',
      `-n=${site.namespace}`,
    );
    expect(stdout).toContain('Applies Deployment neutron');
  });

  test('`run --record` writes a file that replays, and whose events change nothing when sent again', async ({
    expect,
    onTestFinished,
  }) => {
    const site = await startSite({ onTestFinished, stopped: true });
    const file = join(folder, 'run.jsonl');
    const kubeconfig = site.cluster.kubeconfig;
    const args = ['run', '--kubeconfig', kubeconfig, '-n', site.namespace, '--record', file];
    const env = { ...process.env, XDG_CACHE_HOME: folder };
    const run = spawn(process.execPath, ['cli/main.ts', ...args], { env });
    onTestFinished(() => void run.kill('SIGKILL'));
    let output = '';
    for (const stream of [run.stdout, run.stderr]) {
      stream.on('data', (chunk) => (output += chunk));
    }
    const url = await waitFor('run to start', () => /"replayTo":"([^"]+)"/.exec(output)?.[1]);
    await site.install();
    await site.events();

    const versions = async () =>
      (await Promise.all(['Neutron', 'Job', 'Secret', 'ConfigMap'].map((kind) => site.list(kind))))
        .flat()
        .map(({ metadata }) => metadata.resourceVersion);
    const before = await versions();
    const copy = join(folder, 'copy.jsonl');
    writeFileSync(copy, readFileSync(file));
    const { events } = await recordsIn(copy);
    const sent = await cli('replay', copy, '--to', url, '--duplicate', '--shuffle', '--seed', '7');
    expect(sent).toEqual({
      code: 0,
      stderr: '',
      stdout: `${copy}: ${2 * events.length} events sent with --seed 7, 0 failed\n`,
    });
    expect(await versions()).toEqual(before);

    run.kill('SIGTERM');
    expect(await once(run, 'exit')).toEqual([0, null]);
    expect(output).not.toContain('neutronRecord');
    expect(statSync(file).mode & 0o777).toBe(0o600);
    expect((await recordsIn(file)).events.length).toBeGreaterThanOrEqual(3 * events.length);
    expect(await cli('replay', file)).toMatchObject({
      code: 0,
      stdout: expect.stringMatching(/: (\d+) decisions, \1 the same\n$/),
    });
  });
});
