import { parse } from 'yaml';
import { messageOf } from '#shared/kube/errors.ts';
import { describeIssues } from '#shared/runtime/settings.ts';
import { type Values, valuesSchema } from '../../knative/source/values.ts';
import { readText, titleOf } from '../input/text.ts';

const MAX_MIB = 1;

/** Reads and checks a file with the chart's values. */
export async function readValues(file: string): Promise<Values> {
  const text = await readText(file, MAX_MIB);
  try {
    return parseValues(text);
  } catch (error) {
    // A YAML error goes on to quote the file.
    const [cause] = messageOf(error).split(/:?\n/);
    throw new Error(`--values: ${titleOf(file)}: ${cause}`, { cause: error });
  }
}

/** Reads YAML 1.1 as Helm does, for which a null is no value. */
export function parseValues(text: string): Values {
  const given: unknown = parse(text, (_key, value) => value ?? undefined, { version: '1.1' });
  const parsed = valuesSchema.safeParse(given ?? {});
  if (!parsed.success) {
    throw new Error(describeIssues(parsed.error).replaceAll(/(^|; ): /g, '$1'));
  }
  return parsed.data;
}
