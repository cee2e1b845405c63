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

const overview = `# Admission rules

The API server checks each resource when you apply it, and rejects one that breaks a rule on this page. That needs no webhook and
no pod. Some rules are in the CRDs, and the others in ValidatingAdmissionPolicies. [api.md](api.md) has the type and the range of
each single field.

- The CRD's rules run first, and then the policy's. Each of the two lists all its violations at once.
- These rules look at no other object. They admit a missing Secret, a missing PriorityClass, a downgrade and a skipped release. The
  operator then reports those in a condition.
- Two further policies ask who is writing. One checks [an OVNCentral in another namespace](security.md#references-that-leave-the-namespace).
  The other keeps [each function to its own fields](security.md#what-a-function-may-write).

A new rule never locks you out of a resource that was stored before it:

- The rules on \`spec\` do not apply to an update that leaves \`spec\` as it is, or to a write of the status. So a finalizer can always
  be removed. Only [protection](#protection) rejects a deletion.
- A name is checked only when the resource is created. The oldest supported release is checked then, and when the release changes.
- A stored number that is out of range passes until you change it.

In the tables, ‡ marks a rule that lets a stored value pass until you change it. ✓ marks a rule that the operator checks once more
itself, so that a bad value stays out of the config even without the policies.`;

const annotationsIntro = `## Annotations

These names have the prefix \`${GROUP}/\`. In \`true\` and \`false\`, the case of the letters does not matter.

The API server rejects a value that the operator would not understand, such as \`yes\`, even in a resource that you restore from a
backup. An update that keeps such a stored value passes with a warning. So does a name with this prefix that has no effect, such as
\`Protect\` or \`retain-databse\`.`;

const protection = `## Protection

With \`${GROUP}/protect: "true"\`, a Neutron's schema is retained however the Neutron goes.

| What is deleted | What happens to a protected Neutron |
|---|---|
| The Neutron, in any cascade mode, or by a GitOps prune | The API server rejects that. The message has the command that removes the annotation. |
| All Neutrons of a namespace (\`deletecollection\`) | The request fails at the protected one. Others may be gone by then. |
| Its owner, if it has an owner reference | The garbage collector is rejected too, and tries again. A foreground deletion of the owner waits until you remove the annotation. |
| Its namespace | It is deleted. Rejecting that would only leave the namespace Terminating, with everything else in it gone. A MariaDB in that namespace goes too, with its volumes. |
| The CRD | It is deleted, because Kubernetes does not run admission for that. |

Removing the annotation also ends the retention that it gave. To keep the schema, set \`spec.database.deletionPolicy: Retain\` first.`;

const ownedKeysIntro = `## Options that the operator owns

The operator sets the options below itself. What happens if you also set one in \`spec.extraConfig\` depends on its column:

- **Refused:** the API server rejects it, whatever the case of the section's name. An update of a Neutron that keeps such a stored
  option unchanged passes with a warning.
- **Reported:** your value wins. \`ExtraConfigHealthy\` turns False, and the event \`ExtraConfigOwnedKeyOverride\` is raised.`;

const catalogIntro = `## Option names

Each name in \`spec.extraConfig\` and \`spec.extraConfigLists\` must be an option of \`spec.openStackRelease\`, or one that the
operator owns. The operator has a catalog for each release below. It lists the options of Neutron and its own service plugins, of
the oslo libraries, and of each keystoneauth plugin. For a plugin from another project, list its sections in
\`spec.extraConfigPluginSections\`. Any name passes in those.

Names are case-sensitive and use underscores. Values are not checked. A deprecated name passes with a warning that gives its successor. The check is
skipped for a release without a catalog, and for an update that changes neither the options nor the release.`;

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
  return markdownTable(['Name', 'On', 'Meaning', 'Message for a bad value'], rows);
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
    ]),
  ];
}
