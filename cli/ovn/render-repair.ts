import type { RepairSpec, RepairStatus } from '#shared/api/repair.ts';
import { outcomesSchema } from '#shared/ovn/job/protocol.ts';
import type { Cluster } from '../cluster.ts';
import { counted, paragraph, type Screen, sections, table } from '../terminal/layout.ts';
import { clean } from '../terminal/text.ts';
import { outcomeLines } from './audit/render.ts';
import { driftTable } from './findings.ts';

/** What the user agrees to, beyond the report, and on which cluster. */
export function renderTerms(
  spec: RepairSpec,
  { namespace, kube }: Cluster,
  { paint }: Screen,
): string[] {
  const api = {
    Stop: 'stopped until the repair ends, as is the maintenance worker',
    Live: paint(
      'yellow',
      'keeps running: a port that is created meanwhile can be deleted from OVN',
    ),
  };
  const snapshot = spec.skipBackup
    ? paint('yellow', 'none, so there is no way back')
    : 'of the Northbound database, first';
  return [
    paint(
      'bold',
      `Repair of Neutron ${namespace}/${spec.neutronRef.name} on ${kube.connection.server}`,
    ),
    ...table([
      ['API', api[spec.api ?? 'Live']],
      ['Snapshot', snapshot],
      ['Deletions', `refused if a fresh comparison shows more than ${spec.maxDeletions}`],
      ['Other drift', 'refused if a fresh comparison shows any that is not listed above'],
    ]),
  ];
}

/** The report listed what was mended already, so only what needs attention is listed again. */
const parts = [
  ['unapproved', 'Not in the approved report'],
  ['beyondApproval', 'Changed beyond the approved report'],
  ['remaining', 'Still drifted'],
] as const;

/** How a repair has ended. */
export function renderOutcome(status: RepairStatus, screen: Screen): string[] {
  const drift = parts.map(([key, title]) => {
    const part = status[key];
    if (!part?.total) {
      return [];
    }
    return [
      screen.paint('bold', `${title}, ${counted(part.total, 'object')}:`),
      ...driftTable(part, screen),
    ];
  });
  return sections(headline(status, screen), ...drift, resultLines(status, screen));
}

/** What became of each finding of a targeted repair or an undo, as far as the status lists them. */
function resultLines({ results, steps }: RepairStatus, screen: Screen): string[] {
  const outcomes = outcomesSchema.shape.outcomes.safeParse(results?.findings).data;
  if (!results || !outcomes) {
    return [];
  }
  const unlisted =
    Object.values(results.totals).reduce((sum, count) => sum + count, 0) - outcomes.length;
  const configMap = steps?.repair?.configMap;
  const more =
    unlisted > 0 && configMap ? [`ConfigMap ${clean(configMap)} lists ${unlisted} more.`] : [];
  return [...outcomeLines(outcomes, screen), ...more];
}

function headline(
  { phase, reason = '', message = '', steps }: RepairStatus,
  screen: Screen,
): string[] {
  const result =
    phase === 'Succeeded' ? screen.paint('green', `✓ ${phase}`) : screen.paint('red', `✗ ${phase}`);
  const lines = [`${result}: ${clean(reason)}`, ...paragraph(message, screen)];
  // The snapshot matters only once the repair has begun to change things.
  if (steps?.repair && steps.backup?.result === 'succeeded') {
    const { namespace, job } = steps.backup;
    lines.push(
      ...paragraph(`Job ${namespace}/${job} took the snapshot from before the repair.`, screen),
    );
  }
  return lines;
}
