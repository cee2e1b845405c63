import type { Definition, HandlerDefinition } from '#shared/protocol/definition.ts';
import type { Permissions } from '#shared/protocol/permissions.ts';
import type { Aspect } from '#shared/protocol/wake.ts';
import { definitions, functionNames } from '../../functions/index.ts';
import { code, type GeneratedFile, markdownFile, markdownTable, typescriptFile } from './files.ts';

const intro = `# Functions

This page lists the operator's functions, in the order in which work flows through them. For each, it gives what the function owns,
when it runs and which permissions it has. [architecture.md](architecture.md) says how they fit together.

A *handler* is one concern of a function. It is *woken*, which means that it runs, when one of these changes:

- a status field or a condition that it owns, or the resource's deletion timestamp or finalizers;
- a part of the resource that its row lists;
- an object that it read in its last run. That counts if the object is created or deleted, if its labels change, if a child's
  owner or deletion timestamp changes, or if a part changes that the row lists.

\`Ready\`, \`observedGeneration\`, \`pendingEvents\` and \`eventTotals\` have no owner: every status write keeps them.`;

const places: [keyof Permissions, string][] = [
  ['resources', 'The served namespaces'],
  ['children', 'There, or on a target cluster'],
  ['target', 'Target clusters'],
  ['registrations', code('CLUSTERS_NAMESPACE')],
];

const codes = (names: readonly string[] = []): string => names.map(code).join(', ');
const labels = (aspects: readonly Aspect[]): string => aspects.map(({ label }) => label).join('; ');

/** One line for all kinds that have the same text, such as `Job, Pod: list`. */
function byText(entries: [kind: string, text: string][]): string {
  const groups = Map.groupBy(entries, ([, text]) => text);
  const lines = [...groups].map(
    ([text, group]) => `${group.map(([kind]) => kind).join(', ')}: ${text}`,
  );
  return lines.join('<br>');
}

function handlerRow({
  name,
  kind,
  owns,
  borrows,
  wakesOn,
  watches = {},
}: HandlerDefinition): string[] {
  const owned = [
    codes(owns.status),
    codes(owns.conditions),
    borrows && `Also sets ${codes(borrows)}`,
  ];
  return [
    `${code(name)} (${kind})`,
    owned.filter(Boolean).join('<br>'),
    labels(wakesOn),
    byText(
      Object.entries(watches).map(([watched, aspects]) => [
        watched,
        labels(aspects) || 'nothing more',
      ]),
    ),
  ];
}

function permissionRows(permissions: Permissions): string[][] {
  return places
    .filter(([place]) => permissions[place])
    .map(([place, title]) => [title, byText(Object.entries(permissions[place] ?? {}))]);
}

function section({ name, handlers, permissions }: Definition): string[] {
  const header = [
    'Handler',
    'Owns in the status',
    'Woken by, of the resource',
    'Woken by, of what it has read',
  ];
  return [
    `## ${name}`,
    markdownTable(header, handlers.map(handlerRow)),
    markdownTable(['Where', 'It may'], permissionRows(permissions)),
  ];
}

/** The reference page of the functions. */
export function functionDocs(): GeneratedFile[] {
  const rows = definitions.map(({ name, purpose, objects }) => [
    `[${name}](#${name})`,
    purpose,
    objects.join('; '),
  ]);
  const overview = markdownTable(['Function', 'Purpose', 'Owns'], rows);
  return [markdownFile('docs/functions.md', [intro, overview, ...definitions.flatMap(section)])];
}

function identifier(name: string): string {
  const camelCase = name.replace(/-(.)/g, (_, letter: string) => letter.toUpperCase());
  return `${camelCase}Function`;
}

/**
 * The functions' code as one list. Static imports let the compiler check it, and need no `await`.
 */
export function functionCode(): GeneratedFile[] {
  const lines = [
    "import type { NeutronFunction } from '#shared/runtime/handler.ts';",
    ...functionNames.map(
      (name) => `import ${identifier(name)} from '../functions/${name}/index.ts';`,
    ),
    "import type { FunctionName } from '../functions/index.ts';",
    '',
    '/** Every function, for the commands that run them in this process. */',
    'export const functions: readonly NeutronFunction<FunctionName>[] = [',
    ...functionNames.map((name) => `  ${identifier(name)},`),
    '];',
  ];
  return [typescriptFile('cli/functions.ts', lines)];
}
