import { mkdir, rename, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { build, type BuildOptions } from 'esbuild';
import { functionNames } from '../../functions/index.ts';
import { checkedOutCommit } from './commit.ts';
import { inlineManifests } from './inline.ts';
import { standingIn } from './stand-ins.ts';
import { apiClasses, stubbing, workstationSupport } from './stubs.ts';

const root = join(import.meta.dirname, '../..');

interface Bundle {
  name: string;
  /** Its path in dist/. */
  file: string;
  options: BuildOptions;
}

const inPod = [stubbing([...apiClasses, ...workstationSupport]), standingIn];

/**
 * Started with `node` or by the launcher, a function's bundle serves itself. Loaded by
 * `functions-framework`, it only exports its target: that program has its own copy of the
 * framework, and cannot see what was registered with the copy in the bundle.
 */
function functionBundle(name: string): Bundle {
  const contents = `
    import { keepHeapSmall } from './scripts/build/prelude.ts';
    import { getFunction } from '@google-cloud/functions-framework/testing';
    import fn from './functions/${name}/index.ts';
    import { requireOwnName } from './scripts/build/own-name.ts';
    import { main } from './shared/runtime/serve/server.ts';

    const target = getFunction('${name}');
    export { target as '${name}' };

    export function start() {
      keepHeapSmall();
      main(fn);
    }

    if (require.main === module) {
      requireOwnName('${name}');
      start();
    }`;
  return {
    name,
    file: `functions/${name}.cjs`,
    options: { stdin: { contents, resolveDir: root }, plugins: inPod },
  };
}

const bridgeEntry = `
  import { requireOwnName } from './scripts/build/own-name.ts';

  requireOwnName('bridge');
  require('./triggers/main.ts');`;

const programs: Bundle[] = [
  ...functionNames.map(functionBundle),
  {
    name: 'bridge',
    file: 'bridge.cjs',
    options: { stdin: { contents: bridgeEntry, resolveDir: root }, plugins: inPod },
  },
  { name: 'ovn-job', file: 'ovn-job.cjs', options: { entryPoints: ['shared/ovn/job/main.ts'] } },
  {
    name: 'kubectl-neutron',
    file: 'kubectl-neutron.cjs',
    options: { entryPoints: ['cli/main.ts'], plugins: [stubbing(apiClasses), inlineManifests] },
  },
];

const programFiles = Object.fromEntries(programs.map(({ name, file }) => [name, file]));

const launcher: Bundle = {
  name: 'launcher',
  file: 'launcher.cjs',
  options: {
    entryPoints: ['scripts/build/launcher.ts'],
    define: { BUNDLE_FILES: JSON.stringify(programFiles) },
  },
};

/** One snapshot serves all functions, which share most of their code. */
const allFunctionsEntry = `
  import { keepHeapSmall } from './scripts/build/prelude.ts';
  ${functionNames.map((name, index) => `import fn${index} from './functions/${name}/index.ts';`).join('\n')}
  import { main } from './shared/runtime/serve/server.ts';

  export function start(name) {
    keepHeapSmall();
    main([${functionNames.map((_, index) => `fn${index}`).join()}].find((fn) => fn.name === name));
  }`;

/** What the Dockerfile needs to make the snapshot. */
const snapshotParts: Bundle[] = [
  {
    name: 'all-functions',
    file: 'all-functions.cjs',
    options: { stdin: { contents: allFunctionsEntry, resolveDir: root }, plugins: inPod },
  },
  {
    name: 'snapshot-builder',
    file: 'snapshot-builder.cjs',
    options: { entryPoints: ['scripts/build/snapshot/builder.ts'] },
  },
  {
    name: 'prepare-image',
    file: 'prepare-image.cjs',
    options: {
      entryPoints: ['scripts/build/snapshot/prepare-image.ts'],
      define: { FUNCTION_NAMES: JSON.stringify(functionNames) },
    },
  },
];

const bundles = [...programs, launcher, ...snapshotParts];

/** Builds the bundles of these names, or all. Each is one file that needs nothing but Node. */
export async function buildBundles(names: string[], folder = join(root, 'dist')): Promise<void> {
  const known = bundles.map(({ name }) => name);
  const unknown = names.find((name) => !known.includes(name));
  if (unknown !== undefined) {
    throw new Error(`there is no bundle "${unknown}"; choose from ${known.join(', ')}`);
  }
  const chosen = bundles.filter(({ name }) => names.length === 0 || names.includes(name));
  const commit = checkedOutCommit(root);
  const builds = chosen.map(async ({ file, options }) => {
    const text = await compile(options, commit);
    await replaceFile(join(folder, file), text);
  });
  await Promise.all(builds);
}

async function compile(options: BuildOptions, commit?: string): Promise<string> {
  const { outputFiles, warnings } = await build({
    ...options,
    define: { ...options.define, BUILT_FROM_COMMIT: JSON.stringify(commit ?? null) },
    absWorkingDir: root,
    bundle: true,
    platform: 'node',
    target: 'node24',
    format: 'cjs',
    // Names stay, so that a stack trace can be read.
    minifyWhitespace: true,
    minifySyntax: true,
    lineLimit: 200,
    logLevel: 'silent',
    logOverride: { 'import-is-undefined': 'error', 'empty-import-meta': 'error' },
    write: false,
  });
  for (const { text, location } of warnings) {
    console.warn(`${location?.file}:${location?.line}: ${text}`);
  }
  return outputFiles.map(({ text }) => text).join('');
}

/** Whoever starts the file meanwhile gets the old one or the new one, never a part. */
async function replaceFile(path: string, text: string): Promise<void> {
  const program = text.startsWith('#!') ? text : `#!/usr/bin/env node\n${text}`;
  const draft = `${path}.${process.pid}`;
  await mkdir(dirname(path), { recursive: true });
  await writeFile(draft, program, { mode: 0o755 });
  await rename(draft, path);
}
