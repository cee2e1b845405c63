// Damages that leave a row's main columns alone: to its name, its tags, its options or its parents.
import type { Row } from '../dump.ts';
import { add, dropKey, insertInto, map, ref, setKey, update } from '../operations.ts';
import { damageOf, type Healthy, idOf, type Kind } from './damage.ts';

const ofNetwork = damageOf('network');
const ofSubnet = damageOf('subnet');
const ofPort = damageOf('port');
const ofGroup = damageOf('security-group');
const ofRule = damageOf('rule');
const ofDropGroup = damageOf('drop-group');
const ofRouter = damageOf('router');
const ofRouterPort = damageOf('router-port');
const ofFloatingIp = damageOf('floating-ip');

const isSnat = (row: Row): boolean => row.text('type') === 'snat';
const isOutbound = (acl: Row): boolean => acl.text('direction') === 'from-lport';
const renamed = (row: Row): object => update(row, { name: `old_${row.name}` });
const afterBalancing = (acl: Row): object => setKey(acl, 'options', 'apply-after-lb', 'true');

function groups(cloud: Healthy): Row[] {
  return cloud.all('Port_Group', (row) => row.tag('security_group_id'));
}

/** A renamed row is known by its ports, so those must stay as they are. */
function withPorts(cloud: Healthy, row: Row): Row[] {
  return [row, ...cloud.in(row, 'ports')];
}

function ownDhcp(change: (row: Row) => object): Kind {
  return (cloud) =>
    cloud.all('Logical_Switch_Port').flatMap((port) =>
      cloud
        .in(port, 'dhcpv4_options')
        .filter((row) => row.key('external_ids', 'port_id'))
        .map((row) => ofPort(port.name, 'connectivity', [port, row], change(row))),
    );
}

/** Lists a router's row in each other router too. */
function sharing(
  column: string,
  test: (row: Row) => unknown,
  severity: 'security' | 'connectivity',
): Kind {
  return (cloud) =>
    cloud
      .children('Logical_Router', column, test)
      .flatMap(([row, home]) =>
        cloud
          .all('Logical_Router', (other) => other !== home)
          .map((other) =>
            ofRouter(idOf(other), severity, [home, other], add(other, column, ref(row))),
          ),
      );
}

export const subtleDamages: Record<string, Kind> = {
  'a renamed switch': (cloud) =>
    cloud
      .all('Logical_Switch')
      .map((row) => ofNetwork(idOf(row), 'connectivity', withPorts(cloud, row), renamed(row))),
  'a renamed router': (cloud) =>
    cloud
      .all('Logical_Router', (row) => row.text('ports'))
      .map((row) => ofRouter(idOf(row), 'connectivity', withPorts(cloud, row), renamed(row))),
  'a renamed group': (cloud) =>
    groups(cloud).map((row) =>
      ofGroup(row.tag('security_group_id'), 'connectivity', [row], renamed(row)),
    ),
  "an untagged switch with a network's name": (cloud) =>
    cloud.all('Logical_Switch').map((row) =>
      ofNetwork(idOf(row), 'connectivity', withPorts(cloud, row), {
        op: 'insert',
        table: 'Logical_Switch',
        row: { name: row.name },
      }),
    ),

  'a floating IP without its tag': (cloud) =>
    cloud
      .all('NAT', (row) => row.tag('fip_id'))
      .map((row) =>
        ofFloatingIp(
          row.tag('fip_id'),
          'connectivity',
          [row],
          dropKey(row, 'external_ids', 'neutron:fip_id'),
        ),
      ),
  'a floating IP as it was with another port': (cloud) =>
    cloud
      .all('NAT', (row) => row.tag('fip_id'))
      .map((row) =>
        ofFloatingIp(
          row.tag('fip_id'),
          'security',
          [row],
          update(row, { logical_ip: '10.1.0.251', logical_port: 'earlier' }),
          setKey(row, 'external_ids', 'neutron:fip_port_id', 'earlier'),
          setKey(row, 'external_ids', 'neutron:router_name', 'neutron-earlier'),
        ),
      ),
  "a subnet's DHCP options without their tag": (cloud) =>
    cloud
      .all('DHCP_Options', (row) => !row.key('external_ids', 'port_id'))
      .flatMap((row) => {
        const users = cloud.all(
          'Logical_Switch_Port',
          (port) => port.text('dhcpv4_options') === row.uuid,
        );
        const id = row.key('external_ids', 'subnet_id');
        const operation = dropKey(row, 'external_ids', 'subnet_id');
        return users.length > 0 ? ofSubnet(id, 'connectivity', [row, ...users], operation) : [];
      }),

  "a port's own DHCP options for another prefix": ownDhcp((row) =>
    update(row, { cidr: '192.0.2.0/24' }),
  ),
  "a port's own DHCP options without a server": ownDhcp((row) =>
    dropKey(row, 'options', 'server_mac'),
  ),
  "a port's own DHCP options with another boot server": ownDhcp((row) =>
    setKey(row, 'options', 'next_server', '192.0.2.66'),
  ),

  "an address set in place of a group's members": (cloud) =>
    groups(cloud).map((group) =>
      ofGroup(group.tag('security_group_id'), 'security', [group], {
        op: 'insert',
        table: 'Address_Set',
        row: { name: `${group.name}_ip4`, addresses: '0.0.0.0/0' },
      }),
    ),
  'a rule that applies after load balancing': (cloud) =>
    cloud
      .all('ACL', (acl) => isOutbound(acl) && acl.tag('security_group_rule_id'))
      .map((acl) =>
        ofRule(acl.tag('security_group_rule_id'), 'security', [acl], afterBalancing(acl)),
      ),
  'a drop ACL that applies after load balancing': (cloud) =>
    cloud
      .children('Port_Group', 'acls', (acl) => isOutbound(acl) && acl.text('action') === 'drop')
      .map(([acl, group]) => ofDropGroup(group.name, 'security', [group], afterBalancing(acl))),

  'a metadata port that its agent cannot find': (cloud) =>
    cloud
      .all('Logical_Switch_Port', (row) => row.text('type') === 'localport')
      .map((row) =>
        ofPort(
          row.name,
          'connectivity',
          [row],
          dropKey(row, 'external_ids', 'neutron:device_owner'),
        ),
      ),
  "a router's peer that answers for other addresses": (cloud) =>
    cloud
      .all('Logical_Switch_Port', (row) => row.text('type') === 'router')
      .map((row) =>
        ofPort(row.name, 'security', [row], setKey(row, 'options', 'arp_proxy', '10.0.0.0/8')),
      ),
  'a router port with another routing table': (cloud) =>
    cloud
      .all('Logical_Router_Port')
      .map((row) =>
        ofRouterPort(idOf(row), 'connectivity', [row], setKey(row, 'options', 'route_table', 'x')),
      ),
  'a router that hides the source of incoming traffic': (cloud) =>
    cloud
      .all('Logical_Router')
      .map((row) =>
        ofRouter(
          idOf(row),
          'security',
          [row],
          setKey(row, 'options', 'dnat_force_snat_ip', '10.1.0.1'),
        ),
      ),
  'a route out of another port': (cloud) =>
    cloud
      .children('Logical_Router', 'static_routes')
      .map(([row, router]) =>
        ofRouter(idOf(router), 'security', [router], update(row, { output_port: 'lrp-other' })),
      ),
  'a NAT rule at an inner port': (cloud) =>
    cloud.children('Logical_Router', 'nat').flatMap(([row, router]) =>
      cloud
        .in(router, 'ports')
        .filter((port) => port.tag('is_ext_gw') === 'False')
        .map((port) => {
          const operation = update(row, { gateway_port: ref(port) });
          return isSnat(row)
            ? ofRouter(idOf(router), 'connectivity', [router], operation)
            : ofFloatingIp(row.tag('fip_id'), 'connectivity', [row], operation);
        }),
    ),
  'a source NAT both changed and confined': (cloud) =>
    cloud
      .children('Logical_Router', 'nat', isSnat)
      .map(([row, router]) =>
        ofRouter(
          idOf(router),
          'connectivity',
          [router],
          update(row, { external_ip: '192.0.2.66', external_port_range: '1-2' }),
        ),
      ),

  'a route in two routers': sharing(
    'static_routes',
    (row) => !row.tag('is_ext_gw'),
    'connectivity',
  ),
  'a source NAT in two routers': sharing('nat', isSnat, 'security'),

  "a QoS rule with a deleted port's tag that throttles a network": (cloud) =>
    cloud.all('Logical_Switch').map((home) => {
      const id = `11111111${home.uuid.slice(8)}`;
      const row = {
        direction: 'from-lport',
        priority: 2002,
        match: 'ip',
        bandwidth: map({ rate: 1 }),
        external_ids: map({ 'neutron:port_id': id }),
      };
      return ofPort(id, 'connectivity', [home], ...insertInto(home, 'qos_rules', 'QoS', row));
    }),
};
