import * as z from 'zod';
import { AUDIT_COMPONENT } from '#shared/api/names.ts';
import type { NeutronStatus } from '#shared/api/status.ts';
import type { Subject } from '#shared/runtime/handler.ts';
import type { Reader } from '#shared/runtime/read/reader.ts';
import { observeRepairs, type RepairFacts } from '#shared/ovn/repairs.ts';
import { observeRuns, type Runs } from '#shared/ovn/runs.ts';
import { observeInSync } from '../in-sync.ts';

/** All that a hold needs of the spec. Any spec parses. */
export const holdSpec = z.object({ suspend: z.boolean().catch(false) });

export interface ObservedHold {
  neutron: Subject<z.output<typeof holdSpec>, NeutronStatus>;
  repairs: RepairFacts[];
  runs: Runs;
  /** Set if a queued repair would stop the API although the newest report is `in-sync`. */
  inSync?: string;
}

/** Reads the repairs, and the runs only if one of them has the hold or wants it. */
export async function observeHold(
  neutron: ObservedHold['neutron'],
  reader: Reader,
): Promise<ObservedHold> {
  const repairs = await observeRepairs(neutron, reader);
  const inDemand = neutron.status.hold !== undefined || repairs.some(({ queued }) => queued);
  const runs = inDemand ? await observeAllRuns(neutron, repairs, reader) : { jobs: [], pods: [] };
  const mayStopApi =
    !neutron.status.hold && repairs.some(({ queued, stopApi }) => queued && stopApi);
  const inSync = mayStopApi ? await observeInSync(neutron, repairs, reader) : undefined;
  return { neutron, repairs, runs, inSync };
}

/** The runs of the utility, and the holder's Jobs if those may run our own program. */
async function observeAllRuns(
  { name, status: { hold } }: ObservedHold['neutron'],
  repairs: RepairFacts[],
  reader: Reader,
): Promise<Runs> {
  const runs = await observeRuns(name, reader);
  const holder = repairs.find(({ uid }) => uid === hold?.uid);
  if (!hold || (holder && !holder.targeted)) {
    return runs;
  }
  const { jobs, pods } = await observeRuns(name, reader, reader.home, AUDIT_COMPONENT);
  return { jobs: [...runs.jobs, ...jobs], pods: [...runs.pods, ...pods] };
}
