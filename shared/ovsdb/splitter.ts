const QUOTE = 0x22;
const BACKSLASH = 0x5c;
const OPENING_BRACE = 0x7b;
const CLOSING_BRACE = 0x7d;

/**
 * In `{"result":[{"rows":[{…}]}]}`, the braces of a result are the second, and a row's the third.
 */
const RESULT_DEPTH = 2;
const ROW_DEPTH = 3;

/** Takes one row of the result with this index. */
export type RowTaker = (result: number, row: Record<string, unknown>) => void;

/**
 * Cuts OVSDB's stream into messages, which are JSON objects with nothing between them.
 *
 * The answer to a read of a large cloud has over 100 MB, and would take several times that to
 * parse whole. So while `takeRow` is set, each row goes there as it arrives, and the message has a
 * `null` in its place.
 */
export class MessageSplitter {
  takeRow: RowTaker | undefined;

  readonly #takeMessage: (message: unknown) => void;
  #depth = 0;
  #inString = false;
  #escaped = false;
  #results = 0;
  /** The message so far, without its rows. */
  #message = '';
  /** The row so far, while one is open. */
  #row: string | undefined;

  constructor(takeMessage: (message: unknown) => void) {
    this.#takeMessage = takeMessage;
  }

  /** Takes the next piece of the stream. It throws if that is no JSON. */
  push(piece: string): void {
    let kept = 0;
    for (let at = this.#nextBrace(piece, 0); at !== -1; at = this.#nextBrace(piece, at + 1)) {
      const opens = piece.charCodeAt(at) === OPENING_BRACE;
      const end = opens ? at : at + 1;
      this.#keep(piece.slice(kept, end));
      kept = end;
      if (opens) {
        this.#open();
      } else {
        this.#close();
      }
    }
    this.#keep(piece.slice(kept));
  }

  /** The position of the next brace outside a string, or -1. */
  #nextBrace(piece: string, from: number): number {
    for (let at = from; at < piece.length; at += 1) {
      const code = piece.charCodeAt(at);
      if (this.#escaped) {
        this.#escaped = false;
      } else if (code === QUOTE) {
        this.#inString = !this.#inString;
      } else if (this.#inString) {
        this.#escaped = code === BACKSLASH;
      } else if (code === OPENING_BRACE || code === CLOSING_BRACE) {
        return at;
      }
    }
    return -1;
  }

  #keep(text: string): void {
    if (this.#row === undefined) {
      this.#message += text;
    } else {
      this.#row += text;
    }
  }

  #open(): void {
    this.#depth += 1;
    if (this.#depth === RESULT_DEPTH) {
      this.#results += 1;
    } else if (this.#depth === ROW_DEPTH && this.takeRow) {
      this.#row = '';
    }
  }

  #close(): void {
    if (this.#depth === ROW_DEPTH && this.#row !== undefined) {
      this.takeRow?.(this.#results - 1, JSON.parse(this.#row));
      this.#row = undefined;
      this.#message += 'null';
    }
    this.#depth -= 1;
    if (this.#depth <= 0) {
      const message: unknown = JSON.parse(this.#message);
      this.#message = '';
      this.#results = 0;
      this.#takeMessage(message);
    }
  }
}
