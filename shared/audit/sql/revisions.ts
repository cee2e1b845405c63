// Neutron commits a change to its own database, writes it to OVN, and then copies the object's
// revision into `ovn_revision_numbers`. Its maintenance task writes every object whose copy lags.
import * as z from 'zod';
import type { SqlDatabase } from './database.ts';

/** A deleted object keeps its row, without attributes, until OVN is cleaned. */
const LAGGING = `
  SELECT r.resource_uuid FROM ovn_revision_numbers r
  LEFT JOIN standardattributes a ON a.id = r.standard_attr_id
  WHERE a.id IS NULL OR a.revision_number <> r.revision_number`;

/** The ids of the objects whose last change Neutron has not marked as written to OVN. */
export async function readLagging(database: SqlDatabase): Promise<Set<string>> {
  const rows = await database.select(z.object({ resource_uuid: z.string() }), LAGGING);
  return new Set(rows.map(({ resource_uuid }) => resource_uuid));
}

/** Makes an object's copy lag. Returns false if Neutron keeps none for it. */
export async function resetRevision(
  database: SqlDatabase,
  { type, id }: { type: string; id: string },
): Promise<boolean> {
  // -1 means "never written". For a subnet, only another value restores its ports' references too.
  const revision = type === 'subnets' ? -2 : -1;
  const matched = await database.update(
    'UPDATE ovn_revision_numbers SET revision_number = ? WHERE resource_uuid = ? AND resource_type = ?',
    [revision, id, type],
  );
  return matched > 0;
}
