// A router's static routes: those that its owner has set, and a default route for each subnet of
// its gateway.
import type { LogicalRouter, Route } from '../../northbound/tables.ts';
import type { Router } from '../../sql/neutron.ts';
import { networkOf, normalised, spelledAs } from '../addresses.ts';
import type { Comparison } from '../comparison.ts';
import {
  connectivity,
  insertChild,
  type Mismatch,
  security,
  subjectOf,
  unlink,
} from '../difference.ts';
import { columnMismatch } from '../fields.ts';
import { routerPortName, tags } from '../names.ts';
import type { Attachment } from './ports.ts';

interface WantedRoute {
  ip_prefix: string;
  nexthop: string;
  external_ids: Record<string, string>;
  /** Whether Neutron ties the route to a BFD session, which only it can make. */
  monitored: boolean;
  /** The ports that the route may name as its way out. Neutron names one for BFD. */
  gateways: string[];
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
  const present = Map.groupBy(routes, describeRoute);
  const surplus = new Set(routes.filter((route) => !needed.has(describeRoute(route))));

  for (const [what, route] of needed) {
    // To rewrite a row that another router lists too would change that router.
    const isDamaged = (found: Route): boolean =>
      isDamagedForm(found, route) && comparison.find.routersListing(found).length === 1;
    const rows = present.get(what) ?? surplus.values().filter(isDamaged).take(1).toArray();
    for (const found of rows) {
      surplus.delete(found);
      comparison.check(subject, found, mismatchesOf(found, route));
    }
    if (rows.length === 0) {
      const { ip_prefix, nexthop, external_ids } = route;
      const columns = { ip_prefix, nexthop, external_ids };
      const insert = insertChild(
        { row, column: 'static_routes' },
        'Logical_Router_Static_Route',
        columns,
      );
      const absent = { field: 'routes', what, ...connectivity(`lacks its route to ${what}`) };
      comparison.missing(subject, absent, route.monitored ? { to: 'utility' } : insert);
    }
  }
  for (const route of surplus) {
    reportSurplus(router, row, route, comparison);
  }
}

/** The prefix is not among them: it is what tells that this is the route's row. */
function mismatchesOf(row: Route, wanted: WantedRoute): (Mismatch | undefined)[] {
  const effect = security(`sends the traffic for ${wanted.ip_prefix} another way`);
  const outputPort = row.output_port.filter((name) => wanted.gateways.includes(name));
  const mismatches = [
    columnMismatch(row, 'nexthop', spelledAs(row.nexthop, wanted.nexthop), effect),
    columnMismatch(
      row,
      'policy',
      row.policy.filter((policy) => policy === 'dst-ip'),
      effect,
    ),
    columnMismatch(row, 'route_table', '', effect),
    columnMismatch(row, 'output_port', outputPort, effect),
  ];
  return mismatches.map((found) => found && { ...found, field: `routes ${found.field}` });
}

function ownRoutes(router: Router, { neutron }: Comparison): WantedRoute[] {
  return neutron.routesOf(router.id).map(({ destination, nexthop }) => ({
    ip_prefix: destination,
    nexthop,
    external_ids: { [tags.staticRoute]: 'true' },
    monitored: false,
    gateways: [],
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
      gateways: gateways.map(({ port }) => routerPortName(port.id)),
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
  const owner = comparison.others.ownerOfRoute(route, router.id);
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
