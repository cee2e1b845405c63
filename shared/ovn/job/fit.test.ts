import { expect, test } from 'vitest';
import {
  auditReport,
  drifted,
  finding,
  outcomes,
  undoRecord,
} from '../../../test/fixtures/audits.ts';
import { outcomesResult, planResult } from './fit.ts';
import { resultLine } from './protocol.ts';
import { outputIn } from './result.ts';

test('a plan that no ConfigMap can hold is refused, with the ways out', () => {
  const many = auditReport(Array.from({ length: 4000 }, (_, index) => finding(`port-${index}`)));
  expect(planResult(undoRecord(drifted))).toEqual({ type: 'plan', record: undoRecord(drifted) });
  expect(planResult(undoRecord(many))).toEqual({
    type: 'refusal',
    reason: 'RepairTooLarge',
    message: expect.stringMatching(/4000 findings takes \d+ KiB.*900 KiB.*spec\.only.*--undo-file/),
  });
});

test('outcomes that are cut keep their totals and their failures', () => {
  const [failure, success] = outcomes('mended', 'overtaken').outcomes;
  const cut = outcomesResult([...Array.from({ length: 100 }, () => success), failure], 1000);
  expect(cut.totals).toEqual({ mended: 100, overtaken: 1 });
  expect(cut.outcomes[0]).toEqual(failure);
  expect(JSON.stringify(cut.outcomes).length).toBeLessThanOrEqual(1001);
});

test('an answer is found among other lines, and no part of one is taken for it', () => {
  const result = { type: 'report', report: drifted };
  const line = resultLine(result);
  expect(outputIn(`a warning\n${line}another\n`)).toEqual({ result });
  expect(outputIn(line.slice(0, -10)).problem).toMatch(/cut off/);
  expect(outputIn(line.slice(100)).problem).toMatch(/containerLogMaxSize/);
});
