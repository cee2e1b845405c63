// What the comparison produces. Each difference says what is wrong, what that does to the cloud,
// and how to put it right, so that an audit and a repair cannot disagree.
import { randomUUID } from 'node:crypto';
import type { AuditedObject, AuditFinding, Severity } from '../../api/audit-report.ts';
import type { Columns } from '../../ovsdb/schema.ts';
import type { OvnRow, TableName } from '../northbound/tables.ts';

/** The object of Neutron's that a difference is about. */
export interface Subject {
  object: AuditedObject;
  id: string;
  parent?: string;
  project?: string;
  /** Its revision in Neutron's database. */
  revision?: number;
}

/** A row that exists, or that an edit inserts. */
export interface RowRef {
  _table: string;
  _uuid: string;
}

/** One part of putting a difference right. A row that loses its last parent goes with the link. */
export type Edit =
  | { op: 'set'; row: RowRef; columns: Columns }
  | { op: 'setKey'; row: RowRef; column: string; key: string; value: string | undefined }
  // `unless` describes the row that Neutron would make if it got there first.
  | { op: 'insert'; row: RowRef; columns: Columns; unless?: Columns }
  // With `unlessUsed`, the row stays while any other refers to it.
  | { op: 'remove'; row: RowRef; unlessUsed?: boolean }
  // Adds a port to the group of this name, if that exists by then. An earlier step may rebuild it.
  | { op: 'join'; row: RowRef; group: string }
  | { op: 'link' | 'unlink'; row: RowRef; column: string; member: string };

/** Who takes over where edits cannot give exactly what Neutron would write. */
export type HandOver =
  | { to: 'maintenance'; type: string; id: string }
  | { to: 'utility' }
  | { to: 'person'; advice: string };

/** What a mismatch does to the cloud. `says` completes a sentence that starts with the subject. */
export interface Effect {
  severity: Severity;
  says: string;
}

/** One field that is not as Neutron would write it. */
export interface Mismatch extends Effect {
  field: string;
  expected: string;
  found: string;
  fix: Edit[] | HandOver;
}

export interface Difference {
  subject: Subject;
  state: AuditFinding['state'];
  /** The row that was compared. A repair fails if it has changed, whichever rows it edits. */
  row?: OvnRow;
  mismatches: Mismatch[];
}

export const security = (says: string): Effect => ({ severity: 'security', says });
export const connectivity = (says: string): Effect => ({ severity: 'connectivity', says });
export const tidiness = (says: string): Effect => ({ severity: 'tidiness', says });

/** The subject for an object of the API. */
export function subjectOf(
  object: AuditedObject,
  row: { id: string; project_id: string; revision_number: number },
  parent?: string,
): Subject {
  return { object, id: row.id, parent, project: row.project_id, revision: row.revision_number };
}

/** Hands an object to Neutron's maintenance task, by its type in `ovn_revision_numbers`. */
export function toMaintenance(type: string, id: string): HandOver {
  return { to: 'maintenance', type, id };
}

/**
 * A row that is yet to be inserted. Its uuid is chosen now, so that the undo record can name it.
 */
export function newRow(table: TableName): RowRef {
  return { _table: table, _uuid: randomUUID() };
}

export function link(row: RowRef, column: string, member: RowRef): Edit {
  return { op: 'link', row, column, member: member._uuid };
}

export function unlink(row: RowRef, column: string, member: RowRef): Edit {
  return { op: 'unlink', row, column, member: member._uuid };
}

/** Inserts a row into its parent's set, outside of which it would vanish. */
export function insertChild(
  parent: { row: RowRef; column: string },
  table: TableName,
  columns: Columns,
  unless?: Columns,
): Edit[] {
  const row = newRow(table);
  return [{ op: 'insert', row, columns, unless }, link(parent.row, parent.column, row)];
}
