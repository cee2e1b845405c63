/** One server, as OVN's own tools name it. */
export type Remote = { text: string } & (
  | { transport: 'tcp' | 'ssl'; host: string; port: number }
  | { transport: 'unix'; path: string }
);

/** The contents of the files that an `ssl:` address needs, in PEM. */
export interface Certificates {
  key: Buffer;
  cert: Buffer;
  ca: Buffer;
}

/** A database: one server, or the members of a cluster. */
export interface OvsdbAddress {
  remotes: Remote[];
  certificates?: Certificates;
}

const NETWORK_ADDRESS = /^(tcp|ssl):(?:\[([0-9a-f:.]+)\]|([\w.-]+)):(\d{1,5})$/i;

/** Reads a list such as `ssl:10.0.0.1:6641,ssl:10.0.0.2:6641`. */
export function parseRemotes(list: string): Remote[] {
  // A database's URL holds a password, which no error may quote.
  if (/\w:\/\/.*@/s.test(list)) {
    throw new Error(
      "the Northbound database's address is a URL. Write tcp:HOST:PORT, ssl:HOST:PORT or unix:PATH",
    );
  }
  const texts = list.split(',').map((text) => text.trim());
  // OVN's tools accept the cluster's id among the addresses.
  const remotes = texts.filter((text) => text !== '' && !text.startsWith('cid:')).map(parseRemote);
  if (remotes.length === 0) {
    throw new Error("the Northbound database's address is empty");
  }
  return remotes;
}

function parseRemote(text: string): Remote {
  const [, path] = /^unix:(.+)$/i.exec(text) ?? [];
  if (path !== undefined) {
    return { text, transport: 'unix', path };
  }
  const [, scheme, ipv6, name, digits] = NETWORK_ADDRESS.exec(text) ?? [];
  const host = ipv6 ?? name;
  const port = Number(digits);
  if (host === undefined || port < 1 || port > 65_535) {
    throw new Error(
      `"${text}" is no OVSDB address. Write tcp:HOST:PORT, ssl:HOST:PORT or unix:PATH, with an IPv6 address in brackets`,
    );
  }
  return { text, transport: scheme?.toLowerCase() === 'ssl' ? 'ssl' : 'tcp', host, port };
}
