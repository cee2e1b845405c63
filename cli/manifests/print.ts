import { parseAllDocuments, stringify } from 'yaml';
import * as z from 'zod';
import { filesOf, namespaceManifest, namespacesOf } from './installation.ts';
import type { Installation, Manifest } from './options.ts';
import { type ManifestFlags, parseFlags } from './parse-flags.ts';
import { targetAccount } from './roles.ts';
import { stored } from './stored.ts';

// Kubernetes reads YAML 1.1, in which a bare Off or y is a boolean.
const YAML = { version: '1.1', lineWidth: 0, aliasDuplicateObjects: false } as const;

const manifest = z.looseObject({
  apiVersion: z.string(),
  kind: z.string(),
  metadata: z.looseObject({ name: z.string() }),
});

function objectsIn(files: Record<string, string>): Manifest[] {
  return Object.entries(files)
    .filter(([name]) => name.endsWith('.yaml'))
    .flatMap(([, text]) => parseAllDocuments(text, YAML).map((document) => manifest.parse(document.toJS())));
}

/** What knative/monitoring/kustomization.yaml yields. */
function monitoring({ namespace }: Installation): Manifest[] {
  const dashboard = {
    apiVersion: 'v1',
    kind: 'ConfigMap',
    metadata: { name: 'neutron-dashboard', labels: { grafana_dashboard: '1' } },
    data: { 'neutron.json': stored.monitoring['dashboard.json'] },
  };
  return [...objectsIn(stored.monitoring), dashboard].map((each) => ({
    ...each,
    metadata: { ...each.metadata, namespace },
  }));
}

/** The objects that the flags ask for, in an order in which they can be applied. */
export function manifests(flags: ManifestFlags): Manifest[] {
  const { installation, components } = parseFlags(flags);
  const whole = !flags.only;
  if (flags.targetRole) {
    return [...(flags.namespaces ? [namespaceManifest(installation.namespace)] : []), ...targetAccount(installation)];
  }
  return [
    ...(whole && flags.namespaces ? namespacesOf(installation) : []),
    ...(whole && flags.crds ? [...objectsIn(stored.crds), ...objectsIn(stored.admission)] : []),
    ...components.flatMap((component) => Object.values(filesOf(component, installation)).flat()),
    ...(flags.monitoring ? monitoring(installation) : []),
  ];
}

/** Objects as one stream of YAML documents. */
export function toYaml(objects: Manifest[]): string {
  return objects.map((object) => stringify(object, YAML)).join('---\n');
}
