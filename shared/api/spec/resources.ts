import type { ResourceRequirements } from './kubernetes.ts';
import type { Uwsgi } from './workloads.ts';

/**
 * What a container gets for a resource that its spec does not name. There is never a default CPU
 * limit.
 */
export type ResourceDefaults = { cpuRequest: string; memoryRequest: string; memoryLimit?: string };

/**
 * The defaults of every container but the API's, whose memory depends on uWSGI: see
 * `apiResourceDefaults`.
 */
export const resourceDefaults = {
  worker: { cpuRequest: '70m', memoryRequest: '368Mi', memoryLimit: '368Mi' },
  // No limit, because it forks as many workers as the config asks for.
  rpcServer: { cpuRequest: '70m', memoryRequest: '368Mi' },
  migration: { cpuRequest: '70m', memoryRequest: '368Mi', memoryLimit: '368Mi' },
  ovnSync: { cpuRequest: '70m', memoryRequest: '256Mi' },
  // No limit, because it holds both databases, which grow with the cloud.
  ovnAudit: { cpuRequest: '70m', memoryRequest: '256Mi' },
  agent: { cpuRequest: '230m', memoryRequest: '2Gi', memoryLimit: '2Gi' },
} satisfies Record<string, ResourceDefaults>;

/**
 * An API pod's memory: 16Mi for the master, 352Mi per process, and 32Mi per further thread of each.
 */
export function apiMemory({ processes, threads }: Pick<Uwsgi, 'processes' | 'threads'>): string {
  return `${16 + processes * (352 + (threads - 1) * 32)}Mi`;
}

/** The defaults of the API container. */
export function apiResourceDefaults(uwsgi: Pick<Uwsgi, 'processes' | 'threads'>): ResourceDefaults {
  const memory = apiMemory(uwsgi);
  return { cpuRequest: '70m', memoryRequest: memory, memoryLimit: memory };
}

/**
 * Fills in CPU and memory independently, each only if it is named in neither requests nor limits.
 */
export function withDefaultResources(
  resources: ResourceRequirements | undefined,
  defaults: ResourceDefaults,
): ResourceRequirements {
  const given = resources ?? {};
  const requests = { ...given.requests };
  const limits = { ...given.limits };
  const named = { ...requests, ...limits };
  if (named.cpu === undefined) {
    requests.cpu = defaults.cpuRequest;
  }
  if (named.memory === undefined) {
    requests.memory = defaults.memoryRequest;
    if (defaults.memoryLimit !== undefined) {
      limits.memory = defaults.memoryLimit;
    }
  }

  const filled: ResourceRequirements = {};
  if (Object.keys(requests).length > 0) {
    filled.requests = requests;
  }
  if (Object.keys(limits).length > 0) {
    filled.limits = limits;
  }
  if (given.claims) {
    filled.claims = given.claims;
  }
  return filled;
}
