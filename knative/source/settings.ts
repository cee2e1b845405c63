import type * as z from 'zod';
import { functionEnvironment, logEnvironment, parseEnvironment } from '#shared/runtime/settings.ts';
import { bridgeEnvironment } from '../../triggers/settings.ts';
import {
  type Component,
  imageOf,
  type Installation,
  nameOf,
  pullPolicyOf,
} from './installation.ts';

/** The port of every container. */
export const PORT = 8080;

/** Where the bridge's token is mounted. */
export const TOKEN_FOLDER = '/var/run/secrets/neutron-functions';

/** The schema of each variable that a component reads. */
export const settingSchemas: Record<string, z.ZodType> = {
  ...bridgeEnvironment.shape,
  ...functionEnvironment.shape,
  ...logEnvironment.shape,
};

/** Their names. */
export const allSettings = Object.keys(settingSchemas).toSorted();

/** The variables that the manifests depend on, and what to use in place of `--set`. */
export const fixedSettings: Record<string, string> = {
  WATCH_NAMESPACES: 'use --watch',
  OPERATOR_NAMESPACE: 'it follows --namespace',
  LEASE_NAMESPACE: 'it follows --namespace',
  FUNCTION_URL: 'it follows --namespace',
  OWN_IMAGE: 'it follows --image',
  OWN_IMAGE_PULL_POLICY: 'use --pull-policy',
  ALLOWED_CALLERS: 'use --require-token',
  TOKEN_FILE: 'the volume with the token is mounted there',
  METRICS_PORT: 'the probes and the Service rely on it',
  METRICS_HOST: 'the probes and the Service rely on it',
};

/** The names of the variables that a component reads. */
export function variablesOf(component: Component): string[] {
  const table = component === 'bridge' ? bridgeEnvironment : functionEnvironment;
  return Object.keys({ ...table.shape, ...logEnvironment.shape });
}

function allVariables(installation: Installation): Record<string, string> {
  const { namespace, watched, requireToken, settings } = installation;
  const derived: Record<string, string> = {
    OPERATOR_NAMESPACE: namespace,
    LEASE_NAMESPACE: namespace,
    // Knative routes this name too, and it holds in any cluster domain.
    FUNCTION_URL: `http://${nameOf('{function}')}.${namespace}.svc`,
    TOKEN_FILE: `${TOKEN_FOLDER}/token`,
  };
  if (watched.length > 0) {
    derived.WATCH_NAMESPACES = watched.join(',');
  }
  if (requireToken) {
    derived.ALLOWED_CALLERS = `system:serviceaccount:${namespace}:${nameOf('bridge')}`;
  }
  // In the order of their names, as Helm has them, so that the order of flags rolls no pod.
  const sorted = Object.entries(settings).toSorted(([a], [b]) => (a < b ? -1 : 1));
  return { ...derived, ...Object.fromEntries(sorted) };
}

/** A container's `env`. Kubernetes would expand `$(NAME)` in a value, and reads `$$` as `$`. */
export function environmentOf(
  component: Component,
  installation: Installation,
): { name: string; value: string }[] {
  const read = variablesOf(component);
  const own = {
    OWN_IMAGE: imageOf(component, installation),
    OWN_IMAGE_PULL_POLICY: pullPolicyOf(component, installation),
  };
  return Object.entries({ ...own, ...allVariables(installation) })
    .filter(([name]) => read.includes(name))
    .map(([name, value]) => ({ name, value: value.replaceAll('$', '$$$$') }));
}

/** The settings that decide where roles go. */
export function effectiveSettings(installation: Installation): {
  clustersNamespace: string;
  leaseName: string;
} {
  const { CLUSTERS_NAMESPACE, LEASE_NAME } = parseEnvironment(
    bridgeEnvironment,
    allVariables(installation),
  );
  return { clustersNamespace: CLUSTERS_NAMESPACE, leaseName: LEASE_NAME };
}

/** Refuses now what would stop a pod from starting, or what no process would read. */
export function checkSettings(installation: Installation): void {
  for (const name of Object.keys(installation.settings)) {
    if (!allSettings.includes(name)) {
      const settable = allSettings.filter((each) => !fixedSettings[each]);
      throw new Error(`there is no setting ${name}; choose from ${settable.join(', ')}`);
    }
    if (fixedSettings[name]) {
      throw new Error(`${name} cannot be set: ${fixedSettings[name]}`);
    }
  }
  for (const table of [bridgeEnvironment, functionEnvironment, logEnvironment]) {
    parseEnvironment(table, allVariables(installation));
  }
}
