// Runs under `node --build-snapshot`, which saves the heap once this has ended. The bundle is only
// loaded. It reads its settings, connects and listens in `start`, which runs after the restore.
import { readFileSync } from 'node:fs';
import { setFlagsFromString, startupSnapshot } from 'node:v8';
import { LateModules } from './late-modules.ts';
import { withoutSurroundings } from './surroundings.ts';

const [bundle = '', httpMethods = ''] = process.argv.slice(2);
const lateModules = new LateModules(httpMethods.split(','));
const loaded = { exports: { start(_name?: string): void {} } };

// A snapshot's `require` loads no files. The `//` hides the `#!` line, and keeps the line numbers.
const source = `(function (module, require) { //${readFileSync(bundle, 'utf8')}\n})\n//# sourceURL=${bundle}`;
// oxlint-disable-next-line no-eval -- Node does not support `node:vm` in a snapshot
const load = globalThis.eval(source);
withoutSurroundings(() =>
  load(loaded, (name: string) => lateModules.standInFor(name) ?? require(name)),
);

// The snapshot also caches the code of Node's other modules, which holds only under equal flags.
setFlagsFromString('--lazy');

startupSnapshot.setDeserializeMainFunction(() => {
  lateModules.load();
  // There is no script among the arguments.
  loaded.exports.start(process.argv[1]);
});
