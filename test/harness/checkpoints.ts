import { expect } from 'vitest';
import type { KindName } from '#shared/kube/kinds.ts';
import type { CheckpointStore } from '../../triggers/checkpoint/keeper.ts';
import { waitFor } from '../cluster/index.ts';
import type { Site } from './site.ts';

/** Keeps a checkpoint in memory, where a test can look at it and replace it. */
export class MemoryStore implements CheckpointStore {
  bytes: Uint8Array | undefined;
  saves = 0;
  scope: unknown;

  load(): Promise<Uint8Array | undefined> {
    return Promise.resolve(this.bytes);
  }

  save(bytes: Uint8Array): Promise<void> {
    this.bytes = bytes;
    this.saves++;
    return Promise.resolve();
  }
}

const CHANGING: KindName[] = ['Pod', 'Job', 'Deployment', 'Secret', 'ConfigMap', 'DaemonSet'];

async function versionsAt(site: Site, home: Site): Promise<string[]> {
  const lists = await Promise.all([
    site.list('Neutron'),
    ...CHANGING.map((kind) => home.list(kind)),
  ]);
  return lists.flat().map(({ metadata }) => metadata.resourceVersion);
}

/**
 * Stops a site's bridge at rest: after a round of calls for everything, during which nothing has
 * changed. `home` is where the children are.
 */
export async function stopAtRest(site: Site, home = site): Promise<void> {
  await waitFor('nothing to change any more', async () => {
    const before = await versionsAt(site, home);
    const writes = await site.operator.resync();
    // The bridge goes on renewing its Lease, and stores its checkpoint.
    expect(writes.filter((write) => !write.startsWith('bridge: '))).toEqual([]);
    expect(await versionsAt(site, home)).toEqual(before);
    return true;
  });
  await site.operator.stopBridge();
}

/** Starts the bridge again, and returns the functions that it calls until it is idle. */
export async function restart({ operator }: Site): Promise<string[]> {
  operator.deliveries.length = 0;
  await operator.start();
  await operator.idle();
  return [...new Set(operator.deliveries)].toSorted();
}
