// `ovn undo NAME`. audit/ has the form that uses no cluster.
import { repairSpec, repairStatus } from '#shared/api/repair.ts';
import { type UndoRecord, undoRecordSchema } from '#shared/api/undo-record.ts';
import type { KubeObject } from '#shared/kube/object.ts';
import { undoTextIn } from '#shared/ovn/undo-records.ts';
import { type Cluster, withCluster } from '../cluster.ts';
import type { ClusterFlags } from '../flags.ts';
import { getResource, requireActive, statusOf } from '../resource.ts';
import { counted, type Screen, screenOf } from '../terminal/layout.ts';
import { print } from '../terminal/output.ts';
import {
  agreed,
  type ConsentFlags,
  requireAllEnded,
  startRepair,
  streamForTerms,
} from './agree.ts';
import { repairsOf } from './repairs.ts';

/** The flags of `ovn undo NAME`. */
export type ClusterUndoFlags = ClusterFlags & ConsentFlags;

/**
 * Shows what a repair has changed, asks, and creates an OVNRepair that takes it back. The name is
 * that of the repair, or of a Neutron, which stands for its newest repair with an undo record.
 */
export function undoInCluster(name: string, flags: ClusterUndoFlags): Promise<void> {
  return withCluster(flags, async (cluster) => {
    const { items } = await cluster.kube.list({ kind: 'OVNRepair', namespace: cluster.namespace });
    const named = items.find(({ metadata }) => metadata.name === name);
    const neutronName = named ? repairSpec.parse(named.spec).neutronRef.name : name;
    const neutron = await getResource(cluster, 'Neutron', neutronName);
    requireActive(neutron);
    const repairs = repairsOf(neutron, items);
    requireAllEnded(cluster, neutronName, repairs);

    const repair = named ?? newestUndoable(neutronName, repairs);
    const record = await storedRecord(cluster, repair);
    const stream = streamForTerms(flags);
    print([...renderTerms(repair, record, cluster, screenOf(stream)), ''], stream);
    if (await agreed(flags, 'Undo now?', 'undo the repair')) {
      const spec = repairSpec.parse({
        neutronRef: { name: neutronName },
        approvedReport: record.report,
        undoes: repair.metadata.name,
        ttlSecondsAfterFinished: flags.ttl,
      });
      await startRepair(cluster, neutron, spec, flags);
    }
  });
}

/** Running the command twice must not walk back through older repairs. */
function newestUndoable(neutron: string, repairs: KubeObject[]): KubeObject {
  const newest = repairs.findLast((each) => {
    const { undoRecord, phase } = statusOf(each, repairStatus);
    return undoRecord !== undefined && phase !== 'Refused';
  });
  if (!newest) {
    throw new Error(
      `Neutron "${neutron}" has no OVNRepair with an undo record. Only a repair of an audit's findings keeps one`,
    );
  }
  const { name } = newest.metadata;
  const undo = repairs.find(
    (each) =>
      repairSpec.parse(each.spec).undoes === name &&
      statusOf(each, repairStatus).phase === 'Succeeded',
  );
  if (undo) {
    throw new Error(
      `OVNRepair ${undo.metadata.name} has undone the newest repair, ${name}, already. To undo another one, give its name`,
    );
  }
  return newest;
}

async function storedRecord({ kube, namespace }: Cluster, repair: KubeObject): Promise<UndoRecord> {
  const { name } = repair.metadata;
  const { undoRecord, phase } = statusOf(repair, repairStatus);
  if (phase === 'Refused') {
    throw new Error(`OVNRepair ${name} was refused, and has changed nothing`);
  }
  if (!undoRecord) {
    throw new Error(
      `OVNRepair ${name} has no undo record. Only a repair of an audit's findings keeps one`,
    );
  }
  const text = undoTextIn(
    await kube.get({ kind: 'ConfigMap', namespace, name: undoRecord.configMap }),
    undoRecord,
  );
  if (text === undefined) {
    throw new Error(`the undo record in ConfigMap ${undoRecord.configMap} was deleted or changed`);
  }
  return undoRecordSchema.parse(JSON.parse(text));
}

function renderTerms(
  { metadata }: KubeObject,
  { steps }: UndoRecord,
  { namespace, kube }: Cluster,
  { paint }: Screen,
): string[] {
  const changing = steps.filter(({ changes }) => changes.length > 0);
  return [
    paint('bold', `Undo of OVNRepair ${namespace}/${metadata.name} on ${kube.connection.server}`),
    `It brings back ${counted(changing.length, 'finding')}. A row that has changed since is left alone.`,
    ...changing.map(({ summary }) => `  ${summary}`),
  ];
}
