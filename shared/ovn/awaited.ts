import type { BlockerOf } from '../api/interlocks.ts';
import { describeOutdated } from '../protocol/contract.ts';

/** What has to come about before a check or an audit may start, to follow "Waiting for". */
export function awaitedFor(blocker: BlockerOf<'check' | 'drift audit'>): string {
  switch (blocker.kind) {
    case 'no-schema':
      return 'the database schema to be ready';
    case 'stopped':
      return 'the Neutron to start, which it does once spec.stopped is unset and its schema is checked';
    case 'upgrade':
    case 'migration-job':
      return 'the migration to end';
    case 'upgrade-step':
      return 'the upgrade to end or to pause';
    case 'outdated':
      return `the operator to be of one version. ${describeOutdated(blocker.functions)}`;
    case 'repair':
      return `OVNRepair ${blocker.repair} to end`;
  }
}
