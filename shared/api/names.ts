import { GROUP } from '../kube/kinds.ts';

/**
 * The reference operator's manager: applying under it takes over, and drops, the fields that only
 * it had set.
 */
export const FIELD_MANAGER = 'cobaltcore-operator';

export const finalizers = {
  database: `${GROUP}/finalizer`,
  remoteChildren: 'openstack.c5c3.io/remote-children',
} as const;

export const labelKeys = {
  name: 'app.kubernetes.io/name',
  instance: 'app.kubernetes.io/instance',
  component: 'app.kubernetes.io/component',
  managedBy: 'app.kubernetes.io/managed-by',
  configBase: 'cobaltcore.c5c3.io/config-base',
  ownerKind: 'openstack.c5c3.io/owner-kind',
  ownerName: 'openstack.c5c3.io/owner-name',
  ownerNamespace: 'openstack.c5c3.io/owner-namespace',
  /** On a migration Job: the name of its Neutron. */
  migrationOf: `${GROUP}/migration-of`,
  /** On the Job or Backup of an upgrade's policy, and on its pods: what it is for. */
  upgradeTask: `${GROUP}/upgrade-task`,
  sharedSecretMirror: `${GROUP}/metadata-shared-secret-mirror`,
  clusterRegistration: 'sigs.k8s.io/multicluster-runtime-kubeconfig',
} as const;

/** On a Neutron, the labels under this prefix say which schemas and servers it uses. */
export const USE_LABEL_PREFIX = `uses.${GROUP}/`;

export const annotationKeys = {
  /** On a Neutron, by the user: keep the schema when it is deleted. */
  retainDatabase: `${GROUP}/retain-database`,
  /** On a Neutron, by the user: refuse its deletion, keep its schema, and hold risky steps. */
  protect: `${GROUP}/protect`,
  /**
   * On a Neutron, by the user: this database, as `HOST:PORT/NAME`, is meant, even if it is empty.
   */
  confirmDatabase: `${GROUP}/confirm-database`,
  /**
   * On a Neutron, by the user: abort the upgrade to this release, although contract has started.
   */
  confirmAbort: `${GROUP}/confirm-abort`,
  /** On a Neutron, by the user: let an upgrade go on, as `RELEASE/STEP[/ATTEMPT]`. */
  promote: `${GROUP}/promote`,
  /** On a Neutron, by the user: each new value runs db-sync, or a failed migration, again. */
  rerunJob: `${GROUP}/rerun-job`,
  /** On one of our resources, by the user: log the decisions about it, for `replay`. */
  record: `${GROUP}/record`,
  /** On one of our resources: the part of its status that a restore must not lose. */
  restoreRecord: `${GROUP}/restore-record`,
  /** On a drift report's ConfigMap: when the last run with that result ended. */
  reportTime: `${GROUP}/report-time`,
  /** On a migration Job: the digest of what its guard expects. */
  guardExpectation: `${GROUP}/guard-expectation`,
  /**
   * On a terminating resource, by the user: release the finalizers without cleaning up the target
   * cluster.
   */
  abandon: `${GROUP}/abandon-remote-children`,
  /** On a Neutron: how many Jobs have finished, and how long they took. */
  jobTotals: `${GROUP}/job-totals`,
  /** On a child: the digest of what was last applied. */
  applied: `${GROUP}/applied-hash`,
  /** On a child that labels tie to its owner: which holder of the owner's name made it. */
  ownerUid: `${GROUP}/owner-uid`,
  /** On a child: the kind and the name of its owner, which outlast its owner reference. */
  owner: `${GROUP}/owner`,
  /** On a Database, User or Grant: why we have set its `cleanupPolicy` to `Skip`. */
  keptBecause: `${GROUP}/kept-because`,
  /** On a User: a salted digest that changes with its password. */
  credentialsDigest: `${GROUP}/credentials-digest`,
  /** On a Neutron: its Databases, Users and Grants that have another name, as `KIND/NAME,...`. */
  databaseObjects: `${GROUP}/database-objects`,
  /** On a pod template copied from another's CronJob: the containers that it had there. */
  ownContainers: `${GROUP}/own-containers`,
  /** On a Deployment: a repair has scaled it to zero, and it is owed its pods back. */
  stopped: `${GROUP}/stopped-for-repair`,
  /** On a pod template: the image that we asked for, whatever a webhook has made of it. */
  intendedImage: `${GROUP}/intended-image`,
  podSpecHash: 'cobaltcore.c5c3.io/pod-spec-hash',
} as const;

/** The annotation that holds the uid of the last counted Job with this name suffix. */
export const lastJobAnnotation = (suffix: string): string =>
  `cobaltcore.c5c3.io/last-${suffix}-job-uid`;

/** What the name of a namespace looks like. */
export const DNS_LABEL = /^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$/;

export const API_PORT = 9696;

/** The URL of a Neutron's API inside its cluster. */
export const apiEndpoint = (
  { name, namespace }: { name: string; namespace: string },
  domain = 'cluster.local',
): string => `http://${name}.${namespace}.svc.${domain}:${API_PORT}`;

/** The kinds that have pods. */
export type AppKind = 'Neutron' | 'NeutronMetadataAgent';

/** What names an app's children. */
export interface App {
  kind: AppKind;
  name: string;
}

/** Selects everything that any of our resources has made. The bridge sees no child without it. */
export const MANAGED_SELECTOR = `${labelKeys.managedBy} in (neutron-operator,neutronmetadataagent-operator)`;

/** Selects an app's objects and pods, or those of one component. */
export function selectorLabels({ kind, name }: App, component?: string): Record<string, string> {
  return {
    [labelKeys.instance]: name,
    [labelKeys.name]: kind.toLowerCase(),
    ...(component && { [labelKeys.component]: component }),
  };
}

/** The labels of an app's objects and pods. */
export function appLabels(app: App, component?: string): Record<string, string> {
  return {
    ...selectorLabels(app, component),
    [labelKeys.managedBy]: `${app.kind.toLowerCase()}-operator`,
  };
}

/**
 * Selects the pod of a Neutron's API check. It is no pod of the Neutron, so nothing waits for it.
 */
export function apiCheckLabels(name: string): Record<string, string> {
  return { [labelKeys.instance]: name, [labelKeys.name]: 'neutron-api-check' };
}

/** The three Deployments that every Neutron has. */
export const components = ['api', 'periodic-workers', 'ovn-maintenance-worker'] as const;

/** Those, and the one that runs only while the config asks for RPC workers. */
export const allComponents = [...components, 'rpc-server'] as const;
export type Component = (typeof allComponents)[number];

/** The Deployments that run a config. */
export function componentsOf(config: { rpc?: boolean } | undefined): readonly Component[] {
  return config?.rpc ? allComponents : components;
}

/** A Neutron's migration Jobs, by name suffix. */
export const migrationSteps = ['db-sync', 'db-expand', 'db-migrate', 'db-contract'] as const;
export type MigrationStep = (typeof migrationSteps)[number];

/**
 * The component label, and the name suffix, of the sync CronJob. All Jobs that run the sync utility
 * carry it.
 */
export const SYNC_COMPONENT = 'ovn-db-sync';

/**
 * The component label, and the name suffix, of the audit CronJob. All Jobs that run our own program
 * carry it, those of a targeted repair too.
 */
export const AUDIT_COMPONENT = 'ovn-audit';

/** The names of a resource's children, from its own. */
export const childNames = {
  deployment: (name: string, component: Component): string =>
    component === 'api' ? name : `${name}-${component}`,
  job: (name: string, step: MigrationStep): string => `${name}-${step}`,
  apiCheck: (name: string): string => `${name}-api-check`,
  cronJob: (name: string): string => `${name}-${SYNC_COMPONENT}`,
  auditCronJob: (name: string): string => `${name}-${AUDIT_COMPONENT}`,
  daemonSet: (name: string): string => `${name}-metadata-agent`,
  configBase: (name: string): string => `${name}-config`,
  connection: (name: string): string => `${name}-db-connection`,
  nextConnection: (name: string): string => `${name}-db-connection-next`,
  transport: (name: string): string => `${name}-transport-url`,
  ovnClient: (name: string): string => `${name}-ovn-client`,
  passwords: (name: string): string => `${name}-oslo-secrets`,
  agentPasswords: (name: string): string => `${name}-agent-oslo-secrets`,
};
