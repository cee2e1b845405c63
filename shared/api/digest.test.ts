import { expect, test } from 'vitest';
import { canonical, sameValue } from './digest.ts';

// Stored digests depend on this text.
test.for([
  [{ b: [{ d: 1, c: undefined }], a: null }, '{"a":null,"b":[{"d":1}]}'],
  [{ x: 1, 10: 1, 9: 1, B: 1 }, '{"9":1,"10":1,"B":1,"x":1}'],
  [JSON.parse('{"a":1,"__proto__":{"b":2}}'), '{"__proto__":{"b":2},"a":1}'],
  [[undefined, new Date(0)], '[null,"1970-01-01T00:00:00.000Z"]'],
  [undefined, 'null'],
])('the canonical text of %j is %s', ([value, text]) => {
  expect(canonical(value)).toBe(text);
});

test('two values are the same exactly if their canonical texts are', () => {
  const scalars = [undefined, null, 0, '', '0', false];
  const lists = [[], [null], [undefined], [1, 2], [2, 1], [[]], [{}]];
  const records = [{}, { a: undefined }, { a: null }, { b: null }, { a: {} }, { a: [] }, { 0: 1 }];
  const values = [...scalars, ...lists, ...records, { a: 1, b: 2 }, { b: 2, a: 1 }];
  for (const a of values) {
    for (const b of structuredClone(values)) {
      const texts = [canonical(a), canonical(b)];
      expect(sameValue(a, b), texts.join(' and ')).toBe(texts[0] === texts[1]);
    }
  }
});
