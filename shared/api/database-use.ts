/**
 * Which schemas a Neutron uses, in a form that can be compared with another Neutron's, however each
 * spells the server. It is read from any Neutron, also one whose spec or status is unusable.
 *
 * Each Neutron carries a label for each thing that it uses. So one short list finds the others on a
 * schema, among any number of Neutrons, and only their changes wake the reader.
 */
import * as z from 'zod';
import type { KubeObject } from '../kube/object.ts';
import { parseOnce, perObject } from '../kube/per-object.ts';
import { sha256 } from './digest.ts';
import { USE_LABEL_PREFIX } from './names.ts';
import { statusToRestore } from './restore-record.ts';
import { type NeutronStatus, neutronStatus } from './status.ts';

const text = z.string().optional().catch(undefined);
const reference = z.object({ name: text }).optional().catch(undefined);

/** The fields of a spec that say where its data is, and what is to become of it. It never fails. */
export const databaseFields = z.object({
  targetClusterRef: reference,
  database: z
    .object({
      clusterRef: reference,
      host: text,
      port: z.number().optional().catch(undefined),
      database: text,
      deletionPolicy: text,
    })
    .optional()
    .catch(undefined),
});
export type DatabaseFields = z.output<typeof databaseFields>;

/** A Neutron's status, or an empty one if it is unusable. */
export const anyStatus = neutronStatus.catch({});

/** A stored status as `anyStatus` parses it. */
export function usableStatus(stored: unknown): NeutronStatus {
  return parseOnce(neutronStatus, stored).data ?? {};
}

const schema = z.object({ server: z.string(), name: z.string() });

/** A schema on a server. One server has one `server`, whichever of its names was given. */
export type Schema = z.output<typeof schema>;

export const databaseUse = z.object({
  namespace: z.string(),
  name: z.string(),
  creationTimestamp: z.string(),
  /** The schema in its spec. */
  named: schema.optional(),
  /** Whether that is named by `clusterRef`, so that the Neutron has a SQL user of its own there. */
  managed: z.boolean(),
  /** The schemas that its pods or its migration Job work on. */
  occupied: z.array(schema),
});
export type DatabaseUse = z.output<typeof databaseUse>;

interface Located {
  namespace: string;
  spec: DatabaseFields;
}

interface AnyNeutron extends Located {
  name: string;
  creationTimestamp: string;
  annotations: Record<string, string>;
  status: NeutronStatus;
}

/** `SERVICE`, `SERVICE.NAMESPACE`, or `[POD.]SERVICE.NAMESPACE.svc[.DOMAIN]`. */
const SERVICE_NAMES = [
  /^(?<service>[^.:]+)(\.(?<namespace>[^.:]+))?$/,
  /^([^.]+\.)??(?<service>[^.]+)\.(?<namespace>[^.]+)\.svc(\..+)?$/,
  /^[^.]+\.(?<service>[^.]+-internal)\.(?<namespace>[^.]+)$/,
];

/**
 * The server that a host name leads to from a Neutron's pods. Each cluster has names of its own.
 * Any other name than a Service's may lead each client elsewhere, as a proxy or a service mesh
 * does, so it is compared within a namespace only.
 */
export function serverAt({ namespace, spec }: Located, host: string, port = 3306): string {
  const cluster = spec.targetClusterRef?.name ?? '';
  const name = host.toLowerCase().replace(/\.$/, '');
  const parts = SERVICE_NAMES.map((pattern) => pattern.exec(name)?.groups).find(Boolean);
  if (!parts?.service) {
    return `${cluster}/${namespace}/${name}:${port}`;
  }
  // The MariaDB operator gives one server these further Services.
  const mariadb = parts.service.replace(/-(primary|internal)$/, '');
  const service = `${cluster}/${mariadb}.${parts.namespace ?? namespace}`;
  // A name without `.svc` may be any host's, and that may run a server on each port.
  return port === 3306 || name.includes('.svc') ? service : `${service}:${port}`;
}

/** The server of a MariaDB beside a Neutron's children. */
export function serverOfMariadb(neutron: Located, mariadb: string): string {
  return serverAt(neutron, `${mariadb}.${neutron.namespace}.svc`);
}

/** The schema that a Neutron's spec names. */
export function namedSchema(neutron: Located): Schema | undefined {
  const { clusterRef, host, port, database: name } = neutron.spec.database ?? {};
  if (name && clusterRef?.name) {
    return { server: serverOfMariadb(neutron, clusterRef.name), name };
  }
  return name && host ? { server: serverAt(neutron, host, port), name } : undefined;
}

function occupiedSchemas(neutron: AnyNeutron): Schema[] {
  const { serving, migration, installedRelease } = neutron.status;
  const served = serving ?? statusToRestore(neutron)?.serving;
  const migrated = migration?.result === 'failed' ? undefined : migration?.revision;
  const schemas = [served, migrated]
    .filter((revision) => revision !== undefined)
    .map(({ database: { host, port, name } }) => ({ server: serverAt(neutron, host, port), name }));
  // The reference operator's status says that it has installed, but not where.
  const named = namedSchema(neutron);
  return installedRelease && !served && named ? [named] : schemas;
}

/** What a Neutron uses. */
export function useOf(neutron: AnyNeutron): DatabaseUse {
  const { namespace, name, creationTimestamp, spec } = neutron;
  const managed = spec.database?.clusterRef !== undefined;
  const named = namedSchema(neutron);
  return { namespace, name, creationTimestamp, named, managed, occupied: occupiedSchemas(neutron) };
}

/** The same, of a Neutron as the API server has it. */
export const useOfStored = perObject(({ metadata, spec, status }: KubeObject): DatabaseUse => {
  const { namespace = '', name, creationTimestamp, annotations = {} } = metadata;
  const parsed = { spec: databaseFields.parse(spec ?? {}), status: usableStatus(status) };
  return useOf({ namespace, name, creationTimestamp, annotations, ...parsed });
});

export function isSameSchema(a: Schema, b: Schema | undefined): boolean {
  return a.server === b?.server && a.name === b.name;
}

function schemasOf({ named, occupied }: DatabaseUse): Schema[] {
  return named ? [named, ...occupied] : occupied;
}

/** Whether a Neutron names a schema, or still works on it. */
export function usesSchema(use: DatabaseUse, wanted: Schema): boolean {
  return schemasOf(use).some((each) => isSameSchema(each, wanted));
}

/** The servers where a Neutron logs in as its Secret says, so perhaps as another Neutron. */
export function loginsOf(use: DatabaseUse): string[] {
  const withOwnUser = use.managed ? use.named?.server : undefined;
  return schemasOf(use)
    .map(({ server }) => server)
    .filter((server) => server !== withOwnUser);
}

function labelFor(what: 'schema' | 'login', ...parts: string[]): Record<string, string> {
  return { [`${USE_LABEL_PREFIX}${what}-${sha256(parts.join('/')).slice(0, 20)}`]: 'true' };
}

/** Selects the Neutrons that use a schema. */
export function schemaLabel({ server, name }: Schema): Record<string, string> {
  return labelFor('schema', server, name);
}

/** Selects the Neutrons that have this server among their `loginsOf`. */
export function loginLabel(server: string): Record<string, string> {
  return labelFor('login', server);
}

/** The labels by which others find a Neutron. */
export function useLabels(use: DatabaseUse): Record<string, string> {
  const labels = [...schemasOf(use).map(schemaLabel), ...loginsOf(use).map(loginLabel)];
  return Object.fromEntries(labels.flatMap((label) => Object.entries(label)));
}
