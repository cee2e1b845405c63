// The parts of `make test-e2e`. Every environment starts with the same small cloud, and a step
// starts whatever else it needs.
import { abort } from './steps/abort.ts';
import { agent } from './steps/agent.ts';
import { apiCheck } from './steps/api-check.ts';
import { allowAll } from './steps/audit-acl.ts';
import { rebuild } from './steps/audit-rebuild.ts';
import { busy, noRules, upgraded, varied } from './steps/audit.ts';
import { causes } from './steps/causes.ts';
import { logLevels, plugins, policy, secretOptions } from './steps/config.ts';
import { encryptingModes, foreignPassword, verifyingModes } from './steps/database-tls.ts';
import { deletion } from './steps/deletion.ts';
import { deploy, deployWithOptions } from './steps/deploy.ts';
import { drift } from './steps/drift.ts';
import { galera, rpc } from './steps/galera.ts';
import { gateway, ipv6, keystoneTls } from './steps/gateway.ts';
import { guard } from './steps/guard.ts';
import { rollback, wayBack } from './steps/guarded.ts';
import { install } from './steps/install.ts';
import { outage } from './steps/outage.ts';
import { metadata, ping, pingThroughUpgrade, securityGroup } from './steps/packets.ts';
import { recovery } from './steps/recovery.ts';
import { rotation } from './steps/rotation.ts';
import { upgrade } from './steps/upgrade.ts';

/** Every step, by the name that the command line takes. */
export const steps = {
  deploy,
  'deploy-with-options': deployWithOptions,
  install,
  causes,
  'api-check': apiCheck,
  guard,
  recovery,
  drift,
  upgrade,
  abort,
  rotation,
  outage,
  agent,
  deletion,
  ping,
  'security-group': securityGroup,
  metadata,
  'ping-through-upgrade': pingThroughUpgrade,
  'encrypting-modes': encryptingModes,
  'verifying-modes': verifyingModes,
  'foreign-password': foreignPassword,
  galera,
  rpc,
  gateway,
  ipv6,
  plugins,
  policy,
  'log-levels': logLevels,
  'secret-options': secretOptions,
  'keystone-tls': keystoneTls,
  'way-back': wayBack,
  rollback,
  busy,
  'allow-all': allowAll,
  rebuild,
  varied,
  'no-rules': noRules,
  upgraded,
};
export type StepName = keyof typeof steps;

const audits: StepName[] = ['busy', 'allow-all', 'rebuild', 'varied', 'no-rules'];

/** The steps of each part, in order. Those in an inner list run at the same time. */
export const parts = {
  // `drift` runs once on each release. `outage` mostly waits, so the second Neutron of `abort`
  // works meanwhile.
  lifecycle: [
    'deploy',
    'install',
    'causes',
    'api-check',
    'guard',
    'recovery',
    'drift',
    'upgrade',
    'rotation',
    'drift',
    ['abort', 'outage'],
    'agent',
    'deletion',
  ],
  packets: ['deploy', 'ping', 'security-group', 'metadata', 'ping-through-upgrade'],
  'database-tls': ['deploy', 'encrypting-modes', 'verifying-modes', 'foreign-password'],
  'galera-rpc': ['deploy', 'galera', 'rpc', 'upgrade', 'galera', 'rpc'],
  settings: [
    'deploy',
    'gateway',
    'ipv6',
    'log-levels',
    'plugins',
    'policy',
    'secret-options',
    'keystone-tls',
  ],
  // A rollback leaves the schema expanded, so a dump from after it would not be of the old release.
  'upgrade-policy': ['deploy', 'way-back', 'rollback'],
  audit: ['deploy-with-options', ...audits, 'upgraded', ...audits],
} satisfies Record<string, (StepName | StepName[])[]>;
export type PartName = keyof typeof parts;
