// Bundles the functions, the bridge and the CLI into dist/. Names limit it: `node scripts/build.ts gate bridge`.
import { messageOf } from '#shared/kube/errors.ts';
import { buildBundles } from './build/bundles.ts';

try {
  await buildBundles(process.argv.slice(2));
} catch (error) {
  console.error(messageOf(error));
  process.exitCode = 1;
}
