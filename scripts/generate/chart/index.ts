// Generates the Helm chart in knative/chart/ from knative/source/. The source builds its objects as
// it does for `manifests`, but from an installation that has a hole in place of each value. Writing
// those objects out, with a Helm expression for each hole, gives the templates.
//
//   holes.ts       the stand-ins for values
//   variants.ts    the installation made of them, and the switches that become `if` and `else`
//   template.ts    writes an object with holes as a template
//   templates.ts   which objects go into which file; accounts.ts writes the roles
//   values.ts      values.yaml, its schema and its reference page
//
// The chart's README.md, templates/NOTES.txt and templates/_values.tpl are not generated.
import { readFileSync } from 'node:fs';
import { VERSION } from '#shared/version.ts';
import { components, defaultInstallation, PRODUCT } from '../../../knative/source/installation.ts';
import { ownLabels } from '../../../knative/source/pod-values.ts';
import { allSettings, effectiveSettings } from '../../../knative/source/settings.ts';
import manifest from '../../../package.json' with { type: 'json' };
import { type GeneratedFile, yamlFile } from '../files.ts';
import { templateFiles } from './templates.ts';
import { valuesFiles } from './values.ts';

const chart = {
  apiVersion: 'v2',
  name: PRODUCT,
  description: manifest.description,
  type: 'application',
  version: VERSION,
  appVersion: VERSION,
  keywords: ['openstack', 'neutron', 'ovn', 'knative', 'operator'],
  // No kubeVersion: `helm template` would hold an old Helm's own idea of Kubernetes against it.
  annotations: { 'artifacthub.io/license': manifest.license, licenses: manifest.license },
};

/** What the templates that are not generated need to know from the source. */
const facts = { components, ...effectiveSettings(defaultInstallation), allSettings, ownLabels };

/** knative/chart/ and docs/chart-values.md */
export function chartFiles(): GeneratedFile[] {
  const notice = readFileSync(new URL('../../../NOTICE', import.meta.url), 'utf8');
  return [
    yamlFile('knative/chart/Chart.yaml', [chart]),
    yamlFile('knative/chart/facts.yaml', [facts]),
    { path: 'knative/chart/NOTICE', content: notice },
    ...valuesFiles(),
    ...templateFiles(),
  ];
}
