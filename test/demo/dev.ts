// `make dev`: the embedded cluster with the example applied, left running. It puts what another
// terminal needs into the folder .dev: a kubeconfig, two commands, and a file to source.
import { once } from 'node:events';
import { mkdirSync, readFileSync, rmSync, watch, writeFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { type Cluster, neighbours, type SimulatedNode } from '../cluster/index.ts';
import { findProgram } from '../cluster/programs.ts';
import { switchedFailures } from './failures.ts';
import { DIST } from './processes.ts';
import { simulatedAudits } from './simulated-audits.ts';
import { EXAMPLE, NAMESPACE, onStage } from './stage.ts';
import { driftedCloud } from './sync-logs.ts';

const FOLDER = resolve('.dev');
const KUBECONFIG = join(FOLDER, 'kubeconfig');
const SWITCH = join(FOLDER, 'failure');

const quoted = (word: string): string => `'${word.replaceAll("'", String.raw`'\''`)}'`;

function writeCommand(name: string, ...nodeArguments: string[]): void {
  const command = [process.execPath, ...nodeArguments].map(quoted).join(' ');
  writeFileSync(join(FOLDER, name), `#!/bin/sh\nexec ${command} "$@"\n`, { mode: 0o755 });
}

async function writeShellFiles(cluster: Cluster): Promise<void> {
  writeFileSync(KUBECONFIG, readFileSync(cluster.kubeconfig), { mode: 0o600 });
  const setNamespace = ['config', 'set-context', '--current', '--namespace', NAMESPACE];
  await cluster.kubectl('--kubeconfig', KUBECONFIG, ...setNamespace);
  writeCommand('kubectl-neutron', join(DIST, 'kubectl-neutron.cjs'));
  writeCommand('simulate-failure', join(import.meta.dirname, 'simulate-failure.ts'), SWITCH);
  const path = quoted(`${FOLDER}:${dirname(findProgram('kubectl'))}`);
  const exports = `export KUBECONFIG=${quoted(KUBECONFIG)} PATH=${path}:"$PATH"\n`;
  writeFileSync(join(FOLDER, 'env'), exports);
}

/** Lets `simulate-failure` decide how pods behave. Returns the function that ends this. */
function followSwitch(node: SimulatedNode): () => void {
  writeFileSync(SWITCH, 'none');
  const script = switchedFailures(SWITCH, simulatedAudits(driftedCloud()));
  node.script(NAMESPACE, script);
  // Setting the script again revisits the pods, so those that crash can recover.
  const watcher = watch(FOLDER, () => node.script(NAMESPACE, script));
  return () => {
    watcher.close();
    node.script(NAMESPACE);
  };
}

await onStage(async ({ cluster, node, metricsUrl }) => {
  const stopped = Promise.race([once(process, 'SIGINT'), once(process, 'SIGTERM')]);
  using cleanUp = new DisposableStack();
  mkdirSync(FOLDER, { recursive: true });
  cleanUp.defer(() => rmSync(FOLDER, { recursive: true, force: true }));
  cleanUp.defer(followSwitch(node));
  // Under the names that CobaltCore's guides use, so that their manifests apply too.
  await cluster.apply(...neighbours(NAMESPACE));
  await cluster.kubectl('apply', '-f', EXAMPLE);
  const untilReady = ['wait', 'neutron/neutron', '--for=condition=Ready', '--timeout=4m'];
  await cluster.kubectl('-n', NAMESPACE, ...untilReady);
  await writeShellFiles(cluster);
  console.log(`
examples/neutron.yaml is applied and Ready. In another terminal, in this folder:

  . .dev/env
  kubectl neutron status neutron
  simulate-failure migrate    # or db-sync, expand, contract, rollout; none ends it
  kubectl neutron upgrade start neutron --to 2026.2

docs/tutorial.md goes on from here.
Metrics: ${metricsUrl}
Logs:    ${cluster.handle.folder}/*.log
Ctrl-C stops it all and removes the cluster.`);
  await stopped;
});
