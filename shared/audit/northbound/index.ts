// The Northbound database, read in one snapshot and indexed for the comparison.
import type * as z from 'zod';
import type { OvsdbAddress } from '../../ovsdb/address.ts';
import { Database } from '../../ovsdb/index.ts';
import type { Columns, Schema } from '../../ovsdb/schema.ts';
import { Doubt, unreachable } from '../doubt.ts';
import { type OvnRow, type TableName, tables } from './tables.ts';

/** OVN raises the first number of its schema's version when a change breaks its clients. */
const KNOWN_MAJOR_VERSION = '7';

const rowSchemas: { [Name in TableName]: z.ZodType<OvnRow<Name>> } = tables;

/** The rows as they were read, by table. */
export interface Snapshot {
  schema: Schema;
  rows: Map<string, Columns[]>;
}

/** The rows of one table. */
export class Rows<Row extends OvnRow> {
  readonly all: Row[];
  readonly #byUuid: Map<string, Row>;

  constructor(all: Row[]) {
    // The server's order differs between members of a cluster, and a report must not.
    this.all = all.sort((a, b) => (a._uuid < b._uuid ? -1 : 1));
    this.#byUuid = new Map(all.map((row) => [row._uuid, row]));
  }

  /** The rows that a column refers to. */
  at(uuids: string[]): Row[] {
    return uuids.flatMap((uuid) => this.#byUuid.get(uuid) ?? []);
  }

  /** Finds rows by their name or by a tag. */
  indexBy(keyOf: (row: Row) => string | undefined): (key: string) => Row[] {
    const groups = Map.groupBy(this.all, keyOf);
    return (key) => groups.get(key) ?? [];
  }

  /** Finds the rows whose column lists another row. */
  listing(membersOf: (row: Row) => string[]): (member: OvnRow) => Row[] {
    const holders = new Map<string, Row[]>();
    for (const row of this.all) {
      for (const uuid of membersOf(row)) {
        // Thousands of ports can refer to one row, so its list grows in place.
        const list = holders.get(uuid);
        list?.push(row);
        holders.set(uuid, list ?? [row]);
      }
    }
    return (member) => holders.get(member._uuid) ?? [];
  }
}

export type Northbound = { [Name in TableName]: Rows<OvnRow<Name>> };

/** Connects to the Northbound database. */
export function openNorthbound(address: OvsdbAddress): Promise<Database> {
  return Database.open('OVN_Northbound', address);
}

/** Reads what the comparison needs or, for a repair and its undo record, every column. */
export async function readSnapshot(
  address: OvsdbAddress,
  extent: 'compared' | 'whole',
): Promise<Snapshot> {
  try {
    using database = await openNorthbound(address);
    const { schema } = database;
    const compared = comparedColumns(schema);
    return {
      schema,
      rows: await database.read(extent === 'whole' ? allColumns(schema) : compared),
    };
  } catch (error) {
    throw unreachable('OVNUnreachable', error);
  }
}

function allColumns(schema: Schema): Map<string, string[]> {
  return new Map([...schema.tables].map(([name, { columns }]) => [name, [...columns.keys()]]));
}

function comparedColumns(schema: Schema): Map<string, string[]> {
  const unknown = (cause: string): Doubt =>
    new Doubt('UnknownSchema', `The Northbound database's schema ${schema.version} ${cause}`);
  if (schema.version.split('.')[0] !== KNOWN_MAJOR_VERSION) {
    throw unknown(`is not of version ${KNOWN_MAJOR_VERSION}, which the audit knows`);
  }
  const wanted = new Map<string, string[]>();
  for (const [table, { shape }] of Object.entries(tables)) {
    const exists = (name: string): boolean => schema.tables.get(table)?.columns.has(name) ?? false;
    const columns = Object.entries(shape).filter(([name]) => !name.startsWith('_'));
    const lacking = columns.find(([name, { type }]) => !exists(name) && type !== 'default');
    if (lacking) {
      throw unknown(`has no column ${lacking[0]} in a table ${table}`);
    }
    wanted.set(table, columns.map(([name]) => name).filter(exists));
  }
  return wanted;
}

/** The rows of a snapshot with their types. */
export function northboundIn({ rows }: Snapshot): Northbound {
  const table = <Name extends TableName>(name: Name): Rows<OvnRow<Name>> => {
    const read = rows.get(name) ?? [];
    return new Rows(read.map((row) => rowSchemas[name].parse({ ...row, _table: name })));
  };
  return {
    NB_Global: table('NB_Global'),
    Logical_Switch: table('Logical_Switch'),
    Logical_Switch_Port: table('Logical_Switch_Port'),
    DHCP_Options: table('DHCP_Options'),
    Port_Group: table('Port_Group'),
    ACL: table('ACL'),
    Address_Set: table('Address_Set'),
    Logical_Router: table('Logical_Router'),
    Logical_Router_Port: table('Logical_Router_Port'),
    Logical_Router_Static_Route: table('Logical_Router_Static_Route'),
    Logical_Router_Policy: table('Logical_Router_Policy'),
    NAT: table('NAT'),
    Load_Balancer: table('Load_Balancer'),
    QoS: table('QoS'),
    HA_Chassis_Group: table('HA_Chassis_Group'),
  };
}
