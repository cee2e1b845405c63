import * as fc from 'fast-check';
import { expect, it } from 'vitest';
import { MessageSplitter } from './splitter.ts';

const text = fc.string({ unit: fc.constantFrom('{', '}', '"', '\\', 'a', 'é', '\n') });
const results = fc.array(fc.array(fc.record({ name: text, tags: fc.array(text) })), {
  maxLength: 3,
});

it('gives every row and message, wherever the stream is cut and whatever its strings hold', () => {
  const property = fc.property(results, fc.integer({ min: 1, max: 40 }), (tables, size) => {
    const echo = { id: 'echo', method: 'echo', params: [] };
    const answer = { id: 1, result: tables.map((rows) => ({ rows })) };
    const stream = `${JSON.stringify(echo)}\n${JSON.stringify(answer)}${JSON.stringify(echo)}`;
    const messages: unknown[] = [];
    const taken: unknown[][] = tables.map(() => []);
    const splitter = new MessageSplitter((message) => messages.push(message));
    splitter.takeRow = (result, row) => taken[result]?.push(row);

    for (let at = 0; at < stream.length; at += size) {
      splitter.push(stream.slice(at, at + size));
    }

    expect(taken).toEqual(tables);
    const withoutRows = tables.map((rows) => ({ rows: rows.map(() => null) }));
    expect(messages).toEqual([echo, { id: 1, result: withoutRows }, echo]);
  });
  return fc.assert(property, { seed: 7047 });
});
