// The files of the forms with no cluster: Neutron's config, a report, and an undo record.
import { open } from 'node:fs/promises';
import { dirname } from 'node:path';
import type * as z from 'zod';
// Through `z.core`, a bundle would get all of zod, with every locale.
import { toDotPath } from 'zod/v4/core';
import { type AuditReport, auditReportSchema } from '#shared/api/audit-report.ts';
import { type UndoRecord, undoRecordSchema } from '#shared/api/undo-record.ts';
import {
  type Cloud,
  cloudOf,
  type Config,
  northboundOf,
  parseConfig,
} from '#shared/audit/cloud.ts';
import { messageOf, parseOrNothing } from '#shared/kube/errors.ts';
import { valueAt } from '#shared/kube/object.ts';
import { readText, titleOf } from '../../input/text.ts';
import type { CloudFlags } from './flags.ts';

const MAX_CONFIG_MIB = 4;
const MAX_DOCUMENT_MIB = 256;

/** The cloud that the flags name. */
export async function cloudFrom(flags: CloudFlags): Promise<Cloud> {
  return cloudOf(await configFrom(flags), flags);
}

/** The Northbound database that the flags name. */
export async function northboundFrom(flags: CloudFlags): Promise<Cloud['northbound']> {
  return northboundOf(await configFrom(flags), flags);
}

async function configFrom({ configFile = [] }: CloudFlags): Promise<Config> {
  const files = configFile.map(async (file) => ({
    name: titleOf(file),
    text: await readText(file, MAX_CONFIG_MIB),
  }));
  // The variables belong to the config, so without a file they name nothing either.
  return parseConfig(await Promise.all(files), configFile.length > 0 ? process.env : {});
}

/** A report that `ovn audit -o json` has printed. */
export function readReport(file: string): Promise<AuditReport> {
  return readDocument(file, auditReportSchema, {
    kind: 'OVNAudit',
    what: 'a report of `ovn audit -o json`',
  });
}

/** An undo record that `ovn repair` has stored. */
export function readUndoRecord(file: string): Promise<UndoRecord> {
  return readDocument(file, undoRecordSchema, {
    kind: 'OVNUndo',
    what: 'an undo record of `ovn repair`',
  });
}

async function readDocument<Document>(
  file: string,
  schema: z.ZodType<Document>,
  { kind, what }: { kind: string; what: string },
): Promise<Document> {
  const json = parseOrNothing(await readText(file, MAX_DOCUMENT_MIB));
  const parsed = schema.safeParse(json);
  if (parsed.success) {
    return parsed.data;
  }
  const problem = `${titleOf(file)} is not ${what}`;
  if (json === undefined) {
    throw new Error(`${problem}: it is not JSON, is cut short, or has other text around it`);
  }
  if (valueAt(json, 'kind') !== kind) {
    throw new Error(`${problem}: its field "kind" is not ${kind}`);
  }
  if (Number(valueAt(json, 'version')) > 1) {
    throw new Error(`${problem} in version 1, which this plugin reads. Use a newer plugin`);
  }
  throw new Error(`${problem}: see its field "${toDotPath(parsed.error.issues[0]?.path ?? [])}"`);
}

/**
 * Stores an undo record so that it outlives a crash of this machine. A file that holds anything
 * stays as it is, since it may be the only way back from an earlier repair.
 */
export async function storeUndoRecord(file: string, record: UndoRecord): Promise<void> {
  try {
    await using handle = await open(file, 'a', 0o600);
    const stats = await handle.stat();
    if (stats.size > 0 && record.steps.length === 0) {
      return;
    }
    if (stats.size > 0 || !stats.isFile()) {
      throw new Error(
        stats.isFile() ? 'it exists, and is not overwritten' : 'it is no ordinary file',
      );
    }
    await handle.writeFile(`${JSON.stringify(record, undefined, 2)}\n`);
    await handle.sync();
    await using folder = await open(dirname(file));
    await folder.sync();
  } catch (cause) {
    throw new Error(
      `cannot store the undo record in ${file}, so nothing was changed: ${messageOf(cause)}`,
      { cause },
    );
  }
}
