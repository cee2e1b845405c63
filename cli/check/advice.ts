import type { Health } from '#shared/health/component.ts';
import type { Cause } from '#shared/health/problem.ts';
import { nameOf, selectorOf } from '../../knative/source/installation.ts';
import { selectorOf as asSelector } from '#shared/kube/object.ts';
import type { ClusterFlags } from '../flags.ts';
import { kubectl, type Suggestion } from '../suggest.ts';

/** The component that advice is about. */
export interface Patient extends Pick<Health, 'name' | 'runsAs'> {
  /** They reach the operator's namespace. */
  flags: ClusterFlags;
}

type CommandFor = (patient: Patient) => string;

const podsOf = (name: string): string[] => ['-l', asSelector(selectorOf(name))];
const describe: CommandFor = ({ name, runsAs, flags }) =>
  kubectl(flags, 'describe', runsAs === 'Knative Service' ? 'ksvc' : 'deployment', nameOf(name));
const describePods: CommandFor = ({ name, flags }) =>
  kubectl(flags, 'describe', 'pods', ...podsOf(name));
const logsOf =
  (component?: string): CommandFor =>
  ({ name, flags }) =>
    kubectl(flags, 'logs', ...podsOf(component ?? name), '-c', component ?? name, '--tail=50');
const knativePods: CommandFor = ({ flags }) =>
  kubectl({ ...flags, namespace: 'knative-serving' }, 'get', 'pods');
const describeActivator: CommandFor = ({ flags }) =>
  kubectl({ ...flags, namespace: 'knative-serving' }, 'describe', 'deployment', 'activator');
const warnings: CommandFor = ({ flags }) =>
  kubectl(flags, 'get', 'events', '--field-selector', 'type=Warning');

const adviceByCause: Record<Cause, [text: string, ...commands: CommandFor[]]> = {
  NotDeployed: ['Deploy it, in the version that the other components have.'],
  ScaledToZero: [
    'Scale it up, unless `kubectl neutron run` stands in for it.',
    ({ name, flags }) => kubectl(flags, 'scale', 'deployment', nameOf(name), '--replicas=1'),
  ],
  ImageNotPulled: [
    'Correct the image or its pull Secret, or deploy the previous image again.',
    describe,
  ],
  PodFails: [
    'Mend what keeps its pod from running, or deploy the previous version again.',
    describePods,
    logsOf(),
  ],
  RevisionFailed: [
    'Correct the new revision, or deploy the previous version again. If its pod is gone, the events still say why, and only a new revision starts another: change a pod annotation to try the same image again.',
    describe,
    warnings,
  ],
  RouteNotReady: ["See that Knative's ingress is installed and runs.", describe, knativePods],
  Starting: ['If this lasts, look at its pods.', describe, describePods],
  ActivatorDown: [
    'Bring the activator back. Every call to a function passes through it.',
    describeActivator,
    knativePods,
  ],
  Unreachable: [
    "Mend the way from the bridge to it: a NetworkPolicy, DNS or, with Knative, the ingress and the activator. If you have just done so, wait for the bridge's next call. Its log has each one that failed.",
    logsOf('bridge'),
  ],
  TokenRefused: [
    'It accepts only calls with a valid token of the bridge. A bridge of 0.1.0 sends none, so deploy the bridge from the same version and with the same options as the functions.',
    logsOf('bridge'),
  ],
  CallFails: [
    'Mend what the error names. After an upgrade of the operator, see that its CRDs and roles were applied too.',
    logsOf(),
  ],
};

/** What to do about a component that does not work. */
export function adviceOn(cause: Cause, patient: Patient): Suggestion {
  const [text, ...commands] = adviceByCause[cause];
  return { text, commands: commands.map((command) => command(patient)) };
}

/** A message as a sentence that another can follow. */
export function sentence(message: string): string {
  return `${message.replace(/[\s.]+$/, '')}.`;
}
