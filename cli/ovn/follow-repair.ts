import { findCondition } from '#shared/api/conditions.ts';
import { repairFinished, type RepairStatus, repairStatus } from '#shared/api/repair.ts';
import { type KubeObject, valueAt } from '#shared/kube/object.ts';
import type { Cluster } from '../cluster.ts';
import { API_DOWN_EXIT, INTERRUPTED_EXIT, NOT_REPAIRED_EXIT } from '../exit-codes.ts';
import type { ClusterFlags, OutputFlags } from '../flags.ts';
import { expectAnswer, follow, statusOf } from '../resource.ts';
import { adviceFor } from '../status/advice.ts';
import { targetedRepairAdvice } from '../status/remedies/ovn.ts';
import { subjectOf } from '../status/subject.ts';
import { kubectl, renderSuggestion, type Suggestion } from '../suggest.ts';
import { screenOf, sections } from '../terminal/layout.ts';
import { print, type Progress, serialise, startProgress } from '../terminal/output.ts';
import { renderOutage, untilApiIsBack } from './api-return.ts';
import { renderOutcome } from './render-repair.ts';

/**
 * Follows the repair that `start` gives until it has ended and the API is back, then shows the
 * outcome.
 */
export async function followRepair(
  cluster: Cluster,
  neutron: KubeObject,
  start: () => Promise<KubeObject>,
  { output }: OutputFlags,
): Promise<void> {
  // Ctrl-C is caught from before the creation, so that it never leaves a repair that the user does
  // not know of.
  const interrupted = new AbortController();
  process.once('SIGINT', () => interrupted.abort());
  const repair = await start();
  const progress = startProgress();
  progress(`Following OVNRepair ${repair.metadata.name}. Ctrl-C does not stop it.`);
  const ended = await untilEnded(cluster, repair, progress, interrupted.signal).catch(
    (error: unknown) => {
      sayItGoesOn(cluster, neutron, repair);
      throw error;
    },
  );
  if (!ended) {
    if (!interrupted.signal.aborted) {
      throw new Error(`OVNRepair ${repair.metadata.name} was deleted`);
    }
    process.exitCode = INTERRUPTED_EXIT;
    sayItGoesOn(cluster, neutron, repair);
    return;
  }
  const status = statusOf(ended, repairStatus);
  const stoppedApi = status.startedAt && valueAt(ended.spec, 'api') === 'Stop';
  const outage = stoppedApi
    ? await untilApiIsBack(cluster, neutron, progress, interrupted.signal)
    : undefined;

  const lines = output
    ? [await serialise(withoutManagedFields(ended), output)]
    : outcomeLines(cluster, neutron, ended);
  process.exitCode = exitCodeOf(status, outage);
  print([''], process.stderr);
  print(lines);
  if (outage) {
    print(['', ...renderOutage(outage, cluster, neutron)], process.stderr);
  }
}

function exitCodeOf({ phase }: RepairStatus, outage: string | undefined): number {
  if (phase !== 'Succeeded') {
    return NOT_REPAIRED_EXIT;
  }
  return outage ? API_DOWN_EXIT : 0;
}

function withoutManagedFields(object: KubeObject): object {
  return { ...object, metadata: { ...object.metadata, managedFields: undefined } };
}

/** How a repair has ended, and what to do next. */
function outcomeLines({ flags }: Cluster, neutron: KubeObject, repair: KubeObject): string[] {
  const screen = screenOf(process.stdout);
  const status = statusOf(repair, repairStatus);
  const next = nextAfter(repair, status, neutron, flags);
  return sections(renderOutcome(status, screen), next ? renderSuggestion(next, screen) : []);
}

function nextAfter(
  repair: KubeObject,
  status: RepairStatus,
  neutron: KubeObject,
  flags: ClusterFlags,
): Suggestion | undefined {
  const { name } = repair.metadata;
  if (status.phase === 'Succeeded' && status.undoRecord) {
    return {
      text: 'To take this back:',
      commands: [kubectl(flags, 'neutron', 'ovn', 'undo', name)],
    };
  }
  const { reason = '' } = findCondition(status, 'Repaired') ?? {};
  const table = valueAt(repair.spec, 'api') ? undefined : targetedRepairAdvice;
  return adviceFor({ reason }, { ...subjectOf('Neutron', neutron, flags), repair: name }, table);
}

async function untilEnded(
  cluster: Cluster,
  repair: KubeObject,
  progress: Progress,
  signal: AbortSignal,
): Promise<KubeObject | undefined> {
  using silence = expectAnswer(progress);
  const judge = (object: KubeObject): KubeObject | undefined => {
    const status = statusOf(object, repairStatus);
    if (repairFinished(status)) {
      return object;
    }
    if (status.phase) {
      silence[Symbol.dispose]();
      // The condition also tells of a Job that the API server refuses.
      const message = findCondition(status, 'Repaired')?.message ?? status.message;
      progress(`${status.phase.padEnd(11)}  ${message}`);
    }
    return undefined;
  };
  return await follow(cluster, 'OVNRepair', repair, judge, signal);
}

function sayItGoesOn(
  { flags }: Cluster,
  neutron: KubeObject,
  { metadata: { name }, spec }: KubeObject,
): void {
  const effect = valueAt(spec, 'api') ? 'the API comes back' : 'its undo record is deleted too';
  const suggestions: Suggestion[] = [
    {
      text: `OVNRepair ${name} goes on in the cluster. To follow it again:`,
      commands: [kubectl(flags, 'neutron', 'ovn', 'repair', neutron.metadata.name, '--follow')],
    },
    {
      text: `To cancel it (${effect}; a repair that is cut short stays half applied):`,
      commands: [kubectl(flags, 'delete', 'ovnrepair', name)],
    },
  ];
  const screen = screenOf(process.stderr);
  const lines = suggestions.flatMap((suggestion) => renderSuggestion(suggestion, screen));
  print(['', ...lines], process.stderr);
}
