import { expect, test } from 'vitest';
import { expire } from './expiry.ts';

const finishedAt = '2026-01-01T00:00:00Z';
const after = (seconds) => new Date(Date.parse(finishedAt) + seconds * 1000);
const repair = (ttlSecondsAfterFinished) => ({
  name: 'fix',
  namespace: 'os',
  spec: { ttlSecondsAfterFinished },
  status: { finishedAt },
});

test('a repair waits for its time, and then deletes itself', () => {
  expect(expire(repair(60), false, after(20))).toEqual({ steps: [], wakeAfterSeconds: 40 });
  expect(expire(repair(60), false, after(60)).steps[0].writes).toMatchObject([
    { op: 'delete', kind: 'OVNRepair', name: 'fix' },
  ]);
});

test('it stays without a time to live, and while an undo needs its record', () => {
  expect(expire(repair(undefined), false, after(1e6))).toEqual({ steps: [] });
  expect(expire(repair(60), true, after(1e6))).toEqual({ steps: [] });
});
