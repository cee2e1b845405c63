// The last step of an image's build: `node prepare-image.cjs /app`. It saves Node's heap with the
// functions loaded, as a V8 start-up snapshot, and writes the entry point that starts from that.
//
//   builder.ts        runs in the Node whose heap is saved
//   late-modules.ts   the modules of Node that a snapshot cannot hold
//   surroundings.ts   keeps the environment, the clock and random numbers out of it
//   entry-point.ts    uses the snapshot where it fits, and main.cjs everywhere else
//
// A snapshot holds only for the very Node that made it, so `make build` cannot make it.
import { spawnSync } from 'node:child_process';
import { existsSync, writeFileSync } from 'node:fs';
import { METHODS } from 'node:http';
import { join, resolve } from 'node:path';
import { plainEntryPoint, SHELL, type Snapshot, snapshotEntryPoint } from './entry-point.ts';

/** The build replaces this name with the names of all functions. */
declare const FUNCTION_NAMES: string[];

const app = resolve(process.argv[2] ?? '.');
const inImage = (file: string): string => join(app, file);
const besideThis = (file: string): string => join(__dirname, file);
const main = inImage('main.cjs');
const path = inImage('start.snapshot');

/** Whether this Node could save its heap with the bundle loaded. If not, it has said why. */
function writeSnapshot(bundle: string): boolean {
  // With `--no-lazy`, the snapshot also has the bytecode of what only a call runs.
  const flags = ['--no-lazy', '--build-snapshot', `--snapshot-blob=${path}`];
  const args = [...flags, besideThis('snapshot-builder.cjs'), bundle, METHODS.join()];
  // Without an environment, the snapshot cannot keep anything of it.
  return spawnSync(process.execPath, args, { env: {}, stdio: 'inherit' }).status === 0;
}

/** `only` is the Dockerfile's `BUNDLE`, which is unset in the image of every component. */
function snapshotOf(only?: string): Snapshot | undefined {
  const functions = FUNCTION_NAMES.filter((name) => !only || only === `functions/${name}`);
  const bundles = only ? [main] : functions.map((name) => inImage(`functions/${name}.cjs`));
  const isOfUse = functions.length > 0 && existsSync(SHELL);
  if (isOfUse && writeSnapshot(only ? main : besideThis('all-functions.cjs'))) {
    return { path, functions, bundles };
  }
  return undefined;
}

const snapshot = snapshotOf(process.env.BUNDLE);
const entryPoint = snapshot ? snapshotEntryPoint(main, snapshot) : plainEntryPoint(main);
writeFileSync(inImage('start'), entryPoint, { mode: 0o755 });
console.log(`The image starts ${snapshot ? 'its functions from' : 'without'} a snapshot.`);
