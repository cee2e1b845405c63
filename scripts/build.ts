// Bundles the functions, the bridge and the CLI into dist/. Names limit it:
// `node scripts/build.ts gate bridge`.
//
//   build/bundles.ts   the list of bundles, and how esbuild compiles one
//   build/prelude.ts   what runs first in a function's bundle
//   build/launcher.ts  starts one bundle by its name, in the image that holds them all
//   build/own-name.ts  stops an image of one bundle that is started as another
//   build/commit.ts    finds the commit that the bundles report
//   build/stubs.ts     the imports of libraries that a bundle does without
//   build/stand-ins.ts what a pod's bundle has in place of the parts of libraries that it never runs
//   build/domain.ts    the one such stand-in that does real work
//   build/snapshot/    what the image's build runs, so that a function starts from a V8 snapshot
//   build/inline.ts    puts the YAML of knative/ into the plugin
//   build/prepare.ts   runs this build when npm packs the project
import { messageOf } from '#shared/kube/errors.ts';
import { buildBundles } from './build/bundles.ts';

try {
  await buildBundles(process.argv.slice(2));
} catch (error) {
  console.error(messageOf(error));
  process.exitCode = 1;
}
