/** What a bridge that starts can find in place of its checkpoint. */
import type { CheckpointStore } from '../../triggers/checkpoint/keeper.ts';

/** A store that remembers every checkpoint, and whose content a schedule can replace. */
export class Checkpoints implements CheckpointStore {
  /** What the next bridge loads. */
  stored: Uint8Array | undefined;
  /** Oldest first. */
  readonly saved: Uint8Array[] = [];

  async load(): Promise<Uint8Array | undefined> {
    return this.stored;
  }

  async save(bytes: Uint8Array): Promise<void> {
    this.saved.push(bytes);
    this.stored = bytes;
  }
}

/** What a checkpoint can be made from. */
export interface Material {
  /** The last that the bridge has saved, and those before it. */
  newest: Uint8Array;
  earlier: Uint8Array[];
  /** One of a bridge that serves other namespaces. */
  foreign: Uint8Array;
  /** A whole number from 0 up to, but not including, a limit. */
  below: (limit: number) => number;
}

export const checkpointKinds = {
  newest: ({ newest }) => newest,
  old: ({ earlier, newest, below }) => earlier[below(earlier.length)] ?? newest,
  lost: () => undefined,
  cut: ({ newest, below }) => newest.subarray(0, below(newest.length)),
  flipped({ newest, below }) {
    const spot = below(newest.length);
    return newest.map((byte, at) => (at === spot ? byte ^ (1 << below(8)) : byte));
  },
  foreign: ({ foreign }) => foreign,
} satisfies Record<string, (material: Material) => Uint8Array | undefined>;

export type CheckpointKind = keyof typeof checkpointKinds;
