import type { RepairOutcome, RepairStep } from '../../api/undo-record.ts';
import { messageOf } from '../../kube/errors.ts';
import { toPrintable } from '../report.ts';

type Label = Pick<RepairOutcome, 'key' | 'object' | 'id' | 'summary'>;

/** What became of one finding. */
export type Outcome<Result> = Label & { result: Result; message?: string };

/** An outcome, labelled as its finding is. */
export function outcomeOf<Result extends string>(
  { key, object, id, summary }: Label,
  result: Result,
  message?: string,
): Outcome<Result> {
  return { key, object, id, summary, result, message: message && toPrintable(message) };
}

/** Takes steps in turn. Once a database stops answering, the others are not tried. */
export async function takeSteps<Result extends string>(
  steps: RepairStep[],
  take: (step: RepairStep) => Promise<Outcome<Result>>,
): Promise<Outcome<Result | 'failed'>[]> {
  const outcomes: Outcome<Result | 'failed'>[] = [];
  for (const [index, step] of steps.entries()) {
    try {
      outcomes.push(await take(step));
    } catch (error) {
      const untried = steps
        .slice(index + 1)
        .map((later) => outcomeOf(later, 'failed', 'It was not tried.'));
      return [...outcomes, outcomeOf(step, 'failed', messageOf(error)), ...untried];
    }
  }
  return outcomes;
}

/** For a finding that only Neutron's sync utility can put right. */
export const RUN_THE_UTILITY = 'Run neutron-ovn-db-sync-util in repair mode.';
