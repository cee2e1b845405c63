// An OVSDB transaction cannot be guarded by what stands in another database. So a repair reads the
// object's own rows again, just before and just after it commits.
import * as z from 'zod';
import type { AuditedObject } from '../../api/audit-report.ts';
import { canonical, digestOf } from '../../api/digest.ts';
import type { SqlDatabase } from './database.ts';
import { selectFrom, type TableName } from './tables.ts';

/** A table, and its column that holds the id of the object or of its parent. */
type Source = [table: TableName, column: string, of?: 'parent'];

const portSources: Source[] = [
  ['ports', 'id'],
  ['ipallocations', 'port_id'],
  ['allowedaddresspairs', 'port_id'],
  ['portsecuritybindings', 'port_id'],
  ['securitygroupportbindings', 'port_id'],
  ['ml2_port_bindings', 'port_id'],
  ['extradhcpopts', 'port_id'],
  ['subports', 'port_id'],
  ['routerports', 'port_id'],
  ['qos_port_policy_bindings', 'port_id'],
  // A change of a subnet or of the network's policy reaches the port, and raises this revision.
  ['networks', 'id', 'parent'],
];

const floatingIpSources: Source[] = [
  ['floatingips', 'id'],
  ['portforwardings', 'floatingip_id'],
  ['qos_fip_policy_bindings', 'fip_id'],
];

const sources: Record<AuditedObject, Source[]> = {
  network: [['networks', 'id']],
  'provider-port': [['networksegments', 'id']],
  subnet: [
    ['subnets', 'id'],
    ['dnsnameservers', 'subnet_id'],
    ['subnetroutes', 'subnet_id'],
    ['networks', 'id', 'parent'],
  ],
  port: portSources,
  'security-group': [
    ['securitygroups', 'id'],
    ['securitygrouprules', 'security_group_id'],
    ['securitygroupportbindings', 'security_group_id'],
  ],
  // Rules can share an ACL, so each depends on all of its group.
  rule: [
    ['securitygroups', 'id', 'parent'],
    ['securitygrouprules', 'security_group_id', 'parent'],
  ],
  'drop-group': [],
  'address-group': [
    ['address_groups', 'id'],
    ['address_associations', 'address_group_id'],
  ],
  router: [
    ['routers', 'id'],
    ['router_extra_attributes', 'router_id'],
    ['routerports', 'router_id'],
    ['routerroutes', 'router_id'],
    ['qos_router_gw_policy_bindings', 'router_id'],
  ],
  'router-port': portSources,
  'floating-ip': floatingIpSources,
  'port-forwarding': floatingIpSources,
};

/** A digest of all that Neutron's database says of one object, or of its absence. */
export async function readFingerprint(
  database: SqlDatabase,
  subject: { object: AuditedObject; id: string; parent?: string },
): Promise<string> {
  const read: string[][] = [];
  for (const [table, column, of = 'id'] of sources[subject.object]) {
    // A foreign row's name may hold characters that the table's character set lacks. No id does.
    const id = (subject[of] ?? '').replaceAll(/[^ -~]/g, '?');
    const query = `${selectFrom(table)} WHERE t.${column} = ?`;
    const rows = await database.select(z.unknown(), query, [id]);
    read.push(rows.map(canonical).toSorted());
  }
  return digestOf(read).slice(0, 12);
}
