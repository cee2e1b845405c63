import { setTimeout as sleep } from 'node:timers/promises';
import { waitFor } from '../cluster/index.ts';
import type { Fault } from './courier.ts';
import { PATIENT } from './history.ts';
import type { Fate } from './proxy.ts';
import type { Rig } from './rig.ts';

/** How long the bridge stays blind or dead, while the calls in flight and the cluster go on. */
const OUTAGE_MS = 1500;
const WRITES_BETWEEN = 25;

/** A fault that strikes all namespaces, so that every scenario meets it at the same time. */
export interface Outage {
  /** The fault of one run, which makes this many writes without faults. */
  faultFor(writes: number): Fault;
  /** Resolves when the rig is as it was before. */
  over(): Promise<void>;
}

/** Has each run set `strike` off at its second write, and again and again after that. Strikes do not overlap. */
function recurring(strike: () => Promise<unknown>, restore?: () => Promise<void>): Outage {
  let striking: Promise<unknown> | undefined;
  return {
    faultFor() {
      let writes = 0;
      return {
        strikes: 0,
        request({ method }) {
          if (method === 'GET' || writes++ % WRITES_BETWEEN !== 1) return 'pass';
          this.strikes++;
          striking ??= strike().finally(() => (striking = undefined));
          return 'pass';
        },
      };
    },
    over: async () => Promise.resolve(striking).then(restore),
  };
}

/** Holds each run half way through its writes. Once all are there, the API server is killed under them. */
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
        async request({ method }): Promise<Fate> {
          if (method === 'GET' || writes++ < total / 2) return 'pass';
          this.strikes = 1;
          if (arrived.add(this).size === runs) go();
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
  'watches that miss changes and expire': async (rig) =>
    recurring(() => {
      const expire = rig.proxy.stallWatches();
      return sleep(OUTAGE_MS).then(expire);
    }),
  async 'watches that stall'(rig) {
    // Short streams, so that the bridge notices the silence within seconds.
    await rig.startBridge(4);
    return recurring(
      async () => rig.proxy.stallWatches(),
      () => rig.startBridge(),
    );
  },
  'a bridge that is killed': async (rig) =>
    recurring(async () => {
      await rig.killBridge();
      await sleep(OUTAGE_MS);
      await rig.startBridge();
    }),
  'a restart of the API server': async (rig, runs) => apiServerRestart(rig, runs),
} satisfies Record<string, (rig: Rig, runs: number) => Promise<Outage>>;
