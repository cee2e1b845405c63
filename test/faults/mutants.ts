import { readFile } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { compileFunction } from 'node:vm';
import { build, type Plugin } from 'esbuild';
import * as z from 'zod';
import { auditAndTargetedRepair } from './audits.ts';
import type { FaultName } from './faults.ts';
import { guardedUpgrade } from './guarded.ts';
import type { startProduct } from './instance.ts';
import { nextReleaseOnRetainedSchema } from './ordinary-days.ts';
import { changesWhileNoBridgeRuns } from './restarts.ts';
import type { Scenario } from './scenarios.ts';

/** A safeguard to take out, and the breach that a run then has to show. */
export interface Mutant {
  without: string;
  file: string;
  code: string;
  becomes: string;
  /** Without one, the upgrade is run. */
  scenario?: Scenario;
  fault?: FaultName;
  breach: RegExp;
}

export const mutants: Mutant[] = [
  // First, because a missed wake shows only when the judge's patience ends.
  {
    without: 'the comparison of a checkpoint with fresh lists',
    file: 'triggers/dispatch/comparison.ts',
    code: "seen === now ? 'current' : 'outdated'",
    becomes: "'current'",
    scenario: changesWhileNoBridgeRuns,
    breach: /Nothing has changed.*Waiting for the response to .* \(checkpoint: (newest|old)\)/s,
  },
  {
    without: 'the resourceVersion guard',
    file: 'shared/runtime/apply/children.ts',
    code: 'return { uid, resourceVersion };',
    becomes: 'return { uid };',
    fault: 'a pause at each write, until the end',
    breach: /nothing stored is undone/,
  },
  {
    without: 'the deterministic event name',
    file: 'shared/runtime/apply/events.ts',
    code: 'metadata: { name: event.name }',
    becomes: 'metadata: { generateName: event.name }',
    fault: 'a crash after each write',
    breach: /each transition raises its event once: .* more Events/,
  },
  {
    without: 'the wait for old pods',
    file: 'functions/upgrade/migration/gates/old-image-gone.ts',
    code: 'old.length > 0',
    becomes: 'false',
    breach: /contract waits for old pods/,
  },
  {
    without: 'the wait for a backup',
    file: 'functions/upgrade/migration/policy/index.ts',
    code: '?? backUp(observed, wanted)',
    becomes: '',
    scenario: guardedUpgrade,
    breach: /expand follows the backups of its own attempt/,
  },
  {
    without: 'the schema guard',
    file: 'functions/upgrade/migration/guard/index.ts',
    code: '{ name: EXPECTATION_VARIABLE, value: JSON.stringify(expectation) }',
    becomes: "{ name: 'NO_GUARD' }",
    scenario: nextReleaseOnRetainedSchema,
    breach: /a migration suits the real schema/,
  },
  {
    without: 'the stored undo record as the input of a repair',
    file: 'functions/ovn-repair/targeted/jobs.ts',
    code: '{ task, text: undoText, digest: sha256(undoText) }',
    becomes: "{ task, text: '{}' }",
    scenario: auditAndTargetedRepair,
    breach: /rows change only by a stored undo record/,
  },
];

const bundle = z.object({
  startProduct: z.custom<typeof startProduct>((value) => typeof value === 'function'),
});

const root = join(import.meta.dirname, '../..');

/** The mutant's file with its change. Throws if the code to change is no longer there. */
export async function mutatedSource({ file, code, becomes }: Mutant): Promise<string> {
  const parts = (await readFile(join(root, file), 'utf8')).split(code);
  if (parts.length !== 2) {
    throw new Error(`${file} has to hold "${code}" exactly once; update the mutant`);
  }
  return parts.join(becomes);
}

/** Bundles the product in memory, with the mutant's change. No file is touched. */
export async function compile(mutant: Mutant): Promise<typeof startProduct> {
  const target = join(root, mutant.file);
  const contents = await mutatedSource(mutant);
  const mutate: Plugin = {
    name: 'mutate',
    setup: (builder) =>
      builder.onLoad({ filter: /\.ts$/ }, ({ path }) =>
        path === target ? { contents, loader: 'ts' } : undefined,
      ),
  };
  const { outputFiles } = await build({
    entryPoints: [join(import.meta.dirname, 'instance.ts')],
    bundle: true,
    write: false,
    platform: 'node',
    format: 'cjs',
    packages: 'external',
    plugins: [mutate],
  });
  const module = { exports: {} };
  compileFunction(outputFiles[0]?.text ?? '', ['require', 'module'])(
    createRequire(import.meta.url),
    module,
  );
  return bundle.parse(module.exports).startProduct;
}
