// A site whose functions can each be swapped for that of a release, while the bridge keeps running.
import { join } from 'node:path';
import type { FunctionName } from '../../../functions/index.ts';
import { type Cluster, freePort, waitFor } from '../../cluster/index.ts';
import { startProgram } from '../../cluster/programs.ts';
import { kubeconfigOf } from '../../harness/accounts.ts';
import { Site } from '../../harness/site.ts';

/** Starts one function of a built release, under its account of today. Returns its URL. */
export async function startReleasedFunction(
  cluster: Cluster,
  build: string,
  name: FunctionName,
  parts: AsyncDisposableStack,
): Promise<string> {
  const port = await freePort();
  const KUBECONFIG = await kubeconfigOf(cluster, name);
  const env = {
    HOST: '127.0.0.1',
    PORT: String(port),
    OPERATOR_NAMESPACE: 'neutron-system',
    KUBECONFIG,
  };
  const bundle = join(build, `dist/functions/${name}.cjs`);
  const options = { path: process.execPath, env };
  const program = startProgram(`released-${name}`, [bundle], cluster.handle.folder, options);
  parts.defer(() => program.stop());
  const url = `http://127.0.0.1:${port}`;
  await waitFor(`${name} to answer`, async () => (await fetch(`${url}/healthz`)).ok, {
    signal: program.ended,
  });
  return url;
}

/** A site, and where its bridge sends the hints for each function. */
export class MixedSite {
  readonly site: Site;
  readonly #released: Map<FunctionName, string>;

  constructor(site: Site, released: Map<FunctionName, string>) {
    this.site = site;
    this.#released = released;
  }

  /** Starts with today's functions throughout. */
  static async start(cluster: Cluster, parts: AsyncDisposableStack): Promise<MixedSite> {
    const released = new Map<FunctionName, string>();
    const functionUrl = (name: FunctionName): string =>
      released.get(name) ?? site.operator.url(name);
    const site: Site = await Site.start(cluster, { bridge: { functionUrl } });
    parts.defer(() => site.stop());
    return new MixedSite(site, released);
  }

  /** Deploys the function at this URL or, without one, today's. */
  deploy(name: FunctionName, url?: string): void {
    if (url) {
      this.#released.set(name, url);
    } else {
      this.#released.delete(name);
    }
    this.site.operator.bridge.redeployed(name);
  }
}
