// What source NAT and floating IPs share.
import type { Nat } from '../../northbound/tables.ts';
import { normalised } from '../addresses.ts';
import type { Comparison } from '../comparison.ts';
import type { Effect, Mismatch } from '../difference.ts';
import { columnMismatch } from '../fields.ts';

/** A NAT rule in words. */
export function describeNat(rule: Pick<Nat, 'type' | 'external_ip' | 'logical_ip'>): string {
  return `${rule.type} between ${normalised(rule.logical_ip)} and ${normalised(rule.external_ip)}`;
}

/** A rule may name one of its router's gateways. At any other port, it meets no traffic. */
export function namesOtherPort(
  rule: Nat,
  routerId: string,
  { neutron, find }: Comparison,
): boolean {
  return rule.gateway_port.some((uuid) => {
    const gateways = neutron
      .routerPortsOf(routerId)
      .filter(({ port_type }) => port_type === 'network:router_gateway');
    return !gateways.some(({ port_id }) => find.routerPortOf(port_id)?._uuid === uuid);
  });
}

/** The columns that confine a rule to some traffic. Neutron leaves them empty. */
export function restrictionMismatches(rule: Nat, effect: Effect): (Mismatch | undefined)[] {
  return [
    columnMismatch(rule, 'match', '', effect),
    columnMismatch(rule, 'external_port_range', '', effect),
    columnMismatch(rule, 'allowed_ext_ips', [], effect),
    columnMismatch(rule, 'exempted_ext_ips', [], effect),
  ];
}
