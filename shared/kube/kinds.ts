/** What it takes to address the objects of one kind. */
export interface Kind {
  apiVersion: string;
  kind: string;
  plural: string;
  clusterScoped?: boolean;
}

/** The API group of our own kinds. */
export const GROUP = 'neutron.openstack.c5c3.io';

const MARIADB = 'k8s.mariadb.com/v1alpha1';
const OVN = 'ovn.openstack.c5c3.io/v1alpha1';
const SECRETS = 'external-secrets.io/v1';

function kind(apiVersion: string, name: string, plural = `${name.toLowerCase()}s`): Kind {
  return { apiVersion, kind: name, plural };
}

const clusterScoped = (base: Kind): Kind => ({ ...base, clusterScoped: true });

/** Every kind that we read or write. Having the paths here is what spares us discovery. */
export const kinds = {
  Neutron: kind(`${GROUP}/v1alpha1`, 'Neutron'),
  NeutronMetadataAgent: kind(`${GROUP}/v1alpha1`, 'NeutronMetadataAgent'),
  OVNRepair: kind(`${GROUP}/v1alpha1`, 'OVNRepair'),

  ConfigMap: kind('v1', 'ConfigMap'),
  Event: kind('v1', 'Event'),
  Namespace: clusterScoped(kind('v1', 'Namespace')),
  Pod: kind('v1', 'Pod'),
  Secret: kind('v1', 'Secret'),
  Service: kind('v1', 'Service'),
  DaemonSet: kind('apps/v1', 'DaemonSet'),
  Deployment: kind('apps/v1', 'Deployment'),
  ReplicaSet: kind('apps/v1', 'ReplicaSet'),
  CronJob: kind('batch/v1', 'CronJob'),
  Job: kind('batch/v1', 'Job'),
  HorizontalPodAutoscaler: kind('autoscaling/v2', 'HorizontalPodAutoscaler'),
  Lease: kind('coordination.k8s.io/v1', 'Lease'),
  NetworkPolicy: kind('networking.k8s.io/v1', 'NetworkPolicy', 'networkpolicies'),
  PodDisruptionBudget: kind('policy/v1', 'PodDisruptionBudget'),
  PriorityClass: clusterScoped(kind('scheduling.k8s.io/v1', 'PriorityClass', 'priorityclasses')),
  CustomResourceDefinition: clusterScoped(
    kind('apiextensions.k8s.io/v1', 'CustomResourceDefinition'),
  ),

  KnativeService: kind('serving.knative.dev/v1', 'Service'),
  HTTPRoute: kind('gateway.networking.k8s.io/v1', 'HTTPRoute'),
  VerticalPodAutoscaler: kind('autoscaling.k8s.io/v1', 'VerticalPodAutoscaler'),
  MariaDB: kind(MARIADB, 'MariaDB'),
  Database: kind(MARIADB, 'Database'),
  User: kind(MARIADB, 'User'),
  Grant: kind(MARIADB, 'Grant'),
  Backup: kind(MARIADB, 'Backup'),
  OVNCentral: kind(OVN, 'OVNCentral'),
  OVNChassis: kind(OVN, 'OVNChassis', 'ovnchassis'),
  Memcached: kind('memcached.c5c3.io/v1beta1', 'Memcached'),
  RabbitmqCluster: kind('rabbitmq.com/v1beta1', 'RabbitmqCluster'),
  ClusterSecretStore: clusterScoped(kind(SECRETS, 'ClusterSecretStore')),
  SecretStore: kind(SECRETS, 'SecretStore'),
  ExternalSecret: kind(SECRETS, 'ExternalSecret'),
} satisfies Record<string, Kind>;

export type KindName = keyof typeof kinds;

/** Whether a string from outside names a kind of the table. */
export function isKindName(name: string): name is KindName {
  return Object.hasOwn(kinds, name);
}

/** A collection: one kind, in one namespace or in all. Kinds outside the table are given whole. */
export interface Collection {
  kind: KindName | Kind;
  namespace?: string;
}

/** One object, or a subresource of it. */
export interface Address extends Collection {
  name: string;
  subresource?: string;
}

/** Looks a kind up by name. */
export function kindOf(ref: KindName | Kind): Kind {
  return typeof ref === 'string' ? kinds[ref] : ref;
}

/** The URL path of a collection, an object or a subresource. */
export function pathOf(target: Collection & Partial<Address>): string {
  const { apiVersion, plural, clusterScoped: global } = kindOf(target.kind);
  const parts = [apiVersion === 'v1' ? '/api' : '/apis', apiVersion];
  if (!global && target.namespace !== undefined) {
    parts.push('namespaces', segment(target.namespace));
  }
  parts.push(plural);
  if (target.name !== undefined) {
    parts.push(segment(target.name));
  }
  if (target.subresource !== undefined) {
    parts.push(target.subresource);
  }
  return parts.join('/');
}

/** An empty or dotted name would address the collection, or something above it. */
function segment(name: string): string {
  if (/^\.{0,2}$/.test(name)) {
    throw new Error(`"${name}" is not an object name`);
  }
  return encodeURIComponent(name).replaceAll('%3A', ':');
}
