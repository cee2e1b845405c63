import { expect, test } from 'vitest';
import { editsOf, firstToCall } from './edits.ts';

const base = { image: { tag: '1' }, deployment: { replicas: 3, priorityClassName: 'a' } };
const neutron = (generation, spec) => ({ metadata: { uid: 'a', generation }, spec });
const scaled = { ...base.deployment, replicas: 4 };

test.for([
  ['the replicas', { deployment: scaled }, 'workloads'],
  ['replicas that were not set', { workers: { deployment: { replicas: 2 } } }, 'workloads'],
  ['the autoscaling', { autoscaling: { maxReplicas: 5 } }, 'workloads'],
  ['the image', { image: { tag: '2' } }, undefined],
  ['the replicas and the image', { deployment: scaled, image: { tag: '2' } }, undefined],
  ['the replicas and a field beside them', { deployment: { replicas: 4 } }, undefined],
])('an edit of %s', ([, change, first]) => {
  const before = editsOf(neutron(1, base));
  expect(firstToCall(before, editsOf(neutron(2, { ...base, ...change }), before))).toBe(first);
});
