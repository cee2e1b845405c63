import { hostname } from 'node:os';
import * as z from 'zod';
import { parseOrNothing } from '#shared/kube/errors.ts';
import { functionEnvironment, parseEnvironment } from '#shared/runtime/settings.ts';
import { type BridgeOptions, defaults } from './options.ts';

const PLACEHOLDER = '{function}';
/** The longest interval that a Node timer can hold. */
const MAX_RESYNC_SECONDS = 24 * 86_400;

/** Longer than a cold start, or the restart of a pod. */
const NOTICE_AFTER_SECONDS = 20;

const isHttpUrl = (text: string): boolean => /^https?:\/\//.test(text) && URL.canParse(text);
const httpUrl = 'expected an http or https URL';

/** A manifest often sets a variable to the empty string to leave it ungiven. */
const optional = z
  .string()
  .optional()
  .transform((value) => value || undefined);

const extensionName = z
  .string()
  .regex(/^(?!data$|dataschema$|datacontenttype$|specversion$)[a-z0-9]{1,20}$/);
const overrides = z.object({
  extensions: z.record(extensionName, z.string().regex(/^[ -~]*$/)).optional(),
});

/** The environment variables of the bridge. */
export const bridgeEnvironment = functionEnvironment
  .pick({ WATCH_NAMESPACES: true, CLUSTERS_NAMESPACE: true })
  .extend({
    FUNCTION_URL: z
      .string({ error: `expected a URL with ${PLACEHOLDER} in it` })
      .includes(PLACEHOLDER)
      .refine((template) => isHttpUrl(template.replaceAll(PLACEHOLDER, 'gate')), httpUrl)
      .describe(`The URL of the functions, with \`${PLACEHOLDER}\` for the name of each.`),
    TOKEN_FILE: optional.describe(
      'A file with the token that each call to a function carries. It is read for each call. Unset sends none.',
    ),
    LEASE_NAMESPACE: optional.describe(
      'Where the replicas keep their Lease and their checkpoint. Unset keeps neither: run one replica only.',
    ),
    LEASE_NAME: z
      .string()
      .min(1)
      .default('neutron-bridge')
      .describe("The Lease's name. The checkpoint's ConfigMap has that name with `-checkpoint`."),
    METRICS_PORT: z.coerce
      .number()
      .int()
      .min(0)
      .max(65_535)
      .default(8080)
      .describe('The port of `/metrics`, `/healthz` and `/readyz`.'),
    METRICS_HOST: z
      .string()
      .default('')
      .describe('The address that they listen on. Empty means every address.'),
    RESYNC_SECONDS: z.coerce
      .number()
      .positive()
      .max(MAX_RESYNC_SECONDS)
      .default(defaults.resyncSeconds)
      .describe(
        'How often every function is woken for every resource, although nothing has changed.',
      ),
    CONCURRENCY: z.coerce
      .number()
      .int()
      .positive()
      .default(defaults.concurrency)
      .describe('The most calls in flight to one function for the resources of one cluster.'),
    K_SINK: optional
      .refine((url) => !url || isHttpUrl(url), httpUrl)
      .describe('Where lifecycle CloudEvents go. A SinkBinding sets it. Unset publishes none.'),
    K_CE_OVERRIDES: optional
      .transform((text) => (text ? parseOrNothing(text) : {}))
      .pipe(overrides)
      .describe(
        'JSON with `extensions` that each lifecycle CloudEvent gets. A SinkBinding sets it.',
      ),
  });

/** The options that the environment gives. */
export function bridgeSettings(env: NodeJS.ProcessEnv): Omit<BridgeOptions, 'kube' | 'log'> {
  const given = parseEnvironment(bridgeEnvironment, env);
  const identity = `${hostname()}_${crypto.randomUUID()}`;
  return {
    functionUrl: (name) => given.FUNCTION_URL.replaceAll(PLACEHOLDER, name),
    functionsAt: given.FUNCTION_URL,
    scaleToZero: true,
    tokenFile: given.TOKEN_FILE,
    namespaces: given.WATCH_NAMESPACES,
    clustersNamespace: given.CLUSTERS_NAMESPACE,
    lease: given.LEASE_NAMESPACE
      ? { namespace: given.LEASE_NAMESPACE, name: given.LEASE_NAME, identity }
      : undefined,
    operatorNamespace: given.LEASE_NAMESPACE,
    noticeAfterSeconds: NOTICE_AFTER_SECONDS,
    sink: given.K_SINK
      ? { url: given.K_SINK, extensions: given.K_CE_OVERRIDES.extensions }
      : undefined,
    metricsPort: given.METRICS_PORT,
    metricsHost: given.METRICS_HOST,
    resyncSeconds: given.RESYNC_SECONDS,
    concurrency: given.CONCURRENCY,
  };
}
