// The installation with a hole for each value, and the switches that change which objects and
// fields it has. The expressions name what knative/chart/templates/_values.tpl works out: `$all`
// for the release, and `$pod` for the component whose template it is.
import { components, type Installation } from '../../../knative/source/installation.ts';
import type { PodOptions } from '../../../knative/source/pod-options.ts';
import { listHole, mapHole, numberHole, textHole } from './holes.ts';
import { either, type Template } from './template.ts';

const pod: PodOptions = {
  requests: mapHole('$pod.requests'),
  limits: mapHole('$pod.limits'),
  nodeSelector: mapHole('$pod.nodeSelector'),
  tolerations: listHole('$pod.tolerations'),
  affinity: mapHole('$pod.affinity'),
  topologySpreadConstraints: listHole('$pod.topologySpreadConstraints'),
  priorityClassName: textHole('$pod.priorityClassName', 'optional'),
  labels: mapHole('$pod.podLabels'),
  annotations: mapHole('$pod.podAnnotations'),
  env: listHole('$pod.env'),
  volumes: listHole('$pod.extraVolumes'),
  volumeMounts: listHole('$pod.extraVolumeMounts'),
};

/** Every switch is off in this one. */
export const withHoles: Installation = {
  namespace: textHole('$.Release.Namespace'),
  image: textHole('$pod.image'),
  images: {},
  pullPolicy: textHole('$pod.pullPolicy'),
  pullSecrets: [textHole('$all.pullSecrets', 'each')],
  watched: [],
  knative: false,
  knativeNamespaces: [textHole('$all.knativeNamespaces', 'each')],
  requireToken: false,
  // The user's settings come with `$pod.env`.
  settings: {},
  pods: Object.fromEntries(components.map((name) => [name, pod])),
  bridge: { replicas: numberHole('$.Values.replicas') },
  monitoring: {
    labels: mapHole('$all.monitoringLabels'),
    interval: textHole('$.Values.monitoring.interval'),
    runbookBase: textHole('$all.runbookBase'),
  },
};

interface Switch {
  /** When it is on, for Helm. */
  condition: string;
  /** What it changes in an installation. */
  changes(installation: Installation): Partial<Installation>;
}

const switches = {
  knative: { condition: '$all.knative', changes: () => ({ knative: true }) },
  token: { condition: '$.Values.requireToken', changes: () => ({ requireToken: true }) },
  watch: {
    condition: '$all.watch',
    changes: () => ({ watched: [textHole('(join "," $all.watch)')] }),
  },
  probeByProxy: {
    condition: '$all.probeByProxy',
    changes: ({ settings }) => ({ settings: { ...settings, HEALTH_PROBE: 'proxy' } }),
  },
  budget: {
    condition: '$all.budget',
    changes: ({ bridge }) => ({ bridge: { ...bridge, budget: mapHole('$all.budget') } }),
  },
  isolation: {
    condition: '$.Values.networkPolicy.enabled',
    changes: () => ({
      isolation: {
        apiServerCidrs: [textHole('$.Values.networkPolicy.kubeApiServer.cidrs', 'each')],
        apiServerPorts: [numberHole('$.Values.networkPolicy.kubeApiServer.ports', 'each')],
        ingressNamespaces: [textHole('$.Values.networkPolicy.ingressNamespaces', 'each')],
        metricsFrom: listHole('$.Values.networkPolicy.allowMetricsFrom'),
        extraEgress: listHole('$.Values.networkPolicy.extraEgress'),
      },
    }),
  },
  dns: {
    condition: '$.Values.networkPolicy.dns.enabled',
    changes: ({ isolation }) => {
      const dns = {
        namespaceLabels: mapHole('$all.dnsNamespace'),
        podLabels: mapHole('$all.dnsPods'),
      };
      return { isolation: isolation && { ...isolation, dns } };
    },
  },
} satisfies Record<string, Switch>;

/** Writes a template for each way to set these switches, and joins them with `if` and `else`. */
export function across(
  names: (keyof typeof switches)[],
  write: (installation: Installation) => Template,
  installation = withHoles,
): Template {
  const [name, ...others] = names;
  if (!name) {
    return write(installation);
  }
  const chosen: Switch = switches[name];
  const switchedOn = { ...installation, ...chosen.changes(installation) };
  const on = across(others, write, switchedOn);
  return either(chosen.condition, on, across(others, write, installation));
}
