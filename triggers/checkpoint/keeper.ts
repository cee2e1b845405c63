// checkpoint/ lets a bridge go on where the last one stopped, without waking every function.
//
// A checkpoint (format.ts) says of each handler: "with these fingerprints, it had nothing to do".
// That stays true however old it gets, and the next bridge checks each fingerprint against fresh
// lists. So an old checkpoint costs only the calls for what has changed since, and a missing,
// damaged or foreign one costs a full wake. This file decides when it is read and written, and
// config-map.ts stores it in the cluster.
import { hash } from 'node:crypto';
import { digestOf } from '#shared/api/digest.ts';
import { messageOf } from '#shared/kube/errors.ts';
import { rulesDigest } from '#shared/protocol/definition.ts';
import type { Logger } from '#shared/runtime/log.ts';
import { COMMIT, VERSION } from '#shared/version.ts';
import { definitions } from '../../functions/index.ts';
import { type Checkpoint, pack, unpack } from './format.ts';

/** The bridge is at rest once no call has ended for this long. */
export const REST_MS = 1000;
/** A bridge that never rests stores a checkpoint this often. A failed write is repeated as often. */
export const BUSY_MS = 60_000;
/** A ConfigMap holds 1 MiB. */
export const MAX_BYTES = 1_000_000;

/** Where a checkpoint is kept. Both methods end by themselves within seconds. */
export interface CheckpointStore {
  /** Stands for whatever else has to be the same for a checkpoint to count, such as settings. */
  readonly scope?: unknown;
  /** Undefined if there is none. */
  load(): Promise<Uint8Array | undefined>;
  save(bytes: Uint8Array): Promise<void>;
}

/** A checkpoint without the name of its writer. */
export type State = Omit<Checkpoint, 'writer'>;

/** Reads the checkpoint at the start of a term, and writes it whenever the bridge comes to rest. */
export class Keeper {
  readonly #store: CheckpointStore;
  readonly #log: Logger;
  readonly #writer: string;
  readonly #state: () => State;
  /** The digest of what is in the store. */
  #stored: string | undefined;
  #unsaved = false;
  #failing = false;
  #stopped = false;
  #atRest: NodeJS.Timeout | undefined;
  #atTheLatest: NodeJS.Timeout | undefined;
  #saving = Promise.resolve();

  /** `settings` are those of the bridge that a checkpoint depends on. */
  constructor(store: CheckpointStore, settings: unknown, state: () => State, log: Logger) {
    const rules = definitions.map(({ name, handlers }) => [name, rulesDigest(handlers)]);
    this.#writer = digestOf([VERSION, COMMIT, rules, settings, store.scope]);
    this.#store = store;
    this.#state = state;
    this.#log = log;
  }

  /** Undefined if there is no checkpoint that this bridge can use. It never rejects. */
  async load(): Promise<State | undefined> {
    try {
      const bytes = await this.#store.load();
      if (!bytes) {
        this.#log.info('there is no checkpoint; waking every function');
        return undefined;
      }
      const checkpoint = unpack(bytes);
      if (checkpoint.writer !== this.#writer) {
        this.#log.info(
          'the checkpoint is of another version or other settings; waking every function',
        );
        return undefined;
      }
      this.#stored = hash('sha256', bytes);
      this.#log.info('going on from the checkpoint');
      return checkpoint;
    } catch (error) {
      const cause = messageOf(error).slice(0, 500);
      this.#log.warn({ error: cause }, 'cannot read the checkpoint; waking every function');
      return undefined;
    }
  }

  /** A call has ended, so the state may differ from the stored one. */
  changed(): void {
    this.#unsaved = true;
    if (this.#stopped) {
      return;
    }
    this.#saveAtTheLatest();
    if (!this.#failing) {
      clearTimeout(this.#atRest);
      this.#atRest = setTimeout(() => void this.save(), REST_MS);
    }
  }

  /** Stores the state, if it has changed. It never rejects. */
  save(): Promise<void> {
    this.#clearTimers();
    this.#saving = this.#saving.then(() => this.#write());
    return this.#saving;
  }

  /** Resolves when the write under way has ended. */
  get written(): Promise<void> {
    return this.#saving;
  }

  /** Starts no more writes by itself. */
  stop(): void {
    this.#stopped = true;
    this.#clearTimers();
  }

  #saveAtTheLatest(): void {
    if (!this.#stopped) {
      this.#atTheLatest ??= setTimeout(() => void this.save(), BUSY_MS);
    }
  }

  #clearTimers(): void {
    clearTimeout(this.#atRest);
    clearTimeout(this.#atTheLatest);
    this.#atTheLatest = undefined;
  }

  async #write(): Promise<void> {
    if (!this.#unsaved) {
      return;
    }
    this.#unsaved = false;
    try {
      const bytes = await this.#packWhatFits();
      const digest = hash('sha256', bytes);
      if (digest !== this.#stored) {
        // A write that fails may have landed all the same.
        this.#stored = undefined;
        await this.#store.save(bytes);
        this.#stored = digest;
        this.#log.debug({ bytes: bytes.length }, 'stored the checkpoint');
      }
      this.#failing = false;
    } catch (error) {
      if (!this.#failing) {
        this.#log.warn({ error: messageOf(error) }, 'cannot store the checkpoint');
      }
      this.#failing = true;
      this.#unsaved = true;
      this.#saveAtTheLatest();
    }
  }

  /** The resources that do not fit are left out, so the next bridge wakes them. */
  async #packWhatFits(): Promise<Buffer> {
    let limit = Infinity;
    for (;;) {
      const { resources, ...rest } = this.#state();
      let count = 0;
      const kept = Iterator.from(resources)
        .take(limit)
        .map((entry) => {
          count++;
          return entry;
        });
      const bytes = await pack({ writer: this.#writer, ...rest, resources: kept });
      if (bytes.length <= MAX_BYTES) {
        return bytes;
      }
      limit = Math.floor((count * MAX_BYTES * 0.95) / bytes.length);
    }
  }
}
