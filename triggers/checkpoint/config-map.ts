import type { Kube } from '#shared/kube/client.ts';
import { valueAt } from '#shared/kube/object.ts';
import type { CheckpointStore } from './keeper.ts';

const KEY = 'checkpoint.jsonl.gz';
/** Neither the start nor the hand-over of a term should wait long for it. */
const TIMEOUT_MS = 5000;

/** The name of the ConfigMap that lies beside a Lease. */
export function checkpointName(leaseName: string): string {
  return `${leaseName}-checkpoint`;
}

/** Keeps the checkpoint in a ConfigMap beside the Lease, where the other replica finds it. */
export function configMapStore(
  kube: Kube,
  lease: { namespace: string; name: string },
): CheckpointStore {
  const name = checkpointName(lease.name);
  const address = { kind: 'ConfigMap', namespace: lease.namespace, name } as const;
  const client = (): Kube => kube.until(AbortSignal.timeout(TIMEOUT_MS));
  return {
    async load() {
      const encoded = valueAt(await client().get(address), 'binaryData', KEY);
      return typeof encoded === 'string' ? Buffer.from(encoded, 'base64') : undefined;
    },
    async save(bytes) {
      const binaryData = { [KEY]: Buffer.from(bytes).toString('base64') };
      await client().apply(address, { metadata: { name }, binaryData });
    },
  };
}
