import { AUDIT_COMPONENT } from '#shared/api/names.ts';
import { observeRuns, type Runs } from '#shared/ovn/runs.ts';
import type { Reader } from '#shared/runtime/read/reader.ts';

/** Lists a Neutron's audits. The Jobs of a repair run the same program, and are left out. */
export async function observeAuditRuns(neutron: string, reader: Reader): Promise<Runs> {
  const { jobs, pods } = await observeRuns(neutron, reader, reader.home, AUDIT_COMPONENT);
  return {
    jobs: jobs.filter(({ repairUid }) => !repairUid),
    pods: pods.filter(({ repairUid }) => !repairUid),
  };
}
