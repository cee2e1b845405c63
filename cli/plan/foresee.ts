// The preview of one Neutron, which is the same with a cluster and without.
import { isDeepStrictEqual } from 'node:util';
import { useLabels, useOfStored } from '#shared/api/database-use.ts';
import type { KubeObject } from '#shared/kube/object.ts';
import type { Settings } from '#shared/runtime/settings.ts';
import { patched } from '#shared/runtime/apply/fields.ts';
import { deletionTermsOf } from '../deletion-terms.ts';
import type { Judged } from './judged.ts';
import type { Misfit } from './manifests.ts';
import { born, successor } from './objects.ts';
import { type Consequences, consequences, type Preview, rejected } from './preview.ts';
import { Rehearsal, type World } from './rehearsal.ts';
import { risksOf } from './risks.ts';
import type { At } from './stand-ins.ts';

/** Where a preview takes place. */
export interface Scene {
  world: World;
  settings: Settings;
  /** What the files put into the management cluster, the Neutrons included. */
  given: { at: At; object?: KubeObject }[];
}

/** A preview, and the paths of what the functions asked the management cluster for. */
export interface Foreseen {
  preview: Preview;
  asked: Set<string>;
}

/** Previews one Neutron. One that is suspended is also previewed as if it were resumed. */
export async function foresee(scene: Scene, neutron: Judged): Promise<Foreseen> {
  const { at, live, object, admission } = neutron;
  const head = { namespace: at.namespace, name: at.name, exists: live !== undefined, admission };
  if (!object) {
    return { preview: { ...head, warnings: [], ...rejected }, asked: new Set() };
  }
  const now = await rehearse(scene, at, object);
  const resumed =
    now.result.outcome === 'suspended'
      ? await rehearse(scene, at, withSpec(object, { suspend: false }))
      : undefined;
  const preview = {
    ...head,
    warnings: live ? risksOf(live, object) : [],
    deletion: deletionOf(live, object),
    ...now.result,
    onResume: resumed?.result,
  };
  return { preview, asked: (resumed ?? now).asked };
}

/** The preview of an object whose kind or version no API server has. */
export function previewOfMisfit({ name, namespace, problem }: Misfit, fallback: string): Preview {
  const admission = { allowed: false, message: problem, warnings: [] };
  const head = { namespace: namespace ?? fallback, name, exists: false };
  return { ...head, admission, warnings: [], ...rejected };
}

/** A Neutron after a merge patch of its spec. */
export function withSpec(neutron: KubeObject, spec: object): KubeObject {
  return successor(neutron, born(patched(neutron, { spec })));
}

async function rehearse(
  { world, settings, given }: Scene,
  at: At,
  neutron: KubeObject,
): Promise<{ result: Consequences; asked: Set<string> }> {
  using rehearsal = new Rehearsal(world, settings);
  // The files' other Neutrons count too, because one of them may name the same schema.
  for (const { at: place, object } of [...given, { at, object: neutron }]) {
    if (object) {
      await rehearsal.given(place, place.kind === 'Neutron' ? withUseLabels(object) : object);
    }
  }
  const about = { ...at, kind: 'Neutron', uid: neutron.metadata.uid } as const;
  await rehearsal.run(about);
  return { result: await consequences(rehearsal, about), asked: rehearsal.management.asked };
}

/** The operator labels each Neutron so that others find it, but a rehearsal runs for only one. */
function withUseLabels(neutron: KubeObject): KubeObject {
  const labels = { ...neutron.metadata.labels, ...useLabels(useOfStored(neutron)) };
  return { ...neutron, metadata: { ...neutron.metadata, labels } };
}

function deletionOf(live: KubeObject | undefined, wanted: KubeObject): Preview['deletion'] {
  const before = live && deletionTermsOf(live);
  const after = deletionTermsOf(wanted);
  return { ...after, before: isDeepStrictEqual(before, after) ? undefined : before };
}
