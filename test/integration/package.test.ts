import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, mkdirSync, readdirSync, symlinkSync } from 'node:fs';
import { delimiter, dirname, join, relative } from 'node:path';
import { promisify } from 'node:util';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { manifests, toYaml } from '../../cli/manifests/print.ts';
import { scratchFolder } from '../cluster/programs.ts';
import { startSite } from '../harness/index.ts';

const root = join(import.meta.dirname, '../..');
const scratch = scratchFolder();
const source = join(scratch.path, 'source');
// A git hook or `npm test` leaves variables that would point these commands at the checkout.
const inherited = Object.entries(process.env).filter(
  ([name]) => !/^(GIT_|npm_config_(local_)?prefix)/.test(name),
);
const env = {
  ...Object.fromEntries(inherited),
  PATH: dirname(process.execPath) + delimiter + process.env.PATH,
};
const run = async (cwd, file, ...args) =>
  (await promisify(execFile)(file, args, { cwd, env, maxBuffer: 1 << 24 })).stdout;

// A repository of the working tree as it is now, with nothing built or installed.
beforeAll(async () => {
  const made = /^(node_modules|dist|\.git|\.tools|\.dev)$/;
  cpSync(root, source, { recursive: true, filter: (path) => !made.test(relative(root, path)) });
  await run(source, 'git', 'init', '--quiet');
  await run(source, 'git', 'add', '.');
  const settings = ['user.name=test', 'user.email=test@example.test', 'commit.gpgsign=false'];
  await run(
    source,
    'git',
    ...settings.flatMap((each) => ['-c', each]),
    'commit',
    '--quiet',
    '--message=All',
  );
});
afterAll(() => scratch.remove());

async function packed() {
  symlinkSync(join(root, 'node_modules'), join(source, 'node_modules'));
  const [{ filename }] = JSON.parse(await run(source, 'npm', 'pack', '--json'));
  return join(source, filename);
}

test.for([
  ['tarball', packed],
  ['git', () => `git+file://${source}`],
])(
  'installed from a %s, it prints the manifests and runs the operator',
  { timeout: 400_000 },
  async ([name, spec]) => {
    const prefix = join(scratch.path, name);
    mkdirSync(prefix);
    const quick = ['--prefer-offline', '--no-audit', '--no-fund'];
    await run(prefix, 'npm', 'install', '--prefix', prefix, ...quick, await spec());
    expect(
      readdirSync(join(prefix, 'node_modules')).filter((each) => !each.startsWith('.')),
    ).toEqual(['neutron-functions']);

    const program = join(prefix, 'node_modules/.bin/kubectl-neutron');
    const expected = toYaml(
      manifests({ knative: true, crds: true, namespaces: true, monitoring: true }),
    );
    expect(await run(prefix, program, 'manifests', '--monitoring')).toBe(expected);

    const site = await startSite({ stopped: true });
    const args = ['run', '--kubeconfig', site.cluster.kubeconfig, '--namespace', site.namespace];
    const operator = spawn(program, args, {
      cwd: prefix,
      env: { ...env, XDG_CACHE_HOME: prefix },
      stdio: ['ignore', 'ignore', 'inherit'],
    });
    const exit = once(operator, 'exit');
    onTestFinished(() => void operator.kill('SIGKILL'));
    await site.install();
    operator.kill('SIGTERM');
    expect(await exit).toEqual([0, null]);
  },
);
