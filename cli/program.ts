import { Command } from 'commander';
import { VERSION } from '#shared/version.ts';
import { addCheck } from './check/command.ts';
import { addManifests } from './manifests/command.ts';
import { addOvn } from './ovn/command.ts';
import { addPlan } from './plan/command.ts';
import { addReplay } from './replay/command.ts';
import { addRun } from './run/command.ts';
import { addStatus } from './status/command.ts';
import { addUpgrade } from './upgrade/command.ts';
import { addVersion } from './version/command.ts';

/**
 * The command tree. A `command.ts` only declares flags, and imports its work when called, so that
 * start-up is quick.
 */
export function program(): Command {
  const root = new Command('kubectl neutron')
    .description('Operate OpenStack Neutron with OVN on Kubernetes.')
    .version(VERSION, '--version', 'print the version')
    .option('-n, --namespace <name>', "the namespace (default: the context's)")
    .option('--context <name>', 'the kubeconfig context to use')
    .option(
      '--kubeconfig <file>',
      'the kubeconfig to use (default: $KUBECONFIG, else ~/.kube/config)',
    )
    .configureHelp({ showGlobalOptions: true })
    .showHelpAfterError('Add --help for usage and examples.')
    .exitOverride();
  addStatus(root);
  addUpgrade(root);
  addOvn(root);
  addPlan(root);
  addReplay(root);
  addRun(root);
  addManifests(root);
  addVersion(root);
  addCheck(root);
  return root;
}
