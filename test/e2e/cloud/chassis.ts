// The node's Open vSwitch, and the OVNChassis that a metadata agent refers to.
import { randomUUID } from 'node:crypto';
import { kinds } from '#shared/kube/kinds.ts';
import { run } from '../host/command.ts';
import { apply, kubectl } from '../node/kubectl.ts';
import { network } from '../node/network.ts';
import { certificateVolume, TLS_FLAGS } from './ovn.ts';
import { awaitServers, namespace, type Server, serverObjects } from './server.ts';

const CENTRAL = 'ovn';
const clientSecretName = `${CENTRAL}-client`;

const sockets = {
  '/run/openvswitch': { hostPath: { path: '/run/openvswitch', type: 'DirectoryOrCreate' } },
};

/** The socket belongs to Neutron's user, as whom the metadata agent's init container reads it. */
function openVSwitch(setup: string, switchFlags: string): Server {
  const script = `
ovsdb-tool create /tmp/conf.db /usr/share/openvswitch/vswitch.ovsschema
ovsdb-server /tmp/conf.db --remote=punix:/tmp/setup.sock --run "ovs-vsctl --db=unix:/tmp/setup.sock --no-wait init -- ${setup}"
chown -R 42424:42424 /run/openvswitch /tmp/conf.db /tmp/.conf.db*
ovs-vswitchd ${switchFlags} &
exec setpriv --reuid=42424 --regid=42424 --clear-groups ovsdb-server /tmp/conf.db --remote=punix:/run/openvswitch/db.sock`;
  const startupProbe = {
    exec: { command: ['ovs-vsctl', 'show'] },
    periodSeconds: 1,
    timeoutSeconds: 10,
    failureThreshold: 600,
  };
  return { name: 'openvswitch', script, volumes: sockets, container: { startupProbe } };
}

async function startWithChassis(...servers: Server[]): Promise<void> {
  const { apiVersion, kind } = kinds.OVNChassis;
  const object = { apiVersion, kind, metadata: { name: 'chassis', namespace } };
  await apply([
    ...servers.flatMap(serverObjects),
    { ...object, spec: { centralRef: { name: CENTRAL } } },
  ]);
  await awaitServers(...servers.map(({ name }) => name));
  await apply([{ ...object, status: { clientSecretName } }], ['--subresource=status']);
}

/**
 * Starts a chassis without ovn-controller, so that a step decides when it counts as registered, and
 * returns its name. The switch forwards nothing, but the agent waits for it to acknowledge each
 * change.
 */
export async function startIdleChassis(): Promise<string> {
  const id = randomUUID();
  const setup = `add-br br-int -- set Open_vSwitch . external_ids:system-id=${id} external_ids:ovn-bridge=br-int`;
  await startWithChassis(openVSwitch(setup, '--disable-system'));
  await run('ovn-sbctl', ['chassis-add', id, 'geneve', '127.0.0.1']);
  await run('ovn-sbctl', ['set', 'Chassis', id, 'hostname=e2e']);
  return id;
}

/** Starts ovn-controller, and a switch that forwards in userspace and so needs no kernel module. */
export async function startForwardingChassis(): Promise<void> {
  const southbound = await kubectl([
    'get',
    `--namespace=${namespace}`,
    `ovncentral/${CENTRAL}`,
    '--output=jsonpath={.status.southbound.internalDbAddress}',
  ]);
  const settings = Object.entries({
    'system-id': '0e2e0e2e-0000-4000-8000-000000000001',
    hostname: 'e2e',
    'ovn-remote': southbound,
    'ovn-encap-type': 'geneve',
    'ovn-encap-ip': network.node,
    'ovn-bridge-datapath-type': 'netdev',
  }).map(([key, value]) => `external_ids:${key}=${value}`);
  const vswitch = openVSwitch(`set Open_vSwitch . ${settings.join(' ')}`, '--disable-system');
  await startWithChassis(
    {
      ...vswitch,
      // The agent plugs its links into the bridge from the node's network namespace.
      pod: { hostNetwork: true },
      container: { ...vswitch.container, securityContext: { privileged: true } },
    },
    {
      name: 'ovn-controller',
      script: `mkdir -p /run/ovn; exec ovn-controller unix:/run/openvswitch/db.sock ${TLS_FLAGS}`,
      volumes: { ...sockets, ...certificateVolume(clientSecretName) },
    },
  );
}

/** Registers a chassis that runs nothing, on which Neutron can schedule routers' gateways. */
export async function addGatewayChassis(physicalNetworks: string[]): Promise<void> {
  const mappings = physicalNetworks.map((name) => `${name}:br-${name}`).join();
  await run('ovn-sbctl', [
    ...'--may-exist chassis-add gateway geneve 127.0.0.1 -- set Chassis gateway'.split(' '),
    'hostname=gateway',
    'other_config:ovn-cms-options=enable-chassis-as-gw',
    `other_config:ovn-bridge-mappings="${mappings}"`,
  ]);
}
