// `status` shows a resource, and what to do about whatever is stuck.
//
//   status.ts         gets or watches the resource; subject.ts wraps it for the files below
//   overview.ts       lists all resources instead, one on each line
//   last-repair.ts    finds a repair that has failed, which a Neutron's status does not tell
//   operator.ts       reads what runs the operator, and functions.ts names a part that does not work
//   summary.ts        reduces it to the facts and next steps that are shown, also under `-o`
//   upgrade.ts        the part of that about an upgrade, which render-upgrade.ts words
//   advice.ts         looks a condition up in advice-table.ts, which has a row for each reason
//   commands.ts       the kubectl command lines that those rows are made of
//   render.ts         words a summary, and the change from one to the next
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
    .argument('[name]', 'the Neutron; without it, one line for each Neutron and agent')
    .option('-A, --all-namespaces', 'without a name: those of all namespaces')
    .option('-w, --watch', 'then print each change, until Ctrl-C or its deletion')
    .option('--agent', 'the name is that of a NeutronMetadataAgent')
    .addOption(outputOption())
    .addHelpText(
      'after',
      examples(
        ['What needs attention, anywhere?', 'status -A'],
        ['Why is it not ready?', 'status neutron -n openstack'],
        ['Follow an upgrade', 'status neutron --watch'],
        ['The next steps, as data', 'status neutron -o json | jq .next'],
      ),
    )
    .action(async (name: string | undefined, _flags, command: Command) => {
      await showStatus(name, command.optsWithGlobals<StatusFlags>());
    });
}

async function showStatus(name: string | undefined, flags: StatusFlags): Promise<void> {
  if (name !== undefined && flags.allNamespaces) {
    throw new Error('-A lists all resources; give either that or a name');
  }
  if (name !== undefined) {
    const { status } = await import('./status.ts');
    return status(name, flags);
  }
  if (flags.watch) {
    throw new Error('--watch follows one resource; give its name');
  }
  const { overview } = await import('./overview.ts');
  return overview(flags);
}
