// The conditions are those that Knative Serving 1.22.1 wrote on a real node.
import { expect, test } from 'vitest';
import { knativeProblem } from './knative.ts';

const NEWEST = 'neutron-gate-00001';

function problemOf(configuration, latestCreatedRevisionName) {
  const conditions = [{ type: 'ConfigurationsReady', ...configuration }];
  const status = { observedGeneration: 1, conditions, latestCreatedRevisionName };
  return knativeProblem({ metadata: { name: 'neutron-gate', generation: 1 }, status });
}

const failedWith = (cause) => ({
  status: 'False',
  reason: 'RevisionFailed',
  message: `Revision "${NEWEST}" failed with message: ${cause}.`,
});

test.for([
  [undefined, 'Its first revision is not ready yet'],
  [NEWEST, `Revision ${NEWEST} is not ready yet`],
])(
  'a Service that was just created, with the revision %s, is not called out of date',
  ([revision, message]) => {
    const atWork = {
      status: 'Unknown',
      reason: 'OutOfDate',
      message: 'The Configuration is still working to reflect the latest desired specification.',
    };
    expect(problemOf(atWork, revision)).toMatchObject({ cause: 'Starting', message });
    expect(problemOf({ status: 'Unknown' }, revision)).toMatchObject({
      cause: 'Starting',
      message,
    });
  },
);

test('a failed pull is still suspected when Knative has removed the pod', () => {
  expect(problemOf(failedWith('Initial scale was never achieved'), NEWEST)).toEqual({
    cause: 'RevisionFailed',
    message: `Revision ${NEWEST} did not become ready in time, and Knative has removed its pod ("Initial scale was never achieved"). Most often, the node could not pull the image`,
    stillServes: false,
  });
});

test("a crash is told with the container's last words, on one line", () => {
  const lastWords = 'Container failed with: node: --no-such-flag is not allowed in NODE_OPTIONS';
  expect(problemOf(failedWith(`${lastWords}\n`), NEWEST)?.message).toBe(
    `RevisionFailed: Revision "${NEWEST}" failed with message: ${lastWords}`,
  );
});
