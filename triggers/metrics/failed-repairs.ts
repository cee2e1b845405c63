// The one metric that needs several resources: a failed OVNRepair matters only until its Neutron is
// known to agree with OVN again.
import { lastInSyncTime } from '#shared/api/ovn-status.ts';
import type { Family, Sample } from './family.ts';
import type { Snapshot } from './snapshot.ts';

/** A Neutron, and the OVNRepairs that name it. */
interface RepairHistory {
  neutron: Snapshot;
  repairs: Snapshot[];
}

export const failedRepairs: Family<RepairHistory> = {
  name: 'ovn_repair_failed',
  type: 'gauge',
  help: 'A failed OVNRepair, until a later repair with the utility succeeds or a later comparison or audit is in-sync.',
  samples: (history) => {
    const { namespace, name: neutron } = history.neutron.resource;
    return openFailures(history).map(({ resource }): Sample => [
      { namespace, neutron, repair: resource.name },
      1,
    ]);
  },
};

/** The history of each Neutron that has repairs. */
export function repairHistories(snapshots: Snapshot[]): RepairHistory[] {
  const byNeutron = Map.groupBy(
    snapshots.filter(({ resource }) => resource.kind === 'OVNRepair'),
    ({ resource, neutronName }) => `${resource.namespace}/${neutronName}`,
  );
  return snapshots
    .filter(({ resource }) => resource.kind === 'Neutron')
    .flatMap((neutron) => {
      const repairs = byNeutron.get(`${neutron.resource.namespace}/${neutron.resource.name}`);
      return repairs ? [{ neutron, repairs }] : [];
    });
}

function openFailures({ neutron, repairs }: RepairHistory): Snapshot[] {
  // A repair of an earlier Neutron of this name says nothing about this one. A restored Neutron is
  // the same one, and has its earlier uid as its salt.
  const uids = [neutron.resource.uid, neutron.status.digestSalt];
  const own = repairs.filter(
    ({ status }) => !status.neutronUid || uids.includes(status.neutronUid),
  );
  // A targeted repair that succeeds says nothing of the rest. The audit that follows it does.
  const successes = own.filter(({ status }) => status.phase === 'Succeeded' && !status.results);
  const { drift, ovnAudit } = neutron.status;
  const inSyncTimes = [lastInSyncTime(drift), ovnAudit?.lastInSync].map((time) =>
    Date.parse(time ?? ''),
  );
  const goodTimes = [...inSyncTimes, ...successes.map(endOf)];
  return own
    .filter(({ status }) => status.phase === 'Failed')
    .filter((failure) => !goodTimes.some((time) => time > endOf(failure)));
}

function endOf({ status, createdAt }: Snapshot): number {
  return Date.parse(status.finishedAt ?? createdAt);
}
