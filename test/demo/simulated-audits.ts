// The pods of audits, repairs and undos in `make dev`, which has no databases. They answer as if
// one port's security had been switched off in OVN.
import { AUDIT_COMPONENT } from '#shared/api/names.ts';
import { type JobResult, resultLine, tally } from '#shared/ovn/job/protocol.ts';
import { type Script, succeed } from '../cluster/index.ts';
import { auditReport, finding, healthy, undoRecord } from '../fixtures/audits.ts';

const openPort = finding('33915397-3c13-4a83-a77b-eb3c62edac3e');
const drifted = auditReport([openPort]);

function outcome(result: 'mended' | 'undone'): JobResult {
  const { key, object, id, summary } = openPort;
  return { type: 'outcomes', ...tally([{ key, object, id, summary, result }]) };
}

/** Audits find that port from the start, and again after an undo. Other pods go to `otherwise`. */
export function simulatedAudits(otherwise: Script): Script {
  let report = drifted;
  const tasks: Record<string, () => JobResult> = {
    audit: () => ({ type: 'report', report: { ...report, time: new Date().toISOString() } }),
    plan: () => ({ type: 'plan', record: undoRecord(report) }),
    repair: () => {
      report = healthy;
      return outcome('mended');
    },
    undo: () => {
      report = drifted;
      return outcome('undone');
    },
  };
  return (pod) => {
    const runsOurProgram = pod.container === AUDIT_COMPONENT && !pod.terminating;
    const task = runsOurProgram ? tasks[pod.command[2] ?? ''] : undefined;
    return task ? succeed(resultLine(task())) : otherwise(pod);
  };
}
