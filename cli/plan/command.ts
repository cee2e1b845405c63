import { type Command, InvalidArgumentError } from 'commander';
import { examples, outputOption } from '../flags.ts';
import type { PlanFlags } from './print.ts';

/** Adds `plan`. */
export function addPlan(parent: Command): void {
  parent
    .command('plan')
    .summary('show what applying a file would do, and write nothing')
    .description(
      "Show what `kubectl apply -f` would do to each Neutron of a file: the gate's verdict, the Jobs, the pods that " +
        'restart, other changes, and the config diff. It assumes that Jobs succeed and pods become ready. ' +
        'Exits with 1 if a Neutron would be rejected, refused, or not become Ready.',
    )
    .requiredOption('-f, --filename <file>', 'YAML or JSON; - is standard input', once)
    .addOption(outputOption())
    .option('--server-side', 'as for `kubectl apply`')
    .option('--field-manager <name>', 'as for `kubectl apply`; name the one of your GitOps tool')
    .option('--force-conflicts', 'as for `kubectl apply --server-side`')
    .addHelpText(
      'after',
      examples(
        ['What will this edit do?', 'plan -f neutron.yaml'],
        [
          'As Flux would apply it',
          'plan -f neutron.yaml --server-side --force-conflicts --field-manager kustomize-controller',
        ],
      ),
    )
    .action(async (_flags, command: Command) => {
      const { printPlan } = await import('./print.ts');
      await printPlan(command.optsWithGlobals<PlanFlags>());
    });
}

/** kubectl takes several, and the last alone would be a preview of something else. */
function once(file: string, earlier: string | undefined): string {
  if (earlier === undefined) return file;
  throw new InvalidArgumentError('Give one file; it may hold several documents.');
}
