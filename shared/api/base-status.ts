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
  blockingReason: z
    .string()
    .optional()
    .describe('The reason of the condition that does most to keep Ready False.'),
  specDigest: z
    .string()
    .optional()
    .describe('Identifies the spec that was last acted on. Under spec.suspend, another one waits.'),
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
    .describe('By function, the contract version of what it has handed to the others.'),
  outdatedFunctions: z
    .array(z.string())
    .optional()
    .describe('The functions whose hand-off an older version has written.'),
});

export type BaseStatus = z.output<typeof baseStatus>;
