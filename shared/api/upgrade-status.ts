// The parts of a Neutron's status that `spec.upgradePolicy` brings, and the history of upgrades.
import * as z from 'zod';
import { pausePoints } from './spec/upgrade-policy.ts';

const text = (description: string): z.ZodString => z.string().describe(description);
const attempt = z.number().int().describe('Which attempt at that release it is, from 1.');

const taskName = z.object({
  purpose: z
    .enum(['database', 'northbound', 'verify'])
    .describe('What it backs up, or that it is the smoke test.'),
  kind: z.enum(['Job', 'Backup']).describe('Its kind. A Backup is one of the MariaDB operator.'),
  name: text('Its name.'),
  namespace: text('Its namespace.'),
  cluster: text('Its target cluster, if it is on one.').optional(),
  finishedAt: text('When it ended.').optional(),
});

const task = taskName.extend({
  cronJob: text('The CronJob that a Job is made from.').optional(),
  fingerprint: text('A digest of what it backs up or tests.'),
  request: text('The value of the annotation `rerun-job` when it became due.').optional(),
  uid: text('Its uid, once it may run.').optional(),
  result: z.enum(['succeeded', 'failed']).optional().describe('Unset until it has ended.'),
  error: text('Why it failed, with passwords masked.').optional(),
  expiresAt: text('From this time on, deleting it does not run it again.').optional(),
  lingers: z
    .boolean()
    .optional()
    .describe('A sidecar keeps its Job running, until that is deleted.'),
});

/** What a policy adds to `status.upgrade`. */
export const guardedUpgrade = {
  attempt: attempt.optional(),
  expandStarted: z
    .boolean()
    .optional()
    .describe('Whether an expand Job was started. False again if it has changed nothing.'),
  tasks: z.array(task).optional().describe('The backups and the smoke test, once they are due.'),
  tasksBegun: z
    .number()
    .int()
    .optional()
    .describe('How many backups and smoke tests there have been, so that each gets a new name.'),
  pausedBefore: z.enum(pausePoints).optional().describe('The step that waits for a promotion.'),
  promoted: z.array(z.enum(pausePoints)).optional().describe('The steps that were promoted.'),
  promotedImage: text('The image for which a rollout or contract was promoted.').optional(),
  failure: text('Why the pods are being taken back to the installed image.').optional(),
};

const record = z.object({
  from: text('The release that it started on.'),
  to: text('Its target.'),
  fromImage: text('The image before it.').optional(),
  toImage: text('The last image that it was given.').optional(),
  attempt,
  startedAt: text(
    'When it began. Unset if an earlier version of the operator began it.',
  ).optional(),
  finishedAt: text('When it ended.').optional(),
  phases: z.record(z.string(), z.string()).describe('When it first entered each phase.'),
  outcome: z
    .enum(['InProgress', 'Succeeded', 'Aborted', 'RolledBack'])
    .describe('A person aborts an upgrade, and `onFailure` rolls it back.'),
  message: text('Why it was rolled back.').optional(),
  backups: z.array(taskName).optional().describe('The backups that succeeded.'),
});

/** The fields of the status that outlast an upgrade. */
export const pastUpgrades = {
  upgradeHistory: z
    .array(record)
    .optional()
    .describe('The last ten upgrades, the oldest first, a running one included.'),
  rolledBack: z
    .object({
      release: text('The target of that upgrade.'),
      image: text('The image that failed.'),
      message: text('How it failed.'),
    })
    .optional()
    .describe('Set from an upgrade that `onFailure` has rolled back, until a person acts.'),
};

/** A backup or the smoke test of an upgrade. */
export type UpgradeTask = z.output<typeof task>;
export type UpgradeRecord = z.output<typeof record>;
