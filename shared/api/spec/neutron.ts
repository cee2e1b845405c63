import * as z from 'zod';
import { gateway, networkPolicy } from './access.ts';
import { image, logging, messaging, release, secretKeyRef, targetClusterRef } from './common.ts';
import { configFields, ml2, pluginNames, policyOverrides } from './config.ts';
import { dnsName, nonEmpty, optionalText, textOr, unstored } from './fields.ts';
import { ovnAudit } from './ovn-audit.ts';
import { podExtraFields } from './pod-extras.ts';
import { account, cache, database } from './services.ts';
import { upgradePolicy } from './upgrade-policy.ts';
import { autoscaling, budget, deployment, jobs, uwsgi } from './workloads.ts';

const httpUrl = z.string().regex(/^https?:\/\//);

const ovn = z.object({
  centralRef: z
    .object({
      name: nonEmpty.describe("The OVNCentral's name."),
      namespace: optionalText.describe("The OVNCentral's namespace. Absent: the Neutron's own."),
    })
    .describe(
      'The OVNCentral that gives the addresses of both databases and the client certificate.',
    ),
});

const nova = z.lazy(() =>
  z.object({
    region: optionalText.describe("The region of Nova's endpoint in the Keystone catalog."),
    serviceUser: account('neutron-nova').describe('The account that sends the notifications.'),
  }),
);

const ovnDBSync = z.lazy(() =>
  z.object({
    schedule: unstored(
      textOr('0 * * * *'),
      'When to run: five cron fields, or a descriptor such as @daily or @every 2h.',
    ),
    syncMode: z
      .enum(['log', 'repair'])
      .default('log')
      .describe(
        'log only reports differences. repair rewrites OVN to match Neutron, deleting what Neutron does not know.',
      ),
    suspend: unstored(z.boolean().default(false), 'Keeps the CronJob but starts no scheduled run.'),
  }),
);
export type OvnDBSync = z.output<typeof ovnDBSync>;

const apiCheck = z.lazy(() =>
  z.object({
    intervalSeconds: z
      .int32()
      .min(5)
      .max(3600)
      .default(30)
      .describe('The time between two requests. The check fails after three failures in a row.'),
  }),
);

const secretStoreRef = z.lazy(() =>
  z.object({
    name: dnsName.describe("The store's name."),
    kind: z
      .enum(['ClusterSecretStore', 'SecretStore'])
      .default('ClusterSecretStore')
      .describe("The store's kind. A SecretStore is looked up in the Neutron's namespace."),
  }),
);

/**
 * A Neutron's spec. Parsing applies every constant default; those that depend on something else
 * stay undefined.
 */
export const neutronSpec = z.object({
  openStackRelease: release.describe(
    'The release that the image holds, 2026.1 or later. Raising it by one release, with the image, starts an upgrade.',
  ),
  image: image.describe('The Neutron image for the API, the workers and all Jobs.'),
  upgradePolicy: upgradePolicy
    .optional()
    .describe(
      'Guards an upgrade with backups, pauses, a smoke test and a way back. With it, `neutron-status upgrade check` runs before expand.',
    ),
  database: database.describe("Neutron's MariaDB or MySQL database."),
  cache: cache.describe('The Memcached that holds validated Keystone tokens.'),
  messaging: messaging('stored').describe('The RabbitMQ broker.'),
  ovn: ovn.describe('The OVN control plane that Neutron programs.'),
  keystoneEndpoint: httpUrl.describe('The URL at which the pods reach Keystone.'),
  keystonePublicEndpoint: httpUrl
    .optional()
    .describe(
      'The Keystone URL that a client without a token is sent to. Absent: keystoneEndpoint.',
    ),
  serviceUser: account('neutron').describe('The account with which Neutron validates tokens.'),
  region: optionalText.describe("The region of Keystone's endpoint in its catalog."),
  nova: nova.optional().describe('Turns on the notifications that tell Nova when a port changes.'),
  deployment: deployment.prefault({}).describe('The API pods.'),
  workers: z
    .object({
      deployment: deployment.prefault({}).describe('The pods of each worker Deployment.'),
    })
    .prefault({})
    .describe('The periodic workers, the OVN maintenance worker and the RPC server.'),
  apiServer: unstored(
    z
      .object({ uwsgi: unstored(uwsgi.prefault({}), 'The uWSGI server in each API pod.') })
      .prefault({}),
    'How the API is served.',
  ),
  jobs: jobs
    .optional()
    .describe('The pods of the migration Jobs, and of the Jobs that compare and repair OVN.'),
  ovnDBSync: ovnDBSync
    .optional()
    .describe("Creates a CronJob that compares OVN's Northbound database with Neutron's."),
  ovnAudit: ovnAudit
    .optional()
    .describe(
      "Audits OVN's Northbound database against Neutron's on a schedule, field by field. An audit changes neither.",
    ),
  apiCheck: apiCheck
    .optional()
    .describe('Runs a pod that keeps making a real request to the API, with a Keystone token.'),
  gateway: gateway.optional().describe('Creates an HTTPRoute to the API.'),
  networkPolicy: networkPolicy
    .optional()
    .describe("Creates a NetworkPolicy that limits the pods' traffic."),
  autoscaling: autoscaling
    .optional()
    .describe('Creates a HorizontalPodAutoscaler for the API. Needs at least one target.'),
  podDisruptionBudget: budget
    .optional()
    .describe(
      "The API's disruption budget. Absent: minAvailable 1, or maxUnavailable 1 if the API may run on one pod.",
    ),
  logging,
  secretStoreRef: secretStoreRef
    .optional()
    .describe(
      'The External Secrets store that must be ready before credentials are read. Absent: the ClusterSecretStore ' +
        'openbao-cluster-store, if it exists.',
    ),
  targetClusterRef,
  servicePlugins: pluginNames
    .optional()
    .describe('Service plugins to load beside ovn-router, such as qos, trunk or log.'),
  ml2: ml2.optional().describe('Further drivers of the ML2 plugin.'),
  rpcWorkers: z
    .int32()
    .min(0)
    .max(64)
    .optional()
    .describe(
      'Runs neutron-rpc-server with this many workers in each pod, for agents that use RPC. Absent or 0: none runs.',
    ),
  policyOverrides: policyOverrides
    .optional()
    .describe("Rules that replace Neutron's default policy."),
  caBundleSecretRef: z
    .lazy(() => secretKeyRef('ca.crt'))
    .optional()
    .describe("The CA of Keystone's and Nova's certificates, in place of the image's own bundle."),
  ...configFields,
  ...podExtraFields,
  stopped: z
    .boolean()
    .optional()
    .describe(
      'Ends the API, the workers and the sync schedule, and starts no Job, as a restore of the database needs. ' +
        'Afterwards the schema is checked before any pod starts.',
    ),
  suspend: unstored(
    z.boolean().default(false),
    'Stops the operator from changing anything. Deletion still runs.',
  ),
});
export type NeutronSpec = z.output<typeof neutronSpec>;
