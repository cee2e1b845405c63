// The text of an image's entry point. Node refuses to start with a snapshot that does not fit, so
// that has to be ruled out before Node runs. A shell does it at little cost. A first Node process
// would use up a good part of what the snapshot saves.
import { statSync } from 'node:fs';

export const SHELL = '/bin/sh';

/** A snapshot that has been written. */
export interface Snapshot {
  path: string;
  functions: string[];
  /** The files that the same functions start from without it. */
  bundles: string[];
}

/** Starts every component from its bundle, and needs no shell. */
export function plainEntryPoint(main: string): string {
  return `#!${process.execPath}
process.argv[1] = ${JSON.stringify(main)};
require('node:module').runMain();
`;
}

/**
 * Starts a function from the snapshot, unless Node, the snapshot or a bundle has been replaced
 * since. `NODE_OPTIONS` rule it out too, because it would skip a `--require` among them.
 */
export function snapshotEntryPoint(main: string, { path, functions, bundles }: Snapshot): string {
  const node = process.execPath;
  const added = [path, ...bundles];
  const { size, mtimeMs } = statSync(node);
  // Only Node's time counts: a builder may reset the times of the files that it adds.
  const asBuilt = [
    `${size}@${Math.floor(mtimeMs / 1000)}`,
    ...added.map((file) => `${statSync(file).size}@*`),
  ];
  return `#!${SHELL}
fits() {
  set -- $(stat -L -c '%s@%Y' '${[node, ...added].join("' '")}' 2>/dev/null)
  case $* in
    ${asBuilt.join('\\ ')}) [ -z "$NODE_OPTIONS" ] ;;
    *) false ;;
  esac
}
case $1 in
  ${functions.join(' | ')}) fits && exec '${node}' --snapshot-blob '${path}' -- "$@" ;;
esac
exec node '${main}' "$@"
`;
}
