// The entry point of the image that holds every bundle. Its first argument names the bundle to
// start, and no other is loaded, so a function starts as fast as from an image of its own.
import { createRequire } from 'node:module';

/** The build replaces this name with the path of each bundle, by the bundle's name. */
declare const BUNDLE_FILES: Record<string, string>;

const files = new Map(Object.entries(BUNDLE_FILES));
// The bundle sees the remaining arguments as its own.
const [name = ''] = process.argv.splice(2, 1);
const file = files.get(name);

if (file) {
  // A function exports `start`. The other bundles start when they are loaded.
  createRequire(__filename)(`./${file}`).start?.();
} else {
  const problem = name ? `there is no component "${name}"` : 'the first argument is missing';
  const msg = `${problem}; choose from ${[...files.keys()].join(', ')}`;
  console.error(JSON.stringify({ level: 'fatal', msg }));
  process.exitCode = 1;
}
