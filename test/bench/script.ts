import { setTimeout as sleep } from 'node:timers/promises';
import { childNames, components } from '#shared/api/names.ts';
import { isReady, valueAt } from '#shared/kube/object.ts';
import { deploymentFacts, jobFacts } from '#shared/pods/facts.ts';
import { DELIVERY_TIMEOUT_SECONDS } from '#shared/protocol/hint.ts';
import { type Cluster, stayPending, waitFor } from '../cluster/index.ts';
import { release } from '../harness/manifest.ts';
import { Site } from '../harness/site.ts';
import { inStep } from './in-step.ts';
import { deliveriesIn, type Exchange, needlessWakes, Traffic } from './traffic.ts';

/** Gives every function work. The schedule is too rare to fall into a run. */
export const WITH_SCHEDULE = { ovnDBSync: { schedule: '0 3 29 2 *' } };

const MAX_IDLE_WAKES = 5;

/** What one part of the script cost. */
export interface Cost {
  requests: Exchange[];
  deliveries: ReturnType<typeof deliveriesIn>;
  needlessWakes: string[];
}

/** An install, an upgrade, a wake of every function with nothing to do, then one more replica. */
export type ScriptedRun = Record<'install' | 'upgrade' | 'idle' | 'scaling', Cost>;

/** The requests that an edit of the replicas waits for, the write of the Deployment included. */
export function untilScaled({ requests }: Cost): Exchange[] {
  const write = requests.findIndex(
    ({ method, path }) => method === 'PATCH' && path.includes('/deployments/'),
  );
  if (write < 0) {
    throw new Error('no Deployment was written');
  }
  return requests.slice(0, write + 1);
}

/** The world moves one step, and the operator does all that follows from it before the next. */
export async function scriptedRun(cluster: Cluster): Promise<ScriptedRun> {
  const traffic = new Traffic();
  await using stack = new AsyncDisposableStack();
  const intercept: Traffic['intercept'] = (sent, send) =>
    traffic.intercept(sent, () => inStep(cluster, sent, send));
  // On a busy machine a call would yield to the next function, and the two would conflict.
  const bridge = { yieldMs: DELIVERY_TIMEOUT_SECONDS * 1000 };
  const site = stack.adopt(await Site.start(cluster, { intercept, bridge }), (each) => each.stop());
  await waitFor('the neighbours', async () => {
    const [[mariadb], [central]] = await Promise.all([
      site.list('MariaDB'),
      site.list('OVNCentral'),
    ]);
    return isReady(mariadb) && central?.status;
  });
  await site.standIns.stop();
  const costOf = async (play: (site: Site) => Promise<void> | void): Promise<Cost> => {
    await settled(site);
    const logged = site.operator.logs.length;
    await play(site);
    await settled(site);
    const [requests, deliveries] = [traffic.take(), deliveriesIn(site.operator.logs.slice(logged))];
    return { requests, deliveries, needlessWakes: needlessWakes(deliveries, requests) };
  };
  const wakeAll = (): void => site.operator.bridge.wakeAll();
  const changes = { install: await costOf(install), upgrade: await costOf(upgrade) };
  // Connections time out on a slow machine, and a function needs one more whenever more of its
  // reads happen to overlap than before. One that did not keep its connections would open some each
  // time.
  let idle = await costOf(wakeAll);
  for (let wakes = 1; wakes < MAX_IDLE_WAKES && opensConnection(idle); wakes++) {
    idle = await costOf(wakeAll);
  }
  return { ...changes, idle, scaling: await costOf(scale) };
}

function opensConnection({ requests }: Cost): boolean {
  return requests.some(({ newConnection }) => newConnection);
}

async function install(site: Site): Promise<void> {
  site.script(stayPending);
  await site.create(WITH_SCHEDULE);
  const ready = { type: 'Ready', status: 'True', reason: 'Created', message: 'Created' };
  for (const kind of ['Database', 'User', 'Grant'] as const) {
    await site.exists(kind);
    await settled(site);
    const conditions = [{ ...ready, lastTransitionTime: new Date().toISOString() }];
    await site.patch(kind, site.name, { status: { conditions } });
  }
  await endJob(site, 'db-sync');
  await rollOut(site, '2026.1');
  await site.ready();
}

async function upgrade(site: Site): Promise<void> {
  await site.edit(release('2026.2'));
  await endJob(site, 'db-expand');
  await endJob(site, 'db-migrate');
  await rollOut(site, '2026.2');
  await endJob(site, 'db-contract');
  await site.ready();
}

async function scale(site: Site): Promise<void> {
  await site.edit({ deployment: { replicas: 2 } });
  await waitFor(
    'the Deployment to ask for two pods',
    async () => deploymentFacts(await site.exists('Deployment', site.name)).replicas === 2,
  );
}

/** Lets the pods of one component start. Those that run already go on. */
function admit(site: Site, component: string): void {
  site.script(({ labels }) =>
    labels['app.kubernetes.io/component'] === component ? undefined : stayPending(),
  );
}

async function endJob(site: Site, step: Parameters<typeof childNames.job>[1]): Promise<void> {
  const name = childNames.job(site.name, step);
  await waitFor(`Job ${name} to have a pod`, async () =>
    valueAt(await site.get('Job', name), 'status', 'active'),
  );
  await settled(site);
  admit(site, step);
  await waitFor(`Job ${name} to end`, async () => jobFacts(await site.exists('Job', name)).end);
}

async function rollOut(site: Site, tag: string): Promise<void> {
  for (const component of components) {
    const name = childNames.deployment(site.name, component);
    const facts = async (): Promise<ReturnType<typeof deploymentFacts>> =>
      deploymentFacts(await site.exists('Deployment', name));
    await waitFor(
      `Deployment ${name} to ask for ${tag}`,
      async () => (await facts()).image?.endsWith(tag) === true,
    );
    await settled(site);
    admit(site, component);
    await waitFor(`Deployment ${name} to roll out`, async () => (await facts()).rolledOut);
  }
  site.script(stayPending);
}

/**
 * Idle twice in a row, since a watch event may be on its way. One that is later still only merges
 * two steps.
 */
async function settled({ operator }: Site): Promise<void> {
  for (let seen = -1; seen !== operator.deliveries.length;) {
    await operator.idle();
    seen = operator.deliveries.length;
    await sleep(150);
  }
}
