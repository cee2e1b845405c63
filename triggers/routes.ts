import { annotationKeys } from '#shared/api/names.ts';
import { CHECK_ANNOTATION, ovnStatus } from '#shared/api/ovn-status.ts';
import type { KindName } from '#shared/kube/kinds.ts';
import type { FunctionName, SubjectKind } from '#shared/runtime/protocol.ts';
import * as on from './aspects.ts';

/** Which aspects of an object matter to which function. Its creation and its removal matter to all. */
export type Interests = Partial<Record<FunctionName | 'all', on.Aspect[]>>;

const { abandon, retainDatabase } = annotationKeys;

const finalizer = [on.fields('spec.suspend'), on.annotations(abandon, retainDatabase), on.status('teardown')];

/**
 * The functions of each of our kinds, and what wakes them on the resource itself. Each row starts with what the
 * function writes, so that an edit by someone else is mended, and goes on with what others hand to it.
 */
export const subjectRoutes: Record<SubjectKind, Interests> = {
  Neutron: {
    all: [on.deletion],
    finalizer,
    config: [
      on.status('config', 'digests'),
      on.conditions('SecretsReady', 'OVNEndpointsReady', 'ExtraConfigHealthy', 'Suspended'),
      on.generation,
      on.servedApart('database', 'central', 'accounts', 'nova', 'brokerCa'),
    ],
    gate: [
      on.status('admission'),
      on.generation,
      on.status('installedRelease', 'installedImage', 'targetRelease', 'upgrade.from', 'expanded.images'),
      on.upgrading,
    ],
    upgrade: [
      on.status('upgradePhase', 'targetRelease', 'installedRelease', 'installedImage'),
      on.status('serving', 'migration', 'synced', 'upgrade', 'expanded'),
      on.conditions('DatabaseReady'),
      on.generation,
      on.status('admission', 'config', 'digests.migration', 'hold'),
      on.outcomes('SecretsReady', 'OVNEndpointsReady'),
      on.annotations(retainDatabase),
    ],
    workloads: [
      on.status('endpoint'),
      on.conditions('DeploymentReady', 'WorkersReady', 'HPAReady', 'VPAReady'),
      on.generation,
      on.status('serving', 'digests', 'hold'),
      on.rollingUpdate,
    ],
    access: [
      on.conditions('HTTPRouteReady', 'NetworkPolicyReady', 'NeutronAPIReady'),
      on.generation,
      on.status('endpoint', 'config.egressPorts', 'config.generation'),
      on.outcomes('DeploymentReady'),
    ],
    'ovn-sync': [
      on.status(...Object.keys(ovnStatus)),
      on.conditions('OVNDBSyncReady', 'OVNInSync'),
      on.generation,
      on.status('serving', 'digests.address'),
      on.upgrading,
      on.migrating,
      on.annotations(CHECK_ANNOTATION),
    ],
  },
  NeutronMetadataAgent: {
    all: [on.deletion],
    finalizer,
    'metadata-agent': [
      on.status('installedImage', 'desiredNumberScheduled', 'numberReady', 'conditions'),
      on.generation,
    ],
  },
  OVNRepair: {
    all: [on.deletion],
    'ovn-sync': [on.fields('status'), on.generation],
  },
};

/** What only a user changes on one of our resources. Its deliveries then go ahead of all others. */
export const userEdits: on.Aspect[] = [on.generation, on.annotations(abandon, retainDatabase, CHECK_ANNOTATION)];

/** How the bridge watches a kind that functions read. */
export interface ReadRoute {
  /** Only objects with our `managed-by` label are watched. */
  children?: boolean;
  metadataOnly?: boolean;
  /** Without it every change matters, and nothing is kept per object. */
  interests?: Interests;
}

const child = (...all: on.Aspect[]): ReadRoute => ({ children: true, interests: { all: [on.ownership, ...all] } });
const referenced = (...all: on.Aspect[]): ReadRoute => ({ interests: { all } });

const ovnAddresses = ['northbound', 'southbound'].flatMap((db) => [`${db}.internalDbAddress`, `${db}.dbAddress`]);

/** The other kinds. A change that matters wakes the functions whose last reply lists the object among its reads. */
export const readRoutes: Partial<Record<KindName, ReadRoute>> = {
  Deployment: {
    children: true,
    interests: {
      all: [on.ownership, on.generation],
      upgrade: [on.rolledOut],
      workloads: [on.available, on.apiRolledOut],
      access: [on.status('readyReplicas')],
    },
  },
  DaemonSet: child(
    on.generation,
    on.status('observedGeneration', 'desiredNumberScheduled', 'updatedNumberScheduled', 'numberReady'),
  ),
  Job: child(on.jobProgress),
  Pod: { children: true, interests: { all: [on.podProgress] } },
  CronJob: child(on.generation),
  Service: child(on.spec),
  PodDisruptionBudget: child(on.spec),
  HorizontalPodAutoscaler: child(on.spec),
  NetworkPolicy: child(on.spec),
  VerticalPodAutoscaler: child(on.spec),
  HTTPRoute: child(on.generation, on.acceptance, on.fields('metadata.annotations')),
  Database: child(on.generation, on.ready),
  User: child(on.generation, on.ready),
  Grant: child(on.generation, on.ready),
  ConfigMap: { ...child(on.everyChange), metadataOnly: true },

  Secret: { metadataOnly: true },
  PriorityClass: { metadataOnly: true },
  MariaDB: referenced(on.ready),
  OVNCentral: referenced(on.generation, on.status('clientSecretName', ...ovnAddresses)),
  OVNChassis: referenced(on.generation, on.status('clientSecretName')),
  Memcached: referenced(on.status('serverList')),
  RabbitmqCluster: referenced(on.status('defaultUser')),
  SecretStore: referenced(on.ready),
  ClusterSecretStore: referenced(on.ready),
  ExternalSecret: referenced(on.ready),
};
