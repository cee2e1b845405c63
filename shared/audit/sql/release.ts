import * as z from 'zod';
import { Doubt } from '../doubt.ts';
import type { SqlDatabase } from './database.ts';

/** The releases whose way of writing to OVN the audit knows. */
export type Release = '2026.1' | '2026.2';

/** The revisions of Alembic's expand branch at which a database of each release can stand. */
const expandRevisions = new Map<string, Release>([
  ['b1bca967e19d', '2026.1'],
  ['a00aa97899c0', '2026.2'],
  ['a1b2c3d4e5f6', '2026.2'],
  ['bdae3a00c493', '2026.2'],
  ['c7f8d9e0f1a2', '2026.2'],
]);

/** The contract branch is the same in both. */
const CONTRACT_REVISION = '5c85685d616d';

/** The release of the schema. Another one may map its objects differently, so it is a doubt. */
export async function readRelease(database: SqlDatabase): Promise<Release> {
  const row = z.object({ version_num: z.string() });
  const rows = await database.select(row, 'SELECT version_num FROM alembic_version');
  const revisions = rows.map(({ version_num }) => version_num).toSorted();
  const [expand = '', ...others] = revisions.filter((revision) => revision !== CONTRACT_REVISION);
  const release = expandRevisions.get(expand);
  if (release && others.length === 0) {
    return release;
  }
  const known = [...new Set(expandRevisions.values())].join(' and ');
  throw new Doubt(
    'UnknownSchema',
    `The audit knows the schemas of Neutron ${known}. This one stands at the revisions [${revisions.join(', ')}]`,
  );
}
