import type { SpecKind } from '../spec/index.ts';
import { identityRules } from './identity.ts';
import { placementRules } from './placement.ts';
import { podRules } from './pods.ts';
import type { Subject } from './rule.ts';
import { scalingRules } from './scaling.ts';
import { serviceRules } from './services.ts';

/** Every rule on a spec, apart from those on `extraConfig`. */
export const specRules = [...identityRules, ...serviceRules, ...podRules, ...placementRules, ...scalingRules];

/**
 * Why a parsed spec must not be acted on, each item as `field: what to do`. Admission refuses all of these, so they
 * show only on an object that was stored without the policies. `extraConfigProblems` covers `extraConfig`.
 */
export function specProblems(kind: SpecKind, { name, spec }: Subject): string[] {
  return specRules.flatMap((rule) => rule.problems?.({ kind, name, spec }) ?? []);
}
