import { holdsFor, type Verdict } from '#shared/api/conditions.ts';
import { sameValue } from '#shared/api/digest.ts';
import type { Revision } from '#shared/api/status.ts';
import { adopt } from './adoption.ts';
import { dueWork, type Intent, intentOf, revisionOf } from './intent.ts';
import { database, type Move, rest, transition } from './move.ts';
import type { Observed } from './observe.ts';
import { abortMove, noUpgrade, upgradeMove } from './phases.ts';
import { clearTheWay, recordEnd, removeJob, runJob } from './runner.ts';

/** The whole machine: facts first, then what the gate has said. `unprovisioned` is set until the database is there. */
export function nextMove(observed: Observed, unprovisioned: Verdict | undefined): Move {
  const fact = adopt(observed) ?? recordEnd(observed);
  if (fact) return fact;
  const { status, generation } = observed.neutron;
  const intent = intentOf(observed.neutron);
  switch (intent.kind) {
    case 'unjudged':
      return rest();
    case 'refused':
      return refusal(observed, intent);
    case 'abort':
      return abortMove(observed);
    case 'unconfigured':
      // A Secret that goes missing later takes nothing away from a schema that is up to date.
      if (!unprovisioned && holdsFor(status, 'DatabaseReady', generation)) return rest();
      return rest(unprovisioned ?? database('WaitingForConfig', 'Waiting for SecretsReady and OVNEndpointsReady'));
    case 'sync':
      return unprovisioned ? rest(unprovisioned) : syncMove(observed, intent.revision);
    case 'upgrade':
      return unprovisioned ? rest(unprovisioned) : upgradeMove(observed, intent.revision);
  }
}

/** The phase is frozen. A running Job goes on, and one that was about to start does not. */
function refusal(observed: Observed, { reason, message }: Extract<Intent, { kind: 'refused' }>): Move {
  const unstarted = observed.jobs.filter(({ suspended, end }) => suspended && !end);
  const condition: Verdict = { type: 'DatabaseReady', status: 'False', reason, message };
  return rest(condition, ...unstarted.flatMap((job) => removeJob(observed, job)));
}

function syncMove(observed: Observed, wanted: Revision): Move {
  const { neutron, jobs } = observed;
  const { serving, hold, upgrade, targetRelease } = neutron.status;
  // Left over when a user ends an upgrade by editing the status.
  if (upgrade || targetRelease) return transition(noUpgrade);
  const work = dueWork(neutron, { kind: 'sync', revision: wanted }, jobs);
  if (work) return runJob(observed, work);
  const blocked = clearTheWay(observed);
  if (blocked) return blocked;
  const next = { ...wanted, generation: neutron.generation };
  if (sameValue(serving, next)) return rest(database('DatabaseSynced', 'Database schema is up to date'));
  if (hold && serving && !sameValue(revisionOf(serving, serving), wanted)) {
    return rest(database('WaitingForRepair', `The new config waits for OVNRepair ${hold.repair}`));
  }
  return transition({ serving: next });
}
