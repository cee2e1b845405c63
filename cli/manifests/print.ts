import { stringify } from 'yaml';
import { installationObjects, targetObjects } from '../../knative/source/index.ts';
import type { Manifest } from '../../knative/source/installation.ts';
import { planObjects } from '../../knative/source/plan-role.ts';
import type { Values } from '../../knative/source/values.ts';
import { type ManifestFlags, parseFlags } from './parse-flags.ts';

// Kubernetes reads YAML 1.1, in which a bare Off or y is a boolean.
const YAML = { version: '1.1', lineWidth: 0, aliasDuplicateObjects: false } as const;

/** The objects that the flags ask for, in an order in which they can be applied. */
export function manifests(flags: ManifestFlags, values?: Values): Manifest[] {
  const { installation, parts } = parseFlags(flags, values);
  if (flags.planRole) {
    return planObjects(installation);
  }
  return flags.targetRole || values?.targetRole
    ? targetObjects(installation, parts)
    : installationObjects(installation, parts);
}

/** Objects as one stream of YAML documents. */
export function toYaml(objects: Manifest[]): string {
  return objects.map((object) => stringify(object, YAML)).join('---\n');
}
