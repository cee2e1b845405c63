// `check` examines an installation of the operator or, with `--pre`, a cluster that is to get one.
//
//   check.ts          runs the checks, each of which gives a finding (finding.ts); render.ts words them
//   platform.ts       Kubernetes, Knative, and the user's rights
//   api.ts            the CRDs and the admission policies
//   components.ts     the bridge, each function, and their versions
//   neighbours.ts     the APIs of other operators
//
// `status` shares three files: installation.ts finds the operator, diagnosis.ts says why one of its
// components does not work, and advice.ts what to do about that.
import type { Command } from 'commander';
import { examples, outputOption } from '../flags.ts';
import type { CheckFlags } from './check.ts';

const EXIT_CODES = `
Exit codes: 0 no check failed; 1 one has; 2 none has, but you lack the rights for
some; 3 the command could not run.`;

/** Adds `check`. */
export function addCheck(parent: Command): void {
  parent
    .command('check')
    .summary("examine the operator's installation")
    .description(
      'Examine the versions, the CRDs, the admission policies, the bridge, each function and the APIs of other operators. It changes nothing.',
    )
    .option('--pre', 'examine a cluster before the operator is installed')
    .option('--no-knative', 'with --pre: the functions are to run as plain Deployments')
    .option(
      '--operator-namespace <name>',
      "the operator's namespace (default: that of the bridge that is in -n, or serves it)",
    )
    .addOption(outputOption())
    .addHelpText('after', EXIT_CODES)
    .addHelpText(
      'after',
      examples(
        ['Can the operator be installed here?', 'check --pre'],
        ['Does the installation work?', 'check'],
        [
          'What has failed, as data',
          `check -o json | jq '.sections[].findings[] | select(.result == "failed")'`,
        ],
      ),
    )
    .action(async (_flags, command: Command) => {
      const flags = command.optsWithGlobals<CheckFlags>();
      if (!flags.knative && !flags.pre) {
        throw new Error(
          '--no-knative goes with --pre; an installation shows whether it uses Knative',
        );
      }
      const { check } = await import('./check.ts');
      await check(flags);
    });
}
