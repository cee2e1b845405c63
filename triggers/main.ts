import { once } from 'node:events';
import { setFlagsFromString } from 'node:v8';
import { Kube } from '#shared/kube/client.ts';
import { loadKubeConfig } from '#shared/kube/connection.ts';
import { messageOf } from '#shared/kube/errors.ts';
import { createLogger } from '#shared/runtime/log.ts';
import { startBridge } from './bridge.ts';
import { bridgeSettings } from './settings.ts';

// V8 sizes its heap for speed, and after a list of 1,000 resources would hold on to more garbage
// than data. These flags only make it collect sooner. None of them limits the heap.
setFlagsFromString('--semi-space-growth-factor=1');
setFlagsFromString('--heap-growing-percent=30');
setFlagsFromString('--optimize-for-size');

async function main(): Promise<void> {
  const log = createLogger('bridge');
  const settings = bridgeSettings(process.env);
  const signalled = Promise.race([once(process, 'SIGTERM'), once(process, 'SIGINT')]);
  const kube = Kube.connect(loadKubeConfig(), 'neutron-bridge');
  const bridge = await startBridge({ ...settings, kube, log });
  log.info({ metricsPort: bridge.metricsPort, namespaces: settings.namespaces }, 'started');
  await signalled;
  await bridge.stop();
  kube.close();
  log.info('stopped');
}

main().catch((error: unknown) => {
  createLogger('bridge', {}).fatal(messageOf(error));
  process.exitCode = 1;
});
