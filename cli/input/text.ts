import { createReadStream } from 'node:fs';
import { messageOf } from '#shared/kube/errors.ts';
import { valueAt } from '#shared/kube/object.ts';

/** How deep the data of any file may nest. Ours stays under 20 levels. */
export const MAX_DEPTH = 64;

/** The file name that means standard input. */
export const STDIN = '-';

const causes: Record<string, string | undefined> = {
  ENOENT: 'there is no such file',
  EISDIR: 'it is a folder',
  EACCES: 'permission denied',
};

/** How messages name a file. */
export const titleOf = (file: string): string => (file === STDIN ? 'standard input' : file);

/** The text of a file, without its byte-order mark. Reading stops at the limit, so an endless stream is refused too. */
export async function readText(file: string, maxMiB: number): Promise<string> {
  const chunks: Buffer[] = [];
  let size = 0;
  try {
    const stream: AsyncIterable<Buffer> = file === STDIN ? process.stdin : createReadStream(file);
    for await (const chunk of stream) {
      size += chunk.length;
      if (size > maxMiB * 2 ** 20) throw new Error(`it is larger than the limit of ${maxMiB} MiB`);
      chunks.push(chunk);
    }
    return decode(Buffer.concat(chunks));
  } catch (error) {
    const cause = causes[String(valueAt(error, 'code'))] ?? messageOf(error);
    throw new Error(`cannot read ${titleOf(file)}: ${cause}`, { cause: error });
  }
}

/** Windows PowerShell's `>` writes UTF-16. */
function decode(bytes: Buffer): string {
  const mark = bytes.subarray(0, 2).toString('hex');
  if (mark === '1f8b') throw new Error('it is compressed; unpack it with gunzip');
  const text = new TextDecoder(mark === 'fffe' ? 'utf-16le' : mark === 'feff' ? 'utf-16be' : 'utf-8').decode(bytes);
  if (text.slice(0, 100).includes('\0'))
    throw new Error('it is not text in UTF-8, or in UTF-16 with a byte-order mark');
  return text;
}

/** Whether data nests deeper than the limit. Data that contains itself does. */
export function tooDeep(value: unknown, levelsLeft = MAX_DEPTH): boolean {
  if (typeof value !== 'object' || value === null) return false;
  return levelsLeft === 0 || Object.values(value).some((member) => tooDeep(member, levelsLeft - 1));
}
