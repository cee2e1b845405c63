// What a Neutron needs of others, made up and ready. A preview puts a stand-in where the real
// object is out of sight, or does not exist yet. Each follows from its name alone, so that it is
// the same before and after an edit.
import { databaseTarget } from '#shared/api/database.ts';
import { type NeutronSpec, neutronSpec } from '#shared/api/spec/neutron.ts';
import { namedCentral, OVN_CLIENT_KEYS } from '#shared/config/ovn-central.ts';
import type { KindName } from '#shared/kube/kinds.ts';
import type { KubeObject } from '#shared/kube/object.ts';
import type { Settings } from '#shared/runtime/settings.ts';
import { patched } from '#shared/runtime/apply/fields.ts';
import { born } from './objects.ts';

/** Where an object is. */
export interface At {
  kind: KindName;
  namespace: string;
  name: string;
}

/** One made-up object. */
export interface StandIn {
  at: At;
  /** Unset for the management cluster. */
  cluster?: string;
  /** The neighbour that it is, or that would create it. */
  origin: At;
  body: object;
}

const READY = { conditions: [{ type: 'Ready', status: 'True' }] };

/** All that a Neutron refers to. A Memcached needs none: without it, its name is its address. */
export function standInsFor(neutron: KubeObject, { clustersNamespace }: Settings): StandIn[] {
  const { namespace = '' } = neutron.metadata;
  const spec = neutronSpec.safeParse(neutron.spec).data;
  if (!spec) {
    return [];
  }
  const cluster = spec.targetClusterRef?.name;
  const besideChildren = [
    ...credentials(spec, namespace),
    ...configSecrets(spec, namespace),
    ...broker(spec, namespace),
    ...readyNeighbours(spec, namespace),
    ...policyCronJobs(spec, namespace),
  ];
  const registrations =
    cluster && clustersNamespace ? [secret(clustersNamespace, cluster, [])] : [];
  return [
    ...besideChildren.map((standIn) => ({ ...standIn, cluster })),
    ...central(spec, namespace),
    ...registrations,
  ];
}

/** The object of a stand-in. Several may share a Secret, each with keys of its own. */
export function objectOf(
  { at: { namespace, name }, body }: StandIn,
  shared?: KubeObject,
): KubeObject {
  return born(patched(patched(body, { metadata: { namespace, name } }), shared));
}

/** A Secret with made-up values under these keys, and with the given ones. */
function secret(namespace: string, name: string, keys: string[], given = {}): StandIn {
  const madeUp = Object.fromEntries(keys.map((key) => [key, `${name}-${key}`]));
  const data = Object.entries<string>({ ...madeUp, ...given }).map(([key, value]) => [
    key,
    Buffer.from(value).toString('base64'),
  ]);
  return {
    at: { kind: 'Secret', namespace, name },
    origin: { kind: 'ExternalSecret', namespace, name },
    body: { data: Object.fromEntries(data) },
  };
}

function neighbour(at: At, status: object): StandIn {
  return { at, origin: at, body: { status } };
}

function credentials(spec: NeutronSpec, namespace: string): StandIn[] {
  const { database, serviceUser, nova, messaging } = spec;
  const { tls } = databaseTarget({ namespace, spec });
  const certificates = tls && [
    secret(namespace, tls.caSecret, ['ca.crt']),
    secret(namespace, tls.clientSecret, ['tls.crt', 'tls.key']),
  ];
  const singleKeys = [
    serviceUser.secretRef,
    nova?.serviceUser.secretRef,
    messaging.tls?.caBundleSecretRef,
    spec.caBundleSecretRef,
  ].filter((ref) => ref !== undefined);
  return [
    secret(namespace, database.secretRef.name, ['username', 'password']),
    ...(certificates ?? []),
    ...singleKeys.map(({ name, key }) => secret(namespace, name, [key])),
  ];
}

/** Their text has to parse, so it is a comment. */
function configSecrets({ extraConfigSecretRefs = [] }: NeutronSpec, namespace: string): StandIn[] {
  return extraConfigSecretRefs.map(({ name, key = 'options.conf' }) =>
    secret(namespace, name, [], { [key]: `# ${name}-${key}` }),
  );
}

function broker({ messaging }: NeutronSpec, namespace: string): StandIn[] {
  const { secretRef, clusterRef } = messaging;
  if (secretRef) {
    const { name, key } = secretRef;
    return [secret(namespace, name, [], { [key]: `rabbit://${name}:5672/${key}` })];
  }
  if (!clusterRef) {
    return [];
  }
  const at: At = { kind: 'RabbitmqCluster', namespace, name: clusterRef.name };
  const name = `${clusterRef.name}-default-user`;
  const defaultUser = secret(namespace, name, ['username', 'password', 'host'], { port: '5672' });
  return [
    neighbour(at, { defaultUser: { secretReference: { name } } }),
    { ...defaultUser, origin: at },
  ];
}

function readyNeighbours(spec: NeutronSpec, namespace: string): StandIn[] {
  const { database, secretStoreRef, deployment, workers, jobs } = spec;
  const named: [KindName, string | undefined][] = [
    ['MariaDB', database.clusterRef?.name],
    [secretStoreRef?.kind ?? 'SecretStore', secretStoreRef?.name],
    ['PriorityClass', deployment.priorityClassName],
    ['PriorityClass', workers.deployment.priorityClassName],
    ['PriorityClass', jobs?.priorityClassName],
  ];
  return named.flatMap(([kind, name]) => (name ? neighbour({ kind, namespace, name }, READY) : []));
}

function cronJob(namespace: string, name: string): StandIn {
  const at: At = { kind: 'CronJob', namespace, name };
  const pod = {
    restartPolicy: 'Never',
    containers: [{ name, image: `(that of CronJob ${name})` }],
  };
  return { at, origin: at, body: { spec: { jobTemplate: { spec: { template: { spec: pod } } } } } };
}

function policyCronJobs({ upgradePolicy }: NeutronSpec, namespace: string): StandIn[] {
  const refs = [upgradePolicy?.backup?.cronJobRef, upgradePolicy?.verify?.cronJobRef];
  return refs.flatMap((ref) => (ref ? cronJob(namespace, ref.name) : []));
}

function central(spec: NeutronSpec, ownNamespace: string): StandIn[] {
  const { name, namespace } = namedCentral(spec, ownNamespace);
  const at: At = { kind: 'OVNCentral', namespace, name };
  const addresses = (database: string, port: number): object => {
    const address = `ssl:${name}-${database}.${namespace}.svc:${port}`;
    return { internalDbAddress: address, dbAddress: address };
  };
  const clientSecretName = `${name}-client`;
  const published = { northbound: addresses('nb', 6641), southbound: addresses('sb', 6642) };
  return [
    neighbour(at, { ...published, clientSecretName }),
    { ...secret(namespace, clientSecretName, OVN_CLIENT_KEYS), origin: at },
    ...(spec.upgradePolicy?.backup?.northbound
      ? [{ ...cronJob(namespace, `${name}-backup`), origin: at }]
      : []),
  ];
}
