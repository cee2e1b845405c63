import { type BlockerOf, blockerOf, type InterlockStatus } from '#shared/api/interlocks.ts';
import { describeOutdated } from '#shared/protocol/contract.ts';

/** What keeps audits from starting. */
export interface Obstacle {
  /** To follow "Waiting for". */
  awaited: string;
  /** An audit that runs is ended too, so that it holds up no change of the schema. */
  endsRunning: boolean;
}

/** What in a Neutron's status keeps audits from starting, if anything does. */
export function obstacleOf(status: InterlockStatus): Obstacle | undefined {
  const blocker = blockerOf('drift audit', status);
  return (
    blocker && {
      awaited: awaitedFor(blocker),
      endsRunning: !['repair', 'outdated'].includes(blocker.kind),
    }
  );
}

function awaitedFor(blocker: BlockerOf<'drift audit'>): string {
  switch (blocker.kind) {
    case 'no-schema':
      return 'the database schema to be ready';
    case 'stopped':
      return 'the Neutron to start, which it does once spec.stopped is unset and its schema is checked';
    case 'upgrade-step':
      return 'the upgrade to end or to pause';
    case 'migration-job':
      return 'the migration to end';
    case 'outdated':
      return `the operator to be of one version. ${describeOutdated(blocker.functions)}`;
    case 'repair':
      return `OVNRepair ${blocker.repair} to end`;
  }
}
