/**
 * Makes a large cloud of a small capture, by repeating it under new ids in both databases. So its
 * networks, routers, groups and rules grow with its ports, and so does whatever Neutron left stale.
 *
 *     node test/captures/grow.ts 2026.1-healthy 100000 FOLDER
 */
import { createHash } from 'node:crypto';
import { createWriteStream, mkdirSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { createGzip } from 'node:zlib';
import * as z from 'zod';
import { readCapture } from './capture.ts';
import { type DumpedTable, dumpedTables } from './dump.ts';

/** Also as it stands in the name of a port group or an address set. */
const UUID = /([0-9a-f]{8})([-_](?:[0-9a-f]{4}[-_]){3}[0-9a-f]{12})/g;

/** Tables of which a cloud has the same rows at any size. */
const SHARED_SQL =
  /^(alembic_version|ml2_\w+_allocations|ovn_hash_ring|securitygroupdefaultrules)$/;
const SHARED_OVN = ['NB_Global', 'Connection', 'SSL'];

const rowsSchema = z.record(z.string(), z.record(z.string(), z.unknown()));
type Rows = z.infer<typeof rowsSchema>;

/** Gives the ids in a text as they are in one of the copies. */
type Rename = (text: string, copy: number) => string;

/**
 * Writes a capture with at least this many ports into `folder`, which `load` and `startNorthbound`
 * then take. Returns the exact number.
 */
export async function growCapture(capture: string, ports: number, folder: string): Promise<number> {
  const dump = readCapture(capture, 'neutron.sql').toString();
  const tables = dumpedTables(dump);
  const portsOfOne = tables.find(({ name }) => name === 'ports')?.rows.length;
  if (!portsOfOne || !(ports >= 1)) {
    throw new Error(`Cannot grow ${capture}, which has ${portsOfOne ?? 0} ports, to ${ports}`);
  }
  const total = Math.ceil(ports / portsOfOne);
  const copies = Array.from({ length: total - 1 }, (_, at) => at + 1);
  const rename = renamer(tables);

  mkdirSync(folder, { recursive: true });
  const write = (file: string, pieces: Iterable<string>): Promise<void> =>
    pipeline(pieces, createGzip({ level: 1 }), createWriteStream(join(folder, `${file}.gz`)));
  await write('neutron.sql', grownSql(dump, tables, copies, rename));
  await write('nb.db', grownNorthbound(readCapture(capture, 'nb.db').toString(), copies, rename));
  return total * portsOfOne;
}

function valuesOf(tables: DumpedTable[], column: string): string[] {
  return tables.flatMap(({ columns, rows }) =>
    rows.flatMap((row) => row[columns.indexOf(column)] ?? []),
  );
}

/** Each copy has projects of its own, since a project has only one default security group. */
function renamer(tables: DumpedTable[]): Rename {
  const projects = new Set(
    valuesOf(tables, 'project_id').flatMap((id) => /'(\w+)'/.exec(id)?.[1] ?? []),
  );
  const project = new RegExp([...projects].join('|'), 'g');
  // The large odd step scatters the copies of an id, as random ids would be.
  const scatter = (head: string, copy: number): string =>
    ((Number.parseInt(head, 16) + copy * 0x9e3779b1) % 2 ** 32).toString(16).padStart(8, '0');
  return (text, copy) =>
    text
      .replaceAll(UUID, (_, head: string, tail: string) => scatter(head, copy) + tail)
      .replaceAll(project, (id) => id.slice(0, -5) + copy.toString(16).padStart(5, '0'));
}

function* grownSql(
  dump: string,
  tables: DumpedTable[],
  copies: number[],
  rename: Rename,
): Generator<string> {
  yield `${dump}\nSET FOREIGN_KEY_CHECKS=0;\n`;
  const step = Math.max(...valuesOf(tables, 'standard_attr_id').map((id) => Number(id) || 0));
  for (const { name, columns, rows } of tables.filter((table) => !SHARED_SQL.test(table.name))) {
    const counter = columns.indexOf(name === 'standardattributes' ? 'id' : 'standard_attr_id');
    for (const copy of copies) {
      const shift = (value: string, at: number): string =>
        at === counter && value !== 'NULL' ? String(Number(value) + copy * step) : value;
      const values = rows.map((row) => `(${row.map(shift).join()})`).join();
      yield copy === 1 ? `INSERT INTO \`${name}\` VALUES ` : ',';
      yield rename(values, copy) + (copy === copies.length ? ';\n' : '');
    }
  }
  yield 'SET FOREIGN_KEY_CHECKS=1;';
}

/** The file is a log of transactions. A capture's has the schema, and then one with every row. */
function* grownNorthbound(file: string, copies: number[], rename: Rename): Generator<string> {
  const record = z.record(z.string(), z.unknown()).parse(JSON.parse(file.split('\n')[3] ?? ''));
  const tables: Record<string, Rows> = {};
  for (const [table, rows] of Object.entries(record)) {
    if (!table.startsWith('_') && !SHARED_OVN.includes(table)) {
      tables[table] = rowsSchema.parse(rows);
    }
  }
  const groups = Object.entries(tables.Port_Group ?? {});
  const [dropId = '', drop] = groups.find(([, { name }]) => name === 'neutron_pg_drop') ?? [];
  const uuidsIn = (column: string): string[] => JSON.stringify(drop?.[column]).match(UUID) ?? [];
  delete tables.Port_Group?.[dropId];
  uuidsIn('acls').forEach((acl) => delete tables.ACL?.[acl]);

  yield file;
  const template = JSON.stringify(tables);
  for (const copy of copies) {
    yield logRecord(rename(template, copy));
  }
  const members = uuidsIn('ports');
  const added = copies.flatMap((copy) => members.map((port) => ['uuid', rename(port, copy)]));
  const change = { _is_diff: true, Port_Group: { [dropId]: { ports: ['set', added] } } };
  yield logRecord(JSON.stringify(change));
}

function logRecord(json: string): string {
  const body = `${json}\n`;
  const digest = createHash('sha1').update(body).digest('hex');
  return `OVSDB JSON ${Buffer.byteLength(body)} ${digest}\n${body}`;
}

if (import.meta.main) {
  const [capture, ports, folder] = process.argv.slice(2);
  if (!capture || !folder) {
    throw new Error('Usage: node test/captures/grow.ts CAPTURE PORTS FOLDER');
  }
  console.log(`${await growCapture(capture, Number(ports), resolve(folder))} ports`);
}
