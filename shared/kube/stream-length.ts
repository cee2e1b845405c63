// How long a watch's next stream may be. A dead connection shows only as silence, so a stream has
// to say something about once a minute: a bookmark, or else its end. The API server sends a
// bookmark each minute, but only for a kind with a watch cache, and only if that cache's
// resourceVersion has moved. So streams are long only while bookmarks keep coming.

/** So many streams in a row must have brought a bookmark. One alone may be due to one change. */
const PROOFS = 2;
const LONG_FACTOR = 30;

export type Ending = 'with a bookmark' | 'in silence' | 'otherwise';

/** The length of one watch's streams. */
export class StreamLength {
  readonly #shortSeconds: number;
  #proofs = 0;
  #isInDoubt = false;

  constructor(shortSeconds: number) {
    this.#shortSeconds = shortSeconds;
  }

  get isLong(): boolean {
    return this.#proofs >= PROOFS;
  }

  /** A stream that is silent for this long is cut, be it short or long. */
  get patienceMs(): number {
    return (this.#shortSeconds * 1.25 + 1) * 1000;
  }

  /**
   * How long the server may take to open the next stream. After a long stream has fallen silent,
   * this is what tells an outage from a quiet kind, so it is brief.
   */
  get patienceToOpenMs(): number {
    return this.#isInDoubt ? this.patienceMs / 5 : this.patienceMs;
  }

  /** When the server is to end the next stream. Those opened together should not end together. */
  nextSeconds(): number {
    const longest = this.#shortSeconds * (this.isLong ? LONG_FACTOR : 1);
    return Math.ceil(longest * (0.75 + Math.random() / 4));
  }

  /** Takes note of how a stream has ended. */
  ended(how: Ending): void {
    this.#proofs = how === 'with a bookmark' ? this.#proofs + 1 : 0;
    this.#isInDoubt = how === 'in silence';
  }
}
