import type { AuditedObject, AuditReport } from '../../api/audit-report.ts';
import type { Northbound } from '../northbound/index.ts';
import type { OvnRow } from '../northbound/tables.ts';
import type { MappingOptions } from '../options.ts';
import type { Neutron } from '../sql/neutron.ts';
import type { Difference, Edit, Effect, HandOver, Mismatch, Subject } from './difference.ts';
import { type Lookups, lookupsIn } from './lookups.ts';
import { type OtherSoftware, otherSoftwareIn } from './other-software.ts';

/** A row that is absent, or that should be. `what` describes it. */
interface WholeRow extends Effect {
  field?: string;
  what: string;
}

/** Both databases at one moment, and all that comparing them has found so far. */
export class Comparison {
  readonly neutron: Neutron;
  readonly ovn: Northbound;
  readonly find: Lookups;
  readonly others: OtherSoftware;
  readonly options: MappingOptions;

  readonly differences: Difference[] = [];
  readonly compared: AuditReport['compared'] = {};
  readonly foreign: AuditReport['foreign'] = [];
  readonly notCompared: string[] = [];
  /** The uuids of rows that must not go with a deleted parent: live objects', and others' rows. */
  readonly kept = new Set<string>();

  constructor(neutron: Neutron, ovn: Northbound, options: MappingOptions) {
    this.neutron = neutron;
    this.ovn = ovn;
    this.find = lookupsIn(ovn, neutron);
    this.others = otherSoftwareIn(ovn, neutron);
    this.options = options;
  }

  count(object: AuditedObject): void {
    this.compared[object] = (this.compared[object] ?? 0) + 1;
  }

  /** Notes that rows belong to an object that exists. */
  keep(...rows: (OvnRow | undefined)[]): void {
    for (const row of rows.filter((found) => found !== undefined)) {
      this.kept.add(row._uuid);
    }
  }

  /** The rows that no object has claimed so far. */
  unclaimed<Row extends OvnRow>(rows: Row[]): Row[] {
    return rows.filter(({ _uuid }) => !this.kept.has(_uuid));
  }

  /**
   * Claims a row, and records its mismatches. Those of mere tidiness are a difference of their
   * own, as are those that are handed over, so that each can be approved and mended alone.
   */
  check(subject: Subject, row: OvnRow, results: (Mismatch | undefined)[]): void {
    this.keep(row);
    const mismatches = results.filter((result) => result !== undefined);
    const kindOf = ({ severity, fix }: Mismatch): string =>
      Array.isArray(fix) ? String(severity === 'tidiness') : fix.to;
    for (const group of Map.groupBy(mismatches, kindOf).values()) {
      this.differences.push({ subject, state: 'differs', row, mismatches: group });
    }
  }

  /** Records a row that OVN lacks. */
  missing(subject: Subject, absent: WholeRow, fix: Edit[] | HandOver): void {
    const { field = 'missing', what, ...effect } = absent;
    const mismatch = { field, expected: what, found: 'none', ...effect, fix };
    this.differences.push({ subject, state: 'missing', mismatches: [mismatch] });
  }

  /** Records a row that Neutron once made and no longer wants. */
  orphan(subject: Subject, row: OvnRow, surplus: WholeRow, fix: Edit[]): void {
    this.#surplus('orphan', subject, row, surplus, fix);
  }

  /** Records a row that somebody else has put on an object of Neutron's. */
  intruder(subject: Subject, row: OvnRow, surplus: WholeRow, fix: Edit[]): void {
    this.keep(row);
    this.#surplus('foreign', subject, row, surplus, fix);
  }

  /** Lists a row of other software that is no finding. */
  bystander(row: OvnRow, name: string, owner: string | undefined): void {
    this.keep(row);
    this.foreign.push({ table: row._table, name, owner });
  }

  #surplus(
    state: 'orphan' | 'foreign',
    subject: Subject,
    row: OvnRow,
    { field = state, what, ...effect }: WholeRow,
    fix: Edit[],
  ): void {
    const mismatch = { field, expected: 'none', found: what, ...effect, fix };
    this.differences.push({ subject, state, row, mismatches: [mismatch] });
  }
}
