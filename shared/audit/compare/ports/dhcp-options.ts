// A port's own DHCP options, such as those for booting over the network, in OVN's words.
import type { SqlRow } from '../../sql/tables.ts';

/** OVN's name for an option, then the names and the number under which Neutron takes it. */
type Spellings = Record<string, string[]>;

const ipv4Spellings: Spellings = {
  netmask: ['netmask', '1'],
  router: ['router', '3'],
  dns_server: ['dns-server', '6'],
  log_server: ['log-server', '7'],
  lpr_server: ['lpr-server', '9'],
  domain_name: ['domain-name', '15'],
  swap_server: ['swap-server', '16'],
  ip_forward_enable: ['ip-forward-enable', '19'],
  policy_filter: ['policy-filter', '21'],
  default_ttl: ['default-ttl', '23'],
  mtu: ['mtu', '26'],
  router_discovery: ['router-discovery', '31'],
  router_solicitation: ['router-solicitation', '32'],
  arp_cache_timeout: ['arp-timeout', '35'],
  ethernet_encap: ['ethernet-encap', '36'],
  tcp_ttl: ['tcp-ttl', '37'],
  tcp_keepalive_interval: ['tcp-keepalive', '38'],
  nis_server: ['nis-server', '41'],
  ntp_server: ['ntp-server', '42'],
  lease_time: ['lease-time', '51'],
  server_id: ['server-id', '54'],
  T1: ['T1', '58'],
  T2: ['T2', '59'],
  tftp_server: ['tftp-server', '66'],
  bootfile_name: ['bootfile-name', '67', 'tag:ipxe,bootfile-name', 'tag:ipxe,67'],
  bootfile_name_alt: ['bootfile-name-alt', 'tag:!ipxe,bootfile-name', 'tag:!ipxe,67'],
  domain_search_list: ['domain-search', '119'],
  classless_static_route: ['classless-static-route', '121'],
  tftp_server_address: ['tftp-server-address', '150'],
  path_prefix: ['path-prefix', '210'],
  ms_classless_static_route: ['ms-classless-static-route', '249'],
  wpad: ['wpad', '252'],
  next_server: ['server-ip-address', '255'],
};

const ipv6Spellings: Spellings = {
  server_id: ['server-id', '2'],
  ia_addr: ['ia-addr', '5'],
  dns_server: ['dns-server', '23'],
  domain_search: ['domain-search', '24'],
  bootfile_name: ['bootfile-name', '59', 'tag:ipxe6,bootfile-name', 'tag:ipxe6,59'],
  bootfile_name_alt: ['tag:!ipxe6,bootfile-name', 'tag:!ipxe6,59'],
};

const TEXT_OPTION =
  /^(domain_name|domain_search_list|bootfile_name.*|path_prefix|wpad|tftp_server)$/;

/** The values that a port asks for, by OVN's key. Two spellings of one option give two values. */
export function ownOptionsOf(
  rows: SqlRow<'extradhcpopts'>[],
  isBaremetal: boolean,
): Map<string, string[]> {
  const options = new Map<string, string[]>();
  for (const { opt_name, opt_value, ip_version } of rows) {
    const spellings = Object.entries(ip_version === 4 ? ipv4Spellings : ipv6Spellings);
    const [key] = spellings.find(([, names]) => names.includes(opt_name)) ?? [];
    // Neutron drops the names that it does not know, and reads tags only for bare metal.
    if (key !== undefined && (isBaremetal || !opt_name.startsWith('tag:'))) {
      options.set(key, [...(options.get(key) ?? []), asOvnWrites(key, opt_value)].sort());
    }
  }
  return options;
}

function asOvnWrites(key: string, value: string): string {
  if (TEXT_OPTION.test(key)) {
    return value.startsWith('"') && value.endsWith('"') ? value : `"${value}"`;
  }
  const needsBraces = key === 'classless_static_route' && !/^\{.*\}$/s.test(value);
  return needsBraces ? `{${value}}` : value;
}
