import { once } from 'node:events';
import { createServer, request as forward } from 'node:http';
import { pipeline } from 'node:stream';

/** One address for functions that each have a port of their own. */
export interface FrontDoor extends Disposable {
  /** For `replay --to`: it holds `{function}`. */
  url: string;
}

/** Listens on a free loopback port, and passes a request for `/NAME` on to the function of that name. */
export async function openFrontDoor(urls: Record<string, string>): Promise<FrontDoor> {
  const targets = new Map(Object.entries(urls).map(([name, url]) => [`/${name}`, url]));
  const server = createServer((request, response) => {
    const target = targets.get(request.url ?? '');
    if (!target) return void response.writeHead(404).end(`expected one of ${[...targets.keys()].join(', ')}\n`);
    const onward = forward(target, { method: request.method, headers: request.headers }, (answer) => {
      pipeline(answer, response.writeHead(answer.statusCode ?? 502, answer.headers), () => {});
    });
    request.pipe(onward.on('error', () => response.destroy()));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const address = server.address();
  return {
    url: `http://127.0.0.1:${typeof address === 'object' ? address?.port : ''}/{function}`,
    [Symbol.dispose]: () => server.close().closeAllConnections(),
  };
}
