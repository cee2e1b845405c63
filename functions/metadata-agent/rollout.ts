import * as z from 'zod';
import { verdict, type Verdict } from '#shared/api/conditions.ts';
import { childNames, selectorLabels } from '#shared/api/names.ts';
import { podFacts } from '#shared/pods/facts.ts';
import { earliest, judgeTroubles, type Trouble } from '#shared/pods/grace.ts';
import { podTrouble } from '#shared/pods/trouble.ts';
import { lookAgainSeconds, type MissingPod, observeMissingPod } from '#shared/pods/uncreated.ts';
import type { Reader } from '#shared/runtime/read/reader.ts';

/** How far the agent's DaemonSet has come. */
export interface Rollout {
  desired: number;
  ready: number;
  rolledOut: boolean;
  troubles?: Trouble[];
  /** Set while a node has no pod. */
  missing?: MissingPod;
}

const count = z.number().default(0);
const daemonSetStatus = z
  .object({
    observedGeneration: count,
    desiredNumberScheduled: count,
    updatedNumberScheduled: count,
    numberReady: count,
  })
  .prefault({});

/** Reads the DaemonSet, and its pods while they are not all ready. */
export async function observeRollout(name: string, reader: Reader): Promise<Rollout | undefined> {
  const object = await reader.child('DaemonSet', childNames.daemonSet(name));
  if (!object) {
    return undefined;
  }
  const status = daemonSetStatus.parse(object.status);
  const { desiredNumberScheduled: desired, numberReady: ready } = status;
  const { uid, generation = 0, deletionTimestamp } = object.metadata;
  const statusIsCurrent = !deletionTimestamp && status.observedGeneration >= generation;
  const allUpdated = status.updatedNumberScheduled === desired;
  const rolledOut = statusIsCurrent && allUpdated && ready === desired;
  // Once its controller has acted, every failing pod of an earlier template is on its way out.
  if (rolledOut || !statusIsCurrent) {
    return { desired, ready, rolledOut };
  }
  const pods = await reader.list('Pod', selectorLabels({ kind: 'NeutronMetadataAgent', name }));
  const lacksPod = pods.filter((pod) => !podFacts(pod).ended).length < desired;
  const missing = lacksPod ? await observeMissingPod(uid, pods, reader) : undefined;
  const troubles = [...pods.map(podTrouble), missing?.refusal].filter((each) => each !== undefined);
  return { desired, ready, rolledOut, troubles, missing };
}

/** The condition `DaemonSetReady`. */
export function rolloutVerdict(
  { desired, ready, rolledOut, troubles = [] }: Rollout,
  now: Date,
): Verdict {
  const progress = `${ready} of ${desired} pods are ready`;
  if (rolledOut) {
    return verdict('DaemonSetReady', 'DaemonSetReady', `${progress} and up to date`);
  }
  const { failed, message } = judgeTroubles(troubles, now);
  const reason = failed ? 'RolloutFailed' : 'DaemonSetProgressing';
  return verdict('DaemonSetReady', reason, message ? `${progress}: ${message}` : progress);
}

/** When a rollout has to be judged again, although nothing has changed. */
export function rolloutDeadline(rollout: Rollout | undefined, now: Date): number | undefined {
  const { wakeAfterSeconds } = judgeTroubles(rollout?.troubles ?? [], now);
  return earliest(wakeAfterSeconds, lookAgainSeconds(rollout?.missing));
}
