import { blockerOf, type InterlockStatus } from '#shared/api/interlocks.ts';
import { awaitedFor } from '#shared/ovn/awaited.ts';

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
