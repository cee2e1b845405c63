// Applies an undo record that has been stored, one guarded transaction for each finding.
import type { RepairOutcome, RepairStep, UndoRecord } from '../../api/undo-record.ts';
import { messageOf } from '../../kube/errors.ts';
import { valueAt } from '../../kube/object.ts';
import type { Cloud } from '../cloud.ts';
import { SqlDatabase } from '../sql/database.ts';
import { readFingerprint } from '../sql/fingerprint.ts';
import { resetRevision } from '../sql/revisions.ts';
import { inverseOf } from './changes.ts';
import { outcomeOf, RUN_THE_UTILITY, takeSteps } from './outcomes.ts';
import { Writer } from './writer.ts';

/** Takes the record's steps, and returns what became of every approved finding. */
export async function applyRepair(cloud: Cloud, record: UndoRecord): Promise<RepairOutcome[]> {
  if (record.steps.length === 0) {
    return record.left;
  }
  await using sql = await SqlDatabase.open(cloud.sql);
  using writer = await Writer.open(cloud.northbound, record);
  const outcomes = await takeSteps(record.steps, (step) => applyStep(step, sql, writer));
  return [...outcomes, ...record.left];
}

async function applyStep(
  step: RepairStep,
  sql: SqlDatabase,
  writer: Writer,
): Promise<RepairOutcome> {
  const isCurrent = async (): Promise<boolean> =>
    step.fingerprint === (await sql.inSnapshot(() => readFingerprint(sql, step)));
  if (!(await isCurrent())) {
    return outcomeOf(step, 'overtaken', 'The object has changed in Neutron since it was compared.');
  }
  if (step.handOver) {
    return handOver(step, step.handOver, sql);
  }

  const commit = await writer.commit(
    step.changes,
    `neutron-functions: repair of ${step.object} ${step.id}`,
  );
  if (commit.result === 'changed-since') {
    return outcomeOf(step, 'overtaken', 'Its row has changed in OVN since it was compared.');
  }
  if (commit.result === 'rejected') {
    return outcomeOf(step, 'failed', `OVN rejected the change: ${commit.cause}`);
  }

  try {
    return (await isCurrent()) ? outcomeOf(step, 'mended') : await takeBack(step, writer);
  } catch (cause) {
    throw new Error(`OVN was changed, but that could not be checked. ${messageOf(cause)}`, {
      cause,
    });
  }
}

/**
 * Without this, a port that is deleted through the API at that very moment would be back in OVN.
 */
async function takeBack(step: RepairStep, writer: Writer): Promise<RepairOutcome> {
  const comment = `neutron-functions: overtaken repair of ${step.object} ${step.id}`;
  const { result } = await writer.commit(step.changes.map(inverseOf), comment);
  const state =
    result === 'committed' ? 'The change was taken back.' : 'Its row has been written again since.';
  return outcomeOf(step, 'overtaken', `The object changed in Neutron during the repair. ${state}`);
}

async function handOver(
  step: RepairStep,
  object: { type: string; id: string },
  sql: SqlDatabase,
): Promise<RepairOutcome> {
  const handed = (next: string): RepairOutcome =>
    outcomeOf(step, 'handed-over', `It cannot be rebuilt exactly. ${next}`);
  try {
    return (await resetRevision(sql, object))
      ? handed(
          "Neutron's maintenance task writes it within about 5 minutes. Audit again after that.",
        )
      : handed(`Neutron's maintenance task keeps no record of it. ${RUN_THE_UTILITY}`);
  } catch (error) {
    if (!isReadOnly(error)) {
      throw error;
    }
    return handed(
      `Asking Neutron's maintenance task for it needs UPDATE on ovn_revision_numbers. Repair again with that right, or else: ${RUN_THE_UTILITY}`,
    );
  }
}

function isReadOnly(error: unknown): boolean {
  const refusals = [
    'ER_TABLEACCESS_DENIED_ERROR',
    'ER_COLUMNACCESS_DENIED_ERROR',
    'ER_OPTION_PREVENTS_STATEMENT',
  ];
  return refusals.includes(String(valueAt(error, 'code')));
}
