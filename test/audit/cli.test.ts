// The three commands with no cluster, as the bundled plugin runs them.
import { existsSync, mkdtempSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, it, onTestFinished } from 'vitest';
import { CliProcess } from '../harness/cli-process.ts';
import { ids, servers } from './rig.ts';

const { serve } = servers();

const ovn = (...args: string[]) => new CliProcess(['ovn', ...args]).ended();

async function deployment(capture: string) {
  const site = await serve(capture);
  const folder = mkdtempSync(join(tmpdir(), 'audit-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const write = (name: string, content: string | Buffer) => {
    writeFileSync(join(folder, name), content);
    return join(folder, name);
  };
  const northbound = ['--northbound', site.northbound.address];
  const cloud = ['--sql', site.sql.url, ...northbound, '--settle', '0s'];
  const report = write('report.json', JSON.stringify(await site.audit()));
  const undoFile = join(folder, 'undo.json');
  const repair = ['repair', ...cloud, '--report', report, '--undo-file', undoFile];
  return {
    site,
    folder,
    write,
    cloud,
    repair,
    undoFile,
    undo: ['undo', ...northbound, '--undo-file', undoFile],
  };
}

it('audits, repairs and undoes', async () => {
  const { site, cloud, write, repair, undo, undoFile } = await deployment('2026.1-drift-a');
  const drifted = await site.dump();

  const text = await ovn('audit', ...cloud);
  expect(text.code).toBe(1);
  expect(text.stdout).toMatch(/^✗ drift: 9 findings of security, and 5 of connectivity\n/);
  expect(text.stdout).toMatch(
    /Security[^]*accepts any source address[^]*Connectivity[^]*Tidiness[^]*Not compared/,
  );

  // As PowerShell saves it.
  const json = await ovn('audit', ...cloud, '-o', 'json');
  write('report.json', Buffer.from(`\uFEFF${json.stdout.replaceAll('\n', '\r\n')}`, 'utf16le'));
  const repaired = await ovn(...repair, '--delete-foreign', '--yes');
  expect(repaired).toMatchObject({
    code: 0,
    stdout: expect.stringContaining(`✓ mended: port ${ids.port} accepts`),
  });
  expect(statSync(undoFile).mode & 0o777).toBe(0o600);
  expect(await ovn('audit', ...cloud)).toMatchObject({
    code: 0,
    stdout: expect.stringContaining('✓ in-sync'),
  });

  const record = readFileSync(undoFile, 'utf8');
  expect(await ovn(...repair, '--yes')).toMatchObject({
    code: 1,
    stdout: expect.stringContaining('? overtaken'),
  });
  expect(readFileSync(undoFile, 'utf8')).toBe(record);

  expect((await ovn(...undo, '--yes')).code).toBe(0);
  expect(await site.dump()).toEqual(drifted);
});

it('succeeds when what was approved is mended, whatever drift remains', async () => {
  const { repair } = await deployment('2026.1-drift-a');
  const { code, stdout } = await ovn(
    ...repair,
    '--only',
    ids.port,
    '--only',
    ids.missingPort,
    '-y',
    '-o',
    'json',
  );
  expect(code).toBe(0);
  expect(JSON.parse(stdout).outcomes).toMatchObject([
    { id: ids.port, result: 'mended' },
    { id: ids.missingPort, result: 'mended' },
  ]);
});

it("reads both addresses from Neutron's config files, the later over the earlier", async () => {
  const { site, write } = await deployment('2026.1-healthy');
  const first = write(
    'neutron.conf',
    `\uFEFF# Neutron\r\n\r\n[Database]\r\nconnection = ${site.sql.url}\r\n[ovn]\r\novn_nb_connection = wrong\r\n`,
  );
  const second = write('ml2_conf.ini', `[ovn]\novn_nb_connection = "${site.northbound.address}"\n`);

  const { code } = await ovn(
    'audit',
    '--config-file',
    first,
    '--config-file',
    second,
    '--settle',
    '10ms',
  );

  expect(code).toBe(0);
});

it('shows the plan, and changes nothing unless the answer is yes', async () => {
  const { site, repair, undoFile } = await deployment('2026.1-drift-a');
  const before = await site.dump();

  const asking = new CliProcess(['ovn', ...repair], { terminal: true });
  await asking.shows('Repair now?');
  asking.child.stdin.write('n\n');

  expect(await asking.ended()).toMatchObject({
    code: 1,
    stdout: expect.stringContaining('[deletes 1 row]'),
  });
  expect(await ovn(...repair)).toMatchObject({
    code: 3,
    stderr: expect.stringContaining('add --yes'),
  });
  expect(existsSync(undoFile)).toBe(false);
  expect(await site.dump()).toEqual(before);
});

it('changes nothing when it cannot store the undo record, or must not repair', async () => {
  const { site, repair, folder, write } = await deployment('2026.1-drift-a');
  const before = await site.dump();
  const earlier = write('earlier.json', 'the way back');
  const refusals: [string[], number, string][] = [
    [['--undo-file', join(folder, 'absent/undo.json')], 3, 'cannot store the undo record'],
    [['--undo-file', earlier], 3, 'is not overwritten'],
    [['--undo-file', '/dev/null'], 3, 'no ordinary file'],
    [['--delete-foreign', '--max-deletions', '2'], 1, 'would delete 3 rows'],
    [['--only', 'handmade-tap'], 1, 'only with --delete-foreign'],
    [['--report', earlier], 3, 'it is not JSON'],
    [['--report', write('utility.json', '{"version":1}')], 3, 'is not OVNAudit'],
    [['--report', write('later.json', '{"kind":"OVNAudit","version":2}')], 3, 'newer plugin'],
    [['--stop-api'], 3, '--stop-api needs the name of a Neutron'],
    [['neutron'], 3, 'leave out the name'],
  ];

  for (const [flags, code, cause] of refusals) {
    expect(await ovn(...repair, ...flags, '--yes')).toMatchObject({
      code,
      stderr: expect.stringContaining(cause),
    });
  }
  expect(readFileSync(earlier, 'utf8')).toBe('the way back');
  expect(await site.dump()).toEqual(before);
});

it('exits with 2 when a database does not answer, and with 3 for what it cannot read', async () => {
  const { site, cloud } = await deployment('2026.1-healthy');
  await site.northbound.stop();

  expect(await ovn('audit', ...cloud)).toMatchObject({
    code: 2,
    stdout: expect.stringContaining('OVNUnreachable'),
  });
  const mistyped = await ovn('audit', ...cloud, '--sql', 'neutron:hunter2@db');
  expect(mistyped).toMatchObject({
    code: 3,
    stderr: expect.stringContaining('mysql+pymysql://USER'),
  });
  expect(mistyped.stderr).not.toContain('hunter2');
  expect(await ovn('audit', '--sql', site.sql.url)).toMatchObject({
    code: 3,
    stderr: expect.stringContaining('--northbound'),
  });
});
