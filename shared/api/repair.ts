import * as z from 'zod';
import { baseStatus } from './base-status.ts';

/** What an OVNRepair asks for. */
export const repairSpec = z.object({
  neutronRef: z
    .object({ name: z.string().min(1).describe('Its name.') })
    .describe('The Neutron to repair, in the same namespace.'),
});

/** How far an OVNRepair has come. */
export const repairStatus = baseStatus.extend({
  phase: z.string().optional().describe('The step that the repair is at.'),
  reason: z.string().optional().describe('A stable identifier for why it waits or how it ended.'),
});
