import { KubeConfig } from '@kubernetes/client-node/dist/config.js';
import { labelKeys } from '../api/names.ts';
import { type KubeObject, valueAt } from './object.ts';

/** A target cluster's credentials and the namespaces that it is limited to, or why its Secret registers none. */
export type Registration = { config: KubeConfig; namespaces?: string[] } | { problem: string };

const DNS_LABEL = /^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$/;

/** Reads a registration Secret. No problem quotes the kubeconfig, which holds credentials. */
export function parseRegistration(secret: KubeObject): Registration {
  if (secret.metadata.labels?.[labelKeys.clusterRegistration] !== 'true') {
    return { problem: `it lacks the label ${labelKeys.clusterRegistration}=true` };
  }
  const namespaces = decoded(secret, 'namespaces')
    ?.split(',')
    .map((name) => name.trim());
  if (namespaces?.some((name) => !DNS_LABEL.test(name))) {
    return { problem: 'its key "namespaces" is not a comma-separated list of namespace names' };
  }
  const text = decoded(secret, 'kubeconfig');
  if (!text) return { problem: 'it has no key "kubeconfig"' };
  const config = new KubeConfig();
  try {
    config.loadFromString(text);
  } catch {
    // client-node reads a user's `token-file` while loading, so an unreadable one ends here too.
    return { problem: 'its kubeconfig cannot be parsed' };
  }
  const problem = kubeconfigProblem(config, text);
  return problem ? { problem } : { config, namespaces: namespaces && [...new Set(namespaces)] };
}

/** Whoever may write the Secret must not get us to run a program, or to send one of our files to their server. */
function kubeconfigProblem(config: KubeConfig, text: string): string | undefined {
  const outside = {
    exec: config.getUsers().some((user) => user.exec),
    'auth-provider': config.getUsers().some((user) => user.authProvider),
    'client-certificate': config.getUsers().some((user) => user.certFile),
    'client-key': config.getUsers().some((user) => user.keyFile),
    'certificate-authority': config.getClusters().some((cluster) => cluster.caFile),
    tokenFile: /token-?file["']?\s*:/i.test(text),
  };
  const named = Object.entries(outside).find(([, present]) => present)?.[0];
  if (named) return `its kubeconfig uses ${named}; it must hold its credentials inline`;
  if (!URL.canParse(config.getCurrentCluster()?.server ?? ''))
    return "its kubeconfig's current context names no server";
  return undefined;
}

function decoded(secret: KubeObject, key: string): string | undefined {
  const value = valueAt(secret, 'data', key);
  return typeof value === 'string' ? Buffer.from(value, 'base64').toString() : undefined;
}
