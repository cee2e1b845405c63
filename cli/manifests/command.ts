// `manifests` prints the installation. parse-flags.ts checks the flags and makes an installation of
// them and of the file that read-values.ts reads, knative/source/ gives its objects, and print.ts
// writes those as YAML.
import { type Command, InvalidArgumentError, Option } from 'commander';
import { examples } from '../flags.ts';
import type { ManifestFlags } from './parse-flags.ts';

const repeated = (value: string, earlier: string[] = []): string[] => [...earlier, value];

function once(value: string, earlier?: string): string {
  if (earlier !== undefined) {
    throw new InvalidArgumentError('Give one file.');
  }
  return value;
}

const EXAMPLES = examples(
  [
    'Install',
    'manifests --image registry.example/neutron-functions:1 | kubectl apply --server-side -f -',
  ],
  ['Print what the Helm chart would install', 'manifests --values values.yaml'],
  ['Serve one namespace, without Knative', 'manifests --watch openstack --no-knative'],
  [
    'Remove the operator, and keep every Neutron',
    'manifests --no-crds --no-namespaces | kubectl delete -f -',
  ],
);

/** Adds `manifests`. */
export function addManifests(parent: Command): void {
  const targetRole = new Option(
    '--target-role',
    "print only the account that a target cluster's credentials need",
  );
  parent
    .command('manifests')
    .summary('print the installation as YAML')
    .description(
      'Print the installation, for `kubectl apply --server-side -f -`. It needs no cluster. ' +
        "-n is the operator's namespace (default: neutron-system). Flags that take a list may be repeated.",
    )
    .option(
      '--values <file>',
      "the Helm chart's values, with its defaults; other flags go over them",
      once,
    )
    .option(
      '--image <image>',
      'the image; with {name}, an image for each component; or NAME=IMAGE for one',
      repeated,
    )
    .addOption(
      new Option('--pull-policy <policy>', "the pull policy of the operator's pods").choices([
        'Always',
        'IfNotPresent',
        'Never',
      ]),
    )
    .option(
      '--pull-secret <name>',
      "a Secret in the operator's namespace to pull it with",
      repeated,
    )
    .option(
      '--only <names>',
      'only these functions, or the bridge, without namespaces and CRDs',
      repeated,
    )
    .option(
      '--watch <namespaces>',
      'serve only these namespaces, with no cluster-wide role',
      repeated,
    )
    .option('--set <NAME=VALUE>', 'a setting, for the components that read it', repeated)
    .option('--require-token', "have the functions answer only calls with the bridge's token")
    .option(
      '--monitoring',
      "add the ServiceMonitor, alerts and dashboard, with the bridge; needs the Prometheus Operator's CRDs",
    )
    .option('--runbook-url <base>', "the address that the alerts' links put before docs/runbook.md")
    .option(
      '--knative-namespace <names>',
      "where Knative's pods run (default: knative-serving)",
      repeated,
    )
    .option('--no-knative', 'run the functions as Deployments that stay up')
    .option('--no-crds', 'leave out the CRDs and their admission policies')
    .option('--no-namespaces', 'leave out the namespaces')
    .addOption(targetRole.conflicts(['only', 'monitoring']))
    .addOption(
      new Option('--plan-role', 'print only an account for `plan`, which cannot write').conflicts([
        'only',
        'monitoring',
        'targetRole',
      ]),
    )
    .addHelpText('after', EXAMPLES)
    .action((_flags, command: Command) => printManifests(command.optsWithGlobals<ManifestFlags>()));
}

async function printManifests(flags: ManifestFlags): Promise<void> {
  const { manifests, toYaml } = await import('./print.ts');
  const { splitNotes } = await import('./split-notes.ts');
  const { readValues } = await import('./read-values.ts');
  const values = flags.values === undefined ? undefined : await readValues(flags.values);
  process.stdout.write(toYaml(manifests(flags, values)));
  for (const note of splitNotes(flags, values)) {
    process.stderr.write(`${note}\n`);
  }
}
