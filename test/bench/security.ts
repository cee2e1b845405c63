// What the guards of docs/security.md cost: `make build`, then `node test/bench/security.ts`.
// Guarded and unguarded samples take turns, so that a busy machine slows both alike.
import { join } from 'node:path';
import * as z from 'zod';
import { conditionReasons } from '#shared/api/conditions.ts';
import { Kube } from '#shared/kube/client.ts';
import { loadKubeConfig } from '#shared/kube/connection.ts';
import { GROUP } from '#shared/kube/kinds.ts';
import { TOKEN_AUDIENCE } from '#shared/protocol/token.ts';
import { type Cluster, freePort, waitFor } from '../cluster/index.ts';
import { BINDING } from '../cluster/product.ts';
import { kubeconfigOf } from '../harness/accounts.ts';
import { neutronManifest } from '../harness/manifest.ts';
import { eventAbout } from '../harness/rude-clients.ts';
import { compared, type Figure, TABLE_HEAD, tableRow } from './figures.ts';
import { NodeProcess } from './process.ts';
import { freshCluster, upTo } from './stage.ts';

const namespace = 'default';
const GATE = join(import.meta.dirname, '../../dist/functions/gate.cjs');
const BRIDGE = 'system:serviceaccount:neutron-system:neutron-bridge';

type Sample = (guarded: boolean, turn: number) => Promise<number>;

async function inTurns(name: string, count: number, sample: Sample): Promise<Figure> {
  const guarded: number[] = [];
  const unguarded: number[] = [];
  for (const turn of upTo(count)) {
    guarded.push(await sample(true, turn));
    unguarded.push(await sample(false, turn));
  }
  return compared(name, guarded, unguarded, 'ms');
}

/** Every condition that there is, of which the one that `access` owns differs in each turn. */
function conditionsOf(turn: number): object[] {
  return Object.keys(conditionReasons).map((type) => ({
    type,
    status: 'True',
    reason: 'Measured',
    message: type === 'NeutronAPIReady' ? `turn ${turn}` : 'as it was',
    lastTransitionTime: '2026-01-01T00:00:00Z',
  }));
}

/** Two Neutrons, of which the policy's binding leaves one out. */
async function statusWrite(cluster: Cluster, stack: AsyncDisposableStack): Promise<Figure> {
  const addressOf = (guarded: boolean) =>
    ({ kind: 'Neutron', namespace, name: guarded ? 'guarded' : 'open' }) as const;
  const write = (kube: Kube, guarded: boolean, status: object): Promise<unknown> =>
    kube.patch({ ...addressOf(guarded), subresource: 'status' }, { status });
  for (const guarded of [true, false]) {
    await cluster.apply(neutronManifest(namespace, addressOf(guarded).name));
    await write(cluster.kube, guarded, { conditions: conditionsOf(-1) });
  }
  await cluster.kube.patch(addressOf(true), { metadata: { labels: { guarded: 'true' } } });
  const matchResources = { objectSelector: { matchLabels: { guarded: 'true' } } };
  const binding = { kind: BINDING, name: `neutrons-status.${GROUP}` };
  await cluster.kube.patch(binding, { spec: { matchResources } });

  const config = loadKubeConfig(await kubeconfigOf(cluster, 'access'));
  const access = stack.adopt(Kube.connect(config, 'bench'), (kube) => kube.close());
  await waitFor('the binding to be narrowed', () => write(access, false, { endpoint: 'any' }));
  return inTurns('A status write, with the policy and without', 300, async (guarded, turn) => {
    const began = performance.now();
    await write(access, guarded, { conditions: conditionsOf(turn) });
    return performance.now() - began;
  });
}

async function coldStart(cluster: Cluster): Promise<Figure> {
  const issued = await cluster.kube.json({
    method: 'POST',
    path: '/api/v1/namespaces/neutron-system/serviceaccounts/neutron-bridge/token',
    body: { spec: { audiences: [TOKEN_AUDIENCE] } },
  });
  const { token } = z.object({ status: z.object({ token: z.string() }) }).parse(issued).status;
  const request = {
    method: 'POST',
    headers: { 'content-type': 'application/cloudevents+json', authorization: `Bearer ${token}` },
    body: eventAbout({ kind: 'Neutron', namespace, name: 'absent', uid: '1' }),
  };
  const KUBECONFIG = await kubeconfigOf(cluster, 'gate');
  return inTurns('CPU of a cold start, with a token and without', 15, async (guarded) => {
    const PORT = String(await freePort());
    const env = { KUBECONFIG, PORT, HOST: '127.0.0.1', ALLOWED_CALLERS: guarded ? BRIDGE : '' };
    await using gate = await NodeProcess.start([GATE], env);
    const response = await fetch(`http://127.0.0.1:${PORT}`, request);
    const body = await response.text();
    if (!response.ok) {
      throw new Error(`gate answered ${response.status}: ${body}`);
    }
    return gate.cpu;
  });
}

await using stack = new AsyncDisposableStack();
const cluster = await freshCluster(stack);
console.log(TABLE_HEAD);
console.log(tableRow(await statusWrite(cluster, stack)));
console.log(tableRow(await coldStart(cluster)));
