import { once } from 'node:events';
import { readdirSync } from 'node:fs';
import * as http from 'node:http';
import * as https from 'node:https';
import { join } from 'node:path';
import { type Duplex, pipeline } from 'node:stream';
import type { ClusterHandle } from './credentials.ts';

/**
 * The cluster's one Node. No packet goes to its address, or to a pod's: the gateway stands in for
 * the network.
 */
export const NODE = {
  kind: { apiVersion: 'v1', kind: 'Node', plural: 'nodes', clusterScoped: true },
  name: 'simulated',
  address: '192.0.2.1',
  port: 10250,
};

/** A simulated node's answer about a pod that another one looks after. */
export const NOT_MINE = 421;

/** The Unix socket through which the API server dials kubelets and pods. */
export const gatewaySocket = (folder: string): string => join(folder, 'gateway.sock');

/** The Unix socket on which the simulated node with this number takes the gateway's requests. */
export const nodeSocket = (folder: string, number: number): string =>
  join(folder, `node-${number}.sock`);

interface Answer {
  response: http.IncomingMessage;
  socket: Duplex;
}

function ask(
  socketPath: string,
  { method, url }: http.IncomingMessage,
): Promise<Answer | undefined> {
  return new Promise((resolve) => {
    http
      .request({ socketPath, method, path: url, agent: false })
      .on('response', (response) => resolve({ response, socket: response.socket }))
      .on('connect', (response, socket) => resolve({ response, socket }))
      // The socket of a node whose process was killed.
      .on('error', () => resolve(undefined))
      .end();
  });
}

/** Asks all nodes at once, so that one in a busy process delays only its own pods. */
function askNodes(folder: string, request: http.IncomingMessage): Promise<Answer | undefined> {
  const sockets = readdirSync(folder).filter((file) => /^node-\d+\.sock$/.test(file));
  const answers = sockets.map(async (name) => {
    const answer = await ask(join(folder, name), request);
    if (answer && answer.response.statusCode !== NOT_MINE) {
      return answer;
    }
    answer?.socket.destroy();
    throw new Error(`${name} does not have the pod`);
  });
  return Promise.any(answers).catch(() => undefined);
}

async function relayLog(
  folder: string,
  request: http.IncomingMessage,
  reply: http.ServerResponse,
): Promise<void> {
  const answer = await askNodes(folder, request);
  if (!answer) {
    return void reply.writeHead(404).end('no simulated node looks after this pod');
  }
  reply
    .writeHead(answer.response.statusCode ?? 500, { 'content-type': 'text/plain' })
    .flushHeaders();
  pipeline(answer.response, reply, () => {});
}

async function tunnelToPod(
  folder: string,
  request: http.IncomingMessage,
  client: Duplex,
): Promise<void> {
  const answer = await askNodes(folder, request);
  if (answer?.response.statusCode !== 200) {
    answer?.socket.destroy();
    return void client.end(
      `HTTP/1.1 502 dial tcp ${request.url}: connect: connection refused\r\n\r\n`,
    );
  }
  client.write('HTTP/1.1 200 OK\r\n\r\n');
  pipeline(client, answer.socket, client, () => {});
}

/**
 * Hands each connection of the API server to the simulated node that has the pod, in whichever
 * process that runs.
 */
export async function startGateway({
  folder,
  tls,
}: ClusterHandle): Promise<{ stop(): Promise<void> }> {
  const kubelet = https.createServer(tls, (request, reply) => {
    relayLog(folder, request, reply).catch(() => reply.destroy());
  });
  const clients = new Set<Duplex>();
  const gateway = http.createServer().on('connect', (request, client) => {
    clients.add(client);
    client.on('error', () => client.destroy()).on('close', () => clients.delete(client));
    if (request.url === `${NODE.address}:${NODE.port}`) {
      client.write('HTTP/1.1 200 OK\r\n\r\n');
      kubelet.emit('connection', client);
    } else {
      tunnelToPod(folder, request, client).catch(() => client.destroy());
    }
  });
  await once(gateway.listen(gatewaySocket(folder)), 'listening');
  return {
    async stop() {
      for (const client of clients) {
        client.destroy();
      }
      await gateway[Symbol.asyncDispose]();
    },
  };
}
