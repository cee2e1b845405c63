// A client of the OVSDB protocol (RFC 7047), as far as an audit and a repair need one: it finds a
// cluster's leader, reads tables in one snapshot, and commits transactions.
//
//   address.ts     parses tcp:, ssl: and unix: addresses
//   connection.ts  requests and answers; splitter.ts cuts the stream into messages
//   schema.ts      the columns of a database, and their values as plain data
import { setTimeout as sleep } from 'node:timers/promises';
import * as z from 'zod';
import { messageOf } from '../kube/errors.ts';
import type { OvsdbAddress } from './address.ts';
import { Connection } from './connection.ts';
import { columnOf, type Columns, decode, parseSchema, type Schema } from './schema.ts';

const GREETING_SECONDS = 10;
const READ_SECONDS = 120;
const WRITE_SECONDS = 30;

/** An election takes a few seconds, and an address of a load balancer may lead to any member. */
const SEARCHES_FOR_LEADER = 10;
const PAUSE_BETWEEN_SEARCHES_MS = 500;

/** One operation of a transaction, as the server takes it. */
export type Operation = { op: string } & Record<string, unknown>;

/** Why the server did not commit. `timed out` means that a `wait` did not hold. */
export interface Rejection {
  error: string;
  details?: string;
}

const rejection = z.object({ error: z.string(), details: z.string().optional() });
const membership = z.object({ connected: z.boolean(), leader: z.boolean() });
const membershipAnswer = z.tuple([z.object({ rows: z.array(membership) })]);

/** A member of a cluster that cannot vouch for its copy. */
class NotTheLeader extends Error {}

/** A connection to one database, on its leader. */
export class Database implements Disposable {
  readonly schema: Schema;
  readonly #name: string;
  readonly #connection: Connection;

  private constructor(name: string, connection: Connection, schema: Schema) {
    this.#name = name;
    this.#connection = connection;
    this.schema = schema;
  }

  /**
   * Connects to the leader. A member that has lost its cluster goes on answering from an old copy,
   * so no other will do. A server that stands alone calls itself the leader.
   */
  static async open(name: string, address: OvsdbAddress): Promise<Database> {
    for (let search = 1; ; search += 1) {
      try {
        return await Database.#findLeader(name, address);
      } catch (error) {
        if (!(error instanceof NotTheLeader) || search === SEARCHES_FOR_LEADER) {
          throw error;
        }
        await sleep(PAUSE_BETWEEN_SEARCHES_MS);
      }
    }
  }

  /** Asks all members at once, so that one which is down costs no time. */
  static async #findLeader(name: string, address: OvsdbAddress): Promise<Database> {
    const members = address.remotes.map((remote) => ({
      remote,
      connection: new Connection(remote, address.certificates),
    }));
    const answers = members.map(async ({ connection }) => {
      await requireLeader(name, connection);
      const schema = await connection.call('get_schema', [name], GREETING_SECONDS);
      return new Database(name, connection, parseSchema(schema));
    });
    let leader: Database | undefined;
    try {
      leader = await Promise.any(answers);
      return leader;
    } catch (error) {
      const errors: unknown[] = error instanceof AggregateError ? error.errors : [];
      const causes = members.map(({ remote }, at) => `${remote.text}: ${messageOf(errors[at])}`);
      const mayElect = errors.some((cause) => cause instanceof NotTheLeader);
      throw mayElect ? new NotTheLeader(causes.join('; ')) : new Error(causes.join('; '));
    } finally {
      const kept = leader && leader.#connection;
      for (const { connection } of members.filter((member) => member.connection !== kept)) {
        connection[Symbol.dispose]();
      }
    }
  }

  /** These columns of these tables, and each row's `_uuid`, all from one moment. */
  async read(wanted: Map<string, string[]>): Promise<Map<string, Columns[]>> {
    const reads = [...wanted].map(([table, names]) => {
      const columns = ['_uuid', ...names];
      const types = columns.map((name) => [name, columnOf(this.schema, table, name)] as const);
      return { table, columns, types, rows: new Array<Columns>() };
    });
    const selects = reads.map(({ table, columns }) => ({
      op: 'select',
      table,
      where: [],
      columns,
    }));
    const takeRow = (index: number, sent: Record<string, unknown>): void => {
      const read = reads[index];
      const row: Columns = {};
      for (const [name, type] of read?.types ?? []) {
        row[name] = decode(sent[name], type);
      }
      read?.rows.push(row);
    };
    const params = [this.#name, ...selects];
    const refused = rejectionIn(
      await this.#connection.call('transact', params, READ_SECONDS, takeRow),
    );
    if (refused) {
      throw new Error(`the server refused to be read: ${refused.details ?? refused.error}`);
    }
    return new Map(reads.map(({ table, rows }) => [table, rows]));
  }

  /** Commits all of the operations or none. If it throws, nobody knows which. */
  async transact(operations: Operation[]): Promise<Rejection | undefined> {
    const params = [this.#name, ...operations];
    return rejectionIn(await this.#connection.call('transact', params, WRITE_SECONDS));
  }

  [Symbol.dispose](): void {
    this.#connection[Symbol.dispose]();
  }
}

async function requireLeader(name: string, connection: Connection): Promise<void> {
  const where = [['name', '==', name]];
  const select = { op: 'select', table: 'Database', where, columns: ['connected', 'leader'] };
  const answer = await connection.call('transact', ['_Server', select], GREETING_SECONDS);
  const [member] = membershipAnswer.parse(answer)[0].rows;
  if (!member) {
    throw new Error(`this server has no database ${name}`);
  }
  if (!member.connected) {
    throw new NotTheLeader('this member has lost touch with its cluster');
  }
  if (!member.leader) {
    throw new NotTheLeader("this member is not its cluster's leader");
  }
}

/** A failure is one of a transaction's results, and not an error of the request. */
function rejectionIn(results: unknown): Rejection | undefined {
  const parsed = z.array(z.unknown()).parse(results);
  return parsed.map((result) => rejection.safeParse(result).data).find(Boolean);
}
