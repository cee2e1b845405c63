import * as z from 'zod';
import { condition } from './conditions.ts';

/** A transition's event, stored with the transition and removed once the Event exists. */
const pendingEvent = z.object({
  name: z.string().describe('The name that the Event gets, so that it is created only once.'),
  function: z.string().describe('The function that raises it.'),
  type: z.string().describe('Normal or Warning.'),
  reason: z.string().describe("The Event's reason."),
  message: z.string().describe("The Event's message."),
  time: z.string().describe('When the transition was stored.'),
});

export type PendingEvent = z.output<typeof pendingEvent>;

/** Says which version of the contract a function's hand-off follows. */
export const contractStamp = z.object({
  version: z.number().int().describe('The version. 1 is what an operator without stamps has left.'),
  digest: z.string().describe('A digest of the hand-off. An older function does not renew it.'),
});

export type ContractStamp = z.output<typeof contractStamp>;

/** The status fields that the runtime keeps, on every kind. */
export const baseStatus = z.object({
  observedGeneration: z
    .number()
    .int()
    .optional()
    .describe('The generation at the last status write, or -1 before the first.'),
  blockingReason: z.string().optional().describe('The main reason why Ready is False.'),
  specDigest: z
    .string()
    .optional()
    .describe(
      'A digest of the spec that the operator last acted on. If the spec differs under spec.suspend, an edit is waiting.',
    ),
  conditions: z.array(condition).optional().describe('The state of each concern.'),
  pendingEvents: z
    .array(pendingEvent)
    .optional()
    .describe('Events that are stored but may not be created yet.'),
  eventTotals: z
    .record(z.string(), z.number().int())
    .optional()
    .describe('How many events of each reason were raised.'),
  contracts: z
    .record(z.string(), contractStamp)
    .optional()
    .describe(
      'For each function, the version of the status fields that it writes for other functions.',
    ),
  outdatedFunctions: z
    .array(z.string())
    .optional()
    .describe(
      'The functions that have worked on this resource in an older version, and need an upgrade.',
    ),
});

export type BaseStatus = z.output<typeof baseStatus>;
