// An address group is two address sets, one for each family, even when they are empty.
import { familyOf, networkOf } from './addresses.ts';
import type { Comparison } from './comparison.ts';
import { connectivity, newRow, security, subjectOf } from './difference.ts';
import { columnMismatch } from './fields.ts';
import { addressSetName, tags } from './names.ts';

const TOO_WIDE = security("holds addresses in OVN that are not Neutron's, so its rules allow more");
const TOO_NARROW = connectivity('lacks addresses in OVN, so its rules allow less');

/** Compares every address group. */
export function compareAddressGroups(comparison: Comparison): void {
  const { neutron, find } = comparison;
  for (const group of neutron.addressGroups.values()) {
    comparison.count('address-group');
    const subject = subjectOf('address-group', group);
    const prefixes = neutron.addressesOf(group.id).map(({ address }) => networkOf(address));
    for (const family of ['ip4', 'ip6'] as const) {
      const name = addressSetName(group.id, family);
      const expected = new Set(prefixes.filter((prefix) => familyOf(prefix) === family));
      const row = find.addressSet(name);
      if (row) {
        const found = new Set(row.addresses.map(networkOf));
        const effect = found.isSubsetOf(expected) ? TOO_NARROW : TOO_WIDE;
        const same = found.symmetricDifference(expected).size === 0;
        comparison.check(
          subject,
          row,
          same ? [] : [columnMismatch(row, 'addresses', [...expected], effect)],
        );
        continue;
      }
      const external_ids = {
        [tags.addressGroup]: group.id,
        [tags.revision]: String(group.revision_number),
      };
      const columns = { name, addresses: [...expected], external_ids };
      comparison.missing(subject, { what: `address set ${name}`, ...TOO_NARROW }, [
        { op: 'insert', row: newRow('Address_Set'), columns },
      ]);
    }
  }
}
