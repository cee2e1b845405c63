// A copy of the Northbound database on which a repair is rehearsed, step by step. Comparing the
// rows before and after a step gives its changes, with all that the server would do unasked: it
// deletes a row that has lost its last parent, and drops the weak references to a deleted row.
import * as z from 'zod';
import { sameValue } from '../../api/digest.ts';
import type { RowChange } from '../../api/undo-record.ts';
import {
  type Column,
  columnOf,
  type Columns,
  defaultOf,
  type Schema,
  type Value,
} from '../../ovsdb/schema.ts';
import type { Edit, RowRef } from '../compare/difference.ts';
import type { Snapshot } from '../northbound/index.ts';
import { changeOf, isMembership } from './changes.ts';

/** A step that would harm a row which nobody has approved. */
export class Obstacle extends Error {}

/** A column of some table that refers to rows of another. */
interface Reference {
  table: string;
  name: string;
  column: Column;
}

/** What one step has done so far. */
interface Journal {
  /** Each touched row as it was, which is undefined for a new one. */
  before: Map<string, RowRef & { columns: Columns | undefined }>;
  links: RowChange[];
  unless: Map<string, Columns>;
  /** The row that the step is about. It may go, although it is kept. */
  own: string | undefined;
}

export class Draft {
  readonly #schema: Schema;
  readonly #tables = new Map<string, Map<string, Columns>>();
  readonly #kept: Set<string>;
  #journal: Journal = newJournal(undefined);

  /** No row whose uuid is `kept` may be deleted with its parent. */
  constructor({ schema, rows }: Snapshot, kept: Set<string>) {
    this.#schema = schema;
    this.#kept = kept;
    for (const [table, read] of rows) {
      const entries = read.map(({ _uuid, ...columns }) => [uuidIn(_uuid), columns] as const);
      this.#tables.set(table, new Map(entries));
    }
  }

  /** Applies a step's edits, and returns its changes. `compared` is guarded even if it stays. */
  step(edits: Edit[], compared: RowRef | undefined): RowChange[] {
    this.#journal = newJournal(compared?._uuid);
    try {
      if (compared) {
        this.#write(compared, this.#read(compared));
      }
      for (const edit of edits) {
        this.#apply(edit);
      }
    } catch (error) {
      for (const row of this.#journal.before.values()) {
        this.#write(row, row.columns);
      }
      throw error;
    }
    return this.#changes();
  }

  #changes(): RowChange[] {
    const { before, links, unless } = this.#journal;
    const changes = [...before.values()].flatMap((row) => {
      const after = this.#rowsOf(row._table).get(row._uuid);
      return (
        changeOf(this.#schema, row, {
          before: row.columns,
          after,
          unless: unless.get(row._uuid),
        }) ?? []
      );
    });
    // A row that is inserted or deleted carries its members with it.
    const whole = new Set(changes.filter(({ op }) => op !== 'update').map(({ uuid }) => uuid));
    // A parent that only gains or loses a member is not guarded: others come and go all the time.
    const isGuarded = (change: RowChange): boolean =>
      change.op !== 'update' ||
      change.uuid === this.#journal.own ||
      !sameValue(change.before, change.after);
    return [...changes.filter(isGuarded), ...links.filter(({ uuid }) => !whole.has(uuid))];
  }

  #apply(edit: Edit): void {
    const { row } = edit;
    switch (edit.op) {
      case 'set':
        return this.#write(row, { ...this.#read(row), ...edit.columns });
      case 'setKey':
        return this.#write(row, withKey(this.#read(row), edit));
      case 'insert':
        return this.#insert(edit);
      case 'remove':
        return this.#remove(row, edit.unlessUsed);
      case 'join':
        return this.#join(row, edit.group);
      case 'link':
        return this.#setMember(row, edit.column, edit.member, true);
      case 'unlink':
        this.#setMember(row, edit.column, edit.member, false);
        return this.#collect(columnOf(this.#schema, row._table, edit.column), edit.member);
    }
  }

  #insert({ row, columns, unless }: Extract<Edit, { op: 'insert' }>): void {
    const all = [...(this.#schema.tables.get(row._table)?.columns ?? [])];
    const defaults = Object.fromEntries(all.map(([name, column]) => [name, defaultOf(column)]));
    this.#write(row, { ...defaults, ...columns });
    const identity =
      unless ?? (typeof columns.name === 'string' ? { name: columns.name } : undefined);
    if (identity) {
      this.#journal.unless.set(row._uuid, identity);
    }
  }

  #join(port: RowRef, groupName: string): void {
    const [uuid] =
      this.#rowsOf('Port_Group')
        .entries()
        .find(([, { name }]) => name === groupName) ?? [];
    if (uuid !== undefined) {
      this.#setMember({ _table: 'Port_Group', _uuid: uuid }, 'ports', port._uuid, true);
    }
  }

  #setMember(row: RowRef, column: string, member: string, isMember: boolean): void {
    const columns = this.#read(row);
    const members = membersOf(columns, column);
    if (members.includes(member) === isMember) {
      return;
    }
    const changed = isMember ? [...members, member] : members.filter((other) => other !== member);
    this.#write(row, { ...columns, [column]: changed });
    if (isMembership(this.#schema, row._table, column)) {
      const op = isMember ? 'link' : 'unlink';
      this.#journal.links.push({ op, table: row._table, uuid: row._uuid, column, member });
    }
  }

  #remove(row: RowRef, unlessUsed = false): void {
    const columns = this.#read(row);
    if (this.#kept.has(row._uuid) && row._uuid !== this.#journal.own) {
      const name = typeof columns.name === 'string' ? columns.name : row._uuid;
      throw new Obstacle(`it holds the ${row._table} ${name}, which is not approved for deletion`);
    }
    this.#write(row, undefined);
    for (const { holder, reference } of this.#referrersOf(row)) {
      if (unlessUsed || !reference.column.refers?.weak) {
        throw new Obstacle(`a row of ${holder._table} still needs it`);
      }
      this.#setMember(holder, reference.name, row._uuid, false);
    }
    this.#collectChildren(row._table, columns);
  }

  #collectChildren(table: string, columns: Columns): void {
    for (const [name, column] of this.#schema.tables.get(table)?.columns ?? []) {
      for (const child of column.refers ? membersOf(columns, name) : []) {
        this.#collect(column, child);
      }
    }
  }

  /** Deletes a row that `column` has referred to, if that was all that kept it alive. */
  #collect({ refers }: Column, uuid: string): void {
    if (!refers || refers.weak || this.#schema.tables.get(refers.table)?.isRoot) {
      return;
    }
    const row = { _table: refers.table, _uuid: uuid };
    const isHeld = this.#referrersOf(row).some(({ reference }) => !reference.column.refers?.weak);
    if (!isHeld && this.#rowsOf(row._table).has(uuid)) {
      this.#remove(row);
    }
  }

  #referrersOf(row: RowRef): { holder: RowRef; reference: Reference }[] {
    return referencesTo(this.#schema, row._table).flatMap((reference) => {
      const holders = this.#rowsOf(reference.table)
        .entries()
        .filter(([, columns]) => membersOf(columns, reference.name).includes(row._uuid));
      return holders
        .map(([uuid]) => ({ holder: { _table: reference.table, _uuid: uuid }, reference }))
        .toArray();
    });
  }

  #rowsOf(table: string): Map<string, Columns> {
    return this.#tables.get(table) ?? new Map();
  }

  #read({ _table, _uuid }: RowRef): Columns {
    const columns = this.#rowsOf(_table).get(_uuid);
    if (!columns) {
      throw new Obstacle(`an earlier step of this repair deletes its row of ${_table}`);
    }
    return columns;
  }

  #write({ _table, _uuid }: RowRef, columns: Columns | undefined): void {
    const rows = this.#rowsOf(_table);
    if (!this.#journal.before.has(_uuid)) {
      this.#journal.before.set(_uuid, { _table, _uuid, columns: rows.get(_uuid) });
    }
    if (columns) {
      rows.set(_uuid, columns);
    } else {
      rows.delete(_uuid);
    }
  }
}

function uuidIn(value: Value | undefined): string {
  return z.string().parse(value);
}

function newJournal(own: string | undefined): Journal {
  return { before: new Map(), links: [], unless: new Map(), own };
}

function referencesTo(schema: Schema, target: string): Reference[] {
  return [...schema.tables].flatMap(([table, { columns }]) =>
    [...columns]
      .filter(([, { refers }]) => refers?.table === target)
      .map(([name, column]) => ({ table, name, column })),
  );
}

function membersOf(columns: Columns, name: string): string[] {
  const value = columns[name];
  return Array.isArray(value) ? value.map(String) : [];
}

function withKey(
  columns: Columns,
  { column, key, value }: Extract<Edit, { op: 'setKey' }>,
): Columns {
  const others = Object.entries(columns[column] ?? {}).filter(([name]) => name !== key);
  const entries = value === undefined ? others : [...others, [key, value]];
  return { ...columns, [column]: Object.fromEntries(entries) };
}
