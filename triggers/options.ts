import type { Kube } from '#shared/kube/client.ts';
import type { Logger } from '#shared/runtime/log.ts';
import type { FunctionName } from '../functions/index.ts';
import type { CheckpointStore } from './checkpoint/keeper.ts';

/** The Lease that replicas compete for. */
export interface LeaseOptions {
  namespace: string;
  name: string;
  /** Differs between replicas. */
  identity: string;
  /** How long a holder may stay silent before another takes over. */
  durationSeconds?: number;
}

/** How a bridge runs. */
export interface BridgeOptions {
  /** The management cluster. It stays open when the bridge stops. */
  kube: Kube;
  /** Asked for at each delivery. */
  functionUrl: (name: FunctionName) => string;
  /** The setting that those URLs follow from. A checkpoint of another one is not used. */
  functionsAt?: string;
  /** The functions may have no pod, so the bridge probes those that it is about to call. */
  scaleToZero?: boolean;
  /** Holds the token for the functions. The sink never gets it. */
  tokenFile?: string;
  log: Logger;
  /** Unset or empty serves all. */
  namespaces?: string[];
  /** Where target clusters are registered. Unset or empty turns them off. */
  clustersNamespace?: string;
  /** Without it, this bridge is the only one. */
  lease?: LeaseOptions;
  /** Where the checkpoint is kept. Unset keeps it beside the Lease, or none without a Lease. */
  checkpoint?: CheckpointStore;
  /** Where the functions are deployed. With it, the bridge notices a redeploy at once. */
  operatorNamespace?: string;
  /** A function that fails for this long is reported in an Event. Unset reports none. */
  noticeAfterSeconds?: number;
  /** Where lifecycle CloudEvents go, and the extension attributes that each gets. */
  sink?: { url: string; extensions?: Record<string, string> };
  /** Unset serves no metrics and no probes; 0 takes a free port. */
  metricsPort?: number;
  /** Loopback if unset; every address if empty. */
  metricsHost?: string;
  resyncSeconds?: number;
  /** The most calls in flight to one function for the resources of one cluster. */
  concurrency?: number;
  /** After this long, a call lets the resource's other functions go ahead. */
  yieldMs?: number;
  /**
   * How long one watch request lasts. A connection that is silent for a quarter more is replaced.
   */
  streamSeconds?: number;
}

/** The values of the options that are left out. */
export const defaults = { resyncSeconds: 6 * 3600, concurrency: 16, leaseSeconds: 15 } as const;
