import { once } from 'node:events';
import { connect, createServer, type Socket } from 'node:net';
import { onTestFinished } from 'vitest';
import type { Cloud } from '#shared/audit/index.ts';
import { parseRemotes } from '#shared/ovsdb/address.ts';
import type { Site } from './rig.ts';

/** Called with each request before the server gets it. It may ask that the answer be lost. */
type Meddler = (request: string) => Promise<'lose-answer' | void>;

/**
 * The site's cloud with a relay before its Northbound, so that a test can act at an exact moment.
 */
export async function behindRelay(site: Site, meddle: Meddler): Promise<Cloud> {
  const port = Number(site.northbound.address.split(':').at(-1));
  const sockets = new Set<Socket>();
  const relay = createServer((client) => {
    const server = connect(port, '127.0.0.1');
    let losesAnswer = false;
    let forwarded = Promise.resolve();
    client.on('data', (request) => {
      forwarded = forwarded.then(async () => {
        losesAnswer ||= (await meddle(request.toString())) === 'lose-answer';
        server.write(request);
      });
    });
    server.on('data', (answer) => (losesAnswer ? client.destroy() : client.write(answer)));
    for (const socket of [client, server]) {
      sockets.add(socket.on('error', () => {}));
    }
  });
  await once(relay.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => {
    relay.close();
    sockets.forEach((socket) => socket.destroy());
  });
  const address = relay.address();
  const relayPort = typeof address === 'object' ? address?.port : undefined;
  return { ...site.cloud, northbound: { remotes: parseRemotes(`tcp:127.0.0.1:${relayPort}`) } };
}

/** Meddles once: with the `nth` request that holds this text. */
export function atRequest(text: string, nth: number, act: () => Promise<unknown>): Meddler {
  let seen = 0;
  return async (request) => {
    seen += request.includes(text) ? 1 : 0;
    if (request.includes(text) && seen === nth) {
      return (await act()) === 'lose-answer' ? 'lose-answer' : undefined;
    }
    return undefined;
  };
}
