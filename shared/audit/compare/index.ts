// Compares Neutron's model with the Northbound database, with no I/O. Each object of Neutron's
// claims its rows and checks them. What is then left unclaimed is an orphan, or foreign.
//
//   comparison.ts, difference.ts   the state of a comparison, and what it produces
//   scope.ts, blind-spots.ts       what is compared in this cloud, and what never is
//   lookups.ts, unmarked.ts        find an object's rows, also those that have lost a name or a tag
//   networks.ts, subnets.ts, ports/, security-groups.ts, drop-group.ts, address-groups.ts,
//   routers/, qos.ts               the mapping, one kind of object each
//   contents.ts, leftovers.ts      the unclaimed rows; other-software.ts knows some of their makers
import type { Northbound } from '../northbound/index.ts';
import type { MappingOptions } from '../options.ts';
import type { Neutron, Port } from '../sql/neutron.ts';
import { compareAddressGroups } from './address-groups.ts';
import { blindSpots } from './blind-spots.ts';
import { Comparison } from './comparison.ts';
import { reportContents } from './contents.ts';
import { compareDropGroup } from './drop-group.ts';
import { reportLeftovers } from './leftovers.ts';
import { DROP_GROUP, providerPortName } from './names.ts';
import { compareNetwork } from './networks.ts';
import { comparePort } from './ports/index.ts';
import { compareFloatingIp } from './routers/floating-ips.ts';
import { compareRouter } from './routers/index.ts';
import { comparePortForwardings } from './routers/port-forwardings.ts';
import { type Scope, scopeOf } from './scope.ts';
import { compareSecurityGroup } from './security-groups.ts';
import { compareSubnets } from './subnets.ts';

/** Compares the two databases. */
export function compare(neutron: Neutron, ovn: Northbound, options: MappingOptions): Comparison {
  const comparison = new Comparison(neutron, ovn, options);
  const scope = scopeOf(comparison);
  compareSwitching(scope, comparison);
  compareFiltering(scope, comparison);
  compareRouting(scope, comparison);
  reportContents(comparison);
  reportLeftovers(comparison);
  comparison.notCompared.push(...blindSpots(comparison));
  return comparison;
}

function compareSwitching(scope: Scope, comparison: Comparison): void {
  const { neutron, find } = comparison;
  for (const network of neutron.networks.values()) {
    if (scope.skipped.has(network.id)) {
      const providerPorts = neutron
        .segmentsOf(network.id)
        .map(({ id }) => find.switchPort(providerPortName(id)));
      comparison.keep(find.switchOf(network.id), ...providerPorts);
    } else {
      compareNetwork(network, comparison);
    }
  }

  const subnets = Map.groupBy(neutron.subnets.values(), ({ network_id }) =>
    scope.skipped.has(network_id),
  );
  comparison.keep(...(subnets.get(true) ?? []).map(({ id }) => find.dhcpOf(id)));
  const subnetOptions = compareSubnets(subnets.get(false) ?? [], comparison);

  for (const port of neutron.ports.values()) {
    if (isSkipped(port, scope, comparison)) {
      comparison.keep(find.switchPort(port.id), ...find.ownDhcpOf(port.id), ...find.qosOf(port.id));
    } else if (port.device_owner !== 'network:floatingip') {
      comparePort(port, scope, subnetOptions, comparison);
    }
  }
}

function isSkipped(port: Port, { skipped }: Scope, { neutron }: Comparison): boolean {
  const routerId = neutron.routerPorts.get(port.id)?.router_id;
  return skipped.has(port.network_id) || (routerId !== undefined && skipped.has(routerId));
}

function compareFiltering(scope: Scope, comparison: Comparison): void {
  const { neutron, find } = comparison;
  for (const group of neutron.securityGroups.values()) {
    if (scope.securityGroups) {
      compareSecurityGroup(group, comparison);
    } else {
      comparison.keep(find.groupOf(group.id));
    }
  }
  if (scope.portSecurity) {
    compareDropGroup(comparison);
  } else {
    comparison.keep(find.portGroup(DROP_GROUP));
  }
  compareAddressGroups(comparison);
}

function compareRouting({ skipped }: Scope, comparison: Comparison): void {
  const { routers, floatingIps } = comparison.neutron;
  const routed = [...floatingIps.values()].filter(({ router_id }) => !skipped.has(router_id ?? ''));
  for (const floatingIp of routed) {
    compareFloatingIp(floatingIp, comparison);
  }
  comparePortForwardings(routed, comparison);
  // The routers come last, as they report each NAT rule that no floating IP has claimed.
  for (const router of routers.values().filter(({ id }) => !skipped.has(id))) {
    compareRouter(router, comparison);
  }
}
