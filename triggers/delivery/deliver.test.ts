import { pino } from 'pino';
import { expect, test } from 'vitest';
import { BridgeMetrics } from '../metrics/bridge-metrics.ts';
import { outcomeOf } from './answer.ts';
import { hintEvent, httpDelivery } from './deliver.ts';
import { parseRetryAfter } from './post.ts';

const reply = JSON.stringify({ reads: [], steps: [], error: 'why' });

test.each([
  [200, reply, 'done'],
  [204, '', 'done'],
  [200, '{"reads":7}', 'done'],
  [503, reply, 'failed'],
  [503, '{"reads":[7],"steps":{}}', 'failed'],
  [500, 'boom', 'failed'],
  [400, '{"error":"bad"}', 'failed'],
  [504, '', 'failed'],
  [503, 'no healthy upstream', 'unavailable'],
  [401, '{"error":"no token"}', 'unavailable'],
  [403, '{"error":"not listed"}', 'unavailable'],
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
  const id = (resourceVersion) =>
    hintEvent({ resource, changed: { ...resource, resourceVersion } }).id;
  expect(id('1')).toBe(id('1'));
  expect(id('1')).not.toBe(id('2'));
  expect(hintEvent({ resource, handlers: ['A'], rules: 'r' }).id).toBe(hintEvent({ resource }).id);
});

test.each([
  ['', 'the body is no reply'],
  ['{"reads":[{"kind":"Widget"}],"steps":[]}', 'a read: {"kind":"Widget"}'],
  ['{"reads":[{"kind":"Lease"}],"steps":[]}', 'a read: {"kind":"Lease"}'],
  ['{"reads":[],"steps":[],"handlers":{}}', 'handlers: {}'],
  ['{"reads":[{"kind":"Job","newer":1}],"steps":[],"newer":1}', undefined],
])(
  'a 200 with the body %j is warned of and counted, if a part cannot be used',
  async (body, problem) => {
    const warnings = [];
    const metrics = new BridgeMetrics();
    const deliver = httpDelivery({
      poster: { post: async () => ({ status: 200, body }) },
      functionUrl: () => '',
      log: pino({ level: 'warn' }, { write: (line) => warnings.push(JSON.parse(line).error) }),
      record: (...delivery) => metrics.delivered(...delivery),
    });
    await deliver('gate', { resource: { kind: 'Neutron', namespace: 'ns', name: 'a', uid: 'u' } });
    const exported = await Array.fromAsync(
      metrics.render({ leading: true, loads: [], watches: [], sinkQueue: 0 }),
    );
    expect(warnings).toEqual(problem ? [problem] : []);
    expect(exported.join('')).toContain(
      `unreadable_replies_total{function="gate"} ${warnings.length}\n`,
    );
  },
);
