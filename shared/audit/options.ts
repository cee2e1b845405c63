/**
 * The options of Neutron's config that change what it writes to OVN. One that is unset is unknown:
 * the audit then accepts whatever any of its values would give.
 */
export interface MappingOptions {
  /** `[ovn] ovn_router_indirect_snat`: one SNAT row for all sources, or one for each subnet. */
  indirectSnat?: boolean;
  /** `[ovn] ovn_metadata_enabled` */
  metadata?: boolean;
  /** `[ovn] dns_servers`, for subnets that name none. */
  dnsServers?: string[];
  /** `[ovn] disable_ovn_dhcp_for_baremetal_ports` */
  noDhcpForBaremetal?: boolean;
  /** `[ovn] stateless_nat_enabled` */
  statelessNat?: boolean;
  /** `[ovn] live_migration_activation_strategy` */
  activationStrategy?: string;
  /** `[securitygroup] enable_security_group` */
  securityGroups?: boolean;
  /** Whether `[ml2] extension_drivers` has `port_security`. */
  portSecurity?: boolean;
}

/** A Boolean as oslo.config and SQLAlchemy spell one. */
export function isTrue(text: string | undefined): boolean | undefined {
  return text === undefined ? undefined : /^(true|yes|on|1)$/i.test(text.trim());
}
