// This folder has what the functions that run pods have in common. This module has the parts of a
// pod template; image.ts, database.ts, extras.ts and roll.ts say what it runs and when it changes.
// facts.ts and deployments.ts read workloads back, and priority.ts and vpa.ts deal with their
// scheduling and size.
import type {
  V1Container,
  V1EnvVar,
  V1KeyToPath,
  V1SecurityContext,
  V1Volume,
  V1VolumeMount,
} from '@kubernetes/client-node';
import { childNames } from '../api/names.ts';
import type { ResourceRequirements } from '../api/spec/kubernetes.ts';
import type { DatabaseTarget, Revision } from '../api/status.ts';
import type { Wire } from '../kube/object.ts';

/** The user and group of Neutron's images. */
export const NEUTRON_ID = 42424;

/** Where things are in a pod. */
export const paths = {
  config: '/etc/neutron',
  ovnTls: '/etc/ovn/tls',
  state: '/var/lib/neutron',
  databaseTls: '/etc/neutron-db-tls/',
  brokerCa: '/etc/rabbitmq-ca',
  novaCa: '/etc/nova-metadata-ca',
  keystoneCa: '/etc/neutron-ca',
  configSecrets: '/etc/neutron-secrets',
  policy: '/etc/neutron-policy',
  temporary: '/tmp',
} as const;

/** The keys of the derived Secrets. */
export const secretKeys = {
  connection: 'connection',
  transport: 'transport_url',
  serviceUser: 'password',
  nova: 'nova_password',
  sharedSecret: 'shared_secret',
} as const;

/** The files of the ConfigMap that Neutron's servers and tools read. */
export const SERVER_FILES = ['neutron.conf', 'ml2_conf.ini'];

/** What a pod reads beyond the ConfigMap, as the user has asked. */
export type UserFiles = Pick<Revision, 'configSecrets' | 'volumes' | 'volumeMounts'>;

/** The paths of the INI files in Secrets, which a command reads last. */
export function secretConfigFiles({ configSecrets = [] }: UserFiles): string[] {
  return configSecrets.map(({ name, key }) => `${paths.configSecrets}/${name}/${key}`);
}

/**
 * The flags that give a command its config: these files of the ConfigMap, then those in Secrets.
 */
export function configFlags(files: UserFiles, rendered = SERVER_FILES): string[] {
  const all = [...rendered.map((file) => `${paths.config}/${file}`), ...secretConfigFiles(files)];
  return all.flatMap((path) => ['--config-file', path]);
}

/** The flags of a config without Secrets. */
export const CONFIG_FLAGS = configFlags({});

/** Passes Pod Security `restricted`. */
export const restricted: V1SecurityContext = {
  runAsUser: NEUTRON_ID,
  runAsGroup: NEUTRON_ID,
  runAsNonRoot: true,
  readOnlyRootFilesystem: true,
  allowPrivilegeEscalation: false,
  capabilities: { drop: ['ALL'] },
  seccompProfile: { type: 'RuntimeDefault' },
};

/** A volume together with where it is mounted. */
export interface Mount {
  volume: Wire<V1Volume>;
  mount: V1VolumeMount;
}

/** A read-only volume. */
export function readOnly(
  name: string,
  mountPath: string,
  source: Omit<Wire<V1Volume>, 'name'>,
): Mount {
  return { volume: { name, ...source }, mount: { name, mountPath, readOnly: true } };
}

/** A writable, empty volume. */
export function scratch(name: string, mountPath: string): Mount {
  return { volume: { name, emptyDir: {} }, mount: { name, mountPath } };
}

/** One key of a Secret, as the world-readable file `ca.crt`. */
export function caBundle(
  name: string,
  mountPath: string,
  ref: { name: string; key: string },
): Mount {
  const items = [{ key: ref.key, path: 'ca.crt' }];
  return readOnly(name, mountPath, { secret: { secretName: ref.name, defaultMode: 0o444, items } });
}

/**
 * The volumes that a revision's config expects, in the reference operator's order: another would
 * roll the pods.
 */
export function mountsOf(name: string, revision: Revision): Mount[] {
  const { configMap, database, brokerCa } = revision;
  const ovnClient = { secretName: childNames.ovnClient(name), defaultMode: 0o400 };
  const mounts = [
    readOnly('config', paths.config, { configMap: { name: configMap } }),
    readOnly('ovn-tls', paths.ovnTls, { secret: ovnClient }),
    scratch('state', paths.state),
  ];
  if (database.tls) {
    mounts.push(databaseCertificates(database.tls));
  }
  if (brokerCa) {
    mounts.push(caBundle('rabbitmq-ca', paths.brokerCa, brokerCa));
  }
  return [...mounts, ...keystoneCa(revision), ...userMounts(revision)];
}

/** The CA of Keystone and Nova, if the config names one. */
export function keystoneCa({ caBundle: ref }: Revision): Mount[] {
  return ref ? [caBundle('keystone-ca', paths.keystoneCa, ref)] : [];
}

/** The Secrets with INI text, and the user's own volumes. */
export function userMounts({
  configSecrets = [],
  volumes = [],
  volumeMounts = [],
}: UserFiles): Mount[] {
  const mounts = volumeMounts.flatMap((mount) =>
    volumes.filter(({ name }) => name === mount.name).map((volume) => ({ volume, mount })),
  );
  if (configSecrets.length === 0) {
    return mounts;
  }
  const byPath = new Map(configSecrets.map((ref) => [`${ref.name}/${ref.key}`, ref]));
  const sources = [...byPath].map(([path, { name, key }]) => ({
    secret: { name, items: [{ key, path }] },
  }));
  const projected = { defaultMode: 0o400, sources };
  return [readOnly('config-secrets', paths.configSecrets, { projected }), ...mounts];
}

/** The volumes of these mounts. One that is mounted twice is listed once. */
export function volumesOf(mounts: Mount[]): Wire<V1Volume>[] {
  return [...new Map(mounts.map(({ volume }) => [volume.name, volume])).values()];
}

/** The database's CA and the client certificate, from their two Secrets into one folder. */
function databaseCertificates({
  caSecret,
  clientSecret,
}: NonNullable<DatabaseTarget['tls']>): Mount {
  const asFile = (key: string): V1KeyToPath => ({ key, path: key });
  const sources = [
    { secret: { name: caSecret, items: [asFile('ca.crt')] } },
    { secret: { name: clientSecret, items: [asFile('tls.crt'), asFile('tls.key')] } },
  ];
  return readOnly('db-tls', paths.databaseTls, { projected: { defaultMode: 0o400, sources } });
}

/** A variable from a Secret. */
export function secretEnv(name: string, secret: string, key: string): V1EnvVar {
  return { name, valueFrom: { secretKeyRef: { name: secret, key } } };
}

/** The URL of Neutron's database, with its credentials. */
export function databaseEnv(name: string): V1EnvVar {
  return secretEnv('OS_DATABASE__CONNECTION', childNames.connection(name), secretKeys.connection);
}

/** The credentials that every Neutron process gets. They never enter a config file. */
export function credentialEnv(name: string, { nova }: Pick<Revision, 'nova'>): V1EnvVar[] {
  const env = [
    databaseEnv(name),
    secretEnv('OS_DEFAULT__TRANSPORT_URL', childNames.transport(name), secretKeys.transport),
  ];
  if (nova) {
    env.push(secretEnv('OS_NOVA__PASSWORD', childNames.passwords(name), secretKeys.nova));
  }
  return env;
}

/**
 * The root is read-only, and Neutron and its plugins write temporary files. From 2026.2 a repair of
 * OVN tries for ever to write one.
 */
export const temporaryFolder = scratch('tmp', paths.temporary);

/** What differs between Neutron's containers. */
export interface Process {
  name: string;
  command: string[];
  env: V1EnvVar[];
  mounts: Mount[];
  resources: ResourceRequirements;
}

/** A restricted container. */
export function container(
  image: Pick<Revision, 'image' | 'pullPolicy'>,
  process: Process,
): Wire<V1Container> {
  const { mounts, resources, ...rest } = process;

  return {
    ...rest,
    image: image.image,
    imagePullPolicy: image.pullPolicy,
    resources: {
      ...resources,
      requests: asText(resources.requests),
      limits: asText(resources.limits),
    },
    securityContext: restricted,
    volumeMounts: mounts.map(({ mount }) => mount),
  };
}

function asText(quantities: ResourceRequirements['limits']): Record<string, string> | undefined {
  if (!quantities) {
    return undefined;
  }
  return Object.fromEntries(
    Object.entries(quantities).map(([name, value]) => [name, String(value)]),
  );
}
