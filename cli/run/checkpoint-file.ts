import { statSync } from 'node:fs';
import { mkdir, readFile, writeFile } from 'node:fs/promises';
import { homedir } from 'node:os';
import { dirname, join } from 'node:path';
import { digestOf } from '#shared/api/digest.ts';
import { valueAt } from '#shared/kube/object.ts';
import type { Settings } from '#shared/runtime/settings.ts';
import type { CheckpointStore } from '../../triggers/checkpoint/keeper.ts';

/**
 * Keeps the checkpoint in the user's cache folder, in one file for each context and set of
 * namespaces. It needs no care in writing: a file that is cut short counts as missing.
 */
export function checkpointFile(context: string, settings: Settings): CheckpointStore {
  const cache = process.env.XDG_CACHE_HOME || join(homedir(), '.cache');
  const name = digestOf([context, settings.namespaces]).slice(0, 16);
  const path = join(cache, 'kubectl-neutron', `checkpoint-${name}.jsonl.gz`);
  return {
    // The functions run in this process, so no watch shows new settings or a new build of them.
    scope: [settings, statSync(process.argv[1] ?? process.execPath).mtimeMs],
    async load() {
      try {
        return await readFile(path);
      } catch (error) {
        if (valueAt(error, 'code') === 'ENOENT') {
          return undefined;
        }
        throw error;
      }
    },
    async save(bytes) {
      await mkdir(dirname(path), { recursive: true });
      await writeFile(path, bytes, { mode: 0o600 });
    },
  };
}
