import { realpath, rename, rm, stat, writeFile } from 'node:fs/promises';
import { messageOf } from '#shared/kube/errors.ts';
import { isRecord } from '#shared/kube/object.ts';
import { type DecisionRecord, RECORD_KEY } from '#shared/runtime/record.ts';
import { type Entry, splitLine } from './recording.ts';

/** Replaces these records in a file, all at once or not at all. Every other line, and each prefix, stays. */
export async function updateRecording(file: string, lines: string[], changed: Entry<DecisionRecord>[]): Promise<void> {
  const updated = [...lines];
  for (const { line, record } of changed) {
    const { prefix, json, ending } = splitLine(lines[line - 1] ?? '');
    updated[line - 1] = prefix + JSON.stringify({ ...(isRecord(json) && json), [RECORD_KEY]: record }) + ending;
  }
  const found = await stat(file);
  if (!found.isFile()) throw new Error(`cannot update ${file}: it is not a regular file`);
  const path = await realpath(file);
  const draft = `${path}.${process.pid}.tmp`;
  try {
    await writeFile(draft, updated.join(''), { mode: found.mode, flush: true });
    await rename(draft, path);
  } catch (error) {
    await rm(draft, { force: true });
    throw new Error(`cannot update ${file}: ${messageOf(error)}`, { cause: error });
  }
}
