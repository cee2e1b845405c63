// The values that add to a pod. At the top of the values they hold for every component, and under
// `components` for one.
import * as z from 'zod';
import { labelsOf } from './installation.ts';
import { allSettings } from './settings.ts';

/**
 * A text that is none of these. The chart refuses them in `neutron.check`, because Helm's words for
 * a schema's `not` are only "'not' failed".
 */
function noneOf(names: string[], message: string): z.ZodString {
  return z.string().refine((name) => !names.includes(name), message);
}

/** Labels or annotations. */
export const labels = z.record(z.string(), z.string());

/** Parts of a Kubernetes object, which the API server checks. */
export const verbatimList = z.array(z.looseObject({}));

const quantity = z.union([
  z.number().nonnegative(),
  z.string().regex(/^(\d+\.?\d*|\.\d+)([eE]\d+|[mkMGTPE]|[KMGTPE]i)?$/, 'expected a quantity'),
]);
const quantities = z.record(z.string(), quantity).optional();

const variable = z.looseObject({ name: noneOf(allSettings, 'give a setting under `settings`') });

/** The labels that `podLabels` may not set. */
export const ownLabels = Object.keys(labelsOf('bridge'));

const fields = {
  resources: z.strictObject({ requests: quantities, limits: quantities }),
  nodeSelector: labels,
  tolerations: verbatimList,
  affinity: z.looseObject({}),
  topologySpreadConstraints: verbatimList,
  priorityClassName: z.string(),
  podLabels: z.record(noneOf(ownLabels, 'the operator sets this label'), z.string(), {
    // Zod would only say "Invalid key in record".
    error: (issue) => (issue.code === 'invalid_key' ? issue.issues[0]?.message : undefined),
  }),
  podAnnotations: labels,
  extraEnv: z.array(variable),
  extraVolumes: z.array(z.looseObject({ name: z.string() })),
  extraVolumeMounts: z.array(z.looseObject({ name: z.string(), mountPath: z.string() })),
};

/** The values for every pod. */
export const podValues = z.object({
  resources: fields.resources
    .default({})
    .describe('`requests` and `limits`. Each quantity replaces the default of the same name.'),
  nodeSelector: fields.nodeSelector.default({}).describe("The pods' node selector."),
  tolerations: fields.tolerations.default([]).describe("The pods' tolerations."),
  affinity: fields.affinity.default({}).describe("The pods' affinity."),
  topologySpreadConstraints: fields.topologySpreadConstraints
    .default([])
    .describe('Spread constraints. The bridge has one for `kubernetes.io/hostname` besides.'),
  priorityClassName: fields.priorityClassName.default('').describe("The pods' PriorityClass."),
  podLabels: fields.podLabels.default({}).describe('More labels of the pods.'),
  podAnnotations: fields.podAnnotations
    .default({})
    .describe('Annotations of the pods, such as `autoscaling.knative.dev/min-scale`.'),
  extraEnv: fields.extraEnv
    .default([])
    .describe('More environment variables, each with a `value` or a `valueFrom`.'),
  extraVolumes: fields.extraVolumes.default([]).describe('More volumes.'),
  extraVolumeMounts: fields.extraVolumeMounts.default([]).describe('Where they are mounted.'),
});

/** The exceptions for one component. */
export const componentValues = z
  .strictObject({
    image: z.string().regex(/^\w[\w.:/@-]*$/, 'expected an image reference'),
    ...fields,
  })
  .partial();

/**
 * The keys of Knative Serving's ConfigMap `config-features` that a value needs for a function. All
 * are off by default in 1.22.
 */
export const knativeFeatures: Record<string, string> = {
  nodeSelector: 'kubernetes.podspec-nodeselector',
  tolerations: 'kubernetes.podspec-tolerations',
  affinity: 'kubernetes.podspec-affinity',
  topologySpreadConstraints: 'kubernetes.podspec-topologyspreadconstraints',
  priorityClassName: 'kubernetes.podspec-priorityclassname',
};
