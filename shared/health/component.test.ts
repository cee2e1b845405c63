import { expect, test } from 'vitest';
import { healthOf } from './component.ts';
import { NOTICE_REPEAT_SECONDS, noticeEvent, standingNotices } from './notice.ts';

const labels = { 'app.kubernetes.io/name': 'neutron-gate' };
const unmet = (type, status, reason, message) => [{ type, status, reason, message }];

/** `routed` gets the calls, and `r2` is the newest revision. */
function service(conditions, routed, observedGeneration = 2) {
  const traffic = routed ? [{ revisionName: routed, percent: 100 }] : [];
  const status = { observedGeneration, conditions, traffic, latestCreatedRevisionName: 'r2' };
  return { metadata: { name: 'neutron-gate', generation: 2, labels }, status };
}

function podOf(revision, reason) {
  const containerStatuses = [{ name: 'gate', state: { waiting: { reason } } }];
  const metadata = { name: 'p', labels: { ...labels, 'serving.knative.dev/revision': revision } };
  return { metadata, spec: {}, status: { containerStatuses } };
}

const ready = unmet('Ready', 'True');
const unresolved = 'Revision "r2" failed with message: Unable to fetch image "x": not found.';

// oxfmt-ignore
test.for([
  ['is scaled to zero', service(ready, 'r2'), [], undefined],
  ['has a pod that is starting', service(ready, 'r2'), [podOf('r2', 'ContainerCreating')], undefined],
  ['has left a broken revision behind', service(ready, 'r2'), [podOf('r1', 'CrashLoopBackOff')], undefined],
  ['has a first tag that does not resolve', service(unmet('ConfigurationsReady', 'False', 'RevisionFailed', unresolved)), [], ['ImageNotPulled', false]],
  ['has a new tag that does not resolve', service(unmet('ConfigurationsReady', 'False', 'RevisionFailed', unresolved), 'r1'), [], ['ImageNotPulled', true]],
  ['has a failed pull that Knative does not report yet', service(unmet('ConfigurationsReady', 'Unknown'), 'r1'), [podOf('r2', 'ErrImagePull')], ['ImageNotPulled', true]],
  ['is Ready, but its image has gone', service(ready, 'r2'), [podOf('r2', 'ImagePullBackOff')], ['ImageNotPulled', false]],
  ['has a revision that crashes', service(unmet('ConfigurationsReady', 'Unknown')), [podOf('r2', 'CrashLoopBackOff')], ['PodFails', false]],
  ['has a revision that never came up', service(unmet('ConfigurationsReady', 'False', 'RevisionFailed', 'Initial scale was never achieved'), 'r1'), [], ['RevisionFailed', true]],
  ['has no ingress', service(unmet('RoutesReady', 'Unknown', 'IngressNotConfigured'), 'r2'), [], ['RouteNotReady', false]],
  ['is moving its traffic', service(unmet('RoutesReady', 'Unknown', 'TrafficNotMigrated'), 'r1'), [], ['Starting', true]],
  ['has an edit that Knative has not seen', service(ready, 'r2', 1), [], ['Starting', true]],
])('a Knative Service that %s', ([, stored, pods, expected]) => {
  const { problem } = healthOf('gate', { knativeServices: [stored], deployments: [], pods });
  expect(problem && [problem.cause, problem.stillServes]).toEqual(expected);
});

const resource = { kind: 'Neutron', namespace: 'ns', name: 'n', uid: 'u' };
const problem = { cause: 'Unreachable', message: 'no answer' };
const START = Date.parse('2027-01-01T00:00:00Z');
const at = (seconds) => new Date(START + seconds * 1000);
const notice = (seconds, said) =>
  noticeEvent({ resource, function: 'gate', problem: said }, at(seconds));

test.for([
  ['stands until it is repeated', [notice(0, problem)], NOTICE_REPEAT_SECONDS + 10, true],
  ['lapses when the bridge has stopped', [notice(0, problem)], NOTICE_REPEAT_SECONDS * 2, false],
  ['is taken back, even within its second', [notice(0.5), notice(0, problem)], 1, false],
  ['stands again after that', [notice(0), notice(1, problem)], 2, true],
])('a notice %s', ([, events, seconds, stands]) => {
  expect(standingNotices(events, at(seconds))).toEqual(
    stands ? [{ uid: 'u', function: 'gate', problem }] : [],
  );
});
