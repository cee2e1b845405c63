// The chart's values.yaml, its schema and their reference page, from knative/source/values.ts.
import { stringify } from 'yaml';
import * as z from 'zod';
import { knativeFeatures } from '../../../knative/source/pod-values.ts';
import { valuesSchema } from '../../../knative/source/values.ts';
import { code, type GeneratedFile, markdownFile, markdownTable, NOTICE } from '../files.ts';

type JsonSchema = z.core.JSONSchema.JSONSchema;

const COMMENT_WIDTH = 96;

const overview = `# Chart values

These are the values of the Helm chart in \`knative/chart\`. \`kubectl neutron manifests --values FILE\` takes the same
values and prints the same objects. [install.md](install.md) explains the words, and has examples.

Helm refuses a value that is not listed here. [settings.md](settings.md) lists what goes under \`settings\`.
The last column names the [Knative feature](install.md#knative-features) that a value needs when it applies to a function.`;

/** Helm drops a value that is null. The templates take that as empty, and need all others. */
function requireFilled({ jsonSchema }: { jsonSchema: JsonSchema }): void {
  jsonSchema.required &&= jsonSchema.required.filter((name) => {
    const property = jsonSchema.properties?.[name];
    const fallback = typeof property === 'object' ? property.default : undefined;
    return !['""', '[]', '{}'].includes(JSON.stringify(fallback));
  });
}

const schema = z.toJSONSchema(valuesSchema, { target: 'draft-07', override: requireFilled });

/** A value with a description, or a group of such values. */
interface Entry {
  name: string;
  description?: string;
  fallback: unknown;
  members: Entry[];
}

function entriesOf({ properties = {} }: JsonSchema): Entry[] {
  const entries = Object.entries(properties).flatMap(([name, property]) => {
    if (typeof property !== 'object') {
      return [];
    }
    const { description, default: fallback } = property;
    return { name, description, fallback, members: description ? [] : entriesOf(property) };
  });
  return entries.filter(({ description, members }) => description ?? members.length > 0);
}

function inline(value: unknown): string {
  const options = { collectionStyle: 'flow', flowCollectionPadding: false, lineWidth: 0 } as const;
  return stringify(value, options).trim();
}

function yamlLines({ name, description = '', fallback, members }: Entry): string[] {
  if (members.length > 0) {
    return [`${name}:`, ...members.flatMap(yamlLines).map((line) => `  ${line}`)];
  }
  const feature = knativeFeatures[name];
  const text = feature ? `${description} Under Knative, a function needs ${feature}.` : description;
  const comment = text.match(new RegExp(`\\S.{0,${COMMENT_WIDTH}}(?= |$)`, 'g')) ?? [];
  const setting = fallback === undefined ? `# ${name}:` : `${name}: ${inline(fallback)}`;
  return [...comment.map((line) => `# ${line}`), setting];
}

function tableRows({ name, description = '', fallback, members }: Entry, prefix = ''): string[][] {
  if (members.length > 0) {
    return members.flatMap((member) => tableRows(member, `${prefix}${name}.`));
  }
  const feature = knativeFeatures[prefix + name];
  const shown = fallback === undefined ? '' : code(inline(fallback));
  return [[code(prefix + name), shown, description, feature ? code(feature) : '']];
}

/** values.yaml, values.schema.json and docs/chart-values.md */
export function valuesFiles(): GeneratedFile[] {
  const entries = entriesOf(schema);
  const paragraphs = [`# ${NOTICE}`, ...entries.map((entry) => yamlLines(entry).join('\n'))];
  const rows = entries.flatMap((entry) => tableRows(entry));
  return [
    { path: 'knative/chart/values.yaml', content: `${paragraphs.join('\n\n')}\n` },
    {
      path: 'knative/chart/values.schema.json',
      content: `${JSON.stringify({ $comment: NOTICE, ...schema }, undefined, 2)}\n`,
    },
    markdownFile('docs/chart-values.md', [
      overview,
      markdownTable(['Value', 'Default', 'Meaning', 'Knative feature'], rows),
    ]),
  ];
}
