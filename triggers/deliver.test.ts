import { expect, test } from 'vitest';
import { hintEvent, outcomeOf } from './deliver.ts';
import { parseRetryAfter } from './post.ts';

const reply = JSON.stringify({ reads: [], steps: [], error: 'why' });

test.each([
  [200, reply, 'done'],
  [204, '', 'done'],
  [200, '{"reads":7}', 'done'],
  [503, reply, 'failed'],
  [500, 'boom', 'failed'],
  [400, '{"error":"bad"}', 'failed'],
  [504, '', 'failed'],
  [503, 'no healthy upstream', 'unavailable'],
  [404, '', 'unavailable'],
  [429, reply, 'unavailable'],
])('status %i with the body %j is %s', (status, body, result) => {
  expect(outcomeOf({ status, body }).result).toBe(result);
});

test.each([
  ['7', 7000],
  ['Thu, 01 Jan 1970 00:00:30 GMT', 20_000],
  ['Thu, 01 Jan 1970 00:00:05 GMT', undefined],
  ['999999999999', 3_600_000],
  ['0', undefined],
  ['soon', undefined],
])('Retry-After: %s', (header, ms) => {
  expect(parseRetryAfter(header, 10_000)).toBe(ms);
});

test('a redelivery has the same id, and another change has another', () => {
  const resource = { kind: 'Neutron', namespace: 'ns', name: 'a', uid: 'u' };
  const id = (resourceVersion) => hintEvent({ resource, changed: { ...resource, resourceVersion } }).id;
  expect(id('1')).toBe(id('1'));
  expect(id('1')).not.toBe(id('2'));
});
