import { once } from 'node:events';
import { createServer, request as forward } from 'node:http';
import { join } from 'node:path';
import { functionNames } from '../../functions/index.ts';
import { type Cluster, freePort, waitFor } from '../cluster/index.ts';
import { startProgram } from '../cluster/programs.ts';
import { type Actor, kubeconfigOf } from '../harness/accounts.ts';

/** The built bundles. */
export const DIST = join(import.meta.dirname, '../../dist');

/** The image of the audit's Jobs. No simulated pod pulls it. */
const OWN_IMAGE = 'dev.local/neutron-functions:simulated';

/**
 * Starts one process per function and one for the bridge, each under its own account. Returns the
 * metrics' URL.
 */
export async function startProcesses(
  cluster: Cluster,
  parts: AsyncDisposableStack,
  pathOf = (bundle: string): string => join(DIST, bundle),
): Promise<string> {
  const start = async (
    actor: Actor,
    bundle: string,
    env: Record<string, string>,
    probe: string,
  ): Promise<void> => {
    const options = {
      path: process.execPath,
      env: { ...env, KUBECONFIG: await kubeconfigOf(cluster, actor) },
    };
    const program = startProgram(actor, [pathOf(bundle)], cluster.handle.folder, options);
    parts.defer(() => program.stop());
    await waitFor(`${actor} to answer`, async () => (await fetch(probe)).ok, {
      signal: program.ended,
    });
  };
  const functions = functionNames.map(async (name): Promise<[string, number]> => {
    const port = await freePort();
    await start(
      name,
      `functions/${name}.cjs`,
      { HOST: '127.0.0.1', PORT: String(port), OWN_IMAGE },
      `http://127.0.0.1:${port}/healthz`,
    );
    return [`/${name}`, port];
  });
  const ingress = await startIngress(new Map(await Promise.all(functions)), parts);
  const port = await freePort();
  const env = {
    FUNCTION_URL: `${ingress}/{function}`,
    METRICS_HOST: '127.0.0.1',
    METRICS_PORT: String(port),
  };
  await start('bridge', 'bridge.cjs', env, `http://127.0.0.1:${port}/readyz`);
  return `http://127.0.0.1:${port}/metrics`;
}

/** Stands in for Knative's ingress: one address, with a path for each function. */
async function startIngress(
  ports: Map<string | undefined, number>,
  parts: AsyncDisposableStack,
): Promise<string> {
  const server = createServer((request, response) => {
    const { method, headers, url } = request;
    const port = ports.get(url);
    if (!port) {
      return void response.writeHead(404).end();
    }
    const upstream = forward({ host: '127.0.0.1', port, method, headers, agent: false }, (answer) =>
      answer.pipe(response.writeHead(answer.statusCode ?? 502, answer.headers)),
    );
    return void request.pipe(upstream.on('error', () => response.destroy()));
  });
  const port = await freePort();
  await once(server.listen(port, '127.0.0.1'), 'listening');
  parts.defer(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${port}`;
}
