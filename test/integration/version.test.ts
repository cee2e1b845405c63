import { execFile } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { VERSION, VERSION_LABEL } from '#shared/version.ts';
import { manifests, toYaml } from '../../cli/manifests/print.ts';
import { functionNames } from '../../functions/index.ts';
import { buildBundles } from '../../scripts/build/bundles.ts';
import { freePort, startCluster, waitFor } from '../cluster/index.ts';
import { scratchFolder, startProgram } from '../cluster/programs.ts';
import { CliProcess } from '../harness/cli-process.ts';

// A cluster of its own, because other commands would take these workloads for their operator.
let cluster;
beforeAll(async () => void (cluster = await startCluster()));
const folder = scratchFolder();
afterAll(() => Promise.all([cluster?.stop(), folder.remove()]));

const version = (...flags) =>
  new CliProcess(['version', '--kubeconfig', cluster.kubeconfig, ...flags]).ended();

/** Applies the workloads alone. Their accounts are missing, so they get no pods. */
async function deploy(flags, change = (_workload) => {}) {
  const namespace = `version-${crypto.randomUUID().slice(0, 8)}`;
  await cluster.createNamespace(namespace);
  const all = manifests({ knative: true, crds: false, namespaces: false, namespace, ...flags });
  const workloads = all.filter(({ spec }) => spec?.template);
  workloads.forEach(change);
  await cluster.kubectlWithInput(toYaml(workloads), 'apply', '--server-side', '-f', '-');
  return namespace;
}

const componentsIn = async (namespace) =>
  JSON.parse((await version('-n', namespace, '-o', 'json')).stdout).components;

describe('kubectl neutron version', () => {
  test('lists the bridge and each function, and says when one is of another release', async () => {
    const namespace = await deploy(
      { knative: false, image: ['r.test/all:2', 'gate=r.test/gate:1'] },
      ({ metadata, spec }) => {
        if (metadata.name === 'neutron-gate') {
          delete spec.template.metadata.labels[VERSION_LABEL];
        }
      },
    );
    const components = await waitFor('the Deployments to be observed', async () => {
      const found = await componentsIn(namespace);
      return found.every(({ rolledOut }) => rolledOut) && found;
    });
    expect(components.map(({ name }) => name)).toEqual(['bridge', ...functionNames.toSorted()]);

    // Without -n, it finds the operator wherever it is.
    const { code, stdout, stderr } = await version();
    const [, block] = stdout.split(`Operator in ${namespace}:\n`);
    expect(code).toBe(0);
    expect(stdout).toContain(`Plugin: ${VERSION} (commit `);
    expect(block).toMatch(new RegExp(`^ +bridge +${VERSION} +r.test/all:2$`, 'm'));
    expect(block).toMatch(/^ +gate +0\.1\.0 +r.test\/gate:1$/m);
    expect(stderr).toMatch(/components are at .*0\.1\.0/);
  });

  test('takes a Knative Service as rolled out once its newest revision is the ready one', async () => {
    const namespace = await deploy({ only: ['gate'] });
    const report = (latestReadyRevisionName) => {
      const status = {
        observedGeneration: 1,
        latestCreatedRevisionName: 'b',
        latestReadyRevisionName,
      };
      const service = ['services.serving.knative.dev', 'neutron-gate', '-n', namespace];
      return cluster.kubectl(
        'patch',
        ...service,
        '--subresource=status',
        '--type=merge',
        '-p',
        JSON.stringify({ status }),
      );
    };
    await report('a');
    expect((await version('-n', namespace)).stdout).toMatch(/gate .* \(not rolled out yet\)/);
    await report('b');
    const image = `dev.local/neutron-functions:${VERSION}`;
    expect(await componentsIn(namespace)).toEqual([
      { namespace, name: 'gate', version: VERSION, image, rolledOut: true },
    ]);
  });

  test("leaves out the Deployments of Knative's revisions", async () => {
    const namespace = await deploy({ only: ['gate'], knative: false }, ({ metadata }) => {
      metadata.labels['serving.knative.dev/revision'] = 'neutron-gate-00001';
    });
    expect((await version('-n', namespace)).stderr).toContain(
      `no operator was found in the namespace ${namespace}`,
    );
  });

  test("prints the plugin's version when no cluster answers, or the user may not look", async () => {
    const silent = join(folder.path, 'kubeconfig');
    const config = {
      clusters: [{ name: 'a', cluster: { server: `https://127.0.0.1:${await freePort()}` } }],
      users: [{ name: 'a', user: {} }],
      contexts: [{ name: 'a', context: { cluster: 'a', user: 'a' } }],
      'current-context': 'a',
    };
    writeFileSync(silent, JSON.stringify(config));
    for (const kubeconfig of [silent, await cluster.kubeconfigFor('default', 'default')]) {
      expect(await version('--kubeconfig', kubeconfig)).toMatchObject({
        code: 0,
        stdout: expect.stringContaining(`Plugin: ${VERSION}`),
        stderr: expect.stringContaining("the operator's version is unknown: "),
      });
    }
    expect(await version('--kubeconfig', silent, '--client')).toMatchObject({
      code: 0,
      stderr: '',
    });
  });
});

describe('the entry point of an image', () => {
  beforeAll(() => buildBundles(['launcher', 'gate', 'bridge'], folder.path));

  const node = (file, ...args) =>
    promisify(execFile)(process.execPath, [join(folder.path, file), ...args], { env: {} });

  /** Starts a component as the manifests do, and returns the first page that it serves. */
  async function serve(file, component, path) {
    const port = String(await freePort());
    const env = {
      KUBECONFIG: cluster.kubeconfig,
      HOST: '127.0.0.1',
      PORT: port,
      METRICS_HOST: '127.0.0.1',
      METRICS_PORT: port,
      FUNCTION_URL: `http://127.0.0.1:${await freePort()}/{function}`,
      WATCH_NAMESPACES: 'nobody-works-here',
      CLUSTERS_NAMESPACE: '',
    };
    const args = [join(folder.path, file), component];
    const program = startProgram(component, args, folder.path, { path: process.execPath, env });
    try {
      const page = async () => (await fetch(`http://127.0.0.1:${port}${path}`)).text();
      return await waitFor(`${component} to answer`, page, { signal: program.ended });
    } finally {
      await program.stop();
    }
  }

  test.for(['launcher.cjs', 'functions/gate.cjs'])(
    '%s starts the function that is named',
    async (file) => {
      expect(await serve(file, 'gate', '/healthz')).toBe('ok\n');
    },
  );

  test.for(['launcher.cjs', 'bridge.cjs'])(
    '%s starts the bridge, whose metrics name the build',
    async (file) => {
      const labels = `version="${VERSION}",revision="([0-9a-f]{12,}(-dirty)?|unknown)",node_version="${process.version}"`;
      expect(await serve(file, 'bridge', '/metrics')).toMatch(
        new RegExp(`^neutron_operator_build_info\\{${labels}\\} 1$`, 'm'),
      );
    },
  );

  test.for([
    ['launcher.cjs', [], 'the first argument is missing; choose from finalizer, '],
    ['launcher.cjs', ['../gate'], 'there is no component \\"../gate\\"'],
    ['functions/gate.cjs', ['config'], 'this image holds only gate, and was started as config'],
    ['bridge.cjs', ['gate'], 'this image holds only bridge, and was started as gate'],
  ] as const)('%s refuses %j', async ([file, args, message]) => {
    await expect(node(file, ...args)).rejects.toMatchObject({
      code: 1,
      stderr: expect.stringContaining(message),
    });
  });
});
