// A router's source NAT has one of two forms: a rule for each inner subnet or, with
// `ovn_router_indirect_snat`, one rule for all sources. Neutron tags neither, and converts neither
// when the option changes, as its default did in 2026.2.
import type { LogicalRouter, Nat } from '../../northbound/tables.ts';
import type { Router } from '../../sql/neutron.ts';
import { familyOf, networkOf } from '../addresses.ts';
import type { Comparison } from '../comparison.ts';
import { connectivity, insertChild, security, subjectOf, tidiness, unlink } from '../difference.ts';
import { columnMismatch } from '../fields.ts';
import { tags } from '../names.ts';
import { describeNat, restrictionMismatches } from './nat.ts';
import type { Attachment } from './ports.ts';

const ALL_SOURCES = '0.0.0.0/0';

type Snat = Pick<Nat, 'type' | 'external_ip' | 'logical_ip'>;

/** Compares a router's NAT rules, but for those of floating IPs. */
export function compareSnat(
  router: Router,
  row: LogicalRouter,
  attachments: Attachment[],
  comparison: Comparison,
): void {
  const subject = subjectOf('router', router);
  const rules = comparison.ovn.NAT.at(row.nat).filter(
    ({ external_ids }) => !external_ids[tags.floatingIp],
  );
  const gatewayIps = ipv4Of(attachments, true).map(({ address }) => address);
  const subnets = ipv4Of(attachments, false).map(({ subnet }) => subnet.cidr);
  const rulesFor = (sources: string[]): Snat[] =>
    (router.enable_snat ? gatewayIps : []).flatMap((external_ip) =>
      sources.map((logical_ip) => ({ type: 'snat', external_ip, logical_ip })),
    );
  const indirect = usesIndirectSnat(rules, subnets, comparison);
  const needed = rulesFor(indirect ? [ALL_SOURCES] : subnets);
  // Beside the rule for all sources, those of the other form change nothing.
  const allowed = new Set([...needed, ...rulesFor(subnets)].map(describeNat));

  const misdirected = connectivity('translates the source of its outgoing traffic wrongly');
  for (const rule of rules.filter((found) => allowed.has(describeNat(found)))) {
    comparison.check(subject, rule, restrictionMismatches(rule, misdirected));
  }
  const present = new Set(rules.map(describeNat));
  for (const [what, wanted] of new Map(needed.map((rule) => [describeNat(rule), rule]))) {
    if (present.has(what)) {
      continue;
    }
    const damaged = comparison.unclaimed(rules).find((found) => isDamagedForm(found, wanted));
    if (damaged) {
      const columns = ['external_ip', 'logical_ip'] as const;
      const mismatches = columns.map((column) =>
        columnMismatch(damaged, column, wanted[column], misdirected),
      );
      comparison.check(
        subject,
        damaged,
        mismatches.map((found) => found && { ...found, field: `snat ${found.field}` }),
      );
    } else {
      const effect = connectivity(
        `lets no traffic of ${wanted.logical_ip} out, for lack of source NAT`,
      );
      const fix = insertChild({ row, column: 'nat' }, 'NAT', wanted, wanted);
      comparison.missing(subject, { field: 'snat', what, ...effect }, fix);
    }
  }
  for (const rule of comparison.unclaimed(rules)) {
    reportSurplus({ router, row, gatewayIps }, rule, comparison);
  }
}

function ipv4Of(attachments: Attachment[], ofGateways: boolean): Attachment['fixedIps'] {
  const chosen = attachments.filter(({ isGateway }) => isGateway === ofGateways);
  return chosen
    .flatMap(({ fixedIps }) => fixedIps)
    .filter(({ address }) => familyOf(address) === 'ip4');
}

/**
 * Unless the config tells, the router's own rules do, or else the other routers', or the release.
 */
function usesIndirectSnat(rules: Nat[], subnets: string[], comparison: Comparison): boolean {
  const formOf = (candidates: Nat[]): boolean | undefined => {
    const snat = candidates.filter(({ type }) => type === 'snat');
    return snat.length > 0 ? snat.some(({ logical_ip }) => logical_ip === ALL_SOURCES) : undefined;
  };
  // A router without inner subnets is complete without any rule, if it is of the first form.
  const ofEmptyRouter = subnets.length === 0 ? false : undefined;
  return (
    comparison.options.indirectSnat ??
    formOf(rules) ??
    ofEmptyRouter ??
    formOf(comparison.ovn.NAT.all) ??
    comparison.neutron.release !== '2026.1'
  );
}

/** These rules have no tags, so one that has either address right counts as the damaged one. */
function isDamagedForm(found: Nat, wanted: Snat): boolean {
  const sameSource = networkOf(found.logical_ip) === networkOf(wanted.logical_ip);
  return found.type === 'snat' && (sameSource || found.external_ip === wanted.external_ip);
}

/** A source NAT to the gateway's own address can only be Neutron's. */
function reportSurplus(
  { router, row, gatewayIps }: { router: Router; row: LogicalRouter; gatewayIps: string[] },
  rule: Nat,
  comparison: Comparison,
): void {
  const subject = subjectOf('router', router);
  const what = describeNat(rule);
  const fix = [unlink(row, 'nat', rule)];
  if (rule.type === 'snat' && gatewayIps.includes(rule.external_ip)) {
    const effect = router.enable_snat
      ? tidiness(`has source NAT for ${rule.logical_ip}, which is none of its subnets`)
      : security(`lets ${rule.logical_ip} out through source NAT, which Neutron has switched off`);
    comparison.orphan(subject, rule, { field: 'snat', what, ...effect }, fix);
  } else {
    const effect = security(`has a NAT rule that Neutron did not make: ${what}`);
    comparison.intruder(subject, rule, { field: 'nat', what, ...effect }, fix);
  }
}
