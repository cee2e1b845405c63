import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { startMariadb, startNorthbound } from '../captures/serve.ts';
import { findProgram, scratchFolder } from '../cluster/programs.ts';
import type { Narrator } from './narrator.ts';

const CAPTURE = '2026.1-healthy';
const PROGRAMS = ['mariadbd', 'mariadb-install-db', 'ovsdb-server'];

function isMissing(program: string): boolean {
  try {
    findProgram(program);
    return false;
  } catch {
    return true;
  }
}

/** Serves a capture, switches off one port's security in OVN, and lets the plugin mend that. */
export async function auditAndRepair(show: Narrator): Promise<void> {
  const missing = PROGRAMS.filter(isMissing);
  if (missing.length > 0) {
    console.log(`  Left out, because these programs are missing: ${missing.join(', ')}.`);
    console.log('  `make database-servers` fetches them, or says what to install.');
    return;
  }
  await using stack = new AsyncDisposableStack();
  const { path: folder } = stack.adopt(scratchFolder(), (each) => each.remove());
  const sql = await stack.use(await startMariadb()).load(CAPTURE);
  const northbound = stack.use(await startNorthbound(CAPTURE));
  writeFileSync(
    join(folder, 'neutron.conf'),
    `[database]\nconnection = ${sql.url}\n[ovn]\novn_nb_connection = ${northbound.address}\novn_metadata_enabled = true\n`,
  );
  console.log('  A real MariaDB and ovsdb-server now serve the databases of a captured cloud.');

  const [web] = await sql.query("SELECT id FROM ports WHERE name = 'web1'");
  const port = String(web?.id);
  await northbound.transact({
    op: 'update',
    table: 'Logical_Switch_Port',
    where: [['name', '==', port]],
    row: { port_security: ['set', []] },
  });
  console.log(`  In OVN, the port security of ${port} has been switched off by hand.`);

  const config = ['--config-file', 'neutron.conf', '--settle', '1s'];
  const audit = ['ovn', 'audit', ...config];
  await show.pluginIn(folder, 1, audit);
  await show.pluginIn(folder, 1, [...audit, '-o', 'json'], 'report.json');
  const approval = ['--report', 'report.json', '--only', port, '--undo-file', 'undo.json', '--yes'];
  await show.pluginIn(folder, 0, ['ovn', 'repair', ...config, ...approval]);
  await show.pluginIn(folder, 0, audit);
}
