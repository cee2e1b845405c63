import { type Connection, createConnection, type ResultSetHeader } from 'mysql2/promise';
import * as z from 'zod';
import { messageOf } from '../../kube/errors.ts';
import { valueAt } from '../../kube/object.ts';
import { Doubt, unreachable } from '../doubt.ts';
import { selectFrom, type SqlRow, type TableName, tables } from './tables.ts';
import type { SqlAddress } from './url.ts';

const CONNECT_MS = 10_000;
const QUERY_MS = 120_000;

const SCHEMA_ERRORS = new Set<unknown>(['ER_NO_SUCH_TABLE', 'ER_BAD_FIELD_ERROR']);

const rowSchemas: { [Name in TableName]: z.ZodType<SqlRow<Name>> } = tables;

/** A connection to Neutron's database. Whatever keeps it from reading is thrown as a `Doubt`. */
export class SqlDatabase implements AsyncDisposable {
  readonly #connection: Connection;

  private constructor(connection: Connection) {
    this.#connection = connection;
    // A connection that breaks while it is idle fails its next query.
    connection.on('error', () => {});
  }

  static async open(address: SqlAddress): Promise<SqlDatabase> {
    try {
      return new SqlDatabase(await createConnection({ ...address, connectTimeout: CONNECT_MS }));
    } catch (error) {
      throw unreachable('SQLUnreachable', error);
    }
  }

  /** Runs reads that all see one moment, and cannot write. */
  async inSnapshot<Result>(read: () => Promise<Result>): Promise<Result> {
    await this.#send('SET TRANSACTION ISOLATION LEVEL REPEATABLE READ');
    await this.#send('START TRANSACTION WITH CONSISTENT SNAPSHOT, READ ONLY');
    const result = await read();
    await this.#send('COMMIT');
    return result;
  }

  /** A whole table. */
  table<Name extends TableName>(name: Name): Promise<SqlRow<Name>[]> {
    return this.select(rowSchemas[name], selectFrom(name));
  }

  /** The rows of a query. Its values travel apart from its text. */
  async select<Row>(row: z.ZodType<Row>, query: string, values?: string[]): Promise<Row[]> {
    const parsed = z.array(row).safeParse(await this.#send(query, values));
    if (!parsed.success) {
      const column = String(parsed.error.issues[0]?.path[1]);
      const table = /FROM (\w+)/.exec(query)?.[1];
      throw unknownSchema(`the column ${column} of ${table} holds a value of another type`);
    }
    return parsed.data;
  }

  /** Runs a statement that writes, and returns how many rows it matched. */
  async update(sql: string, values: (string | number)[]): Promise<number> {
    const [result] = await this.#connection.execute<ResultSetHeader>(
      { sql, timeout: QUERY_MS },
      values,
    );
    return result.affectedRows;
  }

  async #send(sql: string, values?: string[]): Promise<unknown> {
    const query = { sql, timeout: QUERY_MS };
    try {
      const [rows] = await (values
        ? this.#connection.execute(query, values)
        : this.#connection.query(query));
      return rows;
    } catch (error) {
      throw SCHEMA_ERRORS.has(valueAt(error, 'code'))
        ? unknownSchema(messageOf(error))
        : unreachable('SQLUnreachable', error);
    }
  }

  /**
   * Says goodbye, or the server logs an aborted connection. A server that hangs is not waited for.
   */
  async [Symbol.asyncDispose](): Promise<void> {
    const goodbye = Promise.withResolvers<void>();
    const deadline = setTimeout(goodbye.resolve, CONNECT_MS);
    this.#connection.end().then(goodbye.resolve, () => goodbye.resolve());
    await goodbye.promise;
    clearTimeout(deadline);
    this.#connection.destroy();
  }
}

function unknownSchema(cause: string): Doubt {
  return new Doubt('UnknownSchema', `The database has no known schema of Neutron: ${cause}`);
}
