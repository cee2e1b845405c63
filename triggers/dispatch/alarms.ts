/** Node fires a longer timer at once. */
const MAX_TIMER_MS = 2 ** 31 - 1;
/** An alarm that is set again, for want of a readable reply, waits at least this long. */
const MIN_REPEAT_SECONDS = 10;

interface Alarm {
  seconds: number;
  /** When it rings, by the monotonic clock. Unset once it has. */
  at: number | undefined;
  /** The same time in milliseconds since 1970, for the checkpoint. */
  wallTime: number;
}

/** The timers that one task's handlers have asked for. Those set for the same time ring as one. */
export class Alarms<Owner> {
  readonly #alarms = new Map<Owner, Alarm>();
  readonly #ring: (owner: Owner) => void;
  #timer: NodeJS.Timeout | undefined;

  constructor(ring: (owner: Owner) => void) {
    this.#ring = ring;
  }

  /** Replaces the alarms of these owners. Without seconds, one is cleared. */
  set(asked: [owner: Owner, seconds: number | undefined][]): void {
    const now = performance.now();
    for (const [owner, seconds] of asked) {
      if (seconds === undefined) {
        this.#alarms.delete(owner);
      } else {
        const ms = seconds * 1000;
        this.#alarms.set(owner, { seconds, at: now + ms, wallTime: Date.now() + ms });
      }
    }
    this.#schedule();
  }

  /** Sets those again that have rung, and were neither replaced nor cleared since. */
  repeat(): void {
    const rung = [...this.#alarms].filter(([, { at }]) => at === undefined);
    this.set(rung.map(([owner, { seconds }]) => [owner, Math.max(seconds, MIN_REPEAT_SECONDS)]));
  }

  /** The alarm that an owner has set last. */
  of(owner: Owner): Pick<Alarm, 'seconds' | 'wallTime'> | undefined {
    return this.#alarms.get(owner);
  }

  stop(): void {
    clearTimeout(this.#timer);
  }

  #schedule(): void {
    clearTimeout(this.#timer);
    const next = Math.min(...[...this.#alarms.values()].flatMap(({ at }) => at ?? []));
    if (next === Infinity) {
      return;
    }
    const ms = Math.ceil(next - performance.now());
    this.#timer = setTimeout(() => this.#ringAt(next), Math.min(MAX_TIMER_MS, Math.max(0, ms)));
  }

  #ringAt(time: number): void {
    for (const [owner, alarm] of this.#alarms) {
      if (alarm.at === time) {
        alarm.at = undefined;
        this.#ring(owner);
      }
    }
    this.#schedule();
  }
}
