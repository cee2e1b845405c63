import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { inCloud } from './cluster.ts';

/** Saves both of the example's databases into a folder, in the layout of test/captures/data. */
export async function saveCapture(folder: string): Promise<void> {
  const commands = {
    'neutron.sql': [
      'deployment/mariadb',
      '--',
      'mariadb-dump',
      '--skip-comments',
      '--single-transaction',
      // A row for each of 65,536 tunnel ids would be most of the dump.
      '--ignore-table-data=neutron.ml2_geneve_allocations',
      'neutron',
    ],
    'nb.db': ['deployment/ovn-nb', '--', 'ovsdb-client', 'backup', 'unix:/run/ovn/ovnnb_db.sock'],
  };
  mkdirSync(folder, { recursive: true });
  for (const [file, command] of Object.entries(commands)) {
    const content = await inCloud('exec', ...command);
    writeFileSync(join(folder, `${file}.gz`), gzipSync(content, { level: 9 }));
  }
}
