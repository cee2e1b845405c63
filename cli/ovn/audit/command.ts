// `ovn audit` and `ovn undo`, and the form of `ovn repair` that needs no cluster. Given a Neutron's
// name, each asks the operator. Given the databases, the plugin does the work itself:
//
//   flags.ts, files.ts           the flags and the files of that form
//   audit.ts, repair.ts, undo.ts its three commands, over shared/audit/
//   render.ts                    the words of reports and outcomes, for both forms
import { type Command, Option } from 'commander';
import { duration, examples, outputOption } from '../../flags.ts';
import type { CheckFlags } from '../check.ts';
import type { ClusterUndoFlags } from '../cluster-undo.ts';
import type { DirectAuditFlags } from './audit.ts';
import {
  addCloudOptions,
  addNorthboundOptions,
  directOption,
  requireOneForm,
  ttlOption,
} from './flags.ts';
import type { DirectRepairFlags } from './repair.ts';
import type { DirectUndoFlags } from './undo.ts';

/** Adds `ovn audit`. */
export function addAudit(ovn: Command): void {
  const audit = ovn
    .command('audit')
    .summary('compare both databases field by field, and show the findings')
    .description(
      "Read Neutron's database and OVN's Northbound database, and compare them field by field. Nothing is written to either. " +
        'Name a Neutron in the cluster, or the databases of any deployment.',
    )
    .argument('[name]', 'the Neutron')
    .addOption(
      new Option('--timeout <duration>', 'how long to wait for the operator')
        .argParser(duration)
        .default(3600, '1h'),
    )
    .option('--all', 'list everything; by default, the first 25 entries of each list')
    .addOption(outputOption());
  addCloudOptions(audit)
    .addHelpText('after', '\nExit status: 0 in sync, 1 drift, 2 inconclusive, 3 error.')
    .addHelpText(
      'after',
      examples(
        ['A Neutron in the cluster', 'ovn audit neutron -n openstack'],
        [
          'Any deployment, with a report to approve',
          'ovn audit --config-file neutron.conf --config-file ml2_conf.ini -o json > report.json',
        ],
      ),
    )
    .action(async (name: string | undefined, _flags, command: Command) => {
      requireOneForm(command, name, ['--timeout']);
      if (name !== undefined) {
        const { auditInCluster } = await import('../cluster-audit.ts');
        await auditInCluster(name, command.optsWithGlobals<CheckFlags>());
        return;
      }
      const { auditDirectly } = await import('./audit.ts');
      await auditDirectly(command.optsWithGlobals<DirectAuditFlags>());
    });
}

/** Adds the flags that `ovn repair` takes with no cluster. */
export function addDirectRepairOptions(repair: Command): Command {
  const undoFile = 'store the undo record in this new file, before the first change';
  return addCloudOptions(repair).addOption(directOption('--undo-file <file>', undoFile));
}

/** Runs `ovn repair` with no cluster. */
export async function runDirectRepair(command: Command): Promise<void> {
  const { report, undoFile, ...flags } = command.optsWithGlobals<Partial<DirectRepairFlags>>();
  if (!report || !undoFile) {
    command.error(
      'error: with no cluster, a repair needs --report FILE, from `ovn audit -o json`, and --undo-file FILE',
    );
  }
  const { repairDirectly } = await import('./repair.ts');
  await repairDirectly({ ...flags, report, undoFile });
}

/** Adds `ovn undo`. */
export function addUndo(ovn: Command): void {
  const undo = ovn
    .command('undo')
    .summary("take back the repair of an audit's findings")
    .description(
      'Restore every row that a repair has changed, which brings its drift back. A row that has changed since is left alone.',
    )
    .argument('[name]', 'the OVNRepair, or a Neutron for its newest one')
    .addOption(ttlOption())
    .option('-y, --yes', 'do not ask')
    .addOption(outputOption());
  addNorthboundOptions(undo)
    .addOption(directOption('--undo-file <file>', 'the undo record that the repair has stored'))
    .addHelpText('after', '\nExit status: 0 undone, 1 declined, refused or failed, 3 error.')
    .addHelpText(
      'after',
      examples(
        ["A Neutron's newest repair", 'ovn undo neutron -n openstack'],
        ['On any deployment', 'ovn undo --northbound tcp:10.0.0.1:6641 --undo-file undo.json'],
      ),
    )
    .action(async (name: string | undefined, _flags, command: Command) => {
      requireOneForm(command, name, ['--ttl']);
      if (name !== undefined) {
        const { undoInCluster } = await import('../cluster-undo.ts');
        await undoInCluster(name, command.optsWithGlobals<ClusterUndoFlags>());
        return;
      }
      const { undoFile, ...flags } = command.optsWithGlobals<Partial<DirectUndoFlags>>();
      if (!undoFile) {
        command.error('error: with no cluster, an undo needs --undo-file FILE');
      }
      const { undoDirectly } = await import('./undo.ts');
      await undoDirectly({ ...flags, undoFile });
    });
}
