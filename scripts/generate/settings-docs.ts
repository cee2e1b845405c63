import * as z from 'zod';
import { functionEnvironment, logEnvironment } from '#shared/runtime/settings.ts';
import { fixedSettings } from '../../knative/source/settings.ts';
import { bridgeEnvironment } from '../../triggers/settings.ts';
import { code, type GeneratedFile, markdownFile, markdownTable } from './files.ts';

const overview = `# Settings

Settings are the environment variables of the operator itself. For Neutron's own options, see [configuration.md](configuration.md).

\`kubectl neutron manifests --set NAME=VALUE\` checks a value, gives it to the
processes that read it, and adjusts the roles to it. \`kubectl neutron run\` reads them from its own environment.

\`\`\`sh
make deploy FLAGS='--set IMAGE_PULL_POLICY=IfNotPresent --set LOG_LEVEL=debug'
\`\`\`

A process with a bad value stops at once, and names the variable. The manifests set those marked † themselves, from
other flags, and \`--set\` refuses them. The Helm chart takes the others under \`settings\`.`;

const outside = `## Outside the manifests

A function's bundle listens on \`PORT\` (default 8080, which Knative sets) at \`HOST\` (default: every address). Every
process takes its credentials from \`KUBECONFIG\`, else from \`~/.kube/config\`, else from its pod's ServiceAccount.`;

const property = z.object({
  description: z.string(),
  default: z.union([z.string(), z.number()]).optional(),
  enum: z.array(z.string()).optional(),
});

function tableOf(variables: [name: string, schema: z.ZodType][]): string {
  const rows = variables.map(([name, schema]) => {
    const {
      description,
      default: value,
      enum: values,
    } = property.parse(z.toJSONSchema(schema, { io: 'input' }));
    const choices = values ? ` One of ${values.map(code).join(', ')}.` : '';
    const mark = fixedSettings[name] ? ' †' : '';
    const fallback = value ? code(String(value)) : '';
    return [code(name) + mark, fallback, description + choices];
  });
  return markdownTable(['Variable', 'Default', 'Meaning'], rows);
}

/** docs/settings.md */
export function settingsDocs(): GeneratedFile[] {
  const ofFunctions = Object.entries(functionEnvironment.shape);
  const ofBridge = Object.entries(bridgeEnvironment.shape);
  const isShared = ([name]: [string, unknown]): boolean =>
    name in functionEnvironment.shape && name in bridgeEnvironment.shape;
  return [
    markdownFile('docs/settings.md', [
      overview,
      '## Every process',
      tableOf([...ofFunctions.filter(isShared), ...Object.entries(logEnvironment.shape)]),
      '## The functions',
      tableOf(ofFunctions.filter((variable) => !isShared(variable))),
      '## The bridge',
      tableOf(ofBridge.filter((variable) => !isShared(variable))),
      outside,
    ]),
  ];
}
