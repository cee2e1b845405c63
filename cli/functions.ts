import type { NeutronFunction } from '#shared/runtime/handler.ts';
import access from '../functions/access/index.ts';
import config from '../functions/config/index.ts';
import finalizer from '../functions/finalizer/index.ts';
import gate from '../functions/gate/index.ts';
import metadataAgent from '../functions/metadata-agent/index.ts';
import ovnSync from '../functions/ovn-sync/index.ts';
import upgrade from '../functions/upgrade/index.ts';
import workloads from '../functions/workloads/index.ts';

/** Every function, for the commands that run them in this process. */
export const functions: readonly NeutronFunction[] = [
  finalizer,
  config,
  gate,
  upgrade,
  workloads,
  access,
  ovnSync,
  metadataAgent,
];
