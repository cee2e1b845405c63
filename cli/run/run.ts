import { once } from 'node:events';
import type { RequestListener } from 'node:http';
import { isIPv6 } from 'node:net';
import { FIELD_MANAGER } from '#shared/api/names.ts';
import { Kube } from '#shared/kube/client.ts';
import { subjectKinds } from '#shared/protocol/identity.ts';
import { createLogger } from '#shared/runtime/log.ts';
import { serve } from '#shared/runtime/serve/server.ts';
import { type Settings, settingsFrom } from '#shared/runtime/settings.ts';
import { runtimeFor } from '#shared/runtime/serve/target.ts';
import type { FunctionName } from '../../functions/index.ts';
import { type BridgeOptions, startBridge } from '../../triggers/bridge.ts';
import { bridgeSettings } from '../../triggers/settings.ts';
import { kubeConfigOf, withCluster } from '../cluster.ts';
import { INTERRUPTED_EXIT } from '../exit-codes.ts';
import type { ClusterFlags } from '../flags.ts';
import { functions } from '../functions.ts';
import { checkpointFile } from './checkpoint-file.ts';
import { fileRecorder } from './file-recorder.ts';
import { openFrontDoor } from './front-door.ts';

const LOOPBACK = '127.0.0.1';

/** The flags of `run`. */
export type RunFlags = ClusterFlags & { record?: string };

/**
 * Runs the operator in this process until SIGINT or SIGTERM. A second signal does not wait for
 * calls in flight.
 */
export async function run(flags: RunFlags): Promise<void> {
  const env = environmentOf(flags);
  const settings = settingsFrom(env);
  const options = bridgeSettings(env);
  if (settings.allowedCallers?.length && !options.tokenFile) {
    throw new Error('ALLOWED_CALLERS needs TOKEN_FILE, or the functions would refuse the bridge');
  }
  await withCluster(flags, ({ kube }) => requireKinds(kube, settings.namespaces[0]));
  const signalled = Promise.race([once(process, 'SIGINT'), once(process, 'SIGTERM')]);
  await using running = new AsyncDisposableStack();
  await start(running, flags, settings, options);
  await signalled;
  for (const signal of ['SIGINT', 'SIGTERM']) {
    process.on(signal, () => process.exit(INTERRUPTED_EXIT));
  }
}

/** The production settings, without a Lease and with the bridge's addresses on this machine. */
function environmentOf({ namespace, kubeconfig }: ClusterFlags): NodeJS.ProcessEnv {
  return {
    ...process.env,
    WATCH_NAMESPACES: namespace || process.env.WATCH_NAMESPACES,
    // With a kubeconfig, this process counts as outside the cluster even if it runs in some pod.
    KUBECONFIG: kubeconfig || process.env.KUBECONFIG,
    FUNCTION_URL: `http://${LOOPBACK}/{function}`,
    LEASE_NAMESPACE: '',
    METRICS_HOST: process.env.METRICS_HOST || LOOPBACK,
    METRICS_PORT: process.env.METRICS_PORT || '0',
  };
}

/**
 * The bridge would wait in silence for a cluster or a CRD; someone at a terminal wants to be told.
 */
async function requireKinds(kube: Kube, namespace: string | undefined): Promise<void> {
  for (const kind of subjectKinds) {
    await kube.pages({ kind, namespace, metadataOnly: true }, 1).next();
  }
}

async function start(
  running: AsyncDisposableStack,
  flags: RunFlags,
  settings: Settings,
  options: Omit<BridgeOptions, 'kube' | 'log'>,
): Promise<void> {
  const config = kubeConfigOf(flags);
  const log = createLogger('bridge');
  const recorder =
    flags.record === undefined ? undefined : running.use(fileRecorder(flags.record, log));
  const urls: Partial<Record<FunctionName, string>> = {};
  const listeners = new Map<string, RequestListener>();
  for (const fn of functions) {
    const kube = Kube.connect(config, `neutron-${fn.name}`, FIELD_MANAGER);
    const server = await serve(fn, runtimeFor(fn.name, { kube, settings, recorder }), 0, LOOPBACK);
    running.defer(() => server.stop());
    urls[fn.name] = server.url;
    listeners.set(fn.name, server.listener);
  }
  const kube = running.adopt(Kube.connect(config, 'neutron-bridge'), (client) => client.close());
  const bridge = await startBridge({
    ...options,
    kube,
    log,
    functionUrl: (name) => urls[name] ?? '',
    scaleToZero: false,
    checkpoint: checkpointFile(config.getCurrentContext(), settings),
  });
  running.defer(() => bridge.stop());
  const frontDoor = await openFrontDoor(listeners);
  running.defer(() => frontDoor.stop());
  log.info(
    {
      server: kube.connection.server,
      namespaces: settings.namespaces,
      metrics: `http://${hostInUrl(options.metricsHost)}:${bridge.metricsPort}/metrics`,
      functions: urls,
      replayTo: frontDoor.url,
    },
    'started',
  );
}

function hostInUrl(host = LOOPBACK): string {
  return isIPv6(host) ? `[${host}]` : host || LOOPBACK;
}
