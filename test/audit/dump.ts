// The whole Northbound database, read without the product's client, so that tests can compare it.
import type { Northbound } from '../captures/serve.ts';

const TABLES = [
  'ACL',
  'Address_Set',
  'DHCP_Options',
  'DNS',
  'Gateway_Chassis',
  'HA_Chassis',
  'HA_Chassis_Group',
  'Load_Balancer',
  'Logical_Router',
  'Logical_Router_Policy',
  'Logical_Router_Port',
  'Logical_Router_Static_Route',
  'Logical_Switch',
  'Logical_Switch_Port',
  'NAT',
  'NB_Global',
  'Port_Group',
  'QoS',
];

/** One row. Every column is a sorted list of texts, and a map's are `key=value`. */
export class Row {
  readonly table: string;
  readonly uuid: string;
  readonly columns: Record<string, string[]>;

  constructor(table: string, { _uuid, _version, ...sent }: Record<string, unknown>) {
    this.table = table;
    this.uuid = textsOf(_uuid).join();
    this.columns = Object.fromEntries(
      Object.entries(sent).map(([name, value]) => [name, textsOf(value).sort()]),
    );
  }

  list(column: string): string[] {
    return this.columns[column] ?? [];
  }

  text(column: string): string {
    return this.list(column).join();
  }

  get name(): string {
    return this.text('name');
  }

  /** The value of a map's key, or nothing. */
  key(column: string, key: string): string {
    return (
      this.list(column)
        .find((entry) => entry.startsWith(`${key}=`))
        ?.slice(key.length + 1) ?? ''
    );
  }

  /** One of Neutron's tags. */
  tag(name: string): string {
    return this.key('external_ids', `neutron:${name}`);
  }
}

function textsOf(sent: unknown): string[] {
  if (!Array.isArray(sent)) {
    return [String(sent)];
  }
  if (sent[0] === 'map') {
    return sent[1].map((pair: unknown[]) => pair.join('='));
  }
  return sent[0] === 'set' ? sent[1].flatMap(textsOf) : [sent[1]];
}

/** Every row that Neutron writes, in the order of their uuids. */
export async function dump(northbound: Northbound): Promise<Row[]> {
  const results = await northbound.transact(
    ...TABLES.map((table) => ({ op: 'select', table, where: [] })),
  );
  const rows = TABLES.flatMap((table, at) =>
    (results[at]?.rows ?? []).map((sent) => new Row(table, sent)),
  );
  return rows.sort((a, b) => a.uuid.localeCompare(b.uuid));
}

/** What a node and Neutron's events add to a row after it has been written. */
const WRITTEN_LATER = /^(up:|external_ids:neutron:(host_id|revision_number)=)/;

/** The columns and tags whose words Neutron writes in any order. */
const UNORDERED =
  /^(addresses:|port_security:|options:virtual-parents=|external_ids:neutron:(cidrs|security_group_ids)=)/;

/** The rows by what they say, whatever their uuids: a rebuilt row has a new one. */
function contentOf(rows: Row[]): string[] {
  const byUuid = new Map(rows.map((row) => [row.uuid, row]));
  const spell = (row: Row): string => {
    const facts = Object.entries(row.columns).flatMap(([column, members]) =>
      members.map((member) => {
        const other = byUuid.get(member);
        return `${column}:${other ? other.name || spell(other) : member}`;
      }),
    );
    const lasting = facts.filter((fact) => !WRITTEN_LATER.test(fact));
    const ordered = lasting.map((fact) =>
      UNORDERED.test(fact) ? fact.split(/[ ,=]/).sort().join(' ') : fact,
    );
    return `${row.table}(${ordered.sort().join('; ')})`;
  };
  return rows.map(spell).sort();
}

/** The rows that only one of two databases has, or has more often. */
export function differencesOf(found: Row[], expected: Row[]): string[] {
  const unmatched = contentOf(expected);
  const surplus = contentOf(found).filter((row) => {
    const at = unmatched.indexOf(row);
    return at === -1 || unmatched.splice(at, 1).length === 0;
  });
  return [...surplus.map((row) => `found ${row}`), ...unmatched.map((row) => `expected ${row}`)];
}
