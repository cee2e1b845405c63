import { definitions, type FunctionName } from '../../functions/index.ts';
import { defaultInstallation } from '../../knative/source/installation.ts';
import type { Values } from '../../knative/source/values.ts';
import { type ManifestFlags, parseFlags } from './parse-flags.ts';

/**
 * Flags that were written for an earlier release cannot name a function that has since been split
 * off another. They stay valid, but that function would be missing, or have an image nobody built.
 */
export function splitNotes(flags: ManifestFlags, values?: Values): string[] {
  if (flags.targetRole || flags.planRole) {
    return [];
  }
  const { installation, parts } = parseFlags(flags, values);
  const chosen = new Set<string>(parts.components);
  const named = new Set(
    Object.entries(installation.images).flatMap(([name, image]) => (image ? name : [])),
  );
  const hasTemplate = installation.image !== defaultInstallation.image;
  return splits().flatMap(({ from, to }) => {
    if (chosen.has(from) && !chosen.has(to)) {
      return `note: ${to} was split off ${from}. If it is not installed yet, deploy it and the bridge too`;
    }
    if (chosen.has(to) && named.has(from) && !named.has(to) && !hasTemplate) {
      return `note: ${to} was split off ${from}, and has the default image. Add --image ${to}=IMAGE`;
    }
    return [];
  });
}

function splits(): { from: string; to: FunctionName }[] {
  return definitions.flatMap(({ name, handlers }) => {
    const origins = new Set(handlers.flatMap(({ movedFrom }) => movedFrom ?? []));
    return [...origins].map((from) => ({ from, to: name }));
  });
}
