import type { BridgeOptions } from './options.ts';
import { Term } from './term.ts';

export type { BridgeOptions };

/** A running bridge. */
export interface Bridge {
  /** Wakes every function for every resource, behind any other work. */
  wakeAll(): void;
  /** Whether the watches have listed, and no delivery waits or is in flight. */
  idle(): boolean;
  stop(): Promise<void>;
}

/** Starts a bridge in this process. It does not wait for the API server. */
export async function startBridge(options: BridgeOptions): Promise<Bridge> {
  const term = new Term(options, () => {}, []);
  return {
    wakeAll: () => term.dispatcher.wakeAll(),
    idle: () => term.listed && term.dispatcher.idle(),
    stop: () => term.stop(3000),
  };
}
