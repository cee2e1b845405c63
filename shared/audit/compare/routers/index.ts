// A router is a Logical_Router, which lists its ports, routes and NAT rules.
//
//   ports.ts   its gateways and interfaces      routes.ts        its static and default routes
//   snat.ts    its source NAT                   floating-ips.ts  a NAT rule for each floating IP
//   port-forwardings.ts  load balancers that lead single ports of a floating IP inwards
import type { Router } from '../../sql/neutron.ts';
import type { Comparison } from '../comparison.ts';
import { connectivity, security, subjectOf, toMaintenance } from '../difference.ts';
import { columnMismatch, enabledMismatch, keyMismatch, UNMARKED, WRONG_LABEL } from '../fields.ts';
import { ovnName, tags } from '../names.ts';
import { compareGatewayQos } from '../qos.ts';
import { attachmentsOf, compareRouterPort } from './ports.ts';
import { compareRoutes } from './routes.ts';
import { compareSnat } from './snat.ts';

/** Neutron sets neither. With one, security groups see the router's address as the source. */
const FORCED_SNAT = ['dnat_force_snat_ip', 'lb_force_snat_ip'];
const HIDES_SOURCES = security('hides the source of incoming traffic from security groups');

/** Compares a router with its ports, routes and source NAT. */
export function compareRouter(router: Router, comparison: Comparison): void {
  comparison.count('router');
  const subject = subjectOf('router', router);
  const attachments = attachmentsOf(router, comparison);
  const row = comparison.find.routerOf(router.id);
  if (row) {
    comparison.check(subject, row, [
      columnMismatch(row, 'name', ovnName(router.id), UNMARKED),
      ...FORCED_SNAT.map((key) => keyMismatch(row, 'options', key, undefined, HIDES_SOURCES)),
      enabledMismatch(row, [router.admin_state_up]),
      keyMismatch(row, 'external_ids', tags.routerName, router.name, WRONG_LABEL),
    ]);
    compareRoutes(router, row, attachments, comparison);
    compareSnat(router, row, attachments, comparison);
  } else {
    const absent = { what: `router ${ovnName(router.id)}`, ...connectivity('is missing from OVN') };
    comparison.missing(subject, absent, toMaintenance('routers', router.id));
  }
  for (const attachment of attachments) {
    compareRouterPort(attachment, router, attachments, comparison);
  }
  compareGatewayQos(router, comparison);
}
