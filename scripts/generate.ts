// Writes every generated file. To add one, add its generator to scripts/generate/generators.ts.
import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { generators } from './generate/generators.ts';

for (const generate of generators) {
  for (const { path, content } of await generate()) {
    const file = join(import.meta.dirname, '..', path);
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, content);
  }
}
