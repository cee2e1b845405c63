// The timing of streams, on a clock that the test moves. test/integration/bridge.test.ts watches a
// real API server.
import { PassThrough } from 'node:stream';
import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { Kube } from './client.ts';
import { watch } from './watch.ts';

const BOOKMARK = `${JSON.stringify({ type: 'BOOKMARK', object: { metadata: { resourceVersion: '2' } } })}\n`;

let server, stop;
beforeEach(() => {
  vi.useFakeTimers({ now: 0, toFake: ['setTimeout', 'clearTimeout', 'Date'] });
  server = { bookmarks: true, isDead: false, opened: [], failures: [] };
  stop = new AbortController();
  const listener = {
    changed() {},
    failed: async () => void server.failures.push(Date.now() / 1000),
  };
  void watch(new Kube({ send }, 'test'), { kind: 'Secret' }, listener, { signal: stop.signal });
});
afterEach(() => {
  stop.abort();
  vi.useRealTimers();
});

/** Sends a bookmark each minute and 2 s before the end, as the API server does. */
async function send({ query, signal }) {
  const response = Object.assign(new PassThrough(), { statusCode: 200 });
  if (!query.watch) {
    return response.end(JSON.stringify({ metadata: { resourceVersion: '1' }, items: [] }));
  }
  const seconds = Number(query.timeoutSeconds);
  server.opened.push({ at: Date.now() / 1000, seconds });
  if (server.isDead) {
    return new Promise((_, reject) => signal.addEventListener('abort', reject));
  }
  signal.addEventListener('abort', () => response.destroy(new Error('aborted')));
  const at = (second, act) => setTimeout(() => server.isDead || act(), second * 1000);
  const bookmark = () => server.bookmarks && !response.destroyed && response.write(BOOKMARK);
  for (let second = 60; second < seconds - 2; second += 60) {
    at(second, bookmark);
  }
  at(seconds - 2, bookmark);
  at(seconds, () => response.end());
  return response;
}

async function pass(seconds) {
  for (let second = 0; second < seconds; second++) {
    await new Promise(setImmediate);
    await vi.advanceTimersByTimeAsync(1000);
  }
}

const lengths = () => server.opened.map(({ seconds }) => (seconds > 60 ? 'long' : 'short'));

test('streams grow long while bookmarks come', async () => {
  await pass(2000);
  expect([lengths(), server.failures]).toEqual([['short', 'short', 'long', 'long'], []]);
});

test('streams stay short without bookmarks', async () => {
  server.bookmarks = false;
  await pass(600);
  expect([new Set(lengths()), server.failures]).toEqual([new Set(['short']), []]);
});

test('bookmarks that stop are no failure, and make the streams short again', async () => {
  await pass(300);
  server.bookmarks = false;
  await pass(200);
  expect(lengths().slice(2, 5)).toEqual(['long', 'short', 'short']);
  expect(server.failures).toEqual([]);
});

test('a dead long stream is replaced after 76 s, and the outage is reported 15 s later', async () => {
  await pass(125);
  server.isDead = true;
  await pass(120);
  const [long, next] = server.opened.slice(2);
  expect([long.seconds > 60, next.at - long.at]).toEqual([true, expect.closeTo(76, -0.5)]);
  expect(server.failures).toEqual([expect.closeTo(next.at + 15, -0.5)]);
});

test('a dead short stream is a failure after 76 s', async () => {
  await pass(10);
  server.isDead = true;
  await pass(80);
  expect(server.failures).toEqual([expect.closeTo(76, -0.5)]);
});
