// A router's static routes: those that its owner has set, and a default route for each subnet of
// its gateway.
import type { LogicalRouter, Route } from '../../northbound/tables.ts';
import type { Router } from '../../sql/neutron.ts';
import { networkOf, normalised, spelledAs } from '../addresses.ts';
import type { Comparison } from '../comparison.ts';
import { connectivity, insertChild, security, subjectOf, unlink } from '../difference.ts';
import { columnMismatch } from '../fields.ts';
import { tags } from '../names.ts';
import { routeOwnerOf } from '../other-software.ts';
import type { Attachment } from './ports.ts';

interface WantedRoute {
  ip_prefix: string;
  nexthop: string;
  external_ids: Record<string, string>;
  /** Whether Neutron ties the route to a BFD session, which only it can make. */
  monitored: boolean;
}

/** Compares them. */
export function compareRoutes(
  router: Router,
  row: LogicalRouter,
  attachments: Attachment[],
  comparison: Comparison,
): void {
  const subject = subjectOf('router', router);
  const wanted = [
    ...ownRoutes(router, comparison),
    ...defaultRoutes(router, attachments, comparison),
  ];
  const routes = comparison.ovn.Logical_Router_Static_Route.at(row.static_routes);
  const needed = new Map(wanted.map((route) => [describeRoute(route), route]));
  const present = new Set(routes.map(describeRoute));
  comparison.keep(...routes.filter((route) => needed.has(describeRoute(route))));

  for (const [what, { monitored, ...route }] of needed) {
    if (present.has(what)) {
      continue;
    }
    const damaged = comparison.unclaimed(routes).find((found) => isDamagedForm(found, route));
    if (damaged) {
      const effect = security(`sends the traffic for ${route.ip_prefix} another way`);
      const mismatches = [
        columnMismatch(damaged, 'nexthop', spelledAs(damaged.nexthop, route.nexthop), effect),
        columnMismatch(damaged, 'ip_prefix', spelledAs(damaged.ip_prefix, route.ip_prefix), effect),
        columnMismatch(
          damaged,
          'policy',
          damaged.policy.filter((policy) => policy === 'dst-ip'),
          effect,
        ),
        columnMismatch(damaged, 'route_table', '', effect),
      ];
      comparison.check(
        subject,
        damaged,
        mismatches.map((found) => found && { ...found, field: `routes ${found.field}` }),
      );
    } else {
      const insert = insertChild(
        { row, column: 'static_routes' },
        'Logical_Router_Static_Route',
        route,
      );
      const absent = { field: 'routes', what, ...connectivity(`lacks its route to ${what}`) };
      comparison.missing(subject, absent, monitored ? { to: 'utility' } : insert);
    }
  }
  for (const route of comparison.unclaimed(routes)) {
    reportSurplus(router, row, route, comparison);
  }
}

function ownRoutes(router: Router, { neutron }: Comparison): WantedRoute[] {
  return neutron.routesOf(router.id).map(({ destination, nexthop }) => ({
    ip_prefix: destination,
    nexthop,
    external_ids: { [tags.staticRoute]: 'true' },
    monitored: false,
  }));
}

/** Further gateways give default routes only if the router balances among them. */
function defaultRoutes(
  router: Router,
  attachments: Attachment[],
  { neutron }: Comparison,
): WantedRoute[] {
  const extras = neutron.routerExtras.get(router.id);
  const gateways = attachments.filter(
    ({ isGateway, port }) =>
      isGateway && (port.id === router.gw_port_id || extras?.enable_default_route_ecmp),
  );
  const subnets = gateways.flatMap(({ fixedIps }) => fixedIps.map(({ subnet }) => subnet));
  return subnets.flatMap(({ id, ip_version, gateway_ip }) => {
    if (gateway_ip === null) {
      return [];
    }
    return {
      ip_prefix: ip_version === 4 ? '0.0.0.0/0' : '::/0',
      nexthop: gateway_ip,
      external_ids: { [tags.gateway]: 'true', [tags.subnet]: id, [tags.staticRoute]: 'true' },
      monitored: extras?.enable_default_route_bfd ?? false,
    };
  });
}

/** A route in words. Two that do the same have the same words. */
function describeRoute(route: Pick<Route, 'ip_prefix' | 'nexthop'> & Partial<Route>): string {
  const bySource = route.policy?.includes('src-ip') ? ' by source' : '';
  const table = route.route_table ? ` in table ${route.route_table}` : '';
  return `${networkOf(route.ip_prefix)}${bySource} via ${normalised(route.nexthop)}${table}`;
}

function isNeutrons({ external_ids }: Route): boolean {
  return tags.staticRoute in external_ids || tags.gateway in external_ids;
}

function isDamagedForm(found: Route, wanted: Pick<Route, 'ip_prefix'>): boolean {
  return isNeutrons(found) && networkOf(found.ip_prefix) === networkOf(wanted.ip_prefix);
}

function reportSurplus(
  router: Router,
  row: LogicalRouter,
  route: Route,
  comparison: Comparison,
): void {
  const subject = subjectOf('router', router);
  const what = describeRoute(route);
  const fix = [unlink(row, 'static_routes', route)];
  const owner = routeOwnerOf(route, router.id, comparison);
  if (owner) {
    comparison.bystander(route, what, owner);
  } else if (isNeutrons(route)) {
    const effect = connectivity(`has a route to ${what} that Neutron no longer asks for`);
    comparison.orphan(subject, route, { field: 'routes', what, ...effect }, fix);
  } else {
    const effect = security(`has a route to ${what} that Neutron did not make`);
    comparison.intruder(subject, route, { field: 'routes', what, ...effect }, fix);
  }
}
