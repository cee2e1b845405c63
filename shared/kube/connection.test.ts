import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { KubeConfig } from '@kubernetes/client-node/dist/config.js';
import { expect, onTestFinished, test, vi } from 'vitest';
import { Connection } from './connection.ts';

/** A connection to a server that answers with the path and the credentials of each request. */
async function connect(user) {
  const server = createServer(({ url, headers }, response) =>
    response.end(JSON.stringify([url, headers.authorization])),
  );
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const config = new KubeConfig();
  const url = `http://127.0.0.1:${server.address().port}/behind/a/proxy/`;
  config.loadFromClusterAndUser({ name: 'cluster', server: url, skipTLSVerify: true }, user);
  const connection = new Connection(config, 'test');
  vi.useFakeTimers({ toFake: ['performance'] });
  onTestFinished(() => {
    vi.useRealTimers();
    connection.close();
    server.close();
  });
  return async (path) => json(await connection.send({ method: 'GET', path }));
}

test('renewed credentials are used a second later', async () => {
  const user = { name: 'user', token: 'old' };
  const get = await connect(user);
  expect(await get('/one')).toEqual(['/behind/a/proxy/one', 'Bearer old']);
  user.token = 'new';
  vi.advanceTimersByTime(1000);
  expect(await get('/two')).toEqual(['/behind/a/proxy/two', 'Bearer new']);
});

test('credentials that cannot be read fail a request, and are read again later', async () => {
  const user = { name: 'user', token: 'valid', certFile: '/no/such/file' };
  const get = await connect(user);
  await expect(get('/one')).rejects.toThrow(/no answer from .*\/no\/such\/file/);
  delete user.certFile;
  vi.advanceTimersByTime(1000);
  expect(await get('/two')).toEqual(['/behind/a/proxy/two', 'Bearer valid']);
});
