import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { HTTP } from 'cloudevents';
import { buildSync } from 'esbuild';
import { loadKubeConfig } from '#shared/kube/connection.ts';
import { pathOf } from '#shared/kube/kinds.ts';
import { isReady } from '#shared/kube/object.ts';
import type { Hint } from '#shared/protocol/hint.ts';
import { type FunctionName, functionNames } from '../../functions/index.ts';
import { hintEvent } from '../../triggers/delivery/deliver.ts';
import { type Cluster, freePort, waitFor } from '../cluster/index.ts';
import { kubeconfigOf } from '../harness/accounts.ts';
import { assembleImage } from '../harness/image.ts';
import { release, REPOSITORY } from '../harness/manifest.ts';
import { Site } from '../harness/site.ts';
import { compared, median, type Report } from './figures.ts';
import { functionEnvironment, programOf } from './operator.ts';
import { NodeProcess } from './process.ts';
import { WITH_SCHEDULE } from './script.ts';
import { progress, upTo } from './stage.ts';

/**
 * A function counts as warm after this many more calls. Memory is read in the first runs only, to
 * save time.
 */
const WARM_CALLS = 50;
const WARM_RUNS = 3;

/** A server to start, the resource to call it about, and what its starts have cost. */
interface Contender {
  name: string;
  command: string[];
  env: NodeJS.ProcessEnv;
  resource: Hint['resource'];
  cpu: number[];
  wall: number[];
  memory: number[];
}

type Starter = Pick<Contender, 'command' | 'env'>;

/**
 * Starts each function and the bare server in turn, and calls them about a resource that is Ready.
 */
export async function coldStart(
  cluster: Cluster,
  dist: string,
  runs: number,
  report: Report,
): Promise<void> {
  await using stack = new AsyncDisposableStack();
  const site = stack.adopt(await Site.start(cluster), (each) => each.stop());
  const { neutron, agent } = await settle(site);
  const unmeasured = (): Pick<Contender, 'cpu' | 'wall' | 'memory'> => ({
    cpu: [],
    wall: [],
    memory: [],
  });
  const bare = {
    name: 'bare',
    resource: neutron,
    ...(await bareServer(cluster, neutron)),
    ...unmeasured(),
  };
  const starterOf = await imageOf(dist, join(cluster.handle.folder, 'app'));
  const functions = await Promise.all(
    functionNames.map(async (name) => ({
      name,
      ...starterOf(name, await functionEnvironment(cluster, name)),
      resource: name === 'metadata-agent' ? agent : neutron,
      ...unmeasured(),
    })),
  );
  progress('starting each function cold');
  for (const run of upTo(runs)) {
    for (const each of [bare, ...functions.slice(0, 4), bare, ...functions.slice(4)]) {
      await start(each, run < WARM_RUNS);
    }
  }
  for (const { name, cpu } of functions) {
    report(compared(`Cold start of \`${name}\`, CPU`, cpu, bare.cpu, 'ms', 2));
  }
  const slowest = functions.reduce((a, b) => (median(a.wall) > median(b.wall) ? a : b));
  report(
    compared(
      `Cold start by the clock, the slowest (\`${slowest.name}\`)`,
      slowest.wall,
      bare.wall,
      'ms',
    ),
  );
  for (const { name, memory } of functions) {
    report(compared(`Memory of \`${name}\`, warm`, memory, bare.memory, 'MB', 1.6));
  }
}

/** Assembles the image in `app`, and returns how a container of it starts a function. */
async function imageOf(
  dist: string,
  app: string,
): Promise<(name: FunctionName, env: NodeJS.ProcessEnv) => Starter> {
  // `--dist` may name the bundles of an earlier release, whose images had no snapshot.
  if (!existsSync(join(dist, 'prepare-image.cjs'))) {
    return (name, env) => ({ command: [process.execPath, programOf(dist, name)], env });
  }
  const image = await assembleImage(dist, app);
  return (name, env) => ({ command: [image.entryPoint, name], env: { ...image.env, ...env } });
}

async function start(contender: Contender, warm: boolean): Promise<void> {
  const port = await freePort();
  const { headers, body } = HTTP.binary(hintEvent({ resource: contender.resource }));
  const fields = Object.fromEntries(
    Object.entries(headers).map(([key, value]) => [key, String(value)]),
  );
  const call = async (): Promise<void> => {
    const response = await fetch(`http://127.0.0.1:${port}`, {
      method: 'POST',
      headers: fields,
      body: String(body),
    });
    const text = await response.text();
    if (!response.ok) {
      throw new Error(`${contender.name} answered ${response.status}: ${text}`);
    }
  };
  const began = performance.now();
  await using server = await NodeProcess.exec(contender.command, {
    ...contender.env,
    HOST: '127.0.0.1',
    PORT: String(port),
  });
  await call();
  contender.wall.push(performance.now() - began);
  contender.cpu.push(server.cpu);
  if (!warm) {
    return;
  }
  for (let calls = 0; calls < WARM_CALLS; calls++) {
    await call();
  }
  contender.memory.push(server.memory.now);
}

/** Brings a Neutron and an agent to Ready, and stops the operator that did it. */
async function settle(site: Site): Promise<Record<'neutron' | 'agent', Hint['resource']>> {
  const { cluster, namespace, name } = site;
  const metadata = { namespace, name };
  const { openStackRelease, image } = release('2026.1');
  const chassis = {
    centralRef: { name: 'neutron-dbsync-ovn' },
    nodeSelector: { 'kubernetes.io/os': 'linux' },
  };
  const spec = {
    openStackRelease,
    image: { ...image, repository: REPOSITORY },
    chassisRef: { name },
  };
  await cluster.apply(
    { kind: 'OVNChassis', metadata, spec: chassis },
    { kind: 'NeutronMetadataAgent', metadata, spec },
  );
  await site.create(WITH_SCHEDULE);
  const ready = async (kind: Hint['resource']['kind']): Promise<Hint['resource']> => {
    await waitFor(`the ${kind} to be Ready`, async () => isReady(await site.get(kind)), {
      timeout: 300_000,
    });
    return { kind, ...metadata, uid: (await site.exists(kind)).metadata.uid };
  };
  const resources = { neutron: await ready('Neutron'), agent: await ready('NeutronMetadataAgent') };
  await site.operator.idle();
  await site.operator.stop();
  return resources;
}

/**
 * Compiled to CommonJS like the functions, because stripping types at each start would flatter
 * them.
 */
async function bareServer(cluster: Cluster, resource: Hint['resource']): Promise<Starter> {
  const { folder, server, tls } = cluster.handle;
  const program = join(folder, 'bare-server.cjs');
  buildSync({
    entryPoints: [join(import.meta.dirname, 'baselines/bare-server.ts')],
    format: 'cjs',
    outfile: program,
  });
  const token = loadKubeConfig(await kubeconfigOf(cluster, 'gate')).getCurrentUser()?.token;
  const env = { OBJECT_URL: server + pathOf(resource), TOKEN: token, CA: tls.cert };
  return { command: [process.execPath, program], env };
}
