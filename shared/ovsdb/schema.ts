// What a database's schema says of its columns, and values as plain data in place of OVSDB's
// tagged arrays.
import * as z from 'zod';

export type Atom = string | number | boolean;

/** An optional column is a set of at most one. A reference is the uuid of the other row. */
export type Value = Atom | Atom[] | Record<string, Atom>;

/** Some or all columns of a row. */
export type Columns = Record<string, Value>;

export interface Column {
  shape: 'atom' | 'optional' | 'set' | 'map';
  /** Of the atom, of a set's members, or of a map's keys. */
  type: string;
  /** A weak reference vanishes with its row. A strong one keeps that row alive. */
  refers?: { table: string; weak: boolean };
}

export interface Table {
  /** A row of any other table vanishes when nothing refers to it strongly. */
  isRoot: boolean;
  columns: Map<string, Column>;
}

export interface Schema {
  version: string;
  tables: Map<string, Table>;
}

const keyType = z.preprocess(
  (given) => (typeof given === 'string' ? { type: given } : given),
  z.object({ type: z.string(), refTable: z.string().optional(), refType: z.string().optional() }),
);

const columnType = z.preprocess(
  (given) => (typeof given === 'string' ? { key: given } : given),
  z.object({
    key: keyType,
    value: z.unknown().optional(),
    min: z.number().default(1),
    max: z.union([z.number(), z.literal('unlimited')]).default(1),
  }),
);

const wireSchema = z.object({
  version: z.string().default(''),
  tables: z.record(
    z.string(),
    z.object({
      isRoot: z.boolean().default(false),
      columns: z.record(z.string(), z.object({ type: columnType })),
    }),
  ),
});

/** Reads the answer to `get_schema`. */
export function parseSchema(answer: unknown): Schema {
  const { version, tables } = wireSchema.parse(answer);
  const schema: Schema = { version, tables: new Map() };
  for (const [name, { isRoot, columns }] of Object.entries(tables)) {
    const described = Object.entries(columns).map(
      ([column, { type }]) => [column, describeColumn(type)] as const,
    );
    schema.tables.set(name, { isRoot, columns: new Map(described) });
  }
  return schema;
}

function describeColumn(type: z.output<typeof columnType>): Column {
  const { refTable, refType } = type.key;
  const refers = refTable === undefined ? undefined : { table: refTable, weak: refType === 'weak' };
  return { shape: shapeOf(type), type: type.key.type, refers };
}

function shapeOf({ value, min, max }: z.output<typeof columnType>): Column['shape'] {
  if (value !== undefined) {
    return 'map';
  }
  if (max !== 1) {
    return 'set';
  }
  return min === 0 ? 'optional' : 'atom';
}

const UUID_COLUMN: Column = { shape: 'atom', type: 'uuid' };

/** A column by its name, the implicit `_uuid` included. */
export function columnOf(schema: Schema, table: string, name: string): Column {
  const column = name === '_uuid' ? UUID_COLUMN : schema.tables.get(table)?.columns.get(name);
  if (!column) {
    throw new Error(`the database has no column ${name} in a table ${table}`);
  }
  return column;
}

/** A value as the server sent it, which spells a set of one as that member alone. */
export function decode(sent: unknown, { shape }: Column): Value {
  if (shape === 'atom') {
    return decodeAtom(sent);
  }
  if (!Array.isArray(sent) || sent[0] === 'uuid') {
    return [decodeAtom(sent)];
  }
  return shape === 'map' ? Object.fromEntries(sent[1]) : sent[1].map(decodeAtom);
}

function decodeAtom(sent: unknown): Atom {
  if (typeof sent === 'string' || typeof sent === 'number' || typeof sent === 'boolean') {
    return sent;
  }
  if (Array.isArray(sent) && typeof sent[1] === 'string') {
    return sent[1];
  }
  throw new Error('the server sent a value that its own schema does not allow');
}

/** A value as the server takes it. */
export function encode(value: Value, { type }: Column): unknown {
  const encodeAtom = (atom: Atom): unknown => (type === 'uuid' ? ['uuid', atom] : atom);
  if (Array.isArray(value)) {
    return ['set', value.map(encodeAtom)];
  }
  return typeof value === 'object' ? ['map', Object.entries(value)] : encodeAtom(value);
}

/** What a column holds in a new row that does not set it. */
export function defaultOf({ shape, type }: Column): Value {
  if (shape === 'map') {
    return {};
  }
  if (shape !== 'atom') {
    return [];
  }
  if (type === 'boolean') {
    return false;
  }
  return type === 'string' ? '' : 0;
}
