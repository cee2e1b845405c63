import { bridgeWorkload } from '../../../knative/source/bridge.ts';
import { apiObjects, monitoringObjects } from '../../../knative/source/fixed.ts';
import { functionWorkload } from '../../../knative/source/functions.ts';
import { registrationsNamespace } from '../../../knative/source/index.ts';
import {
  type Component,
  components,
  type Installation,
  type Manifest,
} from '../../../knative/source/installation.ts';
import { networkPolicies } from '../../../knative/source/network.ts';
import { dryRunPolicy, planGrants } from '../../../knative/source/plan-role.ts';
import { grantsOf, targetGrants } from '../../../knative/source/roles.ts';
import { fixedSettings, variablesOf } from '../../../knative/source/settings.ts';
import { type GeneratedFile, NOTICE } from '../files.ts';
import { accountTemplate } from './accounts.ts';
import { textHole } from './holes.ts';
import { block, documents, type Template } from './template.ts';
import { across, withHoles } from './variants.ts';

/** A file of templates/, whose objects are installed under this condition. */
function templateFile(name: string, condition: string, body: Template): GeneratedFile {
  const lines = [
    `{{- /* ${NOTICE} */}}`,
    '{{- $all := include "neutron.all" $ | fromJson }}',
    block(`if ${condition}`, body),
  ];
  return { path: `knative/chart/templates/${name}.yaml`, content: `${lines.join('\n')}\n` };
}

/** Helm leaves such an object when the release is uninstalled. */
function kept(object: Manifest): Manifest {
  const annotations = { ...object.metadata.annotations, 'helm.sh/resource-policy': 'keep' };
  return { ...object, metadata: { ...object.metadata, annotations } };
}

function componentFile(component: Component): GeneratedFile {
  const settable = variablesOf(component).filter((name) => !fixedSettings[name]);
  const podArguments = [JSON.stringify(component), JSON.stringify(settable.join(' '))];
  const policies = (installation: Installation): Template =>
    documents(networkPolicies(component, installation));
  const workload =
    component === 'bridge'
      ? across(['budget', 'watch'], (installation) => documents(bridgeWorkload(installation)))
      : across(['knative', 'watch', 'token'], (installation) =>
          documents(functionWorkload(component, installation)),
        );
  const name = component === 'bridge' ? component : `functions/${component}`;
  return templateFile(name, `has "${component}" $all.components`, [
    `{{- $pod := include "neutron.pod" (list $ ${podArguments.join(' ')}) | fromJson }}`,
    ...accountTemplate(component, (each) => grantsOf(component, each), { runsPods: true }),
    ...across(['isolation', 'knative', 'dns'], policies),
    ...workload,
  ]);
}

/** The generated files of knative/chart/templates/. */
export function templateFiles(): GeneratedFile[] {
  const { crds = [], admission = [] } = Object.groupBy(apiObjects().map(kept), ({ kind }) =>
    kind === 'CustomResourceDefinition' ? 'crds' : 'admission',
  );
  const registrations = kept(registrationsNamespace(textHole('$all.clustersNamespace')));
  const createsRegistrations = 'and $all.namespaces (include "neutron.ownsRegistrations" $)';
  return [
    // Helm would never upgrade a CRD in crds/.
    templateFile('crds', '$all.crds', documents(crds)),
    // The policies stay with the CRDs: one of them keeps a protected Neutron from being deleted.
    templateFile('admission', '$all.crds', documents(admission)),
    templateFile('namespace', createsRegistrations, documents([registrations])),
    ...components.map(componentFile),
    templateFile('monitoring', '$all.monitoring', documents(monitoringObjects(withHoles))),
    templateFile('plan-role', '$all.planRole', [
      ...across(['watch'], (installation) => documents(dryRunPolicy(installation))),
      ...accountTemplate('plan', planGrants, { runsPods: false }),
    ]),
    templateFile(
      'target-role',
      '$.Values.targetRole',
      accountTemplate('target', targetGrants, { runsPods: false }),
    ),
  ];
}
