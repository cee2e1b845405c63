// Adds `status.contracts` to a function's status write, so that a stamp costs no request of its
// own and is never apart from its hand-off. ../../protocol/contract.ts says what the stamps mean.
import type { BaseStatus } from '../../api/base-status.ts';
import { type Condition, verdict } from '../../api/conditions.ts';
import { sameValue } from '../../api/digest.ts';
import type { KubeObject } from '../../kube/object.ts';
import {
  describeOutdated,
  isRewritten,
  outdatedFunctions,
  stampFor,
  type Stamps,
  stampsOf,
} from '../../protocol/contract.ts';
import { mergePatch, patched } from './fields.ts';
import { type StatusWrite, withCondition } from './status.ts';

type Patch = Record<string, unknown> & Pick<BaseStatus, 'conditions'>;

/**
 * A status patch, together with the writer's stamp and the word on outdated functions. `decided`
 * tells whether each of the writer's handlers has made a plan of its own.
 */
export function withContracts(
  patch: Patch | undefined,
  write: StatusWrite,
  decided: boolean,
): Patch | undefined {
  const { kind, resource, stored } = write;
  if (resource.metadata.deletionTimestamp) {
    return patch;
  }
  const additions = additionsTo(patch, write, decided);
  if (!patch && Object.keys(additions).length === 0) {
    return undefined;
  }
  // Even without a stamp it shows that the take-over is past, so that nothing later is inherited.
  const opening = kind === 'Neutron' && !stored.contracts ? { contracts: {} } : {};
  return { ...opening, ...patch, ...additions };
}

function additionsTo(patch: Patch | undefined, write: StatusWrite, decided: boolean): object {
  const { kind, resource, stored } = write;
  const after = patch ? { ...resource, status: patched(resource.status, patch) } : resource;
  const stamps = stampsAfter(after, write, decided);
  const outdated = outdatedFunctions(kind, after, stamps);
  const conditions = patch?.conditions ?? stored.conditions ?? [];
  const warned = withWarning(conditions, outdated, write);
  const changes = Object.entries({
    contracts: mergePatch(stored.contracts ?? {}, stamps),
    outdatedFunctions: mergePatch(stored.outdatedFunctions, outdated.length > 0 ? outdated : null),
    conditions: sameValue(warned, conditions) ? undefined : warned,
  });
  return Object.fromEntries(changes.filter(([, value]) => value !== undefined));
}

/** A function does not stamp what an older version has written, until it has rewritten that. */
function stampsAfter(
  after: KubeObject,
  { kind, resource, writer }: StatusWrite,
  decided: boolean,
): Stamps {
  const stamps = stampsOf(kind, resource);
  const wasOutdated = outdatedFunctions(kind, resource, stamps).includes(writer);
  if (wasOutdated && !isRewritten(kind, writer, after.status, decided)) {
    return stamps;
  }
  return { ...stamps, [writer]: stampFor(kind, writer, after) };
}

/** The condition `FunctionsCurrent` exists only while it is False. */
function withWarning(conditions: Condition[], outdated: string[], write: StatusWrite): Condition[] {
  if (outdated.length === 0) {
    return conditions.filter(({ type }) => type !== 'FunctionsCurrent');
  }
  const warning = verdict('FunctionsCurrent', 'FunctionOutdated', describeOutdated(outdated));
  return withCondition(conditions, warning, write);
}
