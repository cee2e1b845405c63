import { setTimeout as sleep } from 'node:timers/promises';
import { waitFor } from '../cluster/index.ts';
import type { Fault } from './courier.ts';
import { PATIENT } from './history.ts';
import type { Fate } from './proxy.ts';
import type { Rig } from './rig.ts';

/** How long the bridge stays blind or dead, while the calls in flight and the cluster go on. */
const OUTAGE_MS = 1500;
/** Short, so that the bridge soon notices a silent watch. */
const STREAM_SECONDS = 10;

/** A fault that strikes all namespaces, so that every scenario meets it at the same time. */
export interface Outage {
  /** The fault of one run, which makes this many writes without faults. */
  faultFor(writes: number): Fault;
  /** Resolves when the rig is as it was before. */
  over(): Promise<void>;
}

/**
 * In turn: the watches miss changes and expire, the bridge is killed before it can save a
 * checkpoint, and the watches stall until it notices.
 */
async function blindBridge(rig: Rig): Promise<Outage> {
  const strikes = [
    async (): Promise<void> => {
      const expire = rig.proxy.stallWatches();
      await sleep(OUTAGE_MS);
      expire();
    },
    async (): Promise<void> => {
      const { stored } = rig.bridge.checkpoints;
      await rig.bridge.kill();
      rig.bridge.checkpoints.stored = stored;
      await sleep(OUTAGE_MS);
      await rig.bridge.start({ streamSeconds: STREAM_SECONDS });
    },
    async (): Promise<void> => void rig.proxy.stallWatches(),
  ];
  let striking = Promise.resolve();
  await rig.bridge.start({ streamSeconds: STREAM_SECONDS });
  return {
    faultFor(total) {
      let writes = 0;
      return {
        strikes: 0,
        request({ method }) {
          if (method === 'GET') {
            return 'pass';
          }
          // A run sets off each once, at a quarter, a half and three quarters of its writes.
          const strike =
            ++writes >= (total * (this.strikes + 1)) / 4 ? strikes[this.strikes] : undefined;
          if (strike) {
            [this.strikes, striking] = [this.strikes + 1, striking.then(strike)];
          }
          return 'pass';
        },
      };
    },
    over: () => striking.then(() => rig.bridge.start()),
  };
}

/**
 * Holds each run half way through its writes. Once all are there, the API server is killed under
 * them.
 */
function apiServerRestart(rig: Rig, runs: number): Outage {
  const arrived = new Set<Fault>();
  const { promise: allThere, resolve: go } = Promise.withResolvers<void>();
  const restarted = allThere.then(async () => {
    await rig.cluster.stopApiServer();
    rig.proxy.down = true;
    await waitFor('the watches to break', () => !rig.recording());
    await rig.cluster.startApiServer();
    // Otherwise the judge would miss steps.
    await waitFor('the watches to open again', rig.recording, PATIENT);
    rig.proxy.down = false;
  });
  return {
    faultFor(total) {
      let writes = 0;
      return {
        strikes: 0,
        strikesReads: true,
        async request({ method }): Promise<Fate> {
          if (method === 'GET' || writes++ < total / 2) {
            return 'pass';
          }
          this.strikes = 1;
          if (arrived.add(this).size === runs) {
            go();
          }
          this.holding = true;
          restarted.finally(() => (this.holding = false)).catch(() => {});
          await allThere;
          return 'pass';
        },
      };
    },
    over: () => (go(), restarted),
  };
}

/** Each begins an outage for this many runs. */
export const outages = {
  'watches that expire or stall, and a bridge that is killed': blindBridge,
  'a restart of the API server': async (rig, runs) => apiServerRestart(rig, runs),
} satisfies Record<string, (rig: Rig, runs: number) => Promise<Outage>>;
