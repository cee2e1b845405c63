// The baseline of the audit: Neutron's sync utility, with the arguments that the operator gives it.
import { existsSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { Readable } from 'node:stream';
import { readSyncLog } from '#shared/ovn/sync-log/index.ts';
import { pinnedLogging, utilityArguments } from '#shared/ovn/utility.ts';
import { findProgram, scratchFolder, startProgram } from '../../cluster/programs.ts';
import { waitFor } from '../../cluster/wait.ts';
import { run } from '../../e2e/host/command.ts';
import { cacheFolder } from '../../e2e/host/folders.ts';
import { progress } from '../stage.ts';
import { costOf } from './cost.ts';

export const RELEASE = '2026.1';

const home = join(dirname(cacheFolder), `sync-utility-${RELEASE}`);

/** Installs it into the cache, at the versions of the end-to-end tests. Throws if it cannot. */
export async function installUtility(): Promise<void> {
  if (!existsSync(join(home, '.complete'))) {
    progress(`Installing Neutron ${RELEASE} into ${home}`);
    const requirements = join(import.meta.dirname, `../../e2e/images/neutron-${RELEASE}.txt`);
    await run(join(import.meta.dirname, 'install-utility.sh'), [home, requirements]);
  }
}

/** The config with which the captures were made. */
function config(sql: string, northbound: string, folder: string): string {
  return `[DEFAULT]
core_plugin = ml2
service_plugins = ovn-router,qos,port_forwarding,trunk
auth_strategy = noauth
transport_url = fake://
dns_domain = cobaltcore.local.
state_path = ${folder}
[database]
connection = ${sql}
[oslo_concurrency]
lock_path = ${folder}
[ml2]
mechanism_drivers = ovn
type_drivers = geneve,flat,vlan
tenant_network_types = geneve
extension_drivers = port_security,qos,dns_domain_ports
[ml2_type_geneve]
vni_ranges = 1:2000
max_header_size = 38
[ml2_type_vlan]
network_vlan_ranges = physnet2:100:199
[ovn]
ovn_nb_connection = ${northbound}
ovn_sb_connection = unix:${folder}/sb.socket
ovn_metadata_enabled = true
dns_servers = 127.0.0.1
`;
}

/** The CPU seconds of one comparison in log mode, beside an empty Southbound. */
export async function utilityCpu(sql: string, northbound: string): Promise<number> {
  await using stack = new AsyncDisposableStack();
  const { path: folder } = stack.adopt(scratchFolder(), (each) => each.remove());
  const schema = join(home, 'ovn/usr/share/ovn/ovn-sb.ovsschema');
  await run(findProgram('ovsdb-tool'), ['create', join(folder, 'sb.db'), schema]);
  const flags = ['sb.db', `--remote=punix:${folder}/sb.socket`, `--unixctl=${folder}/sb.ctl`];
  const southbound = stack.adopt(startProgram('ovsdb-server', flags, folder), (each) =>
    each.stop(),
  );
  await waitFor('the Southbound', () => existsSync(join(folder, 'sb.socket')), {
    signal: southbound.ended,
  });

  const file = join(folder, 'neutron.conf');
  writeFileSync(file, config(sql, northbound, folder));
  const program = join(home, 'bin/neutron-ovn-db-sync-util');
  const logging = pinnedLogging.map(({ name, value = '' }): [string, string] => [name, value]);
  const { exitCode, stderr, cpuSeconds } = await costOf(
    [program, `--config-file=${file}`, ...utilityArguments(RELEASE, 'log', 'northbound')],
    {
      PATH: `${dirname(findProgram('ovsdb-client'))}:/usr/bin:/bin`,
      ...Object.fromEntries(logging),
    },
  );
  const { verdict } = await readSyncLog(Readable.from([stderr]));
  if (exitCode !== 0 || verdict === 'inconclusive') {
    throw new Error(`The sync utility did not finish:\n${stderr.slice(-4000)}`);
  }
  return cpuSeconds;
}
