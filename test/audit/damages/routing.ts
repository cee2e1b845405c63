// Damages to routers, floating IPs and port forwardings.
import type { Row } from '../dump.ts';
import { add, drop, insertInto, map, ref, remove, set, update } from '../operations.ts';
import { type Damage, damageOf, type Healthy, idOf, type Kind, strangerBeside } from './damage.ts';

const ofRouter = damageOf('router');
const ofRouterPort = damageOf('router-port');
const ofFloatingIp = damageOf('floating-ip');
const ofForwarding = damageOf('port-forwarding');

type Change = (row: Row, router: Row) => object[];

/** Changes each row that a router lists. Routes and source NAT are reported on their router. */
function inRouters(
  column: string,
  test: (row: Row) => unknown,
  severity: Damage['severity'],
  change: Change,
): Kind {
  return (cloud) =>
    cloud.children('Logical_Router', column, test).map(([row, router]) => {
      const operations = change(row, router);
      if (column === 'ports') {
        return ofRouterPort(idOf(row), severity, [row], ...operations);
      }
      const ofObject = column === 'load_balancer' ? ofForwarding : ofFloatingIp;
      return row.tag('fip_id')
        ? ofObject(row.tag('fip_id'), severity, [row], ...operations)
        : ofRouter(idOf(router), severity, [router], ...operations);
    });
}

function inserting(column: string, table: string, row: object): Kind {
  return (cloud) =>
    cloud
      .all('Logical_Router')
      .map((router) =>
        ofRouter(idOf(router), 'security', [router], ...insertInto(router, column, table, row)),
      );
}

function orphanRouter(cloud: Healthy): Damage[] {
  return cloud.all('Logical_Router').map((beside) => {
    const id = strangerBeside(beside);
    const route = { ip_prefix: '0.0.0.0/0', nexthop: '192.0.2.1' };
    const router = {
      name: `neutron-${id}`,
      external_ids: map({ 'neutron:router_name': 'gone' }),
      static_routes: ['named-uuid', 'route'],
    };
    return ofRouter(
      id,
      'connectivity',
      [beside],
      { op: 'insert', table: 'Logical_Router_Static_Route', row: route, 'uuid-name': 'route' },
      { op: 'insert', table: 'Logical_Router', row: router },
    );
  });
}

const any = (): boolean => true;
const isSnat = (row: Row): boolean => row.text('type') === 'snat';
const isFloatingIp = (row: Row): boolean => !isSnat(row);

export const routingDamages: Record<string, Kind> = {
  'a disabled router': (cloud) =>
    cloud
      .all('Logical_Router', (row) => row.text('enabled') === 'true')
      .map((row) => ofRouter(idOf(row), 'connectivity', [row], update(row, { enabled: false }))),
  'an orphan router': orphanRouter,
  'a foreign route': inserting('static_routes', 'Logical_Router_Static_Route', {
    ip_prefix: '192.0.2.0/25',
    nexthop: '198.51.100.9',
  }),
  'a foreign NAT rule': inserting('nat', 'NAT', {
    type: 'dnat',
    external_ip: '192.0.2.200',
    logical_ip: '10.1.0.200',
  }),
  'a foreign policy': inserting('policies', 'Logical_Router_Policy', {
    priority: 10,
    match: 'ip4',
    action: 'drop',
  }),
  'a deleted route': inRouters('static_routes', any, 'connectivity', (row, router) => [
    drop(router, 'static_routes', row),
  ]),
  'a route with another next hop': inRouters('static_routes', any, 'security', (row) => [
    update(row, { nexthop: '192.0.2.66' }),
  ]),
  'a deleted source NAT': inRouters(
    'nat',
    (row) => isSnat(row) && row.text('logical_ip') !== '0.0.0.0/0',
    'connectivity',
    (row, router) => [drop(router, 'nat', row)],
  ),
  'a source NAT to another address': inRouters('nat', isSnat, 'connectivity', (row) => [
    update(row, { external_ip: '192.0.2.66' }),
  ]),

  'a router port with another MAC': inRouters('ports', any, 'connectivity', (row) => [
    update(row, { mac: '02:00:00:00:00:01' }),
  ]),
  'a router port with other addresses': inRouters('ports', any, 'connectivity', (row) => [
    update(row, { networks: '192.0.2.66/24' }),
  ]),
  'a disabled router port': inRouters(
    'ports',
    (row) => row.text('enabled') === '',
    'connectivity',
    (row) => [update(row, { enabled: false })],
  ),
  'a router port on another router': (cloud) =>
    cloud
      .children('Logical_Router', 'ports')
      .flatMap(([row, router]) =>
        cloud
          .all('Logical_Router', (other) => other !== router)
          .map((other) =>
            ofRouterPort(
              idOf(row),
              'security',
              [row],
              add(other, 'ports', ref(row)),
              drop(router, 'ports', row),
            ),
          ),
      ),

  'a deleted floating IP': inRouters('nat', isFloatingIp, 'connectivity', (row, router) => [
    drop(router, 'nat', row),
  ]),
  'a floating IP that leads elsewhere': inRouters('nat', isFloatingIp, 'security', (row) => [
    update(row, { logical_ip: '10.1.0.251' }),
  ]),
  'a floating IP without its port': inRouters('nat', isFloatingIp, 'connectivity', (row) => [
    update(row, { logical_port: set() }),
  ]),

  'a forwarding that leads elsewhere': inRouters('load_balancer', any, 'security', (row) => [
    update(row, { vips: map({ '192.0.2.66:22': '10.1.0.250:22' }) }),
  ]),
  'a forwarding taken off its router': inRouters(
    'load_balancer',
    any,
    'connectivity',
    (row, router) => [drop(router, 'load_balancer', row)],
  ),
  'a deleted forwarding': inRouters('load_balancer', any, 'connectivity', (row) => [remove(row)]),
};
