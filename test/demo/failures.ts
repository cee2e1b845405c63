// The failures that `simulate-failure` can switch on in `make dev`, so that a user can rehearse a
// bad upgrade. The command writes a failure's name to a file, and the simulated node reads it.
import { readFileSync } from 'node:fs';
import { fail, type Pod, type Script } from '../cluster/index.ts';

/** What each argument of `simulate-failure` does. */
export const FAILURES = {
  'db-sync': 'The db-sync Job fails',
  expand: 'The expand Job fails',
  migrate: 'The migrate Job fails',
  contract: 'The contract Job fails',
  rollout: 'Pods crash if their image has not run before',
  none: 'Everything works again',
};

const JOB_LOG = 'oslo_db.exception.DBConnectionError: simulated failure\n';
const POD_LOG = 'ImportError: simulated failure\n';

/** Makes pods fail as the file says at that moment. Leaves the other pods to `otherwise`. */
export function switchedFailures(file: string, otherwise: Script): Script {
  const imagesThatHaveRun = new Set<string>();
  const crashes = ({ image }: Pod, failure: string): boolean => {
    if (failure !== 'rollout') {
      imagesThatHaveRun.add(image);
    }
    return !imagesThatHaveRun.has(image);
  };
  return (pod) => {
    const failure = readFileSync(file, 'utf8');
    if (pod.job) {
      const suffix = failure === 'db-sync' ? '-db-sync' : `-db-${failure}`;
      return pod.job.endsWith(suffix) ? fail(1, JOB_LOG) : otherwise(pod);
    }
    return crashes(pod, failure) ? fail(1, POD_LOG) : otherwise(pod);
  };
}
