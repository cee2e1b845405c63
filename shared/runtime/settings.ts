import * as z from 'zod';
// Through `z.core`, a bundle would get all of zod, with every locale.
import { toDotPath } from 'zod/v4/core';

const list = z.string().transform((value) =>
  value
    .split(',')
    .map((item) => item.trim())
    .filter(Boolean),
);

const accountName = z
  .string()
  .regex(
    /^system:serviceaccount:[a-z0-9-]+:[a-z0-9.-]+$/,
    'expected system:serviceaccount:NAMESPACE:NAME',
  );

/**
 * The environment variables of the functions. The bridge reads `WATCH_NAMESPACES` and
 * `CLUSTERS_NAMESPACE` too.
 */
export const functionEnvironment = z.object({
  WATCH_NAMESPACES: list
    .optional()
    .describe('The namespaces to serve, separated by commas. Unset serves all.'),
  CLUSTERS_NAMESPACE: z
    .string()
    .default('c5c3-clusters')
    .describe('Where target clusters are registered. Empty turns them off.'),
  OPERATOR_NAMESPACE: z
    .string()
    .optional()
    .describe("The namespace that a Neutron's NetworkPolicy lets the health probe in from."),
  CLUSTER_DOMAIN: z
    .string()
    .regex(/^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$/, 'expected a DNS domain, such as cluster.local')
    .optional()
    .describe(
      'The DNS domain in `status.endpoint`. Unset means `cluster.local`. The operator itself needs none.',
    ),
  IMAGE_PULL_POLICY: z
    .enum(['Always', 'IfNotPresent', 'Never'])
    .optional()
    .describe('The pull policy of Neutron images whose resource sets none.'),
  OWN_IMAGE: z
    .string()
    .optional()
    .describe(
      "The image of the Jobs that run the operator's own code. The manifests give each function its own image.",
    ),
  OWN_IMAGE_PULL_POLICY: z
    .enum(['Always', 'IfNotPresent', 'Never'])
    .optional()
    .describe("The pull policy of those Jobs. The manifests give the function's own."),
  ABANDON_AFTER_SECONDS: z.coerce
    .number()
    .positive()
    .default(300)
    .describe('How long a deletion waits for a target cluster that is not registered.'),
  HEALTH_PROBE: z
    .enum(['direct', 'proxy'])
    .optional()
    .describe(
      "How to reach a local API: `direct` in a pod, else through the API server's service proxy.",
    ),
  ALLOWED_CALLERS: list
    .pipe(z.array(accountName))
    .optional()
    .describe(
      'The service accounts that may call a function, each as `system:serviceaccount:NAMESPACE:NAME`, separated by commas. Unset demands no token.',
    ),
  RECORD: z
    .enum(['true', 'false'])
    .optional()
    .describe(
      '`true` logs each event, what was observed and the plan, for `kubectl neutron replay`.',
    ),
});

/** What the logger reads, in every process. */
export const logEnvironment = z.object({
  LOG_LEVEL: z
    .enum(['trace', 'debug', 'info', 'warn', 'error', 'fatal', 'silent'])
    .default('info')
    .describe('The least severe level that is logged.'),
});

/** What may differ between installations. */
export interface Settings {
  /** Empty for all. */
  namespaces: string[];
  clustersNamespace: string;
  operatorNamespace?: string;
  clusterDomain?: string;
  pullPolicy?: string;
  /** The image that this function runs from. It holds `/app/ovn-job.cjs` too. */
  ownImage?: string;
  ownImagePullPolicy?: string;
  abandonAfterSeconds: number;
  probeDirectly: boolean;
  record?: boolean;
  /** Unset or empty demands no token. */
  allowedCallers?: string[];
}

/** Parses environment variables, and names the one that is wrong. */
export function parseEnvironment<Schema extends z.ZodType>(
  schema: Schema,
  env: NodeJS.ProcessEnv,
): z.output<Schema> {
  const parsed = schema.safeParse(env);
  if (parsed.success) {
    return parsed.data;
  }
  throw new Error(`bad setting: ${describeIssues(parsed.error)}`);
}

/** A failed parse in one line, with the path of each field. */
export function describeIssues(error: z.ZodError, ...root: string[]): string {
  return error.issues
    .map(({ path, message }) => `${toDotPath([...root, ...path])}: ${message}`)
    .join('; ');
}

/** The settings of a function. */
export function settingsFrom(env: NodeJS.ProcessEnv): Settings {
  const parsed = parseEnvironment(functionEnvironment, env);
  const inPod = Boolean(env.KUBERNETES_SERVICE_HOST) && !env.KUBECONFIG;
  return {
    namespaces: parsed.WATCH_NAMESPACES ?? [],
    clustersNamespace: parsed.CLUSTERS_NAMESPACE,
    operatorNamespace: parsed.OPERATOR_NAMESPACE,
    clusterDomain: parsed.CLUSTER_DOMAIN,
    pullPolicy: parsed.IMAGE_PULL_POLICY,
    ownImage: parsed.OWN_IMAGE || undefined,
    ownImagePullPolicy: parsed.OWN_IMAGE_PULL_POLICY,
    abandonAfterSeconds: parsed.ABANDON_AFTER_SECONDS,
    probeDirectly: parsed.HEALTH_PROBE ? parsed.HEALTH_PROBE === 'direct' : inPod,
    record: parsed.RECORD === 'true',
    allowedCallers: parsed.ALLOWED_CALLERS,
  };
}
