/** Wakes everything at long intervals, which makes up for any change that was missed. */
export class Resync {
  /** When everything was last woken, in milliseconds since 1970. */
  lastAt: number;
  readonly #intervalMs: number;
  readonly #wakeAll: () => void;
  #timer: NodeJS.Timeout;

  /** `lastAt` comes from the checkpoint, so that frequent restarts do not put the resync off. */
  constructor(seconds: number, wakeAll: () => void, lastAt = Infinity) {
    this.#intervalMs = seconds * 1000;
    this.#wakeAll = wakeAll;
    this.lastAt = Math.min(lastAt, Date.now());
    this.#timer = this.#schedule();
  }

  stop(): void {
    clearTimeout(this.#timer);
  }

  #schedule(): NodeJS.Timeout {
    const ms = Math.max(0, this.lastAt + this.#intervalMs - Date.now());
    return setTimeout(() => {
      this.#wakeAll();
      this.lastAt = Date.now();
      this.#timer = this.#schedule();
    }, ms);
  }
}
