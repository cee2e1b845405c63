import {
  MAX_LISTED_FINDINGS,
  type RepairResults,
  type RepairStatus,
  type StepRecord,
} from '#shared/api/repair.ts';
import type { UndoRecord } from '#shared/api/undo-record.ts';
import { withLastError } from '#shared/jobs/job-trouble.ts';
import { isSuccess, type Outcomes, tally } from '#shared/ovn/job/protocol.ts';
import { end, type Ending } from '../repair/move.ts';
import type { Repair } from '../repair/observed.ts';

/** A status holds this much of a text that comes from a database. */
const MAX_TEXT = 300;

/** How a targeted repair or an undo ends once the Job that changes OVN has. */
export function targetedOutcome({ spec, status }: Repair, job: StepRecord | undefined): Ending {
  const { results, undoRecord } = status;
  if (!results) {
    const fate = job?.result === 'lost' ? 'was deleted or suspended' : 'gave no result';
    const sentence = `Job ${job?.job} ${fate}, and is not run again. It may have done part of its work`;
    return end('RepairFailed', withLastError(sentence, job?.error));
  }
  const counts = describeResults(results);
  if (spec.undoes) {
    return end(allSucceeded(results) ? 'Undone' : 'NotAllUndone', counts);
  }
  const message = `${counts}. The undo record is in ConfigMap ${undoRecord?.configMap}`;
  return end(allSucceeded(results) ? 'Repaired' : 'NotAllMended', message);
}

/** How a repair ends whose plan changes nothing. */
export function withoutSteps({ left }: UndoRecord, steps: RepairStatus['steps']): Ending {
  const results = resultsOf(tally(left));
  const outcome = allSucceeded(results) ? 'HandedOver' : 'NothingMendable';
  return end(outcome, `${describeResults(results)}. Nothing was changed`, { steps, results });
}

/** What became of the findings, cut to a size that suits a status. */
export function resultsOf({ totals, outcomes }: Outcomes): RepairResults {
  const findings = outcomes.slice(0, MAX_LISTED_FINDINGS).map((outcome) => ({
    ...outcome,
    id: outcome.id.slice(0, MAX_TEXT),
    summary: outcome.summary.slice(0, MAX_TEXT),
    message: outcome.message?.slice(0, MAX_TEXT),
  }));
  return { totals, findings };
}

function allSucceeded({ totals }: RepairResults): boolean {
  return Object.keys(totals).every(isSuccess);
}

/** Such as "Findings: 2 mended, 1 overtaken (port …: its row has changed)". */
function describeResults({ totals, findings }: RepairResults): string {
  const counts = Object.entries(totals).map(([result, count]) => `${count} ${result}`);
  // Failures come first. A finding that is handed over says to whom.
  const notable = findings.find(({ message }) => message);
  const cause = notable ? ` (${notable.object} ${notable.id}: ${notable.message})` : '';
  return `Findings: ${counts.join(', ')}${cause}`;
}
