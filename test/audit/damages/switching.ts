// Damages to networks, subnets and ports.
import type { Row } from '../dump.ts';
import { add, drop, insertInto, map, ref, set, setKey, update } from '../operations.ts';
import { type Damage, damageOf, type Healthy, idOf, type Kind, strangerBeside } from './damage.ts';

const ofPort = damageOf('port');
const ofProvider = damageOf('provider-port');
const ofNetwork = damageOf('network');
const ofSubnet = damageOf('subnet');

const isNeutrons = (row: Row): boolean => row.text('type') !== 'localnet';
const isSecured = (row: Row): boolean => row.list('port_security').length > 0;
const hasType =
  (type: string) =>
  (row: Row): boolean =>
    row.text('type') === type;

/** Changes columns of each port that passes a test. */
function changing(
  test: (row: Row) => unknown,
  severity: Damage['severity'],
  change: (row: Row) => object,
): Kind {
  return (cloud) =>
    cloud
      .all('Logical_Switch_Port', test)
      .map((row) => ofPort(row.name, severity, [row], change(row)));
}

function replacing(row: Row, pattern: RegExp, replacement: string): object {
  const changed = (column: string): unknown =>
    set(...new Set(row.list(column).map((entry) => entry.replace(pattern, replacement))));
  return update(row, { addresses: changed('addresses'), port_security: changed('port_security') });
}

function ports(cloud: Healthy, test: (row: Row) => unknown): [Row, Row][] {
  return cloud.children('Logical_Switch', 'ports', test);
}

function sharedDhcp(cloud: Healthy, key: string): Row[] {
  return cloud.all(
    'DHCP_Options',
    (row) => !row.key('external_ids', 'port_id') && row.key('options', key),
  );
}

export const switchingDamages: Record<string, Kind> = {
  'a changed MAC': changing(isSecured, 'security', (row) => replacing(row, /fa:16:3e/, 'fa:16:00')),
  'a changed address': changing(
    (row) => isSecured(row) && row.tag('cidrs').startsWith('10.'),
    'security',
    (row) => replacing(row, / 10\./, ' 11.'),
  ),
  'port security switched off': changing(isSecured, 'security', (row) =>
    update(row, { port_security: set() }),
  ),
  'a secured port that takes unknown traffic': changing(isSecured, 'security', (row) =>
    add(row, 'addresses', 'unknown'),
  ),
  'a disabled port': changing(
    (row) => row.text('enabled') === 'true',
    'connectivity',
    (row) => update(row, { enabled: false }),
  ),
  'an enabled port': changing(
    (row) => row.text('enabled') === 'false',
    'security',
    (row) => update(row, { enabled: true }),
  ),
  'a port on another node': changing(
    (row) => row.key('options', 'requested-chassis'),
    'connectivity',
    (row) => setKey(row, 'options', 'requested-chassis', 'elsewhere'),
  ),
  "another instance's identity": changing(
    (row) => row.tag('device_owner').startsWith('compute:'),
    'security',
    (row) => setKey(row, 'external_ids', 'neutron:device_id', 'another'),
  ),
  'a subport in another VLAN': changing(
    (row) => row.text('parent_name'),
    'security',
    (row) => update(row, { tag_request: 999, tag: 999 }),
  ),
  'a subport out of its trunk': changing(
    (row) => row.text('parent_name'),
    'security',
    (row) => update(row, { parent_name: set() }),
  ),
  'a cleared DHCP reference': changing(
    (row) => row.text('dhcpv4_options') && row.tag('vnic_type') !== 'baremetal',
    'connectivity',
    (row) => update(row, { dhcpv4_options: set() }),
  ),
  "a router's peer made plain": changing(hasType('router'), 'connectivity', (row) =>
    update(row, { type: '', options: map({}), addresses: 'unknown' }),
  ),
  "a router's peer that names another port": changing(hasType('router'), 'connectivity', (row) =>
    setKey(row, 'options', 'router-port', 'lrp-other'),
  ),
  'a metadata port made plain': changing(hasType('localport'), 'connectivity', (row) =>
    update(row, { type: '' }),
  ),
  'a virtual port with a strange parent': changing(hasType('virtual'), 'connectivity', (row) =>
    setKey(row, 'options', 'virtual-parents', 'stranger'),
  ),
  'a port throttled by hand': changing(
    (row) => isSecured(row) && row.text('type') === '',
    'connectivity',
    (row) => setKey(row, 'options', 'qos_max_rate', '1'),
  ),
  'a deleted port': (cloud) =>
    ports(cloud, isNeutrons).map(([row, home]) =>
      ofPort(row.name, 'connectivity', [row], drop(home, 'ports', row)),
    ),
  'a port on another network': (cloud) =>
    ports(cloud, isNeutrons).flatMap(([row, home]) =>
      cloud
        .all('Logical_Switch', (other) => other !== home)
        .slice(0, 1)
        .map((other) =>
          ofPort(
            row.name,
            'security',
            [row],
            add(other, 'ports', ref(row)),
            drop(home, 'ports', row),
          ),
        ),
    ),
  'a foreign port': (cloud) =>
    cloud.all('Logical_Switch').map((home) => {
      const name = `tap-${home.uuid}`;
      return ofPort(
        name,
        'security',
        [home],
        ...insertInto(home, 'ports', 'Logical_Switch_Port', { name }),
      );
    }),
  'an orphan port': (cloud) =>
    cloud.all('Logical_Switch').map((home) => {
      const row = {
        name: strangerBeside(home),
        external_ids: map({ 'neutron:port_name': 'gone' }),
      };
      return ofPort(
        row.name,
        'connectivity',
        [home],
        ...insertInto(home, 'ports', 'Logical_Switch_Port', row),
      );
    }),

  'a provider port in another VLAN': (cloud) =>
    ports(cloud, hasType('localnet')).map(([row]) =>
      ofProvider(idOf(row), 'security', [row], update(row, { tag_request: 666, tag: 666 })),
    ),
  'a provider port on another physical network': (cloud) =>
    ports(cloud, hasType('localnet')).map(([row]) =>
      ofProvider(idOf(row), 'security', [row], setKey(row, 'options', 'network_name', 'other')),
    ),
  // Its options are copied from another provider port, so one of those must stay.
  'a deleted provider port': (cloud) =>
    ports(cloud, hasType('localnet')).map(([row, home]) =>
      ofProvider(
        idOf(row),
        'connectivity',
        cloud.all('Logical_Switch_Port', hasType('localnet')),
        drop(home, 'ports', row),
      ),
    ),

  'a network that passes VLANs': (cloud) =>
    cloud
      .all('Logical_Switch', (row) => row.key('other_config', 'vlan-passthru') === 'false')
      .map((row) =>
        ofNetwork(
          idOf(row),
          'security',
          [row],
          setKey(row, 'other_config', 'vlan-passthru', 'true'),
        ),
      ),
  'an ACL on a switch': (cloud) =>
    cloud.all('Logical_Switch').map((row) => {
      const acl = { direction: 'to-lport', priority: 3000, action: 'drop', match: 'ip' };
      return ofNetwork(idOf(row), 'connectivity', [row], ...insertInto(row, 'acls', 'ACL', acl));
    }),
  'an orphan switch': (cloud) =>
    cloud.all('Logical_Switch').map((beside) => {
      const id = strangerBeside(beside);
      const row = { name: `neutron-${id}`, external_ids: map({ 'neutron:network_name': 'gone' }) };
      return ofNetwork(id, 'connectivity', [beside], {
        op: 'insert',
        table: 'Logical_Switch',
        row,
      });
    }),

  'another default gateway by DHCP': (cloud) =>
    sharedDhcp(cloud, 'router').map((row) =>
      ofSubnet(
        row.key('external_ids', 'subnet_id'),
        'connectivity',
        [row],
        setKey(row, 'options', 'router', '192.0.2.66'),
      ),
    ),
  'other name servers': (cloud) =>
    sharedDhcp(cloud, 'dns_server')
      .filter((row) => /192\.0\.2\.|2001:db8/.test(row.key('options', 'dns_server')))
      .map((row) =>
        ofSubnet(
          row.key('external_ids', 'subnet_id'),
          'security',
          [row],
          setKey(row, 'options', 'dns_server', '{192.0.2.66}'),
        ),
      ),

  'a lifted bandwidth limit': (cloud) =>
    cloud
      .all('QoS', (row) => row.tag('port_id'))
      .map((row) =>
        ofPort(row.tag('port_id'), 'connectivity', [row], setKey(row, 'bandwidth', 'rate', 7)),
      ),
  'a deleted QoS rule': (cloud) =>
    cloud
      .children('Logical_Switch', 'qos_rules', (row) => row.tag('port_id'))
      .map(([row, home]) =>
        ofPort(row.tag('port_id'), 'connectivity', [row], drop(home, 'qos_rules', row)),
      ),
};
