import { ownedKeys, type OwnedKey } from '#shared/api/owned-keys.ts';
import { annotationRules } from '#shared/api/rules/annotations.ts';
import type { AdmissionRule } from '#shared/api/rules/rule.ts';
import type { SpecKind } from '#shared/api/spec/index.ts';
import { GROUP } from '#shared/kube/kinds.ts';
import { readCatalog } from '../catalog/catalog.ts';
import { catalogSources } from '../catalog/releases.ts';
import { admissionRules } from './admission-rules.ts';
import { customKinds } from './custom-kinds.ts';
import { code, markdownFile, markdownTable, type GeneratedFile } from './files.ts';

const overview = `# Admission

The API server checks every resource itself, with no webhook and no pod. \`make install\` applies both parts: the rules in
the CRDs (\`knative/crds/\`) and the ValidatingAdmissionPolicies (\`knative/admission/\`). Types and bounds of single
fields are in [api.md](api.md).

- The CRD's rules run first, then the policy's. Each lists all its violations at once.
- The rules on \`spec\` let an update pass that leaves \`spec\` as it is, and those on [annotations](#annotations) one that
  keeps their values. They never look at a status write. So a finalizer can be removed from an object that was stored before a
  rule existed. Only [protection](#protection) refuses a delete.
- Names are checked on create only, and the oldest release on create and when the release changes. A stored number that
  is out of range, or a stored value that breaks a rule marked ‡, passes for as long as it is not changed.
- The functions apply the rules marked ✓ again, and report a violation in a condition. They do not depend on the
  policies to keep a bad value out of a config file.
- Further policies ask who writes. They check [an OVNCentral in another namespace](security.md#references-that-leave-the-namespace),
  and keep [each function to what it owns](security.md#what-a-function-may-write).
- Admission looks no object up. A missing Secret or PriorityClass, a downgrade and a skipped release are admitted, and
  show in a condition.`;

const annotationsIntro = `## Annotations

These names have the prefix \`${GROUP}/\`. The operator ignores the letter case of a switch, so \`True\` counts.
A new value that it would not honour, such as \`yes\`, is refused, also in a resource that is restored from a backup. An
update that keeps such a stored value passes with a warning. So does a name under the prefix that has no effect on the
kind, such as \`Protect\` or \`retain-databse\`.`;

const protection = `## Protection

With \`${GROUP}/protect: "true"\`, a Neutron's schema is retained however the Neutron goes.

| What is deleted | What happens to a protected Neutron |
|---|---|
| The Neutron, in any cascade mode, or by a GitOps prune | The delete is refused. The message has the command that removes the annotation. |
| All Neutrons of a namespace (\`deletecollection\`) | The request fails at the protected one. Others may be gone by then. |
| Its owner, if it has an owner reference | The garbage collector is refused too, and tries again. A foreground deletion of the owner waits until you remove the annotation. |
| Its namespace | It is deleted. A refusal would only leave the namespace Terminating, with everything else in it gone. A MariaDB in that namespace goes too, with its volumes. |
| The CRD | It is deleted: Kubernetes asks no admission. |

Removing the annotation also ends the retention that it gave. To keep the schema, set \`spec.database.deletionPolicy: Retain\` first.`;

const ownedKeysIntro = `## Options that the operator owns

\`spec.extraConfig\` is merged last and wins, except for the refused options below, which are refused whatever the case of
the section's name. An update of a Neutron that keeps a stored one at its value passes with a warning. A reported option
takes effect, turns \`ExtraConfigHealthy\` False and raises \`ExtraConfigOwnedKeyOverride\`.`;

const catalogIntro = `## Option names

Each name in \`spec.extraConfig\` and \`spec.extraConfigLists\` must be an option of \`spec.openStackRelease\`, or one that the
kind owns. Both kinds share a catalog. It has every option of Neutron's own modules, its service plugins included, those of
the oslo libraries, and those of each keystoneauth plugin. For a plugin from another project, list its sections in
\`spec.extraConfigPluginSections\`: any name passes in those.

Names are case-sensitive and use underscores. Values are not checked. A deprecated name passes with a warning that gives its successor. The check is
skipped for a release without a catalog, and for an update that changes neither the options nor the release.`;

const catalogUpdate = `To add a release, list its packages in \`scripts/catalog/releases.ts\`, then run
\`node scripts/catalog/update.ts\` (it needs Python 3.11 or later) and \`node scripts/generate.ts\`.`;

const layers: Record<AdmissionRule['layer'], string> = {
  crd: 'CRD',
  policy: 'policy',
  warning: 'warning only',
};

function ruleTable(kind: string): string {
  const rows = admissionRules.flatMap((rule) => {
    const fields = rule.on.filter((field) => field.kind === kind);
    if (fields.length === 0) {
      return [];
    }
    const paths = fields.map(({ path }) => code(path.replace(/^spec\./, '')));
    const checkedAgain = 'problems' in rule ? ' ✓' : '';
    const mayStay = rule.keptValuePasses ? ' ‡' : '';
    return [[paths.join(', '), rule.message, layers[rule.layer] + checkedAgain + mayStay]];
  });
  return markdownTable(['Fields', 'Message', 'Checked by'], rows);
}

function annotationTable(): string {
  const rows = annotationRules.map(({ key, kinds, meaning, message }) => [
    code(key.replace(`${GROUP}/`, '')),
    kinds.join(', '),
    meaning,
    message,
  ]);
  return markdownTable(['Name', 'On', 'Meaning', 'Message of a refusal'], rows);
}

function ownedKeyTable(kind: SpecKind): string {
  const cell = (section: string, override: OwnedKey['override']): string =>
    ownedKeys[kind]
      .filter((owned) => owned.section === section && owned.override === override)
      .map(({ key }) => code(key))
      .toSorted()
      .join(', ');
  const sections = [...new Set(ownedKeys[kind].map(({ section }) => section))].toSorted();
  return markdownTable(
    [`${kind} section`, 'Refused', 'Reported'],
    sections.map((section) => [code(section), cell(section, 'refused'), cell(section, 'reported')]),
  );
}

function catalogTable(): string {
  const rows = catalogSources.map(({ release, packages }) => {
    const { options, deprecated } = readCatalog(release);
    return [
      `[${release}](../scripts/catalog/${release}.json)`,
      code(packages[0] ?? ''),
      String(Object.values(options).flat().length),
      String(Object.values(deprecated).flatMap(Object.keys).length),
    ];
  });
  return markdownTable(['Release', 'Read from', 'Current names', 'Deprecated names'], rows);
}

/** docs/admission.md */
export function admissionDocs(): GeneratedFile[] {
  return [
    markdownFile('docs/admission.md', [
      overview,
      ...customKinds.flatMap(({ kind }) => [`## ${kind} rules`, ruleTable(kind)]),
      annotationsIntro,
      annotationTable(),
      protection,
      ownedKeysIntro,
      ownedKeyTable('Neutron'),
      ownedKeyTable('NeutronMetadataAgent'),
      catalogIntro,
      catalogTable(),
      catalogUpdate,
    ]),
  ];
}
