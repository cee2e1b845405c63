import { readFile } from 'node:fs/promises';
import { messageOf } from '#shared/kube/errors.ts';

/** What a bearer token may consist of. Anything else could break out of its header. */
const BEARER_TOKEN = /^[\w.~+/-]+=*$/;

/**
 * The token in a file. `setting` is the variable or flag that names the file. An error never quotes
 * the file's content.
 */
export async function readToken(file: string, setting: string): Promise<string> {
  const text = await readFile(file, 'utf8').catch((error: unknown) => {
    throw new Error(`cannot read ${setting}: ${messageOf(error)}`, { cause: error });
  });
  const token = text.trim();
  if (!BEARER_TOKEN.test(token)) {
    throw new Error(`cannot read ${setting}: ${file} must hold one token and nothing else`);
  }
  return token;
}
