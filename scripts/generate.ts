// Writes every generated file. To add one, add its generator to scripts/generate/generators.ts.
import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { crdFiles } from './generate/crds.ts';
import type { Generator } from './generate/files.ts';
import { policyFiles } from './generate/policies.ts';

async function write(generators: Generator[]): Promise<void> {
  for (const generate of generators) {
    for (const { path, content } of await generate()) {
      const file = join(import.meta.dirname, '..', path);
      mkdirSync(dirname(file), { recursive: true });
      writeFileSync(file, content);
    }
  }
}

// The chart's generator reads these files as it is imported, so they have to be current by then.
await write([crdFiles, policyFiles]);
const { generators } = await import('./generate/generators.ts');
await write(generators);
