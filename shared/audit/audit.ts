import type { AuditReport } from '../api/audit-report.ts';
import type { Cloud } from './cloud.ts';
import { Doubt } from './doubt.ts';
import { isConfirmed, type Look, look, settled, type Sighting } from './look.ts';
import { conclusiveReport, inconclusiveReport, toPrintable } from './report.ts';

/** What a report needs of one look. */
type Notes = Pick<AuditReport, 'foreign' | 'compared' | 'notCompared'> & {
  sightings: Omit<Sighting, 'difference'>[];
};

/** Audits a cloud. It writes nothing, and needs only `SELECT`. */
export async function audit(
  cloud: Cloud,
  { settleSeconds }: { settleSeconds: number },
): Promise<AuditReport> {
  try {
    const first = await look(cloud, 'compared', notesOf);
    const suspects = first.sightings.map(({ finding }) => finding);
    const looksAgain = suspects.length > 0 && settleSeconds > 0;
    const earlier = await settled(suspects, looksAgain ? settleSeconds : 0);
    const last = looksAgain ? await look(cloud, 'compared', notesOf) : first;

    // What only one look has seen was a change in flight.
    const lasting = last.sightings.filter(({ finding }) => earlier.has(finding.key));
    const confirmed = Map.groupBy(lasting, (sighting) => isConfirmed(sighting, earlier));
    const findingsThatAre = (isDrift: boolean): AuditReport['findings'] =>
      (confirmed.get(isDrift) ?? []).map(({ finding }) => finding);
    const contents = { ...last, findings: findingsThatAre(true), pending: findingsThatAre(false) };
    return conclusiveReport(contents, new Date());
  } catch (error) {
    if (error instanceof Doubt) {
      return inconclusiveReport(error, new Date());
    }
    throw error;
  }
}

function notesOf({ comparison, sightings }: Look): Notes {
  return {
    sightings: [...sightings.values()].map(({ finding, pending }) => ({ finding, pending })),
    foreign: comparison.foreign.map((row) => ({ ...row, name: toPrintable(row.name) })),
    compared: comparison.compared,
    notCompared: comparison.notCompared.map(toPrintable),
  };
}
