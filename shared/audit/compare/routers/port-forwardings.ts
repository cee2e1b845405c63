// A floating IP's port forwardings are load balancers: one for each protocol, and one for each
// port of a range. Its router and that router's inner switches list them.
import type { Balancer } from '../../northbound/tables.ts';
import type { FloatingIp } from '../../sql/neutron.ts';
import type { Comparison } from '../comparison.ts';
import {
  connectivity,
  type Edit,
  link,
  type Mismatch,
  newRow,
  type RowRef,
  security,
  subjectOf,
  toMaintenance,
  unlink,
} from '../difference.ts';
import { columnMismatch, shown } from '../fields.ts';
import { ovnName, tags } from '../names.ts';

/** The tag `neutron:device_owner` of these balancers. */
export const FORWARDING_OWNER = 'port_forwarding_plugin';

const MISLED = security('forwards other ports, or to other addresses, than it does in Neutron');
const BROKEN = connectivity('no longer forwards some of its traffic');

interface WantedBalancer {
  name: string;
  protocol: string[];
  vips: Record<string, string>;
}

type Holder = RowRef & { name: string; load_balancer: string[] };

/** Compares the forwardings of these floating IPs. */
export function comparePortForwardings(floatingIps: FloatingIp[], comparison: Comparison): void {
  const balancersNamed = comparison.ovn.Load_Balancer.indexBy(({ name }) => name);
  for (const floatingIp of floatingIps) {
    const wantedBalancers = balancersOf(floatingIp, comparison);
    const routerId = floatingIp.router_id;
    if (wantedBalancers.length === 0 || routerId === null) {
      continue;
    }
    comparison.count('port-forwarding');
    const subject = subjectOf('port-forwarding', floatingIp, routerId);
    const holders = holdersOf(routerId, comparison);
    for (const wanted of wantedBalancers) {
      const [row] = balancersNamed(wanted.name);
      if (row) {
        comparison.check(subject, row, [
          columnMismatch(row, 'vips', wanted.vips, MISLED),
          // Without a protocol, a balancer is for TCP.
          (row.protocol[0] ?? 'tcp') === wanted.protocol[0]
            ? undefined
            : columnMismatch(row, 'protocol', wanted.protocol, MISLED),
          holdersMismatch(row, holders, comparison),
        ]);
        continue;
      }
      const fix = comparison.find.routerOf(routerId)
        ? rebuiltBalancer(wanted, floatingIp, holders)
        : toMaintenance('floatingips', floatingIp.id);
      comparison.missing(
        subject,
        { what: `${wanted.name}: ${shown(wanted.vips)}`, ...BROKEN },
        fix,
      );
    }
  }
}

function balancersOf(floatingIp: FloatingIp, { neutron }: Comparison): WantedBalancer[] {
  const balancers = new Map<string, WantedBalancer>();
  for (const forwarding of neutron.forwardingsOf(floatingIp.id)) {
    const { external_port_start: first, external_port_end: last } = forwarding;
    const protocol = forwarding.protocol.toLowerCase();
    const leadsToRange = forwarding.internal_port_end > forwarding.internal_port_start;
    for (let port = first; port <= last; port += 1) {
      const name = `pf-floatingip-${floatingIp.id}-${protocol}${last > first ? `-${port}` : ''}`;
      const balancer = balancers.get(name) ?? { name, protocol: [protocol], vips: {} };
      const innerPort = forwarding.internal_port_start + (leadsToRange ? port - first : 0);
      balancer.vips[`${floatingIp.floating_ip_address}:${port}`] =
        `${forwarding.internal_ip_address}:${innerPort}`;
      balancers.set(name, balancer);
    }
  }
  return [...balancers.values()];
}

/** The router and its inner switches, as far as they exist. */
function holdersOf(routerId: string, { neutron, find }: Comparison): Holder[] {
  const interfaces = neutron
    .routerPortsOf(routerId)
    .filter(({ port_type }) => port_type !== 'network:router_gateway');
  const networks = new Set(
    interfaces.flatMap(({ port_id }) => neutron.ports.get(port_id)?.network_id ?? []),
  );
  const holders = [find.routerOf(routerId), ...[...networks].map((id) => find.switchOf(id))];
  return holders.filter((holder) => holder !== undefined);
}

/** Further switches do no harm, and Neutron may add the outer one. A further router does. */
function holdersMismatch(
  row: Balancer,
  holders: Holder[],
  { find }: Comparison,
): Mismatch | undefined {
  const lacking = holders.filter((holder) => !holder.load_balancer.includes(row._uuid));
  const otherRouters = find.routersListing(row).filter((router) => !holders.includes(router));
  if (lacking.length === 0 && otherRouters.length === 0) {
    return undefined;
  }
  const found = [...holders.filter((holder) => !lacking.includes(holder)), ...otherRouters];
  return {
    field: 'load_balancer',
    expected: shown(holders.map(({ name }) => name)),
    found: shown(found.map(({ name }) => name)),
    ...BROKEN,
    fix: [
      ...lacking.map((holder) => link(holder, 'load_balancer', row)),
      ...otherRouters.map((router) => unlink(router, 'load_balancer', row)),
    ],
  };
}

function rebuiltBalancer(
  wanted: WantedBalancer,
  floatingIp: FloatingIp,
  holders: Holder[],
): Edit[] {
  const row = newRow('Load_Balancer');
  const external_ids: Record<string, string> = {
    [tags.deviceOwner]: FORWARDING_OWNER,
    [tags.floatingIp]: floatingIp.id,
    [tags.routerName]: ovnName(floatingIp.router_id ?? ''),
  };
  // Neutron keeps no revision on the balancers of a range.
  if (!/-\d+$/.test(wanted.name)) {
    external_ids[tags.revision] = String(floatingIp.revision_number);
  }
  return [
    { op: 'insert', row, columns: { ...wanted, external_ids } },
    ...holders.map((holder) => link(holder, 'load_balancer', row)),
  ];
}
