import type { AuditedObject, Severity } from '#shared/api/audit-report.ts';
import type { Row } from '../dump.ts';

/** One damage to a healthy cloud, and the one finding that it must give. */
export interface Damage {
  object: AuditedObject;
  id: string;
  severity: Severity;
  operations: object[];
  /** Two damages that share one of these rows are not done together. */
  touches: Row[];
}

/** The rows of a healthy cloud. */
export class Healthy {
  readonly #rows: Row[];

  constructor(rows: Row[]) {
    this.#rows = rows;
  }

  all(table: string, test: (row: Row) => unknown = () => true): Row[] {
    return this.#rows.filter((row) => row.table === table && test(row));
  }

  /** The rows that a column lists. */
  in(parent: Row, column: string): Row[] {
    return this.#rows.filter(({ uuid }) => parent.list(column).includes(uuid));
  }

  /** Each row that a table's rows list, with the row that lists it. */
  children(table: string, column: string, test: (row: Row) => unknown = () => true): [Row, Row][] {
    return this.all(table).flatMap((parent) =>
      this.in(parent, column)
        .filter(test)
        .map((child): [Row, Row] => [child, parent]),
    );
  }
}

/** Every way to do one kind of damage to a cloud. */
export type Kind = (cloud: Healthy) => Damage[];

/** Makes the damages of one kind of object. */
export function damageOf(
  object: AuditedObject,
): (id: string, severity: Severity, touches: Row[], ...operations: object[]) => Damage {
  return (id, severity, touches, ...operations) => ({ object, id, severity, touches, operations });
}

/** Neutron's id in the name of a switch, a router, a router port or a provider port. */
export function idOf({ name }: Row): string {
  return name.replace(/^(neutron|lrp|provnet)-/, '');
}

/** An id that no capture has, which differs for each row. */
export function strangerBeside({ uuid }: Row): string {
  return `00000000${uuid.slice(8)}`;
}
