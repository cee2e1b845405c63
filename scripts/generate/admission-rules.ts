import { refusedKeys } from '#shared/api/owned-keys.ts';
import { extraConfigRules } from '#shared/api/rules/extra-config.ts';
import { specRules } from '#shared/api/rules/index.ts';
import type { AdmissionRule } from '#shared/api/rules/rule.ts';
import { catalogRules } from '../catalog/rules.ts';

const repairImmutable: AdmissionRule = {
  id: 'repair-immutable',
  layer: 'crd',
  on: [{ kind: 'OVNRepair', path: 'spec' }],
  cel: 'self == oldSelf',
  message: 'spec is immutable; create another OVNRepair',
};

/** An OVNRepair runs the sync utility, mends an audit's findings, or undoes such a repair. */
const repairForms: AdmissionRule[] = [
  {
    id: 'repair-with-utility',
    layer: 'crd',
    on: [{ kind: 'OVNRepair', path: 'spec' }],
    cel: '!has(self.api) || !(has(self.only) || has(self.deleteForeign) || has(self.undoes))',
    message: "only, deleteForeign and undoes are for an audit's report; remove them, or remove api",
  },
  {
    id: 'undo-is-whole',
    layer: 'crd',
    on: [{ kind: 'OVNRepair', path: 'spec' }],
    cel: '!has(self.undoes) || !(has(self.only) || has(self.deleteForeign))',
    message: 'an undo takes back a whole repair; remove only and deleteForeign',
  },
];

/** Every rule that the API server applies. A rule on `extraConfig` has a row for each kind. */
export const admissionRules: AdmissionRule[] = [
  ...specRules,
  ...(['Neutron', 'NeutronMetadataAgent'] as const).flatMap((kind) => [
    ...extraConfigRules(kind, refusedKeys(kind)),
    ...catalogRules(kind),
  ]),
  repairImmutable,
  ...repairForms,
];

/** The rules of one kind in one layer, each with that kind's fields alone. */
export function rulesOf(kind: string, layer: AdmissionRule['layer']): AdmissionRule[] {
  return admissionRules
    .map((rule) => ({ ...rule, on: rule.on.filter((field) => field.kind === kind) }))
    .filter((rule) => rule.layer === layer && rule.on.length > 0);
}
