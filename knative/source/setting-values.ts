import * as z from 'zod';
import { DNS_LABEL } from '#shared/api/names.ts';
import { fixedSettings, settingSchemas } from './settings.ts';

/** YAML and `--set` make a number of 4 and a boolean of true, and the variable gets their text. */
const scalar = z.union([z.string(), z.number(), z.boolean()]);

/** What the chart's schema demands of a setting. `manifests` parses it as the pods will. */
function demandsOf(name: string, schema: z.ZodType): object {
  if (name === 'CLUSTERS_NAMESPACE') {
    return { type: 'string', pattern: `^$|${DNS_LABEL.source}` };
  }
  const { $schema: _dialect, ...demands } = z.toJSONSchema(schema, { io: 'input' });
  if (demands.enum?.includes('true')) {
    return { enum: [...demands.enum, true, false] };
  }
  const isNumber = demands.type === 'number' || demands.type === 'integer';
  // A bound holds only for a number, and a pattern only for a text.
  return isNumber ? { ...demands, type: [demands.type, 'string'], pattern: '^[0-9.]+$' } : demands;
}

const settable = Object.entries(settingSchemas).filter(([name]) => !fixedSettings[name]);

/** The value `settings`. */
export const settingValues = z.strictObject(
  Object.fromEntries(
    settable.map(([name, schema]) => [
      name,
      scalar.optional().meta({ allOf: [demandsOf(name, schema)] }),
    ]),
  ),
);
