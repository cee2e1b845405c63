import * as z from 'zod';
import { image } from './common.ts';
import { textOr, unstored } from './fields.ts';

/** How long a difference has to last, unless the spec says otherwise. */
export const DEFAULT_SETTLE_SECONDS = 5;

/** The schedule of audits, and the settings of every Job that audits, repairs or undoes. */
export const ovnAudit = z.lazy(() =>
  z.object({
    schedule: unstored(
      textOr('*/15 * * * *'),
      'When to audit: five cron fields, or a descriptor such as @hourly or @every 5m.',
    ),
    suspend: unstored(
      z.boolean().default(false),
      'Starts no scheduled audit. Audits on request and repairs still run.',
    ),
    settleSeconds: unstored(
      z.int32().min(0).max(300).default(DEFAULT_SETTLE_SECONDS),
      'A difference is a finding only if it is still there after this time.',
    ),
    image: image
      .optional()
      .describe(
        "Any image of the operator, for the Jobs that audit and repair. Absent: the function's own, from its setting OWN_IMAGE.",
      ),
  }),
);
export type OvnAudit = z.output<typeof ovnAudit>;
