/** The ConfigMaps of a targeted repair that has ended. */
import * as z from 'zod';
import { runLabels } from '#shared/ovn/runs.ts';
import type { Place, Write } from '#shared/runtime/plan.ts';
import type { Reader } from '#shared/runtime/read/reader.ts';
import type { Repair, TargetedLeftovers } from '../repair/observed.ts';
import { distinct } from '../repair/own-jobs.ts';
import { keep } from './jobs.ts';

const stringMap = z.record(z.string(), z.string());

/** Reads them. `ranAs` is the uid that the repair had when it ran. */
export async function observeTargetedLeftovers(
  repair: Repair,
  ranAs: string,
  places: Place[],
  reader: Reader,
): Promise<TargetedLeftovers> {
  const inputs: TargetedLeftovers['inputs'] = [];
  for (const place of distinct(places)) {
    const listing = reader.listMetadata('ConfigMap', { [runLabels.repairUid]: ranAs }, place);
    // A cluster that is out of reach has failed the list of the Jobs too, which holds the
    // finalizer.
    const { value: listed = [] } = await reader.attempt(listing);
    inputs.push(...listed.map(({ metadata: { name } }) => ({ name, place })));
  }
  return { inputs, orphans: ranAs === repair.uid ? [] : await observeOrphans(repair, reader) };
}

async function observeOrphans(
  { status }: Repair,
  reader: Reader,
): Promise<TargetedLeftovers['orphans']> {
  const kept = [status.undoRecord?.configMap, status.steps?.repair?.configMap];
  const orphans: TargetedLeftovers['orphans'] = [];
  for (const name of kept.filter((each) => each !== undefined)) {
    const object = await reader.get('ConfigMap', name, reader.beside);
    const { data } = stringMap.safeParse(object?.data);
    if (object && data && reader.ownership(object, reader.beside) === 'orphan') {
      orphans.push({ name, data });
    }
  }
  return orphans;
}

/** Deletes the inputs, and takes over the orphans so that they go when the repair does. */
export function tidyTargeted({ inputs, orphans }: TargetedLeftovers, repair: Repair): Write[] {
  return [
    ...inputs.map((input): Write => ({ op: 'delete', kind: 'ConfigMap', ...input })),
    ...orphans.map(({ name, data }) => keep(name, data, repair)),
  ];
}
