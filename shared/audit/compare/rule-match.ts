// The ACL that Neutron writes for a security group's rule.
import type { Columns } from '../../ovsdb/schema.ts';
import type { Acl } from '../northbound/tables.ts';
import type { Rule, SecurityGroup } from '../sql/neutron.ts';
import { networkOf } from './addresses.ts';
import type { Effect, Mismatch } from './difference.ts';
import { columnMismatch, keyMismatch } from './fields.ts';
import { addressSetName, portGroupName } from './names.ts';

const RULE_PRIORITY = 1002;
const AFTER_BALANCING = 'apply-after-lb';

/** The columns that decide what an ACL does. */
export type AclTerms = Pick<Acl, 'direction' | 'priority' | 'action' | 'match'>;

/** The names that a rule may give in place of an IP protocol's number. */
const protocolNumbers = new Map(
  Object.entries({
    ip: 0,
    hopopt: 0,
    icmp: 1,
    igmp: 2,
    ipip: 4,
    tcp: 6,
    egp: 8,
    udp: 17,
    dccp: 33,
    'ipv6-encap': 41,
    'ipv6-route': 43,
    'ipv6-frag': 44,
    rsvp: 46,
    gre: 47,
    esp: 50,
    ah: 51,
    'ipv6-icmp': 58,
    icmpv6: 58,
    'ipv6-nonxt': 59,
    'ipv6-opts': 60,
    ospf: 89,
    vrrp: 112,
    pgm: 113,
    sctp: 132,
    udplite: 136,
  }),
);

const protocolsWithPorts = new Map([
  [6, 'tcp'],
  [17, 'udp'],
  [132, 'sctp'],
]);

/** The ACL of a rule. */
export function aclOf(rule: Rule, group: SecurityGroup): AclTerms {
  const isIngress = rule.direction === 'ingress';
  const family = rule.ethertype === 'IPv6' ? 'ip6' : 'ip4';
  const remoteEnd = `${family}.${isIngress ? 'src' : 'dst'}`;
  const conditions = [
    `${isIngress ? 'outport' : 'inport'} == @${portGroupName(group.id)}`,
    family,
    ...remotesOf(rule, family).map((remote) => `${remoteEnd} == ${remote}`),
    ...protocolConditions(rule, family),
  ];
  return {
    direction: isIngress ? 'to-lport' : 'from-lport',
    priority: RULE_PRIORITY,
    action: group.stateful ? 'allow-related' : 'allow-stateless',
    match: conditions.join(' && '),
  };
}

function remotesOf(rule: Rule, family: 'ip4' | 'ip6'): string[] {
  const {
    remote_ip_prefix: prefix,
    remote_group_id: group,
    remote_address_group_id: addresses,
  } = rule;
  const remotes = [
    prefix && networkOf(prefix),
    group && `$${portGroupName(group)}_${family}`,
    addresses && `$${addressSetName(addresses, family)}`,
  ];
  return remotes.flatMap((remote) => remote || []);
}

function protocolConditions(rule: Rule, family: 'ip4' | 'ip6'): string[] {
  const { protocol, port_range_min: min, port_range_max: max } = rule;
  if (protocol === null) {
    return [];
  }
  const number = protocolNumbers.get(protocol.toLowerCase()) ?? Number(protocol);
  const withPorts = protocolsWithPorts.get(number);
  if (withPorts) {
    const ports =
      min === max
        ? term(`${withPorts}.dst ==`, min)
        : [...term(`${withPorts}.dst >=`, min), ...term(`${withPorts}.dst <=`, max)];
    return [withPorts, ...ports];
  }
  if (number === 1 || number === 58) {
    // For ICMP, a rule's two "ports" are the type and the code.
    const icmp = family === 'ip6' ? 'icmp6' : 'icmp4';
    return [icmp, ...term(`${icmp}.type ==`, min), ...term(`${icmp}.code ==`, max)];
  }
  return [`ip.proto == ${number}`];
}

function term(comparison: string, value: number | null): string[] {
  return value === null ? [] : [`${comparison} ${value}`];
}

/** An ACL in words. Two that do the same have the same words, however they spell an address. */
export function describeAcl(acl: AclTerms & Partial<Pick<Acl, 'tier' | 'options'>>): string {
  const match = acl.match.replaceAll(/(?<=\bip[46]\.(?:src|dst) == )[\da-f.:/]+/gi, networkOf);
  const tier = acl.tier ? ` in tier ${acl.tier}` : '';
  const late = acl.options?.[AFTER_BALANCING] === 'true' ? ' after load balancing' : '';
  return `${acl.action} ${acl.direction} (${match}) at priority ${acl.priority}${tier}${late}`;
}

/** Neutron's ACLs must all stand in one stage, or their priorities mean nothing to each other. */
export function stageMismatches(acl: Acl, effect: Effect): (Mismatch | undefined)[] {
  return [
    columnMismatch(acl, 'tier', 0, effect),
    keyMismatch(acl, 'options', AFTER_BALANCING, undefined, effect),
  ];
}

/** Logging is switched on for a whole group, so a rebuilt ACL is logged as its sibling is. */
export function loggingOf(sibling: Acl | undefined): Columns {
  if (!sibling) {
    return {};
  }
  const { log, name, severity, meter, label } = sibling;
  const related = sibling.options['log-related'];
  return { log, name, severity, meter, label, options: related ? { 'log-related': related } : {} };
}
