import type { RowChange, UndoRecord } from '../../api/undo-record.ts';
import { messageOf } from '../../kube/errors.ts';
import type { OvsdbAddress } from '../../ovsdb/address.ts';
import type { Database, Operation, Rejection } from '../../ovsdb/index.ts';
import { unreachable } from '../doubt.ts';
import { openNorthbound } from '../northbound/index.ts';
import { guardsOf, inverseOf, writeOf } from './changes.ts';

/** What the server says when a guard does not hold. */
const GUARD_FAILED = 'timed out';

/** What became of a transaction. Unless it is `committed`, it has changed nothing. */
export type Commit =
  | { result: 'committed' | 'changed-since' }
  | { result: 'rejected'; cause: string };

/** Commits the steps of one undo record to the Northbound database, forwards or backwards. */
export class Writer implements Disposable {
  readonly #address: OvsdbAddress;
  #database: Database;

  private constructor(address: OvsdbAddress, database: Database) {
    this.#address = address;
    this.#database = database;
  }

  /** Connects, and makes sure that this is the database that the record was made for. */
  static async open(address: OvsdbAddress, record: UndoRecord): Promise<Writer> {
    using opened = new DisposableStack();
    const database = opened.use(await connect(address));
    const rows = await database.read(new Map([['NB_Global', []]]));
    const identity = rows.get('NB_Global')?.[0]?._uuid;
    if (record.northbound !== undefined && identity !== record.northbound) {
      throw new Error(
        'the undo record was made for another Northbound database, so nothing was changed',
      );
    }
    opened.move();
    return new Writer(address, database);
  }

  /**
   * Makes all of the changes in one transaction, or none. `ovsdb-tool show-log` shows the comment.
   */
  async commit(changes: RowChange[], comment: string): Promise<Commit> {
    const { schema } = this.#database;
    const writes = changes.map((change) => writeOf(change, schema));
    const operations = [...this.#guards(changes), ...writes, { op: 'comment', comment }];
    try {
      return commitOf(await this.#database.transact(operations));
    } catch {
      return this.#commitAgain(changes, operations);
    }
  }

  /**
   * The answer was lost, as when the leader changes. The guards keep a step from counting twice.
   */
  async #commitAgain(changes: RowChange[], operations: Operation[]): Promise<Commit> {
    this.#database[Symbol.dispose]();
    try {
      this.#database = await connect(this.#address);
      const commit = commitOf(await this.#database.transact(operations));
      const wasCommitted =
        commit.result === 'changed-since' && (await this.isBefore(changes.map(inverseOf)));
      return wasCommitted ? { result: 'committed' } : commit;
    } catch (cause) {
      throw new Error(`It is unknown whether the change was made. ${messageOf(cause)}`, { cause });
    }
  }

  /** Whether the rows are as they were before these changes. */
  async isBefore(changes: RowChange[]): Promise<boolean> {
    return (await this.#database.transact(this.#guards(changes))) === undefined;
  }

  #guards(changes: RowChange[]): Operation[] {
    return changes.flatMap((change) => guardsOf(change, this.#database.schema));
  }

  [Symbol.dispose](): void {
    this.#database[Symbol.dispose]();
  }
}

async function connect(address: OvsdbAddress): Promise<Database> {
  try {
    return await openNorthbound(address);
  } catch (error) {
    throw unreachable('OVNUnreachable', error);
  }
}

function commitOf(rejection: Rejection | undefined): Commit {
  if (!rejection) {
    return { result: 'committed' };
  }
  const { error, details } = rejection;
  const cause = details === undefined ? error : `${error}: ${details}`;
  return error === GUARD_FAILED ? { result: 'changed-since' } : { result: 'rejected', cause };
}
