// A router's port is two rows: a Logical_Router_Port, which this file compares, and its peer in the
// network's switch, which is compared with all other ports.
import type { RouterPort } from '../../northbound/tables.ts';
import type { Router } from '../../sql/neutron.ts';
import { sameAddress, spelledAs } from '../addresses.ts';
import type { Comparison } from '../comparison.ts';
import {
  connectivity,
  type Mismatch,
  security,
  subjectOf,
  tidiness,
  toMaintenance,
} from '../difference.ts';
import { columnMismatch, enabledMismatch, keyMismatch, parentMismatch } from '../fields.ts';
import { routerPortName } from '../names.ts';
import { cidrsOf, factsOf, type PortFacts } from '../ports/facts.ts';

const WRONG_ADDRESS = connectivity('has another address in OVN');
const WRONG_ADVERTISEMENT = connectivity('sends wrong IPv6 router advertisements');
/** Neutron does not rewrite a router's ports when a network's MTU changes. */
const EARLIER_MTU = tidiness("still has a network's earlier MTU");
const IN_OTHER_TABLE = connectivity("routes by another table than its router's");
const ON_OTHER_ROUTER = security('connects its network to another router');

/** One of a router's ports. */
export interface Attachment extends PortFacts {
  isGateway: boolean;
  mtu: number;
}

/** A router's gateways and interfaces. */
export function attachmentsOf(router: Router, comparison: Comparison): Attachment[] {
  const { neutron } = comparison;
  return neutron.routerPortsOf(router.id).flatMap(({ port_id, port_type }) => {
    const port = neutron.ports.get(port_id);
    const network = neutron.networks.get(port?.network_id ?? '');
    const isGateway = port_type === 'network:router_gateway';
    return port && network ? { ...factsOf(port, comparison), isGateway, mtu: network.mtu } : [];
  });
}

/** Compares one of them. */
export function compareRouterPort(
  attachment: Attachment,
  router: Router,
  all: Attachment[],
  comparison: Comparison,
): void {
  comparison.count('router-port');
  const { find } = comparison;
  const { port } = attachment;
  const subject = { ...subjectOf('router-port', port, router.id), project: router.project_id };
  const row = find.routerPortOf(port.id);
  if (!row) {
    const effect = connectivity('is missing, so its network is cut off from its router');
    const absent = { what: `router port ${routerPortName(port.id)}`, ...effect };
    comparison.missing(subject, absent, toMaintenance('router_ports', port.id));
    return;
  }
  const home = find.routerOf(router.id);
  const found = find.routersListing(row);
  const networks = cidrsOf(attachment).map(
    (cidr) => row.networks.find((network) => sameAddress(network, cidr)) ?? cidr,
  );
  comparison.check(subject, row, [
    columnMismatch(row, 'mac', spelledAs(row.mac, port.mac_address), WRONG_ADDRESS),
    columnMismatch(row, 'networks', networks, WRONG_ADDRESS),
    columnMismatch(row, 'peer', [], ON_OTHER_ROUTER),
    keyMismatch(row, 'options', 'route_table', undefined, IN_OTHER_TABLE),
    enabledMismatch(row, []),
    home &&
      parentMismatch(
        row,
        { field: 'router', column: 'ports', expected: home, found },
        ON_OTHER_ROUTER,
      ),
    ...advertisementMismatches(row, attachment),
    attachment.isGateway ? gatewayMtuMismatch(row, attachment, all) : undefined,
  ]);
}

function advertisementMismatches(
  row: RouterPort,
  attachment: Attachment,
): (Mismatch | undefined)[] {
  const modes = attachment.fixedIps.flatMap(
    ({ subnet }) => subnet.ipv6_address_mode?.replace('-', '_') ?? [],
  );
  // Of several subnets, Neutron advertises the first in an order that is not stored.
  const mode =
    modes.find((candidate) => candidate === row.ipv6_ra_configs.address_mode) ?? modes[0];
  const column = 'ipv6_ra_configs';
  if (mode === undefined) {
    return [keyMismatch(row, column, 'address_mode', undefined, WRONG_ADVERTISEMENT)];
  }
  return [
    keyMismatch(row, column, 'address_mode', mode, WRONG_ADVERTISEMENT),
    keyMismatch(row, column, 'send_periodic', String(!attachment.isGateway), WRONG_ADVERTISEMENT),
    keyMismatch(row, column, 'mtu', String(attachment.mtu), EARLIER_MTU),
  ];
}

/** A gateway's MTU is the lowest of its own network's and of the router's inner networks'. */
function gatewayMtuMismatch(
  row: RouterPort,
  gateway: Attachment,
  all: Attachment[],
): Mismatch | undefined {
  const interfaces = all.filter(({ isGateway }) => !isGateway);
  const lowest = Math.min(gateway.mtu, ...interfaces.map(({ mtu }) => mtu));
  return keyMismatch(row, 'options', 'gateway_mtu', String(lowest), EARLIER_MTU);
}
