import type { Neutron } from '#shared/runtime/shapes.ts';
import type { OvnAddresses } from './ovn.ts';

/** The TCP ports that the pods dial: of the database, Keystone, the cache, OVN and the broker. */
export function egressPorts(
  { spec, status }: Neutron,
  cache: string[],
  ovn: OvnAddresses,
  broker: number[],
): number[][] {
  const keystone = URL.parse(spec.keystoneEndpoint);
  const members = `${ovn.northbound},${ovn.southbound}`.split(',');
  const groups = [
    [spec.database.port, status.serving?.database.port ?? spec.database.port],
    [Number(keystone?.port) || (keystone?.protocol === 'http:' ? 80 : 443)],
    cache.map((server) => portOf(server) ?? 11211),
    members.flatMap((member) => portOf(member) ?? []).sort((a, b) => a - b),
    broker,
  ];
  return groups.map((ports) => [...new Set(ports)]).filter((ports) => ports.length > 0);
}

function portOf(address: string): number | undefined {
  const port = Number(/:(\d+)$/.exec(address.trim())?.[1]);
  return port >= 1 && port <= 65535 ? port : undefined;
}
