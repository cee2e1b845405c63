// The API server's checks on a Neutron, as far as they can be made without it.
import * as z from 'zod';
import { sameValue } from '#shared/api/digest.ts';
import { extraConfigProblems, refusedKeys } from '#shared/api/owned-keys.ts';
import { OPTION_FIELDS, optionListProblems } from '#shared/api/rules/extra-config.ts';
import { MAX_NEUTRON_NAME, OLDEST_RELEASE, SERVICE_NAME } from '#shared/api/rules/identity.ts';
import { specProblems, specRules } from '#shared/api/rules/index.ts';
import { dnsName, textMap } from '#shared/api/spec/fields.ts';
import { type NeutronSpec, neutronSpec } from '#shared/api/spec/neutron.ts';
import { type KubeObject, valueAt } from '#shared/kube/object.ts';
import { describeIssues } from '#shared/runtime/settings.ts';
import type { Manifest, Placed } from '../manifests.ts';
import { patched } from '#shared/runtime/apply/fields.ts';
import { unknownOptions } from './option-names.ts';
import { unknownFields } from './unknown-fields.ts';

/** The checks that are left to the API server. */
const UNCHECKED_ON_NEUTRON = [
  "the names and values of the operator's annotations, and the form of labels",
  "admission's warnings, such as that of a deprecated option",
];

const PLUGIN_HINT = 'list the sections of plugins in your image in spec.extraConfigPluginSections';

const unchecked = z.unknown().optional();
const neutron = z.object({
  apiVersion: unchecked,
  kind: unchecked,
  metadata: z.object({
    name: dnsName,
    namespace: unchecked,
    labels: textMap.optional(),
    annotations: textMap.optional(),
    finalizers: z.array(z.string()).optional(),
    ownerReferences: z
      .array(z.looseObject({ kind: z.string(), name: z.string(), uid: z.string() }))
      .optional(),
    generateName: unchecked,
  }),
  spec: neutronSpec,
});

/** A name with its spec, and the spec that is stored under it, if any. */
interface Edit {
  name: string;
  spec: NeutronSpec;
  old?: NeutronSpec;
}

/** The rules that only admission applies, each with a test of whether an edit breaks it. */
const admissionOnly: Record<string, ((edit: Edit) => boolean) | undefined> = {
  'neutron-name-length': ({ name, old }) => !old && name.length > MAX_NEUTRON_NAME,
  'neutron-name-form': ({ name, old }) => !old && !SERVICE_NAME.test(name),
  'release-floor': ({ spec: { openStackRelease: release }, old }) =>
    release < OLDEST_RELEASE && release !== old?.openStackRelease,
  'target-cluster-immutable': ({ spec, old }) =>
    old !== undefined && old.targetClusterRef?.name !== spec.targetClusterRef?.name,
};

/** Why the API server would reject a Neutron, each item as `field: what to do`. */
export function admissionProblems({ name, body }: Manifest, live?: KubeObject): string[] {
  const unknown = unknownFields(neutron, body).map((path) => `unknown field "${path}"`);
  const parsed = neutron.safeParse(patched(undefined, body));
  if (!parsed.success) {
    return [...unknown, describeIssues(parsed.error)];
  }
  const edit = { name, spec: parsed.data.spec, old: neutronSpec.safeParse(live?.spec).data };
  return [...unknown, ...refusalsOf(edit), ...brokenRules(edit), ...ofOptions(edit)];
}

/** What only the API server can check on this Neutron. */
export function uncheckedOnNeutron({ namespace, body }: Placed, live?: KubeObject): string[] {
  const central = valueAt(body, 'spec', 'ovn', 'centralRef');
  const elsewhere = valueAt(central, 'namespace');
  const isElsewhere = typeof elsewhere === 'string' && ![namespace, ''].includes(elsewhere);
  if (!isElsewhere || sameValue(central, valueAt(live, 'spec', 'ovn', 'centralRef'))) {
    return UNCHECKED_ON_NEUTRON;
  }
  return [
    ...UNCHECKED_ON_NEUTRON,
    `whether whoever applies the file may get Secrets in ${elsewhere}, which spec.ovn.centralRef needs`,
  ];
}

/**
 * Why the functions could not have installed a Neutron. They ignore what admission alone refuses.
 */
export function installProblems({ name, body }: Manifest): string[] {
  const parsed = neutron.safeParse(patched(undefined, body));
  if (!parsed.success) {
    return [describeIssues(parsed.error)];
  }
  const { spec } = parsed.data;
  return [
    ...specProblems('Neutron', { name, spec }),
    ...extraConfigProblems('Neutron', spec.extraConfig),
  ];
}

function refusalsOf({ name, spec, old }: Edit): string[] {
  return specRules.flatMap((rule) => rule.refusals?.({ kind: 'Neutron', name, spec }, old) ?? []);
}

function brokenRules(edit: Edit): string[] {
  return specRules
    .filter(({ id }) => admissionOnly[id]?.(edit))
    .flatMap(({ on, message }) =>
      on.filter(({ kind }) => kind === 'Neutron').map(({ path }) => `${path}: ${message}`),
    );
}

function ofOptions({ spec, old }: Edit): string[] {
  const { extraConfig, openStackRelease: release } = spec;
  const inputs = [...OPTION_FIELDS, 'extraConfigPluginSections', 'openStackRelease'] as const;
  const namesAreKept = inputs.every((field) => sameValue(old?.[field], spec[field]));
  const unknown = namesAreKept ? [] : unknownOptions(spec);
  return [
    ...extraConfigProblems('Neutron', extraConfig),
    ...optionListProblems('Neutron', refusedKeys('Neutron'), spec),
    ...unknown.map((path) => `${path}: Neutron ${release} has no such option`),
    ...(unknown.length > 0 ? [PLUGIN_HINT] : []),
  ];
}
