// `version` prints the plugin's version and the operator's. installed.ts finds the operator's
// components, and version.ts prints them.
import type { Command } from 'commander';
import { examples, outputOption } from '../flags.ts';
import type { VersionFlags } from './version.ts';

/** Adds `version`. */
export function addVersion(parent: Command): void {
  parent
    .command('version')
    .summary('print the versions of the plugin and of the operator')
    .description(
      "Print the plugin's version and, if a cluster answers, that of the bridge and of each function. " +
        "-n is the operator's namespace (default: wherever it is found).",
    )
    .option('--client', "only the plugin's, with no request to a cluster")
    .addOption(outputOption())
    .addHelpText(
      'after',
      examples(
        ['Which versions run?', 'version'],
        ['The images, as data', "version -o json | jq '.components[].image'"],
      ),
    )
    .action(async (_flags, command: Command) => {
      const { showVersion } = await import('./version.ts');
      await showVersion(command.optsWithGlobals<VersionFlags>());
    });
}
