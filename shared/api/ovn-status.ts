import * as z from 'zod';

/** The fields of a Neutron's status that `ovn-sync` writes. */
export const ovnStatus = {
  hold: z
    .object({
      repair: z.string().describe('The name of the OVNRepair.'),
      uid: z.string().describe('Its uid.'),
      stopApi: z.boolean().describe('Whether the API and the maintenance worker are scaled to zero meanwhile.'),
    })
    .optional()
    .describe('Set while an OVNRepair runs. It holds off migrations, scheduled syncs and other repairs.'),
};
