// A router's source NAT has one of two forms: a rule for each inner subnet or, with
// `ovn_router_indirect_snat`, one rule for all sources. Neutron tags neither, and converts neither
// when the option changes, as its default did in 2026.2.
import type { LogicalRouter, Nat } from '../../northbound/tables.ts';
import type { Router } from '../../sql/neutron.ts';
import { familyOf, networkOf } from '../addresses.ts';
import type { Comparison } from '../comparison.ts';
import {
  connectivity,
  insertChild,
  type Mismatch,
  security,
  subjectOf,
  tidiness,
  unlink,
} from '../difference.ts';
import { columnMismatch } from '../fields.ts';
import { hasIndirectSnat } from '../lookups.ts';
import { ALL_SOURCES, tags } from '../names.ts';
import { describeNat, namesOtherPort, restrictionMismatches } from './nat.ts';
import type { Attachment } from './ports.ts';

const MISDIRECTED = connectivity('translates the source of its outgoing traffic wrongly');

type Snat = Pick<Nat, 'type' | 'external_ip' | 'logical_ip'>;

/** Compares a router's NAT rules, but for those of floating IPs. */
export function compareSnat(
  router: Router,
  row: LogicalRouter,
  attachments: Attachment[],
  comparison: Comparison,
): void {
  const subject = subjectOf('router', router);
  const rules = comparison.ovn.NAT.at(row.nat).filter((rule) => !isOfFloatingIp(rule, comparison));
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

  const surplus = new Set(rules.filter((rule) => !allowed.has(describeNat(rule))));
  for (const rule of rules.filter((found) => !surplus.has(found))) {
    comparison.check(subject, rule, mismatchesOf(rule, rule, router, comparison));
  }
  const present = new Set(rules.map(describeNat));
  for (const [what, wanted] of new Map(needed.map((rule) => [describeNat(rule), rule]))) {
    if (present.has(what)) {
      continue;
    }
    // To rewrite a row that another router lists too would change that router.
    const damaged = surplus
      .values()
      .find(
        (rule) => isDamagedForm(rule, wanted) && comparison.find.routersListing(rule).length === 1,
      );
    if (damaged) {
      surplus.delete(damaged);
      comparison.check(subject, damaged, mismatchesOf(damaged, wanted, router, comparison));
    } else {
      const effect = connectivity(
        `lets no traffic of ${wanted.logical_ip} out, for lack of source NAT`,
      );
      const fix = insertChild({ row, column: 'nat' }, 'NAT', wanted, wanted);
      comparison.missing(subject, { field: 'snat', what, ...effect }, fix);
    }
  }
  for (const rule of surplus) {
    reportSurplus({ router, row, gatewayIps, indirect }, rule, comparison);
  }
}

/** A floating IP has claimed its rule by now, even one that has lost its tag. */
function isOfFloatingIp(rule: Nat, { kept }: Comparison): boolean {
  return (
    Boolean(rule.external_ids[tags.floatingIp]) ||
    (rule.type === 'dnat_and_snat' && kept.has(rule._uuid))
  );
}

function mismatchesOf(
  rule: Nat,
  wanted: Snat,
  router: Router,
  comparison: Comparison,
): (Mismatch | undefined)[] {
  const gatewayPort = namesOtherPort(rule, router.id, comparison) ? [] : rule.gateway_port;
  const mismatches = [
    columnMismatch(rule, 'external_ip', wanted.external_ip, MISDIRECTED),
    columnMismatch(rule, 'logical_ip', wanted.logical_ip, MISDIRECTED),
    columnMismatch(rule, 'gateway_port', gatewayPort, MISDIRECTED),
    ...restrictionMismatches(rule, MISDIRECTED),
  ];
  return mismatches.map((found) => found && { ...found, field: `snat ${found.field}` });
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
  // A router without inner subnets is complete without any rule, if it is of the first form.
  const ofEmptyRouter = subnets.length === 0 ? false : undefined;
  return (
    comparison.options.indirectSnat ??
    hasIndirectSnat(rules) ??
    ofEmptyRouter ??
    comparison.find.indirectSnat ??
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
  {
    router,
    row,
    gatewayIps,
    indirect,
  }: { router: Router; row: LogicalRouter; gatewayIps: string[]; indirect: boolean },
  rule: Nat,
  comparison: Comparison,
): void {
  const subject = subjectOf('router', router);
  const what = describeNat(rule);
  const fix = [unlink(row, 'nat', rule)];
  if (rule.type === 'snat' && gatewayIps.includes(rule.external_ip)) {
    // Beside the rule for all sources, a further one changes nothing.
    const outdated = indirect ? tidiness : connectivity;
    const effect = router.enable_snat
      ? outdated(`has source NAT for ${rule.logical_ip}, which is none of its subnets`)
      : security(`lets ${rule.logical_ip} out through source NAT, which Neutron has switched off`);
    comparison.orphan(subject, rule, { field: 'snat', what, ...effect }, fix);
  } else {
    const effect = security(`has a NAT rule that Neutron did not make: ${what}`);
    comparison.intruder(subject, rule, { field: 'nat', what, ...effect }, fix);
  }
}
