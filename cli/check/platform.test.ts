import { expect, test } from 'vitest';
import { judgeKubernetes } from './platform.ts';

test.for([
  ['v1.30.9', 'failed'],
  ['v1.31.0', 'warning'],
  ['v1.33.4-eks-1a2b3c', 'warning'],
  ['v1.34.2+k3s1', 'passed'],
  ['v1.35.0', 'passed'],
])('Kubernetes %s has %s', ([version, result]) => {
  expect(judgeKubernetes(version, true).result).toBe(result);
});
