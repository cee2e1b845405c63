/**
 * The undo record: each change that a targeted repair is about to make, with the values before and
 * after. It is stored first, and is then both the repair's plan and the way back. Users keep it, so
 * every later release has to read this schema.
 */
import * as z from 'zod';
import { findingLabel, printable, shortDigest } from './audit-report.ts';

const atom = z.union([z.string(), z.number(), z.boolean()]);

/** A column's value: an atom, a set or a map. A reference is the uuid of the other row. */
const value = z.union([atom, z.array(atom), z.record(z.string(), atom)]);
const columns = z.record(z.string(), value);
const row = { table: printable, uuid: z.guid() };

const changeSchema = z.discriminatedUnion('op', [
  // No row that has the values of `unless` may exist by then.
  z.object({ op: z.literal('insert'), ...row, row: columns, unless: columns.optional() }),
  z.object({ op: z.literal('delete'), ...row, row: columns }),
  z.object({ op: z.literal('update'), ...row, before: columns, after: columns }),
  // The row's set `column` gains or loses the row `member`. Its other members are left alone.
  z.object({ op: z.enum(['link', 'unlink']), ...row, column: printable, member: z.guid() }),
]);

/** What can become of an approved finding. Only the first two count as success. */
export const repairResults = ['mended', 'handed-over', 'overtaken', 'refused', 'failed'] as const;

/** What can become of a change when it is undone. Only the first two count as success. */
export const undoResults = ['undone', 'unchanged', 'refused', 'failed'] as const;

const outcome = { ...findingLabel, message: printable.optional() };

/** What a repair did about one finding. */
export const repairOutcomeSchema = z.object({ ...outcome, result: z.enum(repairResults) });

/** What an undo did about the repair of one finding. */
export const undoOutcomeSchema = z.object({ ...outcome, result: z.enum(undoResults) });

export const undoRecordSchema = z.object({
  kind: z.literal('OVNUndo'),
  version: z.literal(1),
  /** The approved report. */
  report: shortDigest,
  time: z.iso.datetime({ offset: true }),
  /** The uuid of the Northbound's `NB_Global` row, which tells one cloud from another. */
  northbound: z.guid().optional(),
  /** One for each finding, in the order of the repair. */
  steps: z.array(
    z.object({
      ...findingLabel,
      parent: printable.optional(),
      /** A digest of the object's rows in Neutron's database. The step runs only while it holds. */
      fingerprint: shortDigest,
      changes: z.array(changeSchema),
      /** The object that Neutron's maintenance task is asked to write. */
      handOver: z.object({ type: printable, id: printable }).optional(),
    }),
  ),
  /** Approved findings that get no step, and why. */
  left: z.array(repairOutcomeSchema),
});

export type UndoRecord = z.infer<typeof undoRecordSchema>;
export type RepairStep = UndoRecord['steps'][number];
export type RowChange = z.infer<typeof changeSchema>;
export type RepairOutcome = z.infer<typeof repairOutcomeSchema>;
export type UndoOutcome = z.infer<typeof undoOutcomeSchema>;
