import type { Command } from 'commander';
import { examples, outputOption } from '../flags.ts';
import type { StatusFlags } from './status.ts';

/** Adds `status`. */
export function addStatus(parent: Command): void {
  parent
    .command('status')
    .summary("show a Neutron's state, and what to do next")
    .description(
      "Show a Neutron's release, upgrade, drift and conditions, and the next thing to do for whatever is stuck.",
    )
    .argument('<name>', 'the Neutron')
    .option('-w, --watch', 'then print each change, until Ctrl-C or its deletion')
    .option('--agent', 'the name is that of a NeutronMetadataAgent')
    .addOption(outputOption())
    .addHelpText(
      'after',
      examples(
        ['Why is it not ready?', 'status neutron -n openstack'],
        ['Follow an upgrade', 'status neutron --watch'],
        ['The next steps, as data', 'status neutron -o json | jq .next'],
      ),
    )
    .action(async (name: string, _flags, command: Command) => {
      const { status } = await import('./status.ts');
      await status(name, command.optsWithGlobals<StatusFlags>());
    });
}
