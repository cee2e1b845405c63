import { expect, test } from 'vitest';
import { requestSlots } from './slots.ts';

const followUp = requestSlots.find(({ field }) => field === 'ovnAuditFollowUp');
const at = (second) => `2026-01-01T00:00:0${second}Z`;
const ovnAudit = { startedAt: at(5) };
const repair = (name, second) => ({ name, changedAt: at(second) });
const answered = { ovnAudit, ovnAuditFollowUp: { request: `${at(7)} OVNRepair b` } };

test.for([
  ['nothing before the first audit', {}, [repair('a', 6)], ''],
  ['nothing for a repair that the audit has seen', { ovnAudit }, [repair('a', 4)], ''],
  ['nothing for a repair that has changed nothing', { ovnAudit }, [{ name: 'a' }], ''],
  [
    'an audit for a repair of the same second',
    { ovnAudit },
    [repair('a', 5)],
    `${at(5)} OVNRepair a`,
  ],
  [
    'one for the newest of several',
    { ovnAudit },
    [repair('z', 6), repair('b', 7)],
    `${at(7)} OVNRepair b`,
  ],
  ['no other once that repair is deleted', answered, [repair('z', 6)], `${at(7)} OVNRepair b`],
])('repairs ask for %s', ([, status, repairs, request]) => {
  expect(followUp.request({ status }, repairs)).toBe(request);
});
