import * as z from 'zod';
import { baseStatus } from './base-status.ts';
import { ovnStatus } from './ovn-status.ts';
import { extraVolume, extraVolumeMount } from './spec/pod-extras.ts';
import { guardedUpgrade, pastUpgrades } from './upgrade-status.ts';

const text = (description: string): z.ZodString => z.string().describe(description);
const generation = (description: string): z.ZodNumber => z.number().int().describe(description);

const database = z
  .object({
    host: text('The server.'),
    port: z.number().int().describe('Its port.'),
    name: text('The schema.'),
    primary: text(
      "The Service of a replicated server's primary. If it is set, pods dial it in place of the host.",
    ).optional(),
    tls: z
      .object({
        mode: text('The TLS mode.'),
        caSecret: text('The Secret with the CA bundle.'),
        clientSecret: text('The Secret with the client certificate.'),
      })
      .optional()
      .describe('Set when the connection uses TLS.'),
  })
  .describe('The database that pods connect to.');

const secretKey = z.object({ name: text('The Secret.'), key: text('Its key.') });

/** A rendered config, with the facts that a pod must match to run it. */
const wiring = {
  configMap: text('The ConfigMap with the rendered files.'),
  database,
  central: z
    .object({ name: text('Its name.'), namespace: text('Its namespace.') })
    .optional()
    .describe('The OVNCentral whose addresses the config holds.'),
  accounts: z
    .object({
      serviceUser: text('The service user.'),
      nova: text("The Nova notifier's user.").optional(),
    })
    .optional()
    .describe('Digests of the Keystone accounts that the config names, without their passwords.'),
  brokerCa: secretKey
    .optional()
    .describe("The broker's CA bundle, which the config expects to be mounted."),
  nova: z.boolean().optional().describe("Whether the config needs the Nova notifier's password."),
  ownConnectionParameters: z
    .boolean()
    .optional()
    .describe('Whether the config sets `[database] connection_parameters`.'),
  rpc: z.boolean().optional().describe('Whether the config asks for RPC workers.'),
  caBundle: secretKey
    .optional()
    .describe("Keystone's and Nova's CA, which the config expects to be mounted."),
  configSecrets: z
    .array(secretKey)
    .optional()
    .describe('The Secrets with INI text that are read after the ConfigMap, in order.'),
  volumes: z.array(extraVolume).optional().describe('Further volumes that the config may need.'),
  volumeMounts: z.array(extraVolumeMount).optional().describe('Where they are mounted.'),
};

const revision = z.object({
  release: text('The OpenStack release.'),
  image: text('The image reference.'),
  pullPolicy: text("The image's pull policy."),
  ...wiring,
});

const config = z.object({
  generation: generation('The generation that this was rendered from.'),
  ...wiring,
  egressPorts: z
    .array(z.array(z.number().int()))
    .describe('The TCP ports of each service that the config names.'),
});

const digests = z.object({
  address: text('The database address in the connection Secret, without credentials.').optional(),
  database: text("The pods' database URL.").optional(),
  migration: text("The migration Jobs' database URL and certificates.").optional(),
  transport: text('The broker URL.').optional(),
  serviceUser: text("The service user's password.").optional(),
  nova: text("The Nova notifier's password.").optional(),
  ovn: text('The OVN client certificate.').optional(),
  tls: text('The certificates for the database, the broker, Keystone and Nova.').optional(),
  configSecrets: text('The Secrets of `spec.extraConfigSecretRefs`.').optional(),
});

const admission = z.object({
  generation: generation('The generation that was judged.'),
  action: z
    .enum(['sync', 'upgrade', 'abort', 'refuse'])
    .describe('What the `upgrade` function is to do.'),
  release: text('The requested release.'),
  image: text('The requested image.'),
  pullPolicy: text("The image's pull policy."),
  from: text('The installed release that an upgrade or an abort was judged on.').optional(),
  reason: text('The rule that refused.').optional(),
  message: text('Why it refused, and what to do.').optional(),
});

const migration = z.object({
  step: z
    .enum(['db-sync', 'db-expand', 'db-migrate', 'db-contract'])
    .describe("The Job's name suffix."),
  uid: text("The Job's uid. No other Job of that name is started, or counts."),
  revision: revision.describe('What the Job runs, and against which database.'),
  fingerprint: text("A digest of the Job's pod template and its database."),
  credentials: text('The digest of the credentials at its start.').optional(),
  guard: text('A digest of what its schema guard expects.').optional(),
  checkOnly: z
    .boolean()
    .optional()
    .describe('Whether it runs only so that its guard checks the schema.'),
  firstExpand: z
    .boolean()
    .optional()
    .describe('Whether no expand Job was started on this database before it.'),
  result: z.enum(['succeeded', 'failed']).optional().describe('Unset until the Job has finished.'),
  expires: z
    .boolean()
    .optional()
    .describe('Whether the finished Job goes by itself. Its result then stands without it.'),
  request: text('The value of the annotation `rerun-job` at its start.').optional(),
  error: text("A failed Job's last error, with passwords masked.").optional(),
  refusal: z
    .object({
      reason: text('The reason of `DatabaseReady`.'),
      message: text('What was found, and the way out.'),
    })
    .optional()
    .describe('Set if the schema guard has stopped the Job.'),
});

const upgrade = z.object({
  from: text('The release that the upgrade started on.'),
  previous: revision.optional().describe('What pods ran then, and run again after an abort.'),
  expandedWith: revision.optional().describe('What the expand Job succeeded with.'),
  contractStarted: z.boolean().optional().describe('Whether a contract Job was started.'),
  ...guardedUpgrade,
});

const expanded = z.object({
  release: text('The release of the unfinished upgrade.'),
  images: z.array(z.string()).describe('The images that were admitted for it.'),
  database: database
    .optional()
    .describe('The last database that an expand Job was started on, if one was.'),
  earlierDatabases: z
    .array(database)
    .optional()
    .describe('The other databases that one was started on.'),
  contractStarted: z
    .boolean()
    .optional()
    .describe('Whether an attempt was aborted after contract had started.'),
});

const unconfirmedDatabase = z.object({
  from: database.describe('The database before the move.'),
  to: database.describe('The new database.'),
  found: z
    .enum(['networks', 'nothing'])
    .optional()
    .describe('What the first Job there has found in it.'),
});

const teardown = z
  .object({
    clusterMissingSince: text('Since when the target cluster has not been registered.').optional(),
    database: z
      .enum(['finalizing', 'finalized', 'abandoned'])
      .optional()
      .describe('The MariaDB objects.'),
    data: text('What becomes of the schema and the SQL user, as the events say it.').optional(),
    children: z
      .enum(['abandoned'])
      .optional()
      .describe('The other children on the target cluster.'),
    reaping: z
      .array(z.string())
      .optional()
      .describe('The shared-secret copies that are being deleted.'),
  })
  .optional()
  .describe('How far deletion has come.');

/**
 * The status of a Neutron. Each field has one writer, and is how that function hands work to the
 * next.
 */
export const neutronStatus = baseStatus.extend({
  endpoint: text(
    'The URL of the API inside the cluster. Set once the API is available.',
  ).optional(),
  installedRelease: text('The release of the current schema.').optional(),
  installedImage: text('The image that migrated the current schema.').optional(),
  targetRelease: text('The release that an upgrade is heading for.').optional(),
  upgradePhase: z
    .enum(['Expanding', 'Migrating', 'RollingUpdate', 'Contracting'])
    .optional()
    .describe('Where an upgrade has got to. Unset outside one.'),
  config: config
    .optional()
    .describe('The newest rendered config. Pods get it once its migration step has succeeded.'),
  digests: digests
    .optional()
    .describe('Salted digests of the credentials. Pods roll when one changes.'),
  admission: admission
    .optional()
    .describe(
      'Whether the operator accepts the requested release and image, and what it will do with them.',
    ),
  serving: revision
    .extend({ generation: generation('The newest generation of the spec that this reflects.') })
    .optional()
    .describe('What the Deployments and the CronJob may run.'),
  migration: migration.optional().describe('The one migration Job that may run, or the last one.'),
  synced: text(
    'Identifies the image, config and database that need no further db-sync. When one of them changes, db-sync runs again.',
  ).optional(),
  upgrade: upgrade.optional().describe('What the running upgrade has done so far.'),
  expanded: expanded
    .optional()
    .describe(
      'Says that the schema may be expanded. It is set when an upgrade starts, stays after an abort, and goes when an upgrade completes.',
    ),
  ...pastUpgrades,
  stopped: z
    .boolean()
    .optional()
    .describe('No pod may run: `spec.stopped` is set, or the schema has not been checked since.'),
  unchecked: z
    .boolean()
    .optional()
    .describe(
      'No schema guard has passed since a restore, a stop or its last refusal. It holds off repairs.',
    ),
  usedConfirmation: text(
    'The database that `confirm-database` has confirmed already. It does so once.',
  ).optional(),
  unconfirmedDatabase: unconfirmedDatabase
    .optional()
    .describe(
      'Set from a move to another database until that is known to be meant. It holds off repairs.',
    ),
  credentialsInUse: z
    .record(z.string(), z.string())
    .optional()
    .describe('The digests of the credentials that all API and worker pods last had.'),
  digestSalt: text(
    'After a restore, the uid that salts the digests, so that no pod restarts.',
  ).optional(),
  ...ovnStatus,
  teardown,
});

/** The status of a NeutronMetadataAgent. */
export const agentStatus = baseStatus.extend({
  installedImage: text('The image that every scheduled pod was last ready with.').optional(),
  desiredNumberScheduled: z
    .number()
    .int()
    .optional()
    .describe('How many nodes should run the agent.'),
  numberReady: z.number().int().optional().describe('On how many it is ready.'),
  teardown,
});

/** What the finalizer needs of either kind's status. */
export const teardownStatus = baseStatus.extend({ teardown });

export type NeutronStatus = z.output<typeof neutronStatus>;
export type AgentStatus = z.output<typeof agentStatus>;
export type TeardownStatus = z.output<typeof teardownStatus>;
export type Admission = z.output<typeof admission>;
export type DatabaseTarget = z.output<typeof database>;
export type Digests = z.output<typeof digests>;
export type Migration = z.output<typeof migration>;
export type RenderedConfig = z.output<typeof config>;
/** An image with a config and a database: what a migration Job runs, and pods may run after it. */
export type Revision = z.output<typeof revision>;
export type UpgradePhase = NonNullable<NeutronStatus['upgradePhase']>;
