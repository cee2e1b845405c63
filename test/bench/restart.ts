// What it costs when a bridge has to find its place again: after a restart, a takeover, or expired
// watches. The baseline is a start without a checkpoint, which wakes every function for every
// Neutron.
import { defaults } from '../../triggers/options.ts';
import { waitFor } from '../cluster/index.ts';
import { FaultProxy } from '../faults/proxy.ts';
import { kubeconfigOf } from '../harness/accounts.ts';
import { Activator } from './activator.ts';
import { bounded, compared, type Report, spread, sum } from './figures.ts';
import { Fleet, PER_NAMESPACE, SETTLED_MS } from './fleet.ts';
import { ourRequestsSince, progress } from './stage.ts';

const MAX_REQUESTS_EACH = 3;
/** Longer than the 2 s of rest after which the checkpoint is stored. */
const STORED_MS = 3000;

/** A fleet whose bridge reaches the functions through an activator, the cluster through a proxy. */
interface Scene {
  fleet: Fleet;
  size: number;
  activator: Activator;
  proxy: FaultProxy;
  /** Starts a bridge that is wired so, in place of any that runs. */
  restartBridge(): Promise<void>;
}

/** What the operator did from an event until it rested again. */
interface Cost {
  /** The functions that got any request, which on Knative would start their pods. */
  woken: number;
  /** All of them, the Lease's and the checkpoint's included, divided by the number of Neutrons. */
  requestsEach: number;
  cpuSeconds: number;
}

/** Measures a fleet of this size at rest. */
export async function restart(dist: string, size: number, report: Report): Promise<void> {
  await using stack = new AsyncDisposableStack();
  const scene = await setScene(stack, dist, size);
  const { operator } = scene.fleet;
  const atRest = await scene.fleet.editsAtRest();

  progress('editing a Neutron while no bridge runs');
  await operator.stopBridge();
  await editBeforeStart(scene, 'An edit made while no bridge ran', { atRest, place: 1 }, report);
  await operator.loseCheckpoint();
  // So many calls to one function begin together, and reach it in any order.
  const together = { atRest, place: defaults.concurrency };
  await editBeforeStart(scene, 'The same, with a full wake due', together, report);

  progress('starting a bridge without a checkpoint');
  await operator.loseCheckpoint();
  const fullWake = await costOf(scene, () => scene.restartBridge());
  const events = { Restart: () => scene.restartBridge(), Relist: relist, Takeover: takeover };
  for (const [name, event] of Object.entries(events)) {
    progress(`${name.toLowerCase()} with nothing changed`);
    const cost = await costOf(scene, () => event(scene));
    reportCost(`${name} with ${size} at rest, against a full wake`, cost, fullWake, report);
  }
}

async function setScene(stack: AsyncDisposableStack, dist: string, size: number): Promise<Scene> {
  const fleet = await Fleet.start(stack, dist);
  const { cluster, operator } = fleet;
  // A fleet starts with one namespace of Neutrons.
  if (size > PER_NAMESPACE) {
    progress(`creating ${size} Neutrons`);
    await fleet.install(await fleet.prepare(size - PER_NAMESPACE));
  }
  await operator.quiet(SETTLED_MS);
  const activator = stack.use(await Activator.start(operator.functionPort));
  const proxy = new FaultProxy(cluster.handle, {
    fateOf: () => Promise.resolve('pass'),
    replyLost: () => {},
  });
  stack.defer(() => proxy.stop());
  const KUBECONFIG = await kubeconfigOf(cluster, 'bridge', await proxy.start());
  const restartBridge = (): Promise<void> =>
    operator.restartBridge({ KUBECONFIG, FUNCTION_URL: activator.url });
  // With another FUNCTION_URL, this bridge wakes everything once.
  await restartBridge();
  await operator.quiet(STORED_MS);
  return { fleet, size, activator, proxy, restartBridge };
}

/** Every watch ends with 410, as after a compaction of etcd. */
async function relist({ fleet, proxy }: Scene): Promise<void> {
  const began = new Date();
  const expire = proxy.stallWatches();
  expire();
  await waitFor('the bridge to watch the Neutrons from a new list', async () => {
    const requests = await ourRequestsSince(fleet.cluster, began);
    const onNeutrons = requests.filter(({ object }) => object?.resource === 'neutrons');
    const verbs = onNeutrons.map(({ verb }) => verb);
    return verbs.includes('list') && verbs.includes('watch');
  });
}

/** The leader is cut off, so it can neither store a last checkpoint nor free the Lease. */
async function takeover({ fleet: { operator }, activator, proxy }: Scene): Promise<void> {
  const standby = await operator.startReplica({ FUNCTION_URL: activator.url });
  proxy.stop();
  await operator.stopBridge();
  await operator.awaitLeader(standby);
}

async function costOf(scene: Scene, event: () => Promise<void>): Promise<Cost> {
  const { operator, cluster } = scene.fleet;
  const spent = operator.meterCpu();
  scene.activator.scaleToZero();
  const began = new Date();
  await event();
  await operator.quiet(STORED_MS);
  const cpuSeconds = sum(spent().values()) / 1000;
  const requests = await ourRequestsSince(cluster, began);
  const woken = scene.activator.started.length;
  return { woken, requestsEach: requests.length / scene.size, cpuSeconds };
}

function reportCost(name: string, cost: Cost, fullWake: Cost, report: Report): void {
  report({
    ...bounded(`${name}: functions woken`, [cost.woken], '', 0),
    baseline: spread([fullWake.woken], ''),
  });
  report({
    ...bounded('The same: API requests for each', [cost.requestsEach], '', MAX_REQUESTS_EACH),
    baseline: spread([fullWake.requestsEach], ''),
  });
  report(compared('The same: CPU time', [cost.cpuSeconds], [fullWake.cpuSeconds], 's'));
}

/** Edits a Neutron, and then starts the bridge. The time counts from the bridge's first request. */
async function editBeforeStart(
  scene: Scene,
  name: string,
  expected: { atRest: number[]; place: number },
  report: Report,
): Promise<void> {
  const { fleet, activator } = scene;
  const edit = await fleet.sendEdit();
  activator.scaleToZero();
  const [followed] = await Promise.all([edit.followed, scene.restartBridge()]);
  await fleet.operator.quiet(STORED_MS);
  const { deliveries, arrivals } = activator;
  const place = 1 + deliveries.findIndex(({ resource }) => resource === edit.resource);
  const [first] = arrivals;
  if (!first || place === 0) {
    throw new Error(`no delivery for ${edit.resource} has passed the activator`);
  }
  report({
    ...bounded(`${name}: place of its first delivery`, [place], '', expected.place),
    baseline: `of ${deliveries.length}`,
  });
  const time =
    'The same: from the first call until its Deployment follows, against an edit at rest';
  report(compared(time, [followed - first.at], expected.atRest, 'ms', 10));
}
