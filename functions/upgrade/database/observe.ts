import { namedSchema, type Schema } from '#shared/api/database-use.ts';
import type { NeutronSpec } from '#shared/api/spec/neutron.ts';
import { isReady, type KubeObject, valueAt } from '#shared/kube/object.ts';
import { furtherName, isKnown, type MariadbKind, placeOf } from '#shared/mariadb/names.ts';
import { isDegraded, schemaOfObject, skipsCleanup } from '#shared/mariadb/objects.ts';
import type { Reader } from '#shared/runtime/read/reader.ts';
import type { Neutron } from '#shared/runtime/shapes.ts';
import { observeSharing, type Sharing } from './sharing.ts';

/** Which of the MariaDB operator's objects are Ready. */
export type MariadbFacts = Partial<Record<'MariaDB' | MariadbKind, boolean>>;

export interface ObservedDatabase {
  neutron: Neutron;
  mariadb: MariadbFacts;
  /** The MariaDB is not Ready, but some of its pods are. */
  degraded?: true;
  /** The objects for the spec's schema that do not have the Neutron's name. */
  names?: Partial<Record<MariadbKind, string>>;
  /** Whether the Database has `cleanupPolicy: Skip`. */
  skipsCleanup?: boolean;
  /** Set if the User exists. */
  user?: { requiresTls: boolean };
  /** Set if other Neutrons are on the schema. */
  sharing?: Sharing;
  /** None of this was read, because a migration only waits. No write rests on such a look. */
  unread?: true;
}

/** The objects that a managed database needs, in the order in which they are made. */
export function provisionedKinds({ database }: NeutronSpec): MariadbKind[] {
  // With dynamic credentials, whoever issues them also makes the user.
  return database.credentialsMode === 'Dynamic' ? ['Database'] : ['Database', 'User', 'Grant'];
}

/** The name of the object of a kind that is for the spec's schema. */
export function objectName({ neutron, names }: ObservedDatabase, kind: MariadbKind): string {
  return names?.[kind] ?? neutron.name;
}

/** Reads the other Neutrons on the schema, and for a managed one the MariaDB and our objects. */
export async function observeDatabase(neutron: Neutron, reader: Reader): Promise<ObservedDatabase> {
  const [managed, sharing] = await Promise.all([
    observeManaged(neutron, reader),
    observeSharing(neutron, reader),
  ]);
  return { neutron, ...managed, sharing };
}

async function observeManaged(
  neutron: Neutron,
  reader: Reader,
): Promise<Omit<ObservedDatabase, 'neutron' | 'sharing'>> {
  const { clusterRef } = neutron.spec.database;
  if (!clusterRef) {
    return { mariadb: {} };
  }
  const schema = namedSchema(neutron) ?? { server: '', name: '' };
  const [cluster, found] = await Promise.all([
    reader.get('MariaDB', clusterRef.name),
    Promise.all(provisionedKinds(neutron.spec).map((kind) => find(neutron, kind, schema, reader))),
  ]);
  const [database, user] = found;
  const renamed = found.filter(({ name }) => name !== neutron.name);
  return {
    mariadb: {
      MariaDB: isReady(cluster),
      ...Object.fromEntries(found.map(({ kind, own }) => [kind, isReady(own)])),
    },
    degraded: isDegraded(cluster) || undefined,
    names: Object.fromEntries(renamed.map(({ kind, name }) => [kind, name])),
    skipsCleanup: skipsCleanup(database?.object),
    user: user?.own && { requiresTls: valueAt(user.own, 'spec', 'require', 'ssl') === true },
  };
}

interface Found {
  kind: MariadbKind;
  name: string;
  object?: KubeObject;
  /** The same, if it is ours and is not being deleted. */
  own?: KubeObject;
}

/** The object of a kind for a schema, or the name that it is to get. */
async function find(
  neutron: Neutron,
  kind: MariadbKind,
  schema: Schema,
  reader: Reader,
): Promise<Found> {
  const first = await reader.get(kind, neutron.name);
  const isElsewhere =
    first !== undefined &&
    reader.ownership(first) !== 'foreign' &&
    placeOf(kind, schemaOfObject(neutron, first)) !== placeOf(kind, schema);
  const further = furtherName(neutron.name, kind, schema);
  // The user may have deleted the first one since.
  const name = isElsewhere || isKnown(neutron, { kind, name: further }) ? further : neutron.name;
  const [object, child] = await Promise.all([reader.get(kind, name), reader.child(kind, name)]);
  return { kind, name, object, own: child?.metadata.deletionTimestamp ? undefined : child };
}
