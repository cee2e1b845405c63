// One folder per function. Its definition.ts says, as plain data, what it owns, what wakes it and
// what it may do; its index.ts gives each handler its code. The bridge's routes, the roles, the
// manifests, the bundles and docs/functions.md follow from this list, with `make generate`.
import type { Definition } from '#shared/protocol/definition.ts';
import access from './access/definition.ts';
import config from './config/definition.ts';
import finalizer from './finalizer/definition.ts';
import gate from './gate/definition.ts';
import metadataAgent from './metadata-agent/definition.ts';
import ovnAudit from './ovn-audit/definition.ts';
import ovnRepair from './ovn-repair/definition.ts';
import ovnSync from './ovn-sync/definition.ts';
import upgrade from './upgrade/definition.ts';
import workloads from './workloads/definition.ts';

/** The functions, in the order in which work flows through them. */
const all = [
  finalizer,
  config,
  gate,
  upgrade,
  workloads,
  access,
  ovnSync,
  ovnAudit,
  ovnRepair,
  metadataAgent,
];

export type FunctionName = (typeof all)[number]['name'];

export const definitions: readonly (Definition & { name: FunctionName })[] = all;
export const functionNames: readonly FunctionName[] = all.map(({ name }) => name);

/** The definition of a function. */
export function definitionOf(name: FunctionName): Definition {
  const definition = all.find((each) => each.name === name);
  if (!definition) {
    throw new Error(`there is no function ${name}`);
  }
  return definition;
}
