import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { baseStatus } from '#shared/api/base-status.ts';
import { conditionReasons } from '#shared/api/conditions.ts';
import { releases } from '../../test/released/releases.ts';
import { customKinds } from './custom-kinds.ts';
import { conditionWriters, fieldWriters } from './status-writers.ts';

test.for(customKinds)(
  "each field of a $kind's status has an owner, or is the runtime's",
  (custom) => {
    const writers = fieldWriters(custom.kind);
    const open = Object.keys(custom.status.shape).filter((field) => !writers[field]);
    expect(open.filter((field) => !(field in baseStatus.shape))).toEqual([]);
  },
);

test("each condition has an owner, or is the runtime's", () => {
  const owned = customKinds.flatMap(({ kind }) => Object.keys(conditionWriters(kind)));
  const open = Object.keys(conditionReasons).filter((type) => !owned.includes(type));
  const ofRuntime = ['Ready', 'Reconciling', 'Stalled', 'FunctionsCurrent'];
  expect(open.filter((type) => !ofRuntime.includes(type))).toEqual([]);
});

function recordedDecisions(folder) {
  return readdirSync(folder)
    .flatMap((file) => readFileSync(join(folder, file), 'utf8').trim().split('\n'))
    .map((line) => JSON.parse(line).neutronRecord)
    .filter((record) => record?.type === 'decision');
}

test.for(releases())('the functions of $version may write all that they planned', ({ folder }) => {
  const writes = recordedDecisions(join(folder, 'recordings')).flatMap((decision) => {
    const { kind } = decision.resource;
    const writers = { ...fieldWriters(kind), ...conditionWriters(kind) };
    return decision.plan.steps
      .flatMap(({ status = {}, conditions = [], onError = [], dropConditions = [] }) => [
        ...Object.keys(status),
        ...conditions.concat(onError).map(({ type }) => type),
        ...dropConditions,
      ])
      .map((part) => ({ part, by: decision.function, writers: writers[part] }));
  });
  expect(writes.map(({ part }) => part)).toContain('hold');
  expect(writes.filter(({ by, writers }) => writers && !writers.includes(by))).toEqual([]);
});
