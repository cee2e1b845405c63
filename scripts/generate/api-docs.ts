import { GROUP } from '#shared/kube/kinds.ts';
import { customKinds, VERSION, type CustomKind } from './custom-kinds.ts';
import { code, markdownFile, markdownTable, type GeneratedFile } from './files.ts';
import { opaqueCopies, structural, type Schema } from './structural.ts';

/** Fields of Kubernetes' own types, which the page names and does not unfold. */
const kubernetesTypes: Record<string, string> = {
  additionalEgress: 'list of NetworkPolicyEgressRule',
  affinity: 'Affinity',
  behavior: 'HorizontalPodAutoscalerBehavior',
  conditions: 'list of Condition',
  namespaceSelector: 'LabelSelector',
  podSelector: 'LabelSelector',
  resources: 'ResourceRequirements',
  strategy: 'DeploymentStrategy',
  tolerations: 'list of Toleration',
  topologySpreadConstraints: 'list of TopologySpreadConstraint',
};

function bounds({ minimum, maximum, minLength, maxLength, pattern }: Schema): string[] {
  const words: string[] = [];
  if (minimum !== undefined) {
    words.push(`≥ ${minimum}`);
  }
  if (maximum !== undefined) {
    words.push(`≤ ${maximum}`);
  }
  if (minLength === 1) {
    words.push('not empty');
  }
  if (maxLength !== undefined) {
    words.push(`up to ${maxLength} characters`);
  }
  if (pattern !== undefined) {
    words.push(patternInWords(pattern));
  }
  return words;
}

function patternInWords(pattern: string): string {
  const isDnsName = pattern.startsWith('^[a-z0-9]([-a-z0-9]');
  return isDnsName ? 'a DNS name' : code(pattern.replaceAll('\\/', '/'));
}

function typeOf(node: Schema): string {
  if (node.enum) {
    return node.enum.filter(Boolean).map(String).map(code).join(', ');
  }
  if (node.items) {
    return `list of ${typeOf(node.items)}`;
  }
  if (node.additionalProperties) {
    return `map of ${typeOf(node.additionalProperties)}`;
  }
  if (node['x-kubernetes-int-or-string']) {
    return 'integer or string';
  }
  return node.type === undefined ? 'quantity' : [node.type, ...bounds(node)].flat().join(', ');
}

function defaultOf(node: Schema): string {
  const value = node.default;
  if (value === undefined || value === '' || node.type === 'object') {
    return '';
  }
  const text = code(typeof value === 'string' ? value : JSON.stringify(value));
  return node.unstoredDefault ? `${text} †` : text;
}

type Row = { path: string; type: string; required: boolean; node: Schema };

/** A row for each field. A block with the same fields as an earlier one refers to it. */
function rows(parent: Schema, prefix: string, seen: Map<string, string>): Row[] {
  return Object.entries(parent.properties ?? {}).flatMap(([name, node]) => {
    const path = prefix + name;
    const row = { path, node, required: parent.required?.includes(name) ?? false };
    const standard = kubernetesTypes[name];
    if (standard) {
      return [{ ...row, type: standard }];
    }
    const block = node.items ?? node;
    const shape = JSON.stringify(block.properties);
    const twin = seen.get(shape);
    if (twin) {
      return [{ ...row, type: `as ${code(twin)}` }];
    }
    const worthReferringTo = Object.keys(block.properties ?? {}).length > 2;
    if (worthReferringTo) {
      seen.set(shape, path);
    }
    const innerPrefix = node.items ? `${path}[].` : `${path}.`;
    return [{ ...row, type: typeOf(node) }, ...rows(block, innerPrefix, seen)];
  });
}

function section({ kind, description, spec, status, columns }: CustomKind): string[] {
  const specRows = rows(structural(spec), '', new Map()).map(({ path, type, required, node }) => [
    code(path),
    type,
    required ? 'required' : defaultOf(node),
    node.description ?? '',
  ]);
  const statusRows = rows(opaqueCopies(structural(status)), '', new Map()).map(
    ({ path, type, node }) => [code(path), type, node.description ?? ''],
  );
  return [
    `## ${kind}`,
    `${description} \`kubectl get\` shows ${columns.map(({ name }) => name).join(', ')}.`,
    `### ${kind} spec`,
    markdownTable(['Field', 'Type', 'Default', 'Meaning'], specRows),
    `### ${kind} status`,
    markdownTable(['Field', 'Type', 'Meaning'], statusRows),
  ];
}

/** docs/api.md */
export function apiDocs(): GeneratedFile[] {
  const kinds = customKinds.map(({ kind }) => `[${kind}](#${kind.toLowerCase()})`).join(', ');
  return [
    markdownFile('docs/api.md', [
      '# API reference',
      `${code(`${GROUP}/${VERSION}`)} has these namespaced kinds: ${kinds}. Rules that span fields are in ` +
        '[admission.md](admission.md). Types with a capital letter are those of Kubernetes, and ' +
        '`kubectl explain neutron.spec.deployment.affinity` shows their fields.',
      'A required field is required only when its block is present. The API server writes a default into the object. ' +
        'A default that is marked † is not written, but applies all the same. A count must fit into 32 bits.',
      'If a field with a default accepts `""` or `0`, that value means the default. The exceptions are ' +
        '`preStopSleepSeconds` and `metadataWorkers`, where 0 means 0.',
      'Most status fields are how the parts of the operator hand work to each other. For your own scripts, start with ' +
        "`conditions`, `installedRelease`, `upgradePhase` and `endpoint`. The [glossary](glossary.md) explains the operator's own words.",
      ...customKinds.flatMap(section),
    ]),
  ];
}
