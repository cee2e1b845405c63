// `plan --from`: the preview without a cluster. The functions install the old files into clusters
// in memory (memory.ts), with stand-ins for all that the files do not hold. The new files are then
// previewed there as on a real cluster, with admission.ts in the place of the API server's checks.
import { textMap } from '#shared/api/spec/fields.ts';
import { pathOf } from '#shared/kube/kinds.ts';
import type { KubeObject } from '#shared/kube/object.ts';
import type { Settings } from '#shared/runtime/settings.ts';
import { defaultInstallation } from '../../../knative/source/installation.ts';
import { type DeletionTerms, deletionTermsOf } from '../../deletion-terms.ts';
import type { ClusterFlags } from '../../flags.ts';
import { mergedByKubectl } from '../apply.ts';
import { type FilePlan, filePlan, type Removed } from '../file-plan.ts';
import { foresee, previewOfMisfit, withSpec } from '../foresee.ts';
import { addressOf, isEdited, type Judged, judgeWithoutServer } from '../judged.ts';
import { type Manifests, type Misfit, type Placed, placed } from '../manifests.ts';
import { born } from '../objects.ts';
import { consequences, endsWell, type Preview } from '../preview.ts';
import { Rehearsal } from '../rehearsal.ts';
import { environmentSettings } from '../settings.ts';
import { type At, objectOf, standInsFor } from '../stand-ins.ts';
import { installProblems } from './admission.ts';
import { MemoryWorld } from './memory.ts';

const ASSUMPTIONS = [
  'the old files are installed and at rest, with no upgrade or repair under way',
  'the neighbours exist and are ready: MariaDB, Memcached, RabbitMQ, OVN, stores, CronJobs and clusters',
  'each Secret that the files do not hold exists, is complete, and stays as it is',
];
const UNCHECKED = [
  "the children, the cluster's own policies and quotas, and conflicts of field managers",
];
const NOT_VALID = 'the old file is not valid, so this is previewed as an install';

const isNeutron = ({ kind }: { kind: string }): boolean => kind === 'Neutron';
const fullName = ({ namespace, name }: Pick<At, 'namespace' | 'name'>): string =>
  `${namespace}/${name}`;

/** Previews the change from the old files to the new ones. It reads and sends nothing. */
export async function planChange(
  files: { before: Manifests; after: Manifests },
  flags: ClusterFlags,
  env: NodeJS.ProcessEnv,
): Promise<FilePlan> {
  const fallback = flags.namespace || 'default';
  const before = placed(files.before.objects, fallback, flags);
  const after = placed(files.after.objects, fallback, flags);
  // An installed operator knows its image, and so would create the audits' CronJob.
  const installed = { OWN_IMAGE: defaultInstallation.image, ...env };
  const settings = environmentSettings(installed, [...before, ...after].filter(isNeutron));
  const world = new MemoryWorld();
  addStandIns(world, before, after, settings);
  const doubts = new Map([
    ...files.before.misfits.map((misfit) => doubtAbout(misfit, fallback)),
    ...(await install(world, before, settings)),
  ]);

  const judged = after.map((manifest) => {
    const last = twinOf(manifest, before);
    // Without an old manifest, what is there is a stand-in, whose keys must not count.
    return judgeWithoutServer(manifest, last && world.management.find(manifest), last);
  });
  const neutrons: Preview[] = [];
  for (const neutron of judged.filter(({ at }) => isNeutron(at))) {
    const { preview } = await foresee({ world, settings, given: judged }, neutron);
    neutrons.push(withWarning(preview, doubts.get(fullName(neutron.at))));
  }
  neutrons.push(...files.after.misfits.map((misfit) => previewOfMisfit(misfit, fallback)));
  const { neighbours, ignored } = files.after;
  const parts = {
    neutrons,
    removed: removedFrom(before, neutrons),
    assumptions: [...ASSUMPTIONS, ...newSecrets(judged, neutrons)],
    unchecked: [...judged.flatMap(({ unchecked = [] }) => unchecked), ...UNCHECKED],
    ignored: [...neighbours.map(({ title }) => title), ...ignored],
  };
  return filePlan(parts, judged.some(isEdited));
}

function twinOf(at: At, manifests: Placed[]): Placed | undefined {
  return manifests.find((each) => pathOf(each) === pathOf(at));
}

/** Stands in for what any Neutron needs, before the edit or after, unless the old files hold it. */
function addStandIns(
  world: MemoryWorld,
  before: Placed[],
  after: Placed[],
  settings: Settings,
): void {
  const standIns = [...before, ...after]
    .filter((manifest) => isNeutron(manifest) && installProblems(manifest).length === 0)
    .flatMap((manifest) => standInsFor(mergedByKubectl(manifest), settings));
  for (const standIn of standIns) {
    const cluster = world.cluster(standIn.cluster);
    cluster.put(standIn.at, objectOf(standIn, cluster.find(standIn.at)));
  }
  for (const manifest of before.filter((each) => !isNeutron(each))) {
    world.management.put(addressOf(manifest), mergedByKubectl(manifest));
  }
}

/** An old object with a mistyped kind or version, by the Neutron that it may mean. */
function doubtAbout({ name, namespace, problem }: Misfit, fallback: string): [string, string] {
  return [fullName({ name, namespace: namespace ?? fallback }), `${NOT_VALID}: ${problem}`];
}

/**
 * Installs the old Neutrons. Returns, by full name, what is wrong with each that does not install.
 */
async function install(
  world: MemoryWorld,
  before: Placed[],
  settings: Settings,
): Promise<Map<string, string>> {
  const doubts = new Map<string, string>();
  for (const manifest of before.filter(isNeutron)) {
    const doubt = await installOne(world, manifest, settings);
    if (doubt) {
      doubts.set(fullName(manifest), doubt);
    }
  }
  return doubts;
}

async function installOne(
  world: MemoryWorld,
  manifest: Placed,
  settings: Settings,
): Promise<string | undefined> {
  const problems = installProblems(manifest);
  if (problems.length > 0) {
    return `${NOT_VALID}: ${problems.join('; ')}`;
  }
  const at = addressOf(manifest);
  const wanted = mergedByKubectl(manifest);
  // A Neutron that is suspended or stopped has usually run before.
  const running = withSpec(wanted, { suspend: null, stopped: null });
  const doubt = await settle(world, at, running, settings);
  await settle(world, at, mergedByKubectl(manifest, world.management.find(at)), settings);
  return doubt;
}

/** Stores a Neutron, and lets the functions work on it. Says why, if it does not end well. */
async function settle(
  world: MemoryWorld,
  at: At,
  neutron: KubeObject,
  settings: Settings,
): Promise<string | undefined> {
  world.management.put(at, neutron);
  using rehearsal = new Rehearsal(world, settings);
  const about = { ...at, kind: 'Neutron', uid: neutron.metadata.uid } as const;
  await rehearsal.run(about);
  const result = await consequences(rehearsal, about);
  world.keep(rehearsal);
  const reasons = result.waitingFor.map(({ reason }) => reason).join(', ');
  return endsWell(result)
    ? undefined
    : `the old file does not become Ready (${reasons}), so the cluster may run something else`;
}

function withWarning(preview: Preview, warning: string | undefined): Preview {
  const { admission } = preview;
  const warnings = warning ? [...admission.warnings, warning] : admission.warnings;
  return { ...preview, admission: { ...admission, warnings } };
}

function removedFrom(before: Placed[], kept: Preview[]): Removed[] {
  return before.filter(isNeutron).flatMap((manifest) => {
    const { namespace, name } = manifest;
    const stays = kept.some((each) => each.namespace === namespace && each.name === name);
    return stays ? [] : { namespace, name, deletion: termsOf(manifest) };
  });
}

/** Also of a manifest that is not valid, since an earlier one may have been applied. */
function termsOf({ name, body }: Placed): DeletionTerms {
  const annotations = textMap.safeParse(body.metadata.annotations).data;
  return deletionTermsOf(born({ metadata: { name, annotations }, spec: body.spec }));
}

/** A Secret that only the new files hold replaces a stand-in, so it looks like a rotation. */
function newSecrets(judged: Judged[], neutrons: Preview[]): string[] {
  const restartsIn = (namespace: string): boolean =>
    neutrons.some((each) => each.namespace === namespace && each.restarts.length > 0);
  return judged
    .filter(({ at, live }) => at.kind === 'Secret' && !live && restartsIn(at.namespace))
    .map(({ at }) => `Secret ${at.namespace}/${at.name}, which the old files lack, has new values`);
}
