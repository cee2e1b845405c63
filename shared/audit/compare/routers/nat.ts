// What source NAT and floating IPs share.
import type { Nat } from '../../northbound/tables.ts';
import { normalised } from '../addresses.ts';
import type { Effect, Mismatch } from '../difference.ts';
import { columnMismatch } from '../fields.ts';

/** A NAT rule in words. */
export function describeNat(rule: Pick<Nat, 'type' | 'external_ip' | 'logical_ip'>): string {
  return `${rule.type} between ${normalised(rule.logical_ip)} and ${normalised(rule.external_ip)}`;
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
