// How the commands that create an OVNRepair get the user's consent, and then create it.
import { repairFinished, type RepairSpec, repairStatus } from '#shared/api/repair.ts';
import { kinds } from '#shared/kube/kinds.ts';
import type { KubeObject } from '#shared/kube/object.ts';
import type { Cluster } from '../cluster.ts';
import { NOT_REPAIRED_EXIT } from '../exit-codes.ts';
import type { OutputFlags } from '../flags.ts';
import { statusOf } from '../resource.ts';
import { kubectl } from '../suggest.ts';
import { confirmed } from '../terminal/ask.ts';
import { print } from '../terminal/output.ts';
import { followRepair } from './follow-repair.ts';

/** The flags that all those commands have. */
export interface ConsentFlags extends OutputFlags {
  yes?: boolean;
  /** In seconds. */
  ttl?: number;
}

/**
 * Whoever is asked must see what they approve, wherever standard output goes. Under `-o`, that is
 * for data.
 */
export function streamForTerms({ yes, output }: ConsentFlags): NodeJS.WriteStream {
  return yes && !output ? process.stdout : process.stderr;
}

/** Asks, unless `--yes` is given. A no is reported, and sets the exit code. */
export async function agreed(
  { yes }: ConsentFlags,
  question: string,
  purpose: string,
): Promise<boolean> {
  if (yes || (await confirmed(question, purpose))) {
    return true;
  }
  process.exitCode = NOT_REPAIRED_EXIT;
  print(['Nothing was changed.'], process.stderr);
  return false;
}

/** The first of some repairs that has not ended. */
export function unfinishedOf(repairs: KubeObject[]): KubeObject | undefined {
  return repairs.find((each) => !repairFinished(statusOf(each, repairStatus)));
}

/** What is shown now would be out of date by the time that another repair has ended. */
export function requireAllEnded({ flags }: Cluster, neutron: string, repairs: KubeObject[]): void {
  const unfinished = unfinishedOf(repairs);
  if (unfinished) {
    const how = kubectl(flags, 'neutron', 'ovn', 'repair', neutron, '--follow');
    throw new Error(`OVNRepair ${unfinished.metadata.name} has not ended yet. Follow it:\n${how}`);
  }
}

/**
 * Creates an OVNRepair and follows it. It goes with its Neutron, and takes all that it has along.
 */
export function startRepair(
  cluster: Cluster,
  neutron: KubeObject,
  spec: RepairSpec,
  flags: OutputFlags,
): Promise<void> {
  const { name, uid } = neutron.metadata;
  const owner = { apiVersion: kinds.Neutron.apiVersion, kind: 'Neutron', name, uid };
  const generateName = `${name}-${spec.undoes ? 'undo' : 'repair'}-`;
  const body = { metadata: { generateName, ownerReferences: [owner] }, spec };
  const create = (): Promise<KubeObject> =>
    cluster.kube.create({ kind: 'OVNRepair', namespace: cluster.namespace }, body);
  return followRepair(cluster, neutron, create, flags);
}
