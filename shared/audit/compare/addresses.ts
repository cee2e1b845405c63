// One address has many spellings, and both databases keep whichever they were given.
import { isIPv4, isIPv6 } from 'node:net';
import { Address4, Address6 } from 'ip-address';

/** A MAC, an IP address or a prefix in one spelling. Other text is only put in lower case. */
export function normalised(text: string): string {
  const [address = '', length] = text.toLowerCase().split('/');
  const isIpv6 = isIPv6(address) && Address6.isValid(address);
  const plain = isIpv6 ? new Address6(address).correctForm() : address;
  const namesOneHost = length === undefined || length === (isIpv6 ? '128' : '32');
  return namesOneHost ? plain : `${plain}/${length}`;
}

/** Whether two texts spell the same address or prefix. */
export function sameAddress(a: string, b: string): boolean {
  return a === b || normalised(a) === normalised(b);
}

/** The spelling that was found, if it means what is expected. Comparing the two then tells. */
export function spelledAs(found: string | undefined, expected: string): string {
  return found !== undefined && sameAddress(found, expected) ? found : expected;
}

/** A prefix without its host bits and with its length, as Neutron writes it into OVN. */
export function networkOf(prefix: string): string {
  const Family = prefix.includes(':') ? Address6 : Address4;
  if (!Family.isValid(prefix)) {
    return prefix;
  }
  const address = new Family(prefix);
  return `${address.startAddress().correctForm()}/${address.subnetMask}`;
}

/** OVN's word for the family of an address or a prefix. */
export function familyOf(address: string): 'ip4' | 'ip6' {
  return isIPv4(address.split('/')[0] ?? '') ? 'ip4' : 'ip6';
}

/** The words of a list that spaces, commas or braces divide. */
export function wordsOf(list: string | undefined): string[] {
  return list?.match(/[^\s,{}]+/g) ?? [];
}
