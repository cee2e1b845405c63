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

/** The variables that the manifests depend on, and what to use in place of `--set`. */
export const fixedSettings: Record<string, string> = {
  WATCH_NAMESPACES: 'use --watch',
  OPERATOR_NAMESPACE: 'it follows --namespace',
  LEASE_NAMESPACE: 'it follows --namespace',
  FUNCTION_URL: 'it follows --namespace',
  METRICS_PORT: 'the probes and the Service rely on it',
  METRICS_HOST: 'the probes and the Service rely on it',
};

function variablesOf(component: Component): string[] {
  const table = component === 'bridge' ? bridgeEnvironment : functionEnvironment;
  return Object.keys({ ...table.shape, ...logEnvironment.shape });
}

function allVariables({ namespace, watched, settings }: Installation): Record<string, string> {
  const derived: Record<string, string> = {
    OPERATOR_NAMESPACE: namespace,
    LEASE_NAMESPACE: namespace,
    // Knative routes this name too, and it holds in any cluster domain.
    FUNCTION_URL: `http://${nameOf('{function}')}.${namespace}.svc`,
  };
  if (watched.length > 0) {
    derived.WATCH_NAMESPACES = watched.join(',');
  }
  return { ...derived, ...settings };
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
  const known = [...new Set([...variablesOf('bridge'), ...variablesOf('gate')])];
  for (const name of Object.keys(installation.settings)) {
    if (!known.includes(name)) {
      const settable = known.filter((each) => !fixedSettings[each]).toSorted();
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
